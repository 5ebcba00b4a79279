"""A video file or a bag's camera, which are alike from their frames on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.video.read import Recording, open_recording

if TYPE_CHECKING:
    from pipelines.video.bags.recording import BagRecording


@contextmanager
def open_footage(path: Path, camera: str | None) -> Iterator["Recording | BagRecording"]:
    """`camera` is the topic in a bag, and None for a video."""
    if camera is None:
        with open_recording(path) as recording:
            yield recording
    else:
        from pipelines.video.bags.recording import BagRecording

        yield BagRecording.open(path, camera)
