"""The installed command on videos and pictures, with the shipped model."""

import json
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from models.files import save_weights
from models.vision.files import load_segmenter
from pipelines.inspection import read_inspection
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.store import inspections
from pipelines.video.positions import Placement
from serving.catalogue import SEGMENTER, WEIGHTS_VARIABLE
from tests.builders import write_video
from tests.footage import corridor, fire_clip, write_clip


@pytest.fixture
def analyze(tunnelscope, tmp_path_factory):
    """Runs it, and returns every output by its file's stem."""

    def run(*arguments):
        out = tmp_path_factory.mktemp("out")
        done = tunnelscope("analyze", *arguments, "--out", out)
        assert (done.returncode, done.stderr) == (0, "")
        lines = {path.stem: [*map(json.loads, path.read_bytes().splitlines())] for path in out.glob("*.jsonl")}
        tables = {path.stem: pd.read_csv(path) for path in out.glob("*.csv")}
        return lines | tables | {"summary": json.loads((out / "summary.json").read_bytes())}

    return run


@pytest.fixture
def inspect(workspace):
    """In this process, which loads the model once for all the tests."""

    def run(*files, **options):
        stored = run_inspection(workspace, Request(files=files, options=Options(**options)))
        return read_inspection(workspace, inspections.find(workspace, stored), workspace.limits())

    return run


def flames(footage):
    return [seen for graded in footage.frames for seen in graded.frame.objects if seen.kind == "flame"]


def test_a_fire_is_one_high_event_and_positions_and_limits_only_regrade(analyze, tmp_path):
    video = fire_clip(tmp_path / "=火 run.mp4", comment="SIMULATED")
    out = analyze(video, "--no-describe")
    assert [frame["time_s"] for frame in out["frames"]] == pytest.approx(np.arange(35) / 5)
    assert {frame["chainage_m"] for frame in out["frames"]} == {None}
    burning, black = out["frames"][12], out["frames"][22]
    (flame,) = (seen for seen in burning["objects"] if seen["class"] == "flame")
    assert (burning["source"], burning["scene"], burning["hazard_level"]) == (video.name, "hazardous", "high")
    assert flame["side"] == "left" and flame["box"][2] < 160 and 0.5 < flame["score"] <= 1
    assert (black["hazard_level"], black["objects"], black["reason"]) == ("unknown", [], "black")
    (event,) = out["hazards"].query("level == 'high'").to_dict("records")
    assert [event[name] for name in ("class", "start_s", "end_s", "state")] == ["flame", 2, 5.8, "open"]
    assert np.isnan(event["chainage_m"]) and event["source"] == f"'{video.name}"
    assert out["gaps"][["start_s", "end_s", "reason"]].to_numpy().tolist() == [[4, 5, "black"]]
    summary = out["summary"]
    assert out["scenes"] == [] and summary["simulated"] and summary["inputs"][0]["status"] == "partly_analysed"
    assert summary["coverage"]["video"] == {"duration_s": 7, "analysed_s": 6, "frames": 35, "usable_frames": 30}
    assert summary["versions"]["models"]["video_hazards"] == SEGMENTER.version()

    out = analyze(video, "--start-chainage", "K1+000", "--speed", 2)
    assert out["summary"]["from_cache"] and out["frames"][5]["chainage_m"] == 1002
    (event,) = out["hazards"].query("level == 'high'").to_dict("records")
    assert (event["from_chainage_m"], event["to_chainage_m"]) == (1004, 1017.6)

    (tmp_path / "log.csv").write_text("time_s,chainage_m\n0,50\n10,40\n")
    (tmp_path / "slow.toml").write_text("confirm_s = 30\n")
    out = analyze(video, "--positions", tmp_path / "log.csv", "--limits", tmp_path / "slow.toml")
    assert out["summary"]["from_cache"] and out["frames"][5]["chainage_m"] == 49
    assert out["hazards"].empty and "too briefly" in " ".join(out["summary"]["notes"])


def test_pictures_get_a_row_each_and_a_black_one_is_not_clear(analyze, tmp_path):
    pictures = {
        "fire.JPG": corridor(True)[0],
        "a.png": np.zeros((9, 7, 3), np.uint8),
        "b.png": np.zeros((9, 7, 3), np.uint8),
    }
    for name, picture in pictures.items():
        Image.fromarray(picture).save(tmp_path / name)
    out = analyze(*(tmp_path / name for name in pictures))
    rows = [(frame["source"], frame["time_s"], frame["hazard_level"]) for frame in out["frames"]]
    assert rows == [("fire.JPG", None, "high"), ("a.png", None, "unknown"), ("b.png", None, "unknown")]
    assert [item["status"] for item in out["summary"]["inputs"]] == ["analysed", "unusable", "unusable"]
    assert out["hazards"].query("level == 'high'")[["class", "source"]].to_numpy().tolist() == [["flame", "fire.JPG"]]


