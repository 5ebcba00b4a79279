"""`python -m pipelines.video.replay WORKSPACE INSPECTION INPUT`: a stored video as a live run, marked as a demo."""

import math
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pipelines.child import run_child
from pipelines.inspection import limits_for
from pipelines.predictors import configured_server, workspace_server
from pipelines.sources import source_of
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import replay_stop_file
from pipelines.store.workspace import Workspace
from pipelines.video.camera import Address, Arrival, Camera
from pipelines.video.live import Watch, live_segmenter, watch_camera
from pipelines.video.positions import Placement
from pipelines.video.read import first_frame, open_recording
from pipelines.video.result import Source
from serving.catalogue import Predictor

FPS = 10.0


class Replay(Camera):
    """Plays a video once, at its own pace, and sets `ended` at its end or when `stop_file` appears."""

    demo = True

    def __init__(self, source: Source, stop_file: Path) -> None:
        super().__init__(Address(f"replay of {source.name}", ""))
        self._media, self._stop_file = source.media, stop_file
        self.simulated, self.ended = source.simulated, threading.Event()

    def _read(self) -> None:
        try:
            with open_recording(self._media) as recording:
                started_s = math.inf
                for time_s, frame in recording.timed_frames():
                    started_s = min(started_s, time.monotonic())
                    if self._closing.wait(started_s + time_s - time.monotonic()) or self._stop_file.exists():
                        return
                    self._offer(frame)
        finally:
            self.ended.set()


def replay(workspace: Workspace, record: Record, number: int, segmenter: Predictor) -> str:
    """Returns the new inspection's id. It has no line, so that its hazards are not counted there twice."""
    source = source_of(workspace, record, number)
    # As a log: a live run does not know its length, on which a placement by its end depends.
    route = record.placements[number].route(source.duration_s, source.odometry)
    log = route.log if route and not route.assumed else ()
    name, limits = f"Replay of {record.name}", limits_for(workspace, record)
    watch = Watch(name, "", FPS, Placement(log=log), limits, lambda _: None, lambda _: None)
    camera = Replay(source, replay_stop_file(workspace))
    with camera.opened():
        return watch_camera(workspace, camera, segmenter, watch, camera.ended)


def main() -> None:
    workspace, number = Workspace.open(Path(sys.argv[1])), int(sys.argv[3])
    record = inspections.find(workspace, sys.argv[2])
    # One at a time, since each takes its turn at the model from real cameras.
    with suppress(Timeout), FileLock(workspace.root / "replay.lock", blocking=False):
        replay_stop_file(workspace).unlink(missing_ok=True)
        first = Arrival(first_frame(source_of(workspace, record, number).media), 0.0)
        replay(workspace, record, number, live_segmenter(configured_server() or workspace_server(workspace), first))


if __name__ == "__main__":
    run_child(main)
