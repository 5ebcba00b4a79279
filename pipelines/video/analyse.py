"""The cached stage that finds the objects in a recording or a picture. It grades nothing."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2

from pipelines.video.detect import Shot, detect, reduced
from pipelines.video.frames import FRAMES_FILE, Frame, as_line
from pipelines.video.pictures import as_jpeg, read_picture
from pipelines.video.read import STAMP_SLACK_S, open_recording, shot_of
from pipelines.video.result import PICTURE_FILE
from serving.catalogue import SEGMENTER, Lane, Predictor


def analyse_video(
    path: Path, fps: float, segmenter: Predictor, out: Path, progress: Callable[[float, str], None]
) -> None:
    """Takes the first frame of every 1/`fps` seconds."""
    with open_recording(path) as recording, (out / FRAMES_FILE).open("wb") as file:
        stated_s, turn = recording.stated_duration_s, _Turns(fps)
        shots = (shot_of(frame, time_s) for time_s, frame in recording.timed_frames() if turn.is_due(time_s))
        for frame in _side_by_side(segmenter, shots, SEGMENTER.workers(Lane.BATCH)):
            file.write(as_line(frame))
            progress(frame.time_s / stated_s if stated_s else 0, f"Looking for hazards in {path.name}")


def analyse_picture(path: Path, segmenter: Predictor, out: Path) -> None:
    picture = read_picture(path)
    size = picture.shape[1], picture.shape[0]
    shot = Shot(0.0, cv2.resize(picture, reduced(size), interpolation=cv2.INTER_AREA), size)
    (out / FRAMES_FILE).write_bytes(as_line(detect(segmenter, shot)))
    (out / PICTURE_FILE).write_bytes(as_jpeg(shot.picture))


class _Turns:
    """Picks the first of the rising times that it is asked about in every 1/`fps` seconds."""

    def __init__(self, fps: float) -> None:
        self._fps, self._taken = fps, -1

    def is_due(self, time_s: float) -> bool:
        previous, self._taken = self._taken, math.floor((time_s + STAMP_SLACK_S) * self._fps)
        return self._taken > previous


def _side_by_side(segmenter: Predictor, shots: Iterable[Shot], threads: int) -> Iterator[Frame]:
    """In order. `Executor.map` would decode the whole recording into memory first."""
    # One more than the workers, so that each has its next picture waiting.
    pool = ThreadPoolExecutor(threads + 1)
    pending: deque[Future[Frame]] = deque()
    try:
        for shot in shots:
            pending.append(pool.submit(detect, segmenter, shot))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # After a fault, each frame still queued would wait out the model server's deadline in its turn.
        pool.shutdown(cancel_futures=True)
