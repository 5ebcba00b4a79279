"""One frame of stored footage, for looking at."""

import numpy as np

from pipelines.errors import InputError
from pipelines.video.pictures import read_picture
from pipelines.video.read import STAMP_SLACK_S, open_recording, shot_of
from pipelines.video.result import Source


def still(source: Source, time_s: float) -> np.ndarray:
    """The RGB frame that the player shows at `time_s`. It comes from the workspace's copy, not the user's file."""
    if source.kind == "picture":
        return read_picture(source.media)
    with open_recording(source.media) as recording:
        recording.container.seek(round(time_s / (recording.stream.time_base or 1)), stream=recording.stream)
        shown = None
        for frame in recording.frames():
            if shown and frame.time > time_s + STAMP_SLACK_S:
                break
            shown = frame
    if shown is None:
        raise InputError(f"{source.name} has no frame at {time_s:.1f} s. Choose another moment.")
    return shot_of(shown, time_s).picture
