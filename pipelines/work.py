"""One stage still to be obtained, and how its progress is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.store.cache import Stage
from serving.catalogue import ModelError

Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Work:
    """`make` fills an empty folder from `paths`. `input` is a position in the inputs, or None for several."""

    stage: Stage
    input: int | None
    paths: Sequence[Path]
    make: Callable[[Path, Progress], None]
    instead: Callable[[ModelError], "Work"] | None = None
    """What to do if its model gives no answer."""


def part_of(progress: Progress, start: float, share: float) -> Progress:
    return lambda fraction, message: progress(start + share * min(max(fraction, 0), 1), message)
