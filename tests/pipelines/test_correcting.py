"""An engineer's corrections, on a simulated scan that is really measured each time."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from pipelines import correcting, worker
from pipelines.chainage import Anchor
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.rejections import REJECTED
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.scan import lining
from pipelines.scan.designs import shipped_designs
from pipelines.scan.settings import ScanSettings
from pipelines.store import designs, inspections, jobs
from tests.builders import write_video

WHO, XYZ = "Tester", ["x", "y", "z"]
QUICK = ScanSettings(labels="geometry")


def analysed(workspace, *files, scan=QUICK, **options):
    request = Request(files=files, line="Line 1", options=Options(describe=False, scan=scan, **options))
    return fresh(workspace, run_inspection(workspace, request))


def fresh(workspace, inspection):
    return read_inspection(workspace, inspections.find(workspace, inspection), workspace.limits())


def measured(workspace, inspection):
    job = correcting.measure_again(workspace, inspection.record)
    worker.run_next(workspace)
    assert jobs.find(workspace, job).state == jobs.State.DONE, jobs.find(workspace, job).message
    return fresh(workspace, inspection.record.id)


def middle(scan, ring, joint):
    own = scan.readings[(scan.readings["ring"] == ring) & (scan.readings["joint"] == joint)]
    return tuple(own.iloc[len(own) // 2][["along_m", "angle_deg"]])


def steps_match(readings, scan, within_mm=0.3):
    """Whether nearly all of these are measured in `scan`, at the same place and as large."""
    readings = readings.dropna(subset="step_mm")
    distance_m, nearest = KDTree(scan.readings[XYZ]).query(readings[XYZ])
    apart_mm = np.abs(scan.readings["step_mm"].abs().to_numpy()[nearest] - readings["step_mm"].abs())
    return len(readings) >= 3 and np.mean((distance_m < 0.05) & (apart_mm < within_mm)) > 0.9


def plain_joint(scan, ring):
    """One that is not a side of the key, with all three of its readings."""
    own = scan.readings[(scan.readings["ring"] == ring) & scan.readings["joint"].between(2, 5)]
    return int(own.dropna(subset="step_mm")["joint"].value_counts().idxmax())


def test_joints_that_the_search_got_wrong_are_measured_where_an_engineer_puts_them(workspace, small_scan, monkeypatch):
    """The search is made to miss a joint of each kind and to misplace one. The truth is what it finds unhindered."""
    true = analysed(workspace, small_scan).scan
    lost_m, astray_m = true.rings["start_m"][2], true.rings["start_m"][5]
    ring, joint = 4, plain_joint(true, 4)
    chain_faces, lay_out = lining.chain_faces, lining.lay_out

    def wrong_faces(*given):
        faces = [face for face in chain_faces(*given) if abs(face.along_m - lost_m) > 0.1]
        return [replace(face, along_m=face.along_m + 0.3 * (abs(face.along_m - astray_m) < 0.1)) for face in faces]

    def wrong_seams(*given):
        laid = lay_out(*given)
        blind = abs(laid.middle_m - true.rings["along_m"][ring - 1]) < 0.1
        seams = tuple(replace(seam, number=0) if blind and seam.number == joint else seam for seam in laid.seams)
        return replace(laid, seams=seams)

    monkeypatch.setattr(lining, "chain_faces", wrong_faces)
    monkeypatch.setattr(lining, "lay_out", wrong_seams)
    wrong = analysed(workspace, small_scan, scan=replace(QUICK, units="m"))
    wanted = [true.readings.query(f"ring == {r} and joint == {j}") for r, j in ((3, 0), (6, 0), (ring, joint))]
    assert len(wrong.scan.rings) == len(true.rings) - 1
    assert not any(steps_match(readings, wrong.scan) for readings in wanted)

    def edit(kind, remove, add):
        correcting.edit_joint(workspace, wrong.record, wrong.scan, kind, remove, add, WHO)

    # Each click is a pixel out.
    edit("inter", None, np.add(middle(true, 3, 0), (0.01, 0)).tolist())
    edit("inter", middle(wrong.scan, 5, 0), np.add(middle(true, 6, 0), (-0.01, 0)).tolist())
    edit("intra", None, np.add(middle(true, ring, joint), (0, 0.2)).tolist())
    assert "do not show yet" in " ".join(fresh(workspace, wrong.record.id).notes)
    mended = measured(workspace, wrong)
    assert not mended.record.awaits_measuring
    assert mended.scan.rings["along_m"].tolist() == pytest.approx(true.rings["along_m"].tolist(), abs=0.005)
    assert [steps_match(readings, mended.scan) for readings in wanted] == [True] * 3
    assert set(mended.scan.readings_of(ring)["joint"]) == set(range(7))


def test_corrections_outlast_reversal_renumbering_and_the_command_line(workspace, small_scan, tunnelscope, tmp_path):
    first = analysed(workspace, small_scan, anchor=Anchor(100, 1))
    scan, record = first.scan, first.record
    video = analysed(workspace, write_video(tmp_path / "run.mp4"))
    anchored, worst = scan.rings.iloc[4], scan.largest_step("inter")
    correcting.mark(workspace, record, scan, anchored["along_m"], 312, 12_345.6, WHO)
    correcting.reject(workspace, record, worst.to_frame().T.infer_objects(), "A bracket", WHO)
    correcting.pin(workspace, video.record, video.footage[0], 0.5, (fresh(workspace, record.id).record, 313), 1, WHO)
    merged = next(ring for ring in (2, 3) if ring != worst["ring"])
    gone = scan.readings.query(f"(ring == {merged} and joint == 0) or (ring == 5 and joint == {plain_joint(scan, 5)})")
    correcting.edit_joint(workspace, record, scan, "inter", middle(scan, merged, 0), None, WHO)
    correcting.edit_joint(workspace, record, scan, "intra", middle(scan, 5, plain_joint(scan, 5)), None, WHO)

    def check(inspection, direction):
        rings, readings = inspection.scan.rings, inspection.scan.readings
        assert len(rings) == len(scan.rings) - 1
        own = rings.iloc[KDTree(rings[XYZ]).query(anchored[XYZ].astype(float))[1]]
        assert (own["ring"], own["chainage_m"]) == (312, pytest.approx(12_345.6, abs=0.005))
        (rejected,) = readings[readings["reason"] == REJECTED].to_dict("records")
        assert (rejected["status"], np.isnan(rejected["step_mm"])) == ("not_measured", True)
        assert [rejected[name] for name in XYZ] == pytest.approx(worst[XYZ].tolist(), abs=0.06)
        for kind, own in gone.groupby("kind"):
            assert KDTree(readings.loc[readings["kind"] == kind, XYZ]).query(own[XYZ])[0].min() > 0.1
        ahead_m = direction * (scan.rings["along_m"][5] - anchored["along_m"])
        assert fresh(workspace, video.record.id).footage[0].route.at([0.5]) == pytest.approx(
            12_345.6 + ahead_m, abs=0.01
        )

    check(measured(workspace, first), 1)
    correcting.reverse(workspace, record, WHO)
    check(measured(workspace, first), -1)
    as_before = "--labels", "geometry", "--start-chainage", "100", "--first-ring", "1"
    run = tunnelscope("analyze", small_scan, *as_before, "--out", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    again = fresh(workspace, record.id)
    check(again, -1)
    assert again.record.from_cache
    assert REJECTED in (tmp_path / "out" / "dislocations.csv").read_text(encoding="utf-8")
    assert {(each.who, each.made_at > record.analysed_at) for each in again.record.corrections} == {(WHO, True)}
    # A run that states something new is heeded.
    assert analysed(workspace, small_scan, anchor=Anchor(first_ring=7)).record.anchor.first_ring == 7

    analysed(workspace, small_scan, anchor=Anchor(100, 1))
    for each in again.record.corrections:
        correcting.undo(workspace, again.record, each.id, "Another")
    undone = measured(workspace, first)
    assert undone.scan.readings.equals(scan.readings)
    assert {each.undone_by for each in undone.record.corrections} == {"Another"}


def test_a_saved_design_is_measured_with_and_mistaken_edits_are_refused(workspace, small_scan):
    design = replace(shipped_designs()[0], name="Lot 4")
    designs.save_design(workspace, design, WHO)
    first = analysed(workspace, small_scan)
    correcting.choose_design(workspace, first.record, designs.find_design(workspace, "Lot 4"), WHO)
    designs.remove_design(workspace, "Lot 4", WHO)
    assert designs.all_designs(workspace) == shipped_designs()
    assert analysed(workspace, small_scan).scan.summary.design == design
    with pytest.raises(InputError, match="shipped"):
        designs.save_design(workspace, shipped_designs()[0], WHO)
    for kind, remove, add in (("inter", None, (99.0, 0.0)), ("intra", (1.0, 0.0), (4.0, 0.0)), ("inter", None, None)):
        with pytest.raises(InputError):
            correcting.edit_joint(workspace, first.record, first.scan, kind, remove, add, WHO)
    with pytest.raises(InputError, match="Say why"):
        correcting.reject(workspace, first.record, first.scan.readings, " ", WHO)
