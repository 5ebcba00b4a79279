"""Live runs on real streams, with the model in process."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from models.classes import PictureClass
from pipelines.control.alarms import current_alarms
from pipelines.control.handling import State, act
from pipelines.control.hazards import hazard_states
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.predictors import predictor
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.store import inspections, outbox
from pipelines.store.live import LiveRun, alarms_of, live_runs, replays
from pipelines.video.camera import Address, Camera
from pipelines.video.frames import Unknown
from pipelines.video.live import Watch, await_picture, watch_by_the_day, watch_camera
from pipelines.video.positions import Placement
from pipelines.video.replay import replay
from pipelines.video.stills import still
from serving.catalogue import SEGMENTER, Lane
from serving.client import ServedPredictor
from serving.folder import ServerFolder
from tests.bags import driving, filming, write_bag
from tests.cameras import PASSWORD, camera
from tests.footage import corridor, write_clip
from tests.waiting import eventually


@contextmanager
def watching(workspace, source, segmenter=None, follow=watch_camera):
    """Yields the alarms and the changes of the picture's state, as lists that grow."""
    alarms, states, stop = [], [], threading.Event()
    placement = Placement(chainage_m=100, speed_m_per_s=0)
    watch = Watch("", "", 10, placement, workspace.limits(), alarms.append, states.append)
    segmenter = segmenter or predictor(SEGMENTER, None)
    with Camera(Address.parse(source.url)).opened() as opened, ThreadPoolExecutor() as pool:
        run = pool.submit(follow, workspace, opened, segmenter, watch, stop)
        try:
            yield alarms, states
        finally:
            stop.set()
            run.result()


def stored(workspace):
    (record,) = inspections.newest_first(workspace)
    return read_inspection(workspace, record, workspace.limits())


@pytest.mark.parametrize(("scheme", "fault"), [("rtsp", "stall"), ("http", "drop"), ("http", "junk")])
def test_a_lost_stream_is_a_recorded_gap_and_the_fire_after_it_is_one_alarm(workspace, scheme, fault):
    clips = {"clear": corridor(False), "fire": corridor(True)}
    with camera(scheme, clips) as source, watching(workspace, source) as (alarms, states):
        eventually(lambda: inspections.newest_first(workspace))
        source.showing = fault
        eventually(lambda: states == [Unknown.NO_SIGNAL] and source.connections > 1)
        assert stored(workspace).footage[0].source.running
        source.showing = "fire"
        eventually(lambda: [alarm for alarm in alarms if alarm.level == "high"])

    inspection = stored(workspace)
    (footage,) = inspection.footage
    (alarm,) = (alarm for alarm in alarms_of(workspace, inspection.record.id).values() if alarm.level == "high")
    (placed,) = (placed for placed in footage.events if placed.event.level == "high")
    assert (alarm.event, alarm.kind, alarm.side, alarm.from_m, alarm.to_m) == (placed.id, "flame", "left", 94, 106)
    assert alarm.evidence.read_bytes().startswith(b"\xff\xd8")
    assert any(gap.unknown == Unknown.NO_SIGNAL and gap.end_s <= placed.event.start_s for gap in footage.gaps)
    assert not footage.source.running and footage.source.name == source.address
    # Only the RTSP camera says that it is simulated, which keeps its alarms from the webhook.
    assert bool(outbox.backlog(workspace).count) == (scheme == "http")
    # The recording keeps the run's clock across the gap.
    errors = [abs(still(footage.source, alarm.time_s).astype(int) - clips[name][0]).mean() for name in clips]
    assert errors[1] < errors[0]


class RedIsFlame:
    def predict(self, arrays):
        red = arrays["picture"][..., 0].astype(int) - arrays["picture"][..., 2] > 200
        return {"labels": (red * PictureClass.FLAME).astype(np.uint8), "scores": np.full(red.shape, 250, np.uint8)}


def with_red(*squares):
    pictures = np.array(corridor(False))
    for x, size in squares:
        pictures[:, 100 - size : 100, x : x + size] = 255, 0, 0
    return pictures


def test_a_dismissed_lamp_hides_neither_a_fire_elsewhere_nor_one_in_its_place(workspace):
    def one_alarm():
        (case,) = eventually(lambda: current_alarms(workspace))
        act(workspace, case.handling, State.DISMISSED, "Ana", "A lamp")
        return case

    clips = {"lamp": with_red((40, 12)), "both": with_red((40, 12), (240, 20)), "grown": with_red((40, 50))}
    with camera("http", clips) as source, watching(workspace, source, RedIsFlame()) as (alarms, _):
        lamp, source.showing = one_alarm(), "both"
        fire = one_alarm()
        eventually(lambda: stored(workspace).footage[0].source.read_s > fire.alarm.time_s + 1.5)
        source.showing = "grown"
        (grown,) = eventually(lambda: current_alarms(workspace))
    assert [(alarm.event == lamp.alarm.event, alarm.side) for alarm in alarms] == [
        (True, "left"),
        (False, "right"),
        (True, "left"),
    ]
    assert grown.what == "Flame on the left, much larger than before" and outbox.backlog(workspace).count == 3
    assert len({alarm.evidence.read_bytes() for alarm in alarms}) == 3
    assert hazard_states(workspace, stored(workspace)) == {lamp.alarm.event: "open", fire.alarm.event: "dismissed"}


