"""Reports through a whole run, and through a live one."""

import json
import socket
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from pipelines.describe.ask import MOST_FAULTS, NOT_RECORDED, Question, ask
from pipelines.describe.journal import read_journal
from pipelines.describe.live import DONE_FILE, Follower
from pipelines.describe.route import describer, readiness
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.reports.export import output_files
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.simulate.corridor import HELD_OUT_SEEDS, Cabin, Lighting, RunSpec, Space, render_frame
from pipelines.store import inspections
from pipelines.store.inspections import Input
from pipelines.store.live import LiveRun, RunFacts
from pipelines.video.recorder import recording
from pipelines.video.result import Source
from serving.catalogue import ModelError
from tests.footage import corridor, frames, write_clip
from tests.language import answering, completion, configured
from tests.waiting import eventually


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A frame a second: fire from 3 to 5 s, and black at 20 s."""
    (clear,), (fire,) = corridor(False, 1), corridor(True, 1)
    pictures = [*[clear] * 3, *[fire] * 3, *[clear] * 14, np.zeros_like(clear)]
    return write_clip(tmp_path_factory.mktemp("clip") / "run.mp4", pictures, rate=1)


def analysed(workspace, *files, **options):
    stored = run_inspection(workspace, Request(files=files, options=Options(**options)))
    return read_inspection(workspace, inspections.find(workspace, stored), workspace.limits())


def rows(inspection, name="scenes.jsonl"):
    return [json.loads(line) for line in output_files(inspection)[name].splitlines()]


def test_a_failed_frame_falls_back_alone_and_only_it_is_asked_again(workspace, clip, monkeypatch):
    replies, stored_by_then = iter([completion("Sorry, no.")]), []

    def reply(_):
        stored_by_then.append(len(inspections.newest_first(workspace)))
        return next(replies, answering(right=["flame"], level="low"))

    with configured(monkeypatch, reply) as server:
        first = analysed(workspace, clip)
        assert [row["time_s"] for row in rows(first)] == [0, 3, 10, 20]
        assert stored_by_then == [1, 1, 1]  # the hazards waited for no report, and the black frame needs no model
        (failed,) = [row for row in rows(first) if row["fault"]]
        assert failed["model"] is None and "masks alone" in failed["text"]
        assert any("1 scene report is from the masks alone" in note for note in first.notes)

        second = analysed(workspace, clip)
        assert len(server.requests) == 4 and not second.record.from_cache
        assert analysed(workspace, clip).record.from_cache and len(server.requests) == 4

        monkeypatch.setenv("TUNNELSCOPE_VLLM_NAME", "retrained")
        server.model = "retrained"
        third = analysed(workspace, clip)
    assert [row["model"] for row in rows(third)] == ["retrained"] * 3 + [None]
    by_time = {row["time_s"]: row for row in rows(third, "frames.jsonl")}
    assert all(row.items() >= by_time[row["time_s"]].items() for row in rows(third))
    clear, fire, _, black = rows(third)
    assert (clear["hazard_level"], clear["unconfirmed"]) == ("none", [{"class": "flame", "side": "right"}])
    assert (fire["hazard_level"], fire["cabin"], black["hazard_level"]) == ("high", "water_service", "unknown")
    assert "Moved flame from the right to the left" in [correction["text"] for correction in fire["corrections"]]
    assert [placed.event.start_s for placed in third.footage[0].events] == [3]
    assert json.loads(output_files(third)["summary.json"])["versions"]["models"]["scene_reports"] == "retrained"


@pytest.fixture
def photo(tmp_path):
    place = RunSpec(HELD_OUT_SEEDS, Cabin.POWER_COMMUNICATION, Space.STRAIGHT, Lighting.BRIGHT, 1, 0)
    Image.fromarray(render_frame(place, size=(512, 384)).picture).save(tmp_path / "cabin.jpg")
    return tmp_path / "cabin.jpg"


def test_no_describe_asks_nothing_and_no_model_means_the_masks(workspace, photo, monkeypatch):
    with configured(monkeypatch) as server:
        assert rows(analysed(workspace, photo, describe=False)) == []
        monkeypatch.setenv("TUNNELSCOPE_LANGUAGE_MODEL", "none")
        (row,) = rows(analysed(workspace, photo))
    assert (server.requests, row["model"], row["time_s"], row["cabin"]) == ([], None, None, "unknown")


def test_offline_the_masks_stand_in_and_the_next_run_uses_the_shipped_adapter(
    workspace, tunnelscope, photo, tmp_path, monkeypatch
):
    monkeypatch.delenv("TUNNELSCOPE_LANGUAGE_MODEL", raising=False)
    with socket.socket() as deaf, monkeypatch.context() as offline:
        deaf.bind(("127.0.0.1", 0))
        offline.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        offline.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        offline.setenv("no_proxy", "127.0.0.1")
        done = tunnelscope("analyze", photo, "--out", tmp_path / "out")
    assert done.returncode == 0 and "could not be downloaded" in done.stdout
    assert json.loads((tmp_path / "out" / "scenes.jsonl").read_text())["model"] is None

    (row,) = rows(analysed(workspace, photo))
    assert row["fault"] is None and row["model"].startswith("SmolVLM-256M-Instruct+")
    assert (row["cabin"], row["lighting"]) == ("power_communication", "bright")
    assert readiness(workspace)[0]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("VLLM_URL", "gpu-host:8000", "not like http"),
        ("VLLM_URL", "http://me:hunter2@127.0.0.1", "put any key in"),
        ("VLLM", "/no/such/vllm", "no file"),
        ("ADAPTER", "/no/such/adapter", "holds no LoRA adapter"),
    ],
)
def test_a_wrong_setting_is_named_before_any_work(workspace, photo, monkeypatch, name, value, words):
    monkeypatch.delenv("TUNNELSCOPE_LANGUAGE_MODEL", raising=False)
    monkeypatch.setenv(f"TUNNELSCOPE_{name}", value)
    with pytest.raises((InputError, ModelError), match=words) as caught:
        analysed(workspace, photo)
    assert "hunter2" not in str(caught.value) and not (workspace.root / "stages").exists()


def test_a_server_that_keeps_failing_is_left_alone(workspace, photo, tmp_path, monkeypatch):
    source = Source(0, "", "picture", tmp_path, photo, "", 0)
    with configured(monkeypatch, lambda _: (400, {})) as server:
        ask(describer(workspace), [Question(source, float(time_s)) for time_s in range(40)], lambda *_: None)
    assert len(server.requests) == MOST_FAULTS
    assert ["status 400" in said.fault for said in read_journal(tmp_path).values()] == [True] * 40


def live_run(workspace):
    run = LiveRun.create(workspace)
    run.save(RunFacts(camera="cam", started_at=datetime.now(UTC), fps=1, model="m", simulated=False))
    return run


def test_a_live_run_is_described_from_its_recording_while_it_grows(workspace, monkeypatch):
    run, (picture,) = live_run(workspace), corridor(False, 1)
    seen = frames("..FF" + "." * 17, fps=1)
    with configured(monkeypatch), run.lock(), recording(run, (320, 240)) as recorder:
        with workspace.writing() as database:
            stored = inspections.save(
                workspace, database, Request(files=(run.folder,)), [Input(run.folder, "live", "", 0)], []
            )
        for frame in seen[:12]:
            recorder.add(frame, picture, 0)
        command = [sys.executable, "-m", "pipelines.describe.live", workspace.root]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            eventually(lambda: len(read_journal(run.folder)) == 2)
            for frame in seen[12:15]:
                recorder.add(frame, picture, 0)
            eventually(lambda: len(read_journal(run.folder)) == 3)
        assert child.returncode == 0
        (footage,) = read_inspection(workspace, inspections.find(workspace, stored), workspace.limits()).footage
    assert [(report.time_s, report.model) for report in footage.reports] == [(s, "tunnelscope") for s in (0, 2, 10)]


def test_an_older_picture_never_speaks_for_a_moment_that_was_not_recorded(workspace, monkeypatch):
    run, (picture,) = live_run(workspace), corridor(False, 1)
    with recording(run, (320, 240)) as recorder:
        for frame in frames("." * 12, fps=1):
            recorder.add(frame, picture if frame.time_s < 8 else None, 0)
    with configured(monkeypatch):
        follower = Follower(run, workspace.limits())
        follower.step(describer(workspace))
    assert {time_s: said.fault for time_s, said in read_journal(run.folder).items()} == {0: None, 10: NOT_RECORDED}
    assert follower.finished and not (run.folder / DONE_FILE).exists()