def test_new_weights_or_another_rate_remake_only_the_hazards(inspect, small_scan, tmp_path, monkeypatch):
    def remade(**options):
        results = inspect(small_scan, video, **options).record.results
        return {result.stage.name for result in results if not result.from_cache}

    video = write_video(tmp_path / "run.mp4")
    first = inspect(small_scan, video)
    assert (remade(), remade(fps=2), first.outdated) == (set(), {"hazards"}, False)
    network = load_segmenter(SEGMENTER.weights())
    network.classify.bias.data[0] += 1
    save_weights(network, tmp_path / "segmenter.safetensors")
    monkeypatch.setenv(WEIGHTS_VARIABLE, str(tmp_path))
    assert (remade(), first.outdated) == ({"hazards"}, True)


@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_rotation_is_applied_once(inspect, tmp_path, rotation):
    stored = [np.rot90(picture, -rotation // 90) for picture in corridor(True)]
    (footage,) = inspect(write_clip(tmp_path / "run.mp4", stored, rotation=rotation)).footage
    assert footage.frames[0].frame.size == (320, 240)
    assert {seen.side for seen in flames(footage)} == {"left"}


def test_boxes_in_4k_are_in_its_own_pixels(inspect, tmp_path):
    small = corridor(True)[:1]
    large = [picture.repeat(12, axis=0).repeat(12, axis=1) for picture in small]
    low, high = inspect(write_clip(tmp_path / "low.mp4", small), write_clip(tmp_path / "high.mp4", large)).footage
    np.testing.assert_allclose(np.divide(flames(high)[0].box, 12), flames(low)[0].box, atol=6)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx265", "yuv444p10le"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.mkv", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
    ],
)
def test_every_codec_is_analysed_at_an_odd_size(inspect, tmp_path, name, codec, pixels):
    (footage,) = inspect(write_video(tmp_path / name, codec, (97, 65), pixels)).footage
    assert [(graded.frame.time_s, graded.frame.size) for graded in footage.frames] == [
        (n / 5, (97, 65)) for n in range(5)
    ]
    assert footage.gaps == []


def test_times_come_from_the_presentation_stamps(inspect, tmp_path):
    uneven = write_video(tmp_path / "uneven.mp4", times_s=[0, 0.1, 0.2, 0.9, 1.0, 2.5])
    ntsc = write_clip(tmp_path / "ntsc.mp4", corridor(False) * 4, Fraction(30_000, 1001))
    placements = (Placement(chainage_m=0, speed_m_per_s=10), Placement())
    first, second = inspect(uneven, ntsc, placements=placements).footage
    assert first.chainages_m.tolist() == pytest.approx([0, 2, 9, 10, 25])
    assert second.times_s == pytest.approx(np.arange(0, 40, 6) * 1001 / 30_000, abs=1e-4)


def test_a_recording_cut_short_is_analysed_as_far_as_it_goes(inspect, tmp_path):
    whole = write_clip(tmp_path / "whole.mp4", corridor(True) * 6, options={"movflags": "+faststart"}).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (footage,) = inspect(tmp_path / "cut.mp4").footage
    (gap,) = footage.gaps
    assert (gap.unknown, gap.end_s) == ("not_analysed", pytest.approx(6)) and 2 < gap.start_s < 4
    assert footage.level == "high" and "cut short" in footage.notes[0]


def test_a_position_set_by_a_person_outlasts_analysis(inspect, workspace, tmp_path):
    video = write_video(tmp_path / "run.mp4")
    typed, given = Placement(chainage_m=5, speed_m_per_s=1), Placement(chainage_m=9, speed_m_per_s=1)
    inspections.set_placement(workspace, inspect(video, placements=(given,)).record, 0, typed)
    assert inspections.newest_first(workspace)[0].placements == (typed,)
    shutil.rmtree(workspace.root / "stages")
    assert inspect(video).record.placements == (typed,)
    assert inspect(video, placements=(given,)).record.placements == (given,)


def test_damaged_weights_are_a_plain_message_and_no_inspection(tunnelscope, workspace, tmp_path, monkeypatch):
    (tmp_path / "segmenter.safetensors").write_bytes(b"cut")
    monkeypatch.setenv(WEIGHTS_VARIABLE, str(tmp_path))
    done = tunnelscope("analyze", write_video(tmp_path / "run.mp4"))
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and "segmenter.safetensors does not hold" in message
    assert inspections.newest_first(workspace) == []


def test_a_model_server_that_is_not_there_is_a_plain_message(tunnelscope, tmp_path, monkeypatch):
    monkeypatch.setenv("TUNNELSCOPE_MODEL_SERVER", str(tmp_path))
    done = tunnelscope("analyze", write_video(tmp_path / "run.mp4"))
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and "no model server is ready" in message
