from types import SimpleNamespace

import pytest

from pipelines.change.hazards import follow_hazards, same_in
from pipelines.facts import Hazard, Watched
from pipelines.limits import default_limits


def hazard(at_m, kind="seepage", level="low", reach_m=3):
    place = {"chainage_m": at_m, "from_m": at_m and at_m - reach_m, "to_m": at_m and at_m + reach_m}
    moments = {"best_s": 0, "start_s": 0, "end_s": 0}
    return Hazard(id=f"{kind}-{at_m}", number=0, kind=kind, level=level, side="left", what=kind, **place, **moments)


def run(*hazards, seen=((0, 100),), blind=()):
    stretches = [(ends, True) for ends in seen] + [(ends, False) for ends in blind]
    watched = [Watched(number=0, from_m=low, to_m=high, usable=usable) for (low, high), usable in stretches]
    return SimpleNamespace(hazards=hazards, watched=watched, limits=default_limits())


@pytest.mark.parametrize(
    ("runs", "courses"),
    [
        ([run(), run(hazard(20))], ["new"]),
        ([run(hazard(22)), run(hazard(20))], ["persisting"]),
        ([run(hazard(22)), run(hazard(20, level="high"))], ["worse"]),
        ([run(hazard(20)), run()], ["not_seen_again"]),
        ([run(hazard(20)), run(hazard(20, "flame"))], ["not_seen_again", "new"]),
        ([run(hazard(20)), run(hazard(40))], ["not_seen_again", "new"]),
        ([run(hazard(20, reach_m=6)), run(hazard(29, reach_m=6))], ["not_seen_again", "new"]),
        ([run(hazard(30, reach_m=20)), run(hazard(42, reach_m=20))], ["persisting"]),
        ([run(hazard(20))], ["unknown"]),
        ([run(seen=[(50, 100)]), run(hazard(20))], ["unknown"]),
        ([run(hazard(20)), run(seen=[(0, 21)])], ["unknown"]),
        ([run(hazard(20)), run(seen=[(0, 18), (22, 100)], blind=[(18, 22)])], ["unknown"]),
        ([run(hazard(None)), run(hazard(None))], ["unknown", "unknown"]),
        ([run(hazard(20)), run(), run(hazard(20))], ["persisting"]),
        ([run(), run(hazard(20)), run(seen=[(50, 100)])], ["new"]),
    ],
)
def test_a_hazard_is_judged_only_where_the_other_runs_looked(runs, courses):
    assert [it.course for it in follow_hazards(runs) if not it.seen_again_by] == courses


def test_a_sighting_gives_way_to_the_next_one():
    runs = [run(hazard(20), hazard(25)), run(hazard(21)), run(hazard(22))]
    assert [it.seen_again_by for it in follow_hazards(runs)] == [runs[1], runs[1], runs[2], None]
    assert same_in(runs[0], hazard(24)).chainage_m == 25
    assert same_in(runs[0], hazard(60)) is None
