import numpy as np
import pytest

from pipelines import spans
from pipelines.chainage import Anchor
from pipelines.line import lines, why_unplaced
from pipelines.scan.result import ScanResult
from pipelines.store import inspections
from pipelines.synopsis import latest_change, synopsis_of
from tests.lines import PLAIN, robot_run, survey

STEPPED = PLAIN.moved((5, 1, -13.0))


def afresh(synopsis):
    return synopsis_of(synopsis.workspace, inspections.find(synopsis.workspace, synopsis.record.id))


def only_track(*synopses):
    (line,) = lines(synopses)
    (track,) = line.tracks
    return track


def test_spans_merge_and_hold():
    merged = spans.merged([(5, 6), (0, 3), (1, 2), (np.nan, 9), (3.04, 4)], slack_m=0.05)
    assert merged.tolist() == [[0, 4], [5, 6]]
    assert spans.holds(merged, [-1, 0, 4.5, 6, 7]).tolist() == [False, True, False, True, False]
    assert not spans.holds(spans.merged([]), 1.0)


def test_a_kept_synopsis_reads_no_table_and_follows_limits_and_anchors(workspace, monkeypatch):
    made = survey(workspace, "A", STEPPED)
    with monkeypatch.context() as patched:
        patched.delattr(ScanResult, "table")
        kept = afresh(made)
        scan = kept.inspection().scan
        assert (kept.scan, len(scan.events)) == (made.scan, 2)
        assert scan.readings_of(105).iloc[0]["reading"] == scan.events.iloc[0]["reading"]
    before = latest_change(workspace)
    inspections.set_anchor(workspace, made.record, Anchor(5000.0, 1))
    assert (afresh(made).scan.start_m, afresh(made).tally.events["ring"].tolist()) == (5000, [6, 6])
    assert latest_change(workspace) != before
    workspace.save_limits(workspace.limits().model_copy(update={"intra_ring_mm": 20.0}))
    assert (afresh(made).scan.places, len(afresh(made).tally.events)) == (0, 0)


def test_a_damaged_result_is_a_fault_and_not_its_old_synopsis(workspace):
    made = survey(workspace, "A")
    (made.record.results[0].stage.folder(workspace) / "readings.parquet").write_bytes(b"torn")
    lost = afresh(made)
    assert "Analyse the inspection again" in lost.fault and lost.scan is None
    (line,) = lines([lost])
    assert (line.tracks, line.unplaced) == ((), (lost,))


def test_each_place_shows_the_newest_survey_that_measured_it(workspace):
    old = survey(workspace, "Old", STEPPED, rings=range(12), year=2024)
    new = survey(workspace, "New", STEPPED.moved((9, 1, 4.0)), rings=range(3, 16), hidden=(5,), year=2026)
    track = only_track(old, new)
    shown = track.rings.set_index("ring")
    assert shown.index.tolist() == list(range(100, 116))
    # The new survey saw nothing of ring 105, which must not clear its step.
    assert shown.index[shown["survey"] == 1].tolist() == [100, 101, 102, 103, 105]
    assert shown.loc[105, "status"] == "exceeds"
    assert track.surveys_at(shown.loc[105, "chainage_m"]) == [old, new]
    assert track.surveys_at(shown.loc[108, "chainage_m"]) == [new, old]
    assert set(track.changes["ring"]) == {109, 110}
    compared = spans.holds(track.compared, shown.loc[[101, 105, 109, 114], "chainage_m"])
    assert compared.tolist() == [False, False, True, False]


def test_tracks_assumed_chainages_and_unnamed_lines_never_share_an_axis(workspace):
    up, down = (survey(workspace, name, rings=range(4), track=name) for name in ("Up", "Down"))
    assumed = survey(workspace, "Assumed", rings=range(4), anchored=False, track="Up")
    unnamed = [survey(workspace, name, rings=range(4), line="") for name in ("One", "Other")]
    adrift = robot_run(workspace, "Adrift", ".FF.", start_m=None, track="Up")
    named, *alone = lines([up, down, assumed, *unnamed, adrift])
    assert [(it.name, it.surveys, it.runs) for it in named.tracks] == [("Down", (down,), ()), ("Up", (up,), ())]
    assert list(map(why_unplaced, named.unplaced)) == [
        "its scan's chainage is assumed",
        "1 of its hazards has no chainage",
    ]
    assert [(it.members, it.assumed) for it in alone] == [([assumed], True), *(([it], False) for it in unnamed)]


def test_only_what_a_usable_frame_had_in_view_was_watched_and_a_later_run_clears_nothing(workspace):
    early = robot_run(workspace, "Early", ".FF." + "?" * 12 + "..", year=2025)
    assert only_track(early).watched.tolist() == [[1000, 1009], [1016, 1023]]
    back = robot_run(workspace, "Back", "....", start_m=1008.0, speed=-1.0)
    track = only_track(early, back)
    (fire,) = track.hazards
    assert (fire.run, fire.passed_since, fire.chainage_m) == (early, True, pytest.approx(1004))
    assert (track.runs_at(1004), track.runs_at(999.5), track.runs_at(1012)) == ([back, early], [back], [])
