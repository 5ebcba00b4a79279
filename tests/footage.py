"""Small footage for tests: rendered pictures for the real model, and findings for what grades them."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np

from models.classes import PictureClass
from pipelines.limits import default_limits
from pipelines.simulate.corridor import HELD_OUT_SEEDS, Cabin, Item, Lighting, RunSpec, Space, render_run
from pipelines.video.footage import Footage
from pipelines.video.frames import Frame, Seen, Unknown
from pipelines.video.positions import Placement
from pipelines.video.result import Source

SIZE = (320, 240)


@cache
def corridor(fire: bool, frames: int = 10, size: tuple[int, int] = SIZE, fps: int = 10) -> tuple[np.ndarray, ...]:
    """A standing camera's view of an empty corridor, or of a flame on its left."""
    hazards = (Item(PictureClass.FLAME, 3.5, across=-0.6, seed=1),) * fire
    place = HELD_OUT_SEEDS, Cabin.COMPREHENSIVE, Space.STRAIGHT, Lighting.DIM
    return tuple(frame.picture for frame in render_run(RunSpec(*place, frames / fps, 0, hazards=hazards), fps, size))


def write_clip(path, pictures, rate=Fraction(10), rotation=0, comment=None, options=None):
    with av.open(str(path), "w", container_options=options or {}) as container:
        container.metadata.update({"comment": comment} if comment else {})
        stream = container.add_stream("libx264", rate=rate, options={"crf": "18", "preset": "veryfast", "g": "10"})
        stream.height, stream.width, _ = pictures[0].shape
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")))
        container.mux(stream.encode(None))
    return path


def fire_clip(path, **options):
    """Ten frames a second: 2 s of nothing, 2 s of fire, 1 s of black, 1 s more of that fire, and 1 s of nothing."""
    clear, fire = corridor(False), corridor(True)
    return write_clip(path, [*clear, *clear, *fire, *fire, *np.zeros_like(clear), *fire, *clear], **options)


def seen(kind, box=(100, 300, 200, 340), pixels=1000):
    return Seen(kind, "left", box, 0.9, pixels)


def worker(x0):
    """170 pixels tall, so that a pixel is a centimetre where they stand."""
    return seen("worker", (x0, 170, x0 + 50, 340))


FAINT = replace(seen("flame"), score=0.8, faint=True)
SYMBOLS = {
    ".": (),
    "F": (seen("flame"),),
    "f": (FAINT,),
    "s": (seen("seepage"),),
    "S": (seen("seepage"), worker(210)),
}


def frames(pattern, fps=5):
    """One for each of SYMBOLS; `?` is a black frame, and a space a frame that is missing."""
    return [
        Frame(number / fps, (640, 480), SYMBOLS.get(symbol, ()), Unknown.BLACK if symbol == "?" else None)
        for number, symbol in enumerate(pattern)
        if symbol != " "
    ]


def flame(x, y, width, height):
    """By its middle."""
    return seen("flame", (x - width / 2, y - height / 2, x + width / 2, y + height / 2), round(width * height / 2))


LAMP = flame(100, 100, 20, 20)


def film(scene, seconds, fps=5):
    """`scene` gives the objects at a time."""
    return [Frame(number / fps, (640, 480), tuple(scene(number / fps))) for number in range(seconds * fps)]


def footage(pattern, fps=5, placement=None, missing_s=0.0, **limits):
    return graded_footage(frames(pattern, fps), fps, len(pattern) / fps, placement, missing_s, **limits)


def graded_footage(found, fps=5, read_s=None, placement=None, missing_s=0.0, **limits):
    source = Source(0, "run.mp4", "video", Path(), Path(), "model", fps, read_s or len(found) / fps, missing_s)
    return Footage.of(source, found, placement or Placement(), default_limits().model_copy(update=limits))
