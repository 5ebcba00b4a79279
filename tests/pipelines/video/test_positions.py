import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.video.positions import Place, Placement, parse_log, placements
from tests.footage import footage

# A flame from 2 s to 4 s of 10 s.
FIRE = "." * 10 + "F" * 11 + "." * 29


def log(*rows):
    return parse_log("\n".join(["time_s,chainage_m", *(f"{t},{c}" for t, c in rows)]).encode(), "log.csv")


@pytest.mark.parametrize(
    ("placement", "place"),
    [
        (Placement(), None),
        (Placement(speed_m_per_s=1), None),
        (Placement(chainage_m=100), None),
        (Placement(chainage_m=100, speed_m_per_s=1), Place(105, 102, 110)),
        (Placement(chainage_m=100, speed_m_per_s=-1), Place(95, 90, 98)),
        (Placement(chainage_m=100, speed_m_per_s=-1, at_end=True), Place(105, 100, 108)),
        # Nothing says which way a fixed camera looks.
        (Placement(chainage_m=100, speed_m_per_s=0), Place(100, 94, 106)),
        # Stopped, with jitter, after driving towards falling chainage.
        (log((0, 101), (1, 100), (3, 100.25), (4, 100), (10, 100)), Place(97.125, 94, 100.25)),
        (log((0, 100), (3, 103)), None),
    ],
)
def test_a_hazard_lies_in_the_range_that_the_camera_could_see(placement, place):
    (placed,) = footage(FIRE, placement=placement).events
    assert placed.place == place


def test_frames_outside_the_log_have_no_chainage_and_a_note_says_so():
    graded = footage(".....", placement=log((0.2, 10), (0.6, 12)))
    np.testing.assert_allclose(graded.chainages_m, [np.nan, 10, 11, 12, np.nan])
    assert "does not cover 2 of its frames" in graded.notes[0]


def test_a_log_is_read_as_spreadsheets_save_it():
    content = "\ufeffnote, chainage_m,time_s\r\nstart,K1+000,0\r\n\r\n,1.01e3,10\r\n".encode()
    assert parse_log(content, "log.csv").log == ((0, 1000), (10, 1010))


def test_a_dense_log_is_thinned_without_moving_the_camera():
    times_s = np.concatenate([np.arange(0, 30.3, 0.01), np.arange(90, 120, 0.01)])
    true_m = 500 + 10 * np.sin(times_s / 5)
    thinned = log(*zip(times_s, true_m, strict=True))
    assert len(thinned.log) < 130
    np.testing.assert_allclose(thinned.route(120).at(times_s), true_m, rtol=0, atol=0.02)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"", "lacks a column"),
        (b"t;x\n0;1\n", "lacks a column"),
        ("time_s,chainage_m\n".encode("utf-16"), "not UTF-8"),
        (b"time_s,chainage_m\n0,1\n", "fewer than two"),
        (b"time_s,chainage_m\n0,1\n1\n", "line 3 does not hold"),
        (b"time_s,chainage_m\n0,1\n1,nan\n", "line 3 does not hold"),
        (b"time_s,chainage_m\n5,1\n4,2\n", "line 3 goes back in time"),
    ],
)
def test_a_bad_log_is_named_with_its_fault(content, fault):
    with pytest.raises(InputError, match=rf"log\.csv.*{fault}"):
        parse_log(content, "log.csv")


def test_each_video_takes_its_own_start_and_speed():
    assert placements([], [], [], 5, reverse=False) == ()
    both = placements([], [10, 90], [0.5, -2], 5, reverse=False)
    assert [(own.chainage_m, own.speed_m_per_s) for own in both] == [(10, 0.5), (90, -2)]
    (towards_the_lower_end,) = placements([], [], [2], 5, reverse=True)
    assert towards_the_lower_end.route(10).at([0, 10]).tolist() == [25, 5]


@pytest.mark.parametrize(("starts_m", "speeds"), [([1], []), ([1, 2], [1, 2, 3]), ([], [float("nan")]), ([], [600])])
def test_options_that_make_no_sense_are_refused(starts_m, speeds):
    with pytest.raises(InputError, match="speed"):
        placements([], starts_m, speeds, None, reverse=False)