def test_a_replay_raises_demo_alarms_at_the_videos_places_and_none_for_the_webhook(workspace, tmp_path):
    clip = write_clip(tmp_path / "run.mp4", corridor(True) * 3)
    options = Options(fps=1, placements=(Placement(chainage_m=500, speed_m_per_s=-1, at_end=True),))
    stored = run_inspection(workspace, Request(files=(clip,), line="Line 2", options=options), lambda *_: None)
    assert current_alarms(workspace) == []

    replayed = replay(workspace, inspections.find(workspace, stored), 0, predictor(SEGMENTER, None))
    (case,) = (case for case in current_alarms(workspace) if case.alarm.kind == "flame")
    assert case.demo and case.where.endswith("facing falling chainage") and 500 < case.alarm.to_m <= 503
    assert (replays(workspace), inspections.find(workspace, replayed).line) == ({replayed}, "")
    assert outbox.backlog(workspace).count == 0


def test_a_replay_of_a_bag_follows_its_odometry(workspace, tmp_path):
    bag = write_bag(tmp_path / "run", "ros1", filming(with_red((40, 30))) + driving(1))
    options = Options(fps=1, describe=False, placements=(Placement(chainage_m=500),))
    record = inspections.find(workspace, run_inspection(workspace, Request(files=(bag,), options=options)))
    replayed = inspections.find(workspace, replay(workspace, record, 0, RedIsFlame()))
    assert replayed.placements[0].route(1).at([0, 0.8]) == pytest.approx([500, 500.4], abs=0.02)


def test_a_watch_by_the_day_starts_a_new_run_even_while_the_camera_is_lost(workspace):
    follow = partial(watch_by_the_day, day_s=1)
    with (
        camera("http", {"clear": corridor(False)}) as source,
        watching(workspace, source, follow=follow) as (_, states),
    ):
        eventually(lambda: live_runs(workspace))
        source.showing = "drop"
        eventually(lambda: states.count(Unknown.NO_SIGNAL) >= 3)
    blind = inspections.find(workspace, list(live_runs(workspace))[1])
    assert read_inspection(workspace, blind, workspace.limits()).footage[0].level == "unknown"
    assert all(run.facts().ended_at for run in live_runs(workspace).values())


def test_with_the_disk_nearly_full_the_recording_pauses_and_alarms_go_on(workspace, monkeypatch):
    monkeypatch.setattr("pipelines.video.recorder.RESERVE_BYTES", 1 << 60)
    clips = {"clear": corridor(False), "fire": corridor(True)}
    with camera("http", clips) as source, watching(workspace, source) as (alarms, _):
        (record,) = eventually(lambda: inspections.newest_first(workspace))
        run = LiveRun(record.inputs[0].path)
        eventually(lambda: run.facts().partly_recorded)
        size_bytes, source.showing = run.video.stat().st_size, "fire"
        eventually(lambda: alarms and alarms[0].evidence.exists())
        assert run.video.stat().st_size == size_bytes
    assert "not recorded" in run.notes()[0]


def test_a_frozen_picture_is_unknown_and_the_stream_is_opened_again(workspace):
    with camera("http", {"frozen": corridor(False)[:1]}) as source, watching(workspace, source) as (_, states):
        eventually(lambda: Unknown.FROZEN in states and source.connections > 1)
    assert stored(workspace).footage[0].level == "unknown"


def test_frames_that_no_model_saw_are_unknown(workspace, tmp_path):
    absent = ServedPredictor(ServerFolder(tmp_path), SEGMENTER, Lane.LIVE)
    with camera("http", {"clear": corridor(False)}) as source, watching(workspace, source, absent) as (_, states):
        eventually(lambda: states)
    assert (states[0], stored(workspace).footage[0].usable_frames) == (Unknown.NO_MODEL, 0)


def test_a_slow_reader_gets_the_newest_frame():
    clips = {"clear": corridor(False), "white": [255 + 0 * corridor(False)[0]]}
    with camera("rtsp", clips) as source, Camera(Address.parse(source.url)).opened() as opened:
        await_picture(opened)
        source.showing = "drop"
        eventually(lambda: not opened.connected)
        source.showing = "white"
        eventually(lambda: opened.connected)
        assert opened.take(60).frame.to_ndarray(format="rgb24").min() > 240


def test_a_wrong_password_is_a_plain_message_without_it():
    with camera("rtsp", {"clear": corridor(False)}) as source:
        address = Address.parse(source.url.replace(PASSWORD, "Mistyped-99"))
        with Camera(address).opened() as opened, pytest.raises(InputError, match="401") as refusal:
            await_picture(opened)
    assert "Mistyped" not in f"{refusal.value} {address}"


def test_a_playlist_cannot_make_the_decoder_fetch_anything_else(tmp_path):
    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.add(self.path)

    asked = set()
    write_clip(tmp_path / "other.ts", corridor(False))
    (tmp_path / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with Camera(Address.parse(f"http://127.0.0.1:{server.server_port}/list.m3u8")).opened() as opened:
            assert eventually(lambda: asked) and opened.take(2) is None
        server.shutdown()
    assert asked == {"/list.m3u8"}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("rtsp://admin:secret@cam.invalid:554/main", "rtsp://cam.invalid:554"),
        ("RTSP://admin:sec@ret@[::1]/main", "rtsp://[::1]"),
        ("http://cam.invalid/video?password=secret", "http://cam.invalid"),
        ("rtsp://cam.invalid/user=admin&password=secret", "rtsp://cam.invalid"),
        ("/dev/video2", "camera 2"),
    ],
)
def test_a_cameras_name_holds_no_password(text, name):
    assert Address.parse(text).name == name


@pytest.mark.parametrize(
    "text",
    ["rtsp://secret:12/34@cam.invalid/main", "rtsp://admin:secret", "admin:secret@cam.invalid", "file:secret.mp4"],
)
def test_anything_else_is_refused_without_being_quoted(text):
    with pytest.raises(InputError) as refusal:
        Address.parse(text)
    assert "secret" not in str(refusal.value)
