"""A camera's newest frames, analysed, with a frame of its own for each moment at which nothing could be seen."""

import math
import threading
import time
from collections.abc import Iterator

import numpy as np

from pipelines.video.camera import Arrival, Camera
from pipelines.video.detect import Shot, detect
from pipelines.video.frames import Frame, Unknown
from pipelines.video.read import shot_of
from serving.catalogue import ModelError, Predictor

# A connected camera that sends nothing for this long is a gap. Slower cameras than that are not live.
SILENT_AFTER_S = 2.0
# A gap is written down this often, so that the run's length is known even if it is killed during one.
GAP_EVERY_S = 0.5
# A working sensor's noise changes the picture at least at every key frame, and those are up to 4 s apart.
FROZEN_AFTER_S = 5.0
# Opening the stream again often thaws it. Not too often: each time costs a second of footage.
THAW_EVERY_S = 30.0
# Frames arrive unevenly, and one that is a little early must not lose its turn.
EARLY_SHARE = 0.1
LEAST_STEP_S = 0.002


class Feed:
    """With `hurry` it takes every frame that it can, to settle a new sighting."""

    def __init__(self, camera: Camera, segmenter: Predictor, start_s: float, fps: float) -> None:
        self._camera, self._segmenter, self._start_s, self._fps = camera, segmenter, start_s, fps
        self.hurry = False
        self._still: np.ndarray | None = None
        self._thaw_at_s = self._frozen_at_s = 0.0

    def now_s(self) -> float:
        return time.monotonic() - self._start_s

    def frames(
        self, arrival: Arrival | None, seconds: float, stop: threading.Event
    ) -> Iterator[tuple[Frame, np.ndarray | None]]:
        arrival = arrival or self._camera.take(GAP_EVERY_S)
        period_s, arrived_s, last_s, in_gap = 1 / self._fps, 0.0, -math.inf, False
        while not stop.is_set() and self.now_s() < seconds:
            if arrival:
                arrived_s = max(arrival.at_s - self._start_s, 0.0)
                if self.hurry or in_gap or arrived_s - last_s >= (1 - EARLY_SHARE) * period_s:
                    last_s, in_gap = max(arrived_s, last_s + LEAST_STEP_S), False
                    shot = shot_of(arrival.frame, last_s)
                    yield self._analysed(shot), shot.picture
            elif not self._camera.connected or self.now_s() - arrived_s > SILENT_AFTER_S:
                # A gap starts when the next frame was due, not when it was missed.
                last_s = max(self.now_s() if in_gap else min(last_s + period_s, self.now_s()), last_s + LEAST_STEP_S, 0)
                in_gap = True
                yield Frame(round(last_s, 4), None, unknown=Unknown.NO_SIGNAL), None
            arrival = self._camera.take(GAP_EVERY_S)

    def _analysed(self, shot: Shot) -> Frame:
        if self._is_frozen(shot):
            return Frame(round(shot.time_s, 4), shot.size, unknown=Unknown.FROZEN)
        try:
            return detect(self._segmenter, shot)
        except ModelError:
            return Frame(round(shot.time_s, 4), shot.size, unknown=Unknown.NO_MODEL)

    def _is_frozen(self, shot: Shot) -> bool:
        if self._still is None or not np.array_equal(shot.picture, self._still):
            self._still = shot.picture
            self._thaw_at_s = self._frozen_at_s = shot.time_s + FROZEN_AFTER_S
        if shot.time_s >= self._thaw_at_s:
            self._thaw_at_s = shot.time_s + THAW_EVERY_S
            self._camera.reconnect()
        return shot.time_s >= self._frozen_at_s
