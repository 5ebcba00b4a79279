"""The cached stage that finds the objects in a recording or a picture. It grades nothing."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2

from pipelines.video.detect import Shot, detect, reduced
from pipelines.video.frames import FRAMES_FILE, STAMP_SLACK_S, Frame, as_line, keep_whole_frames
from pipelines.video.pictures import as_jpeg, read_picture
from pipelines.video.read import shot_of
from pipelines.video.recordings import open_footage
from pipelines.video.result import PICTURE_FILE
from pipelines.work import Progress
from serving.catalogue import SEGMENTER, Lane, Predictor


def analyse_video(
    path: Path, fps: float, segmenter: Predictor, out: Path, progress: Progress, camera: str | None = None
) -> None:
    """Takes the first frame of every 1/`fps` seconds, after those that an interrupted run left in `out`."""
    done_s, turn = keep_whole_frames(out), _Turns(fps)
    with open_footage(path, camera) as recording, (out / FRAMES_FILE).open("ab") as file:
        # Decoded from the start even so: after a seek, frames without stamps would get other times.
        due = recording.timed_frames(lambda time_s: turn.is_due(time_s) and round(time_s, 4) > done_s)
        shots = (shot_of(frame, time_s) for time_s, frame in due)
        for frame in _side_by_side(segmenter, shots, SEGMENTER.workers(Lane.BATCH)):
            file.write(as_line(frame))
            file.flush()
            stated_s = recording.stated_duration_s
            progress(frame.time_s / stated_s if stated_s else 0, f"Looking for hazards in {path.name}")


def analyse_picture(path: Path, segmenter: Predictor) -> dict[str, bytes]:
    """The stage's files, by name."""
    picture = read_picture(path)
    size = picture.shape[1], picture.shape[0]
    shot = Shot(0.0, cv2.resize(picture, reduced(size), interpolation=cv2.INTER_AREA), size)
    return {FRAMES_FILE: as_line(detect(segmenter, shot)), PICTURE_FILE: as_jpeg(shot.picture)}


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
