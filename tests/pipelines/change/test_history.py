from dataclasses import replace

import pytest

from pipelines.chainage import Anchor
from pipelines.change import comparison
from pipelines.change.comparison import Comparison
from pipelines.change.history import changed_joints, comparisons_of, earlier_than
from pipelines.change.matching import SameRing
from pipelines.change.stated import state_same_ring
from pipelines.change.trends import rates, steps_through_time
from pipelines.facts import Watched
from pipelines.store import inspections
from pipelines.synopsis import synopsis_of
from tests.surveys import lining, stored


def test_each_survey_is_held_against_the_latest_earlier_one_at_every_place(workspace, monkeypatch):
    built = lining(40)
    moved = built.moved((5, 1, 2.0), (30, 1, 2.0))
    synopses = [
        stored(workspace, "Whole again", moved, 2026),
        stored(workspace, "Whole", built, 2024),
        stored(workspace, "Part", moved, 2025, rings=range(15)),
        stored(workspace, "Other line", built, 2023, line="Line 3"),
    ]
    found = comparisons_of(workspace, synopses)
    names = [(it.before.record.name, it.after.record.name) for it in found]
    assert names == [("Whole", "Part"), ("Part", "Whole again"), ("Whole", "Whole again")]

    monkeypatch.delattr(comparison, "compare_scans")
    changed = changed_joints(comparisons_of(workspace, synopses)).groupby("after")["ring"].agg(set)
    assert changed.to_dict() == {synopses[2].record.id: {105, 106}, synopses[0].record.id: {130, 131}}


@pytest.mark.parametrize("scanned", [True, False])
def test_the_same_stretch_comes_before_a_later_neighbour_that_only_saw_into_it(workspace, scanned):
    def run(name, year, from_m, to_m, scanned):
        made = stored(workspace, name, lining(), year)
        watched = (Watched(number=0, from_m=from_m, to_m=to_m, usable=True),)
        return replace(made, watched=watched, scan=made.scan if scanned else None)

    same, neighbour = run("same", 2024, 0, 106, scanned), run("next", 2025, 100, 206, False)
    after, apart = run("later", 2026, 0, 106, scanned), run("apart", 2025, 300, 400, False)

    assert earlier_than(after, [same, neighbour, apart]) == [same, neighbour]


def test_a_trend_follows_a_step_through_surveys_in_either_direction(workspace):
    built = lining()
    first, second, third = (
        stored(workspace, str(year), built.moved((8, 1, 1.5 * (year - 2024))), year, backwards=year == 2025)
        for year in (2024, 2025, 2026)
    )
    steps = steps_through_time([Comparison.of(second, third), Comparison.of(first, third)])
    own = steps[(steps["ring"] == 108) & (steps["joint"] == 1)]
    assert own["inspection"].tolist() == ["2024", "2025", "2026"]
    assert own["step_mm"].diff().tolist()[1:] == pytest.approx([1.5, 1.5], abs=0.25)
    found = rates(steps).set_index(["ring", "joint"])["rate_mm_per_year"]
    assert found[108, 1].item() == pytest.approx(1.5, abs=0.15)
    assert found.drop([108, 109]).abs().max() < 0.3

    sudden = steps.assign(step_mm=steps["step_mm"] + 6 * (steps["inspection"] == "2026"))
    assert rates(steps)["rate_sigma_mm_per_year"].median() < 0.2
    assert rates(sudden)["rate_sigma_mm_per_year"].min() > 1


def test_there_is_no_rate_without_dates(workspace):
    steps = steps_through_time([Comparison.of(*(stored(workspace, name, lining()) for name in "ab"))])
    assert len(steps)
    assert rates(steps).empty


def test_a_stated_match_outlasts_renumbering_and_can_be_withdrawn(workspace):
    built = lining(lift_mm=0)
    before, after = stored(workspace, "a", built, 2024), stored(workspace, "b", built, 2025, rings=range(4, 20))
    assert "ambiguous" in Comparison.of(before, after).refusal
    state_same_ring(before, after, SameRing(106, 106), "Engineer")
    inspections.set_anchor(workspace, after.record, Anchor(0.0, 1))
    after = synopsis_of(workspace, inspections.find(workspace, after.record.id))
    assert Comparison.of(before, after).steps.rings[["before_ring", "ring"]].iloc[0].tolist() == [104, 1]
    state_same_ring(before, after, None)
    assert Comparison.of(before, after).steps is None
