"""Writes a live run as it happens, so that a kill at any moment loses no more than its last seconds."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import VideoFrame

from pipelines.store.live import LiveRun
from pipelines.video.frames import FRAMES_FILE, Frame, as_line, from_line
from pipelines.video.pictures import as_jpeg

TICK_S = Fraction(1, 1000)
SYNC_EVERY_S = 2.0
# With less than this free the video pauses, which leaves the room to alarms and to what people decide.
RESERVE_BYTES = 500_000_000
# In fragments while it is written, each playable without the rest; a plain MP4 that opens at once when it is closed.
_CONTAINER = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "1000000", "flush_packets": "1"}
# No look-ahead, which would hold frames back, and one thread, which leaves the others to the model.
_ENCODER = {"preset": "superfast", "tune": "zerolatency", "crf": "25", "g": "20", "threads": "1"}


@dataclass(frozen=True)
class Latest:
    """The newest frame's findings, and the newest picture, which is older while the camera is lost."""

    frame: Frame
    jpeg: bytes
    age_s: float


def read_latest(run: LiveRun) -> Latest | None:
    try:
        taken_at, line, jpeg = run.latest.read_bytes().split(b"\n", 2)
        return Latest(from_line(line), jpeg, max(time.time() - float(taken_at), 0))
    except (OSError, ValueError):
        return None


class Recorder:
    def __init__(self, run: LiveRun, journal: BinaryIO, video: OutputContainer, size: tuple[int, int]) -> None:
        self._run, self._journal, self._video = run, journal, video
        self._stream = video.add_stream("libx264", rate=10, options=dict(_ENCODER))
        # 4:2:0 needs even sides. A camera that changes its size later is scaled to this one.
        self._stream.width, self._stream.height = (max(side - side % 2, 2) for side in size)
        self._stream.pix_fmt, self._stream.codec_context.time_base = "yuv420p", TICK_S
        self._jpeg, self._taken_at, self._synced_s = b"", 0.0, 0.0
        self._has_room = True

    def add(self, frame: Frame, picture: np.ndarray | None, age_s: float) -> None:
        """Times must rise by a millisecond or more. `age_s` is how long ago the picture arrived."""
        self._journal.write(as_line(frame))
        self._journal.flush()
        if picture is not None:
            self._jpeg, self._taken_at = as_jpeg(picture), time.time() - age_s
        # One file, so that a viewer never gets one frame's picture with another's findings. Not worth a sync.
        draft = self._run.latest.with_suffix(".draft")
        draft.write_bytes(f"{self._taken_at}\n".encode() + as_line(frame) + self._jpeg)
        draft.replace(self._run.latest)
        if picture is not None and self._has_room:
            encoded = VideoFrame.from_ndarray(picture, format="rgb24")
            encoded.pts, encoded.time_base = round(frame.time_s / TICK_S), TICK_S
            self._video.mux(self._stream.encode(encoded))
        if frame.time_s - self._synced_s >= SYNC_EVERY_S:
            os.fsync(self._journal.fileno())
            self._synced_s = frame.time_s
            had_room, self._has_room = self._has_room, shutil.disk_usage(self._run.folder).free > RESERVE_BYTES
            if had_room and not self._has_room:
                self._run.amend(partly_recorded=True)


@contextmanager
def recording(run: LiveRun, size: tuple[int, int]) -> Iterator[Recorder]:
    with (
        (run.folder / FRAMES_FILE).open("ab") as journal,
        av.open(str(run.video), "w", container_options=dict(_CONTAINER)) as video,
    ):
        yield Recorder(run, journal, video, size)
