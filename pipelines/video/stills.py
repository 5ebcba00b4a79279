"""One frame of stored footage, for looking at."""

from pathlib import Path

import numpy as np

from pipelines.errors import InputError
from pipelines.video.detect import Shot
from pipelines.video.frames import STAMP_SLACK_S
from pipelines.video.pictures import read_picture
from pipelines.video.read import open_recording, shot_of
from pipelines.video.result import Source


def still(source: Source, time_s: float) -> np.ndarray:
    """The RGB frame that the player shows at `time_s`. It comes from the workspace's copy, not the user's file."""
    if source.kind == "picture":
        return read_picture(source.media)
    if shot := shown_at(source.media, time_s):
        return shot.picture
    raise InputError(f"{source.name} has no frame at {time_s:.1f} s. Choose another moment.")


def shown_at(video: Path, time_s: float) -> Shot | None:
    """The last frame up to `time_s`, with its own time."""
    with open_recording(video) as recording:
        recording.container.seek(round(time_s / (recording.stream.time_base or 1)), stream=recording.stream)
        shown = None
        for frame in recording.frames():
            if shown and frame.time > time_s + STAMP_SLACK_S:
                break
            shown = frame
    return shot_of(shown, shown.time) if shown else None
