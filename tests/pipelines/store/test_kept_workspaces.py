"""Workspaces as released versions wrote them must open whole. Add one for each new format; never change one.

`kept/format-1.tar.xz` was written by commit b1f5080 from simulated inputs. To keep it small, and free of any machine's
paths, the scan's uploaded file and the remembered digests were taken out.
"""

import sqlite3
from contextlib import closing

import pytest

from pipelines import correcting, worker
from pipelines.chainage import Anchor
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.reports.export import zipped_outputs
from pipelines.store import cache, inspections, jobs
from pipelines.store.live import alarms_of
from pipelines.store.schema import FORMAT_VERSION
from pipelines.store.workspace import Workspace, WorkspaceError
from pipelines.synopsis import synopsis_of
from tests.builders import snapshot
from tests.kept import unpack_format_1


@pytest.fixture
def kept(tmp_path):
    return unpack_format_1(tmp_path / "kept")


def opened(workspace):
    return {r.name: read_inspection(workspace, r, workspace.limits()) for r in inspections.newest_first(workspace)}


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

    for inspection in found.values():
        assert all(cache.is_cached(workspace, result.stage) for result in inspection.record.results)
        assert synopsis_of(workspace, inspection.record).fault is None
        assert zipped_outputs(inspection)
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
