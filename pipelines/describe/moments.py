"""Which frames get a report: the first of every ten seconds, and the first of each hazard event."""

import math
from collections.abc import Iterable, Sequence

from pipelines.video.events import Event
from pipelines.video.frames import STAMP_SLACK_S
from pipelines.video.scenes import Graded

EVERY_S = 10.0
"""The corridor paper's."""


def period_of(time_s: float) -> int:
    return math.floor((time_s + STAMP_SLACK_S) / EVERY_S)


def due_frames(frames: Sequence[Graded], events: Iterable[Event]) -> list[Graded]:
    starts_s, due, period = {event.start_s for event in events}, [], -1
    for graded in frames:
        previous, period = period, period_of(graded.frame.time_s)
        if period > previous or graded.frame.time_s in starts_s:
            due.append(graded)
    return due
