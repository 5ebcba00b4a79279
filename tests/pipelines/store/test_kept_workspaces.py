"""Workspaces as released versions wrote them must open whole. Add one for each new format; never change one.

In `kept/`, commit b1f5080 wrote format 1 and de969f1 format 2, from simulated inputs. To keep them small, and free
of any machine's paths, the scans' uploaded files, former results and the remembered digests were taken out.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, date, timedelta

import pytest

from app.signin.accounts import Accounts
from pipelines import correcting, worker
from pipelines.chainage import Anchor
from pipelines.change.matching import SameRing
from pipelines.change.stated import same_ring, statements
from pipelines.control.alarms import current_alarms
from pipelines.control.handover import handover
from pipelines.control.hazards import hazard_states
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.reports.export import zipped_outputs
from pipelines.site import site_settings
from pipelines.store import cache, inspections, jobs, outbox
from pipelines.store.designs import own_designs
from pipelines.store.live import alarms_of
from pipelines.store.schema import FORMAT_VERSION
from pipelines.store.workspace import Workspace, WorkspaceError
from pipelines.synopsis import synopsis_of
from tests.builders import snapshot
from tests.kept import unpack_format_1, unpack_format_2


@pytest.fixture
def kept(tmp_path):
    return unpack_format_1(tmp_path / "kept")


def opened(workspace):
    return {r.name: read_inspection(workspace, r, workspace.limits()) for r in inspections.newest_first(workspace)}


def assert_shown_whole(workspace, found):
    for inspection in found.values():
        assert all(cache.is_cached(workspace, result.stage) for result in inspection.record.results)
        assert synopsis_of(workspace, inspection.record).fault is None
        assert zipped_outputs(inspection)


def test_format_1_opens_whole(kept):
    workspace = Workspace.open(kept)
    found = opened(workspace)
    assert list(found) == ["Night watch", "Robot run", "Survey"]
    with workspace.reading() as database:
        assert database.execute("PRAGMA user_version").fetchone()[0] == FORMAT_VERSION

    # The figures are those that the released version showed.
    scan = found["Survey"].scan
    assert (scan.anchor, scan.limits.inter_ring_mm) == (Anchor(12_345.6, 312), 8)
    assert scan.rings["ring"].tolist() == [312, 313, 314, 315]
    assert scan.rings["chainage_m"].tolist() == pytest.approx([12345.798, 12346.462, 12347.403, 12348.045], abs=1e-3)
    assert (scan.coverage("inter").measured, scan.coverage("intra").measured, len(scan.events)) == (209, 48, 10)
    worst = scan.largest_step("inter")
    assert (worst["ring"], worst["step_mm"]) == (313, -17.23)
    assert len(scan.result.evidence(int(worst["reading"]))) and len(scan.cloud(0, 3)) and len(scan.joints())
    assert scan.result.wall(0, 2).offset_mm.shape[0] == 200
    assert not found["Survey"].record.awaits_measuring

    for name, frames, chainage_m in (("Robot run", 10, 12_343.6), ("Night watch", 25, 12_400)):
        (footage,) = found[name].footage
        assert (len(footage.frames), footage.source.media.is_file()) == (frames, True)
        assert [(it.event.kind, it.place.chainage_m) for it in footage.events] == [("flame", chainage_m)]
    (alarm,) = alarms_of(workspace, found["Night watch"].record.id).values()
    assert (alarm.level, alarm.evidence.is_file()) == ("high", True)

    assert_shown_whole(workspace, found)
    assert len(jobs.in_states(workspace, jobs.State.DONE)) == 2


def test_format_1_can_be_corrected_and_analysed_again(kept):
    workspace = Workspace.open(kept)
    survey, run = (opened(workspace)[name] for name in ("Survey", "Robot run"))
    correcting.mark(workspace, survey.record, survey.scan, survey.scan.rings["along_m"][2], 500, None, "Tester")
    assert inspections.find(workspace, survey.record.id).anchor == Anchor(12_345.6, 498)
    with pytest.raises(InputError, match="Analyse it again"):
        correcting.edit_joint(workspace, survey.record, survey.scan, "inter", None, (1.0, 0.0), "Tester")
    job = correcting.measure_again(workspace, run.record)
    worker.run_next(workspace)
    assert jobs.find(workspace, job).state == jobs.State.DONE
    assert inspections.find(workspace, run.record.id).placements == run.record.placements


def test_format_2_opens_whole_with_every_kind_of_decision(tmp_path):
    workspace = Workspace.open(unpack_format_2(tmp_path / "kept"))
    found = opened(workspace)
    assert list(found) == ["Night watch", "Robot run", "Second survey", "Survey"]
    assert_shown_whole(workspace, found)
    night, run, second, survey = found.values()
    with workspace.reading() as database:
        assert database.execute("SELECT count(DISTINCT kind), count(*) FROM decisions").fetchone()[:] == (16, 27)

    # Renamed, anchored, reversed, given a design, less a joint, numbered twice with one undone, less two readings.
    record, scan = survey.record, survey.scan
    assert (record.track, record.surveyed_on, record.anchor) == ("Up", date(2026, 5, 3), Anchor(12_345.6, 499))
    assert [it.undone_by for it in record.corrections] == [None, None, None, None, "Engineer", None]
    wanted = record.wanted_scan
    assert (wanted.reverse, wanted.design.name, len(wanted.joints), record.awaits_measuring) == (
        True,
        "Small bore",
        1,
        False,
    )
    assert scan.rings["chainage_m"][1] == pytest.approx(12_346.821, abs=1e-3)
    assert [it.scan.coverage("inter").measured for it in (survey, second)] == [277, 279]
    assert (scan.limits.inter_ring_mm, len(scan.events), scan.largest_step("inter")["step_mm"]) == (3, 7, 7.02)
    assert len(scan.result.evidence(349)) and len(scan.cloud(0, 3)) and scan.result.wall(0, 2).offset_mm.size
    states = hazard_states(workspace, survey)
    assert (states.pop("step-349"), set(states.values())) == ("resolved", {"open"})
    both = (synopsis_of(workspace, it.record) for it in (survey, second))
    assert same_ring(statements(workspace), *both) == SameRing(500, 2, False)

    # In each a second flame joins the first. That version made one event of both, whose frame shows both in the run.
    (footage,) = run.footage
    assert footage.route.at([1.0, 2.0]) == pytest.approx([12_346.821, 12_347.321], abs=1e-3)
    assert {report.model for report in footage.reports if report.time_s == 0} == {"tunnelscope"}
    assert hazard_states(workspace, run) == {"flame-1-0": "dismissed", "flame-1-1000": "dismissed"}
    assert hazard_states(workspace, night) == {"flame-1-0": "assigned", "flame-1-796": "open"}

    outage, alarm = current_alarms(workspace)
    assert (outage.handling.state, alarm.handling.assignee, alarm.alarm.evidence.is_file()) == (
        "acknowledged",
        "Night crew",
        True,
    )
    assert [entry.action.state for entry in alarm.handling.entries] == [
        "acknowledged",
        "assigned",
        "shelved",
        "open",
        "assigned",
    ]
    assert [note.text for note in handover(workspace, timedelta(days=99_999), UTC).sections["Notes"]] == [
        "Pump 2 is off"
    ]
    assert (list(own_designs(workspace)), outbox.backlog(workspace).count) == (["Small bore"], 1)
    assert site_settings(workspace).keep_recordings_days == 30
    assert Accounts(workspace).sign_in("operator", "kept for the tests")


def test_a_newer_format_is_refused_untouched(kept, tunnelscope, monkeypatch, tmp_path):
    with closing(sqlite3.connect(kept / "workspace.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = snapshot(kept)
    with pytest.raises(WorkspaceError, match="left untouched"):
        Workspace.open(kept)
    monkeypatch.setenv("TUNNELSCOPE_WORKSPACE", str(kept))
    for command in (["backup", tmp_path / "b.zip"], ["restore", tmp_path / "b.zip", "--replace"]):
        assert "left untouched" in tunnelscope(*command).stderr
    assert snapshot(kept) == before
