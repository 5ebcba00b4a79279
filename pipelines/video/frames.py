"""What was seen in each frame, and the file that holds it. Importing this loads no decoder.

Live runs are kept in this form and cannot be made again, so a new field needs a default and none may be renamed.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

FRAMES_FILE = "frames.jsonl"
# Many times the longest line.
TAIL_BYTES = 256 << 10
# Containers round their stamps to a millisecond, which would otherwise make a frame miss its moment.
STAMP_SLACK_S = 0.002


class Unknown(StrEnum):
    """Why nothing can be said about a frame, or about a stretch without one."""

    BLACK = "black"
    WASHED_OUT = "washed_out"
    BLANK = "blank"
    FROZEN = "frozen"
    NO_SIGNAL = "no_signal"
    NO_MODEL = "no_model"
    NOT_ANALYSED = "not_analysed"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Unknown.BLACK: "Unusable picture: black",
    Unknown.WASHED_OUT: "Unusable picture: washed out",
    Unknown.BLANK: "Unusable picture: no detail",
    Unknown.FROZEN: "Unusable picture: frozen",
    Unknown.NO_SIGNAL: "No picture from the camera",
    Unknown.NO_MODEL: "No answer from the model server",
    Unknown.NOT_ANALYSED: "Not analysed",
}


@dataclass(frozen=True, slots=True)
class Seen:
    """One object. `box` is x0, y0, x1, y1 and `outline` an SVG path, both in the upright picture's pixels.

    `faint` is kept beside the score because what counts as faint belongs to the weights that gave it.
    """

    kind: str
    side: Literal["left", "right"]
    box: tuple[float, float, float, float]
    score: float
    pixels: int
    outline: str = ""
    faint: bool = False


@dataclass(frozen=True, slots=True)
class Frame:
    """`time_s` counts from the footage's start. `size` is the upright width and height, or None with no picture."""

    time_s: float
    size: tuple[int, int] | None
    objects: tuple[Seen, ...] = ()
    unknown: Unknown | None = None


_FORM = TypeAdapter(Frame)


def as_line(frame: Frame) -> bytes:
    return _FORM.dump_json(frame, exclude_defaults=True) + b"\n"


def from_line(line: bytes) -> Frame:
    return _FORM.validate_json(line)


def read_frames(folder: Path) -> list[Frame]:
    return list(each_frame(folder))


def each_frame(folder: Path) -> Iterator[Frame]:
    """A line torn by a kill or a power cut is passed over, which leaves its moment not analysed."""
    with (folder / FRAMES_FILE).open("rb") as file:
        yield from _whole(file)


def last_time_s(folder: Path) -> float:
    """Of the last whole frame, or 0 with none. Reads only the file's end, since a live run's grows without limit."""
    with (folder / FRAMES_FILE).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        return next((frame.time_s for frame in _whole(reversed(file.readlines()))), 0.0)


def keep_whole_frames(folder: Path) -> float:
    """Cut the file back to before its first torn or damaged line. Returns the last time left, or -1 with none."""
    last_s, length = -1.0, 0
    with (folder / FRAMES_FILE).open("a+b") as file:
        file.seek(0)
        for line in file:
            frame = next(_whole([line]), None)
            if frame is None or frame.time_s <= last_s or not line.endswith(b"\n"):
                break
            last_s, length = frame.time_s, length + len(line)
        file.truncate(length)
    return last_s


def _whole(lines: Iterable[bytes]) -> Iterator[Frame]:
    for line in lines:
        with suppress(ValidationError):
            yield from_line(line)
