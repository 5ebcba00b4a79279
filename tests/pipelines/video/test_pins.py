import pytest

from pipelines.video.pins import pinned
from pipelines.video.positions import Placement

STOPS = ((0, 0), (4, 4), (6, 4), (10, 8))


@pytest.mark.parametrize(
    ("placement", "pins", "chainages_m"),
    [
        (Placement(chainage_m=0, speed_m_per_s=2), {5: 100}, [90, 100, 110]),
        (Placement(speed_m_per_s=-2), {0: 100}, [100, 90, 80]),
        (Placement(), {2: 102, 8: 105}, [101, 103.5, 106]),
        (Placement(speed_m_per_s=1), {2: 100, 8: 88}, [102, 94, 86]),
        (Placement(log=STOPS), {5: 104}, [100, 104, 108]),
        (Placement(log=STOPS), {0: 100, 10: 110}, [100, 105, 110]),
        (Placement(log=STOPS), {0: 110, 10: 100}, [110, 105, 100]),
    ],
    ids=["speed", "speed alone", "two pins", "two against the speed", "log", "log that drifts", "log backwards"],
)
def test_a_route_passes_through_its_pins(placement, pins, chainages_m):
    route = pinned(placement, pins, 10).route(10)
    assert route.at([0, 5, 10]) == pytest.approx(chainages_m, abs=1e-4)
    if placement.log:
        assert route.at([4])[0] == pytest.approx(route.at([6])[0], abs=1e-4)


def test_one_pin_gives_no_speed():
    assert pinned(Placement(), {5: 100}, 10).route(10) is None
