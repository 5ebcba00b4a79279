"""The installed command, on a simulated scan."""

import json
import subprocess
import sys

import laspy
import numpy as np
import pandas as pd
import pytest

from pipelines.simulate.files import read_truth
from pipelines.store import inspections
from tests.builders import snapshot, write_video

CONTRACT = {
    "sections": "chainage_m x y z radius_m width_m height_m",
    "rings": "ring chainage_m x y z width_m design key_angle_deg horizontal_diameter_m vertical_diameter_m "
    "ovality_permille",
    "dislocations": "kind ring joint chainage_m angle_deg x y z step_mm sigma_mm status reason",
    "hazards": "id class level chainage_m ring angle_deg start_s end_s state",
}


@pytest.fixture
def analyze(tunnelscope, tmp_path_factory):
    """Runs it, and returns the summary with the tables."""

    def run(*arguments):
        out = tmp_path_factory.mktemp("out")
        done = tunnelscope("analyze", *arguments, "--out", out)
        assert (done.returncode, done.stderr) == (0, "")
        summary = json.loads((out / "summary.json").read_bytes())
        return summary, {path.stem: pd.read_csv(path) for path in out.glob("*.csv")}

    return run


def test_a_scan_is_measured_once_and_then_only_regraded(analyze, small_scan, workspace, tmp_path):
    summary, tables = analyze(small_scan)
    assert (summary["simulated"], summary["from_cache"], summary["chainage"]["assumed"]) == (True, False, True)
    assert [(item["name"], item["status"]) for item in summary["inputs"]] == [(small_scan.name, "analysed")]
    for name, fields in CONTRACT.items():
        assert set(fields.split()) <= set(tables[name].columns)
    steps = tables["dislocations"]
    missing = steps["status"] == "not_measured"
    assert 0 < missing.sum() < len(steps)
    assert missing.equals(steps["step_mm"].isna()) and missing.equals(steps["reason"].notna())
    assert 0 < len(tables["hazards"]) < (steps["status"] == "exceeds").sum()

    inter = steps[(steps["kind"] == "inter") & ~missing]
    truth = read_truth(small_scan)
    along_m, angle_deg, _ = truth.locate(inter[["x", "y", "z"]].to_numpy())
    ring = truth.rings["ring"][np.abs(along_m[:, None] - truth.rings["start_m"]).argmin(axis=1)]
    assert np.median(np.abs(inter["step_mm"] - truth.inter_joint(ring, angle_deg).step_mm)) < 0.5

    (tmp_path / "loose.toml").write_text("inter_ring_mm = 90\nintra_ring_mm = 90\n")
    options = ("--start-chainage", "K12+345.6", "--first-ring", 312, "--limits", tmp_path / "loose.toml")
    again, regraded = analyze(small_scan, *options)
    assert (again["from_cache"], again["id"], again["chainage"]["assumed"]) == (True, summary["id"], False)
    assert regraded["dislocations"]["step_mm"].equals(steps["step_mm"])
    assert regraded["dislocations"]["ring"].equals(steps["ring"] + 311)
    assert np.allclose(regraded["rings"]["chainage_m"] - tables["rings"]["chainage_m"], 12_345.6, rtol=0, atol=2e-4)
    assert regraded["hazards"].empty

    with_video, _ = analyze(small_scan, write_video(tmp_path / "run.mp4"))
    assert {stage["stage"]: stage["from_cache"] for stage in with_video["stages"]} == {
        "scan": True,
        "playback": False,
        "hazards": False,
    }

    turned, reversed_tables = analyze(small_scan, "--reverse")
    assert not turned["from_cache"]
    ends = [table[["x", "y"]].to_numpy() for table in (tables["sections"], reversed_tables["sections"][::-1])]
    assert np.linalg.norm(ends[0][0] - ends[1][0]) < 1
    assert len(inspections.newest_first(workspace)) == 2


def _field(path, _):
    cloud = laspy.create(point_format=0)
    cloud.header.scales = [0.0001] * 3
    cloud.xyz = np.random.default_rng(0).random((200_000, 3)) * (30, 30, 0.02)
    cloud.write(path)


BAD_FILES = {
    "empty.las": lambda path, scan: path.touch(),
    "cut.las": lambda path, scan: path.write_bytes(scan.read_bytes()[:1_000_000]),
    "field.las": _field,
    "absent.las": lambda path, scan: None,
    "folder.las": lambda path, scan: path.mkdir(),
    "letter.docx": lambda path, scan: path.write_text("Dear"),
    "empty.mp4": lambda path, scan: path.touch(),
    "empty.png": lambda path, scan: path.touch(),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_plain_message_and_changes_nothing(tunnelscope, workspace, small_scan, tmp_path, name):
    workspace.save_limits(workspace.limits())
    before = snapshot(workspace.root)
    BAD_FILES[name](tmp_path / name, small_scan)
    done = tunnelscope("analyze", write_video(tmp_path / "good.mp4"), tmp_path / name, "--out", tmp_path / "out")
    (message,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert name in message
    assert snapshot(workspace.root) == before
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["--start-chainage", "--design", "--limits", "--positions", "--video-start"])
def test_a_bad_option_is_named(tunnelscope, small_scan, workspace, option):
    done = tunnelscope("analyze", small_scan, option, "nonsense")
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "nonsense" in message
    assert snapshot(workspace.root) == {}


def test_two_analyses_at_once_both_succeed(command, workspace, tmp_path):
    video = write_video(tmp_path / "run.avi", "mpeg4")
    runs = [subprocess.Popen([command, "analyze", video, "--name", name], stdout=subprocess.DEVNULL) for name in "AB"]
    assert [run.wait(600) for run in runs] == [0, 0]
    assert {record.name for record in inspections.newest_first(workspace)} == {"A", "B"}


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from app.cli import tunnelscope as t; t(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"analyze", "demo", "serve"} <= set(words)
    assert not {"av", "numba", "numpy", "pandas", "streamlit", "torch"} & set(words)
