"""A frame's scene type and hazard level, by the corridor paper's rules."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from pipelines.limits import Limits
from pipelines.video.frames import Frame, Seen


class Level(StrEnum):
    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    UNKNOWN = "unknown"

    @property
    def rank(self) -> int:
        """Unknown is worse than none, and gives way to anything that was seen."""
        return _RISING.index(self)


_RISING = (Level.NONE, Level.UNKNOWN, Level.LOW, Level.MEDIUM, Level.HIGH)
ALARM_LEVELS = (Level.LOW, Level.MEDIUM, Level.HIGH)

HAZARDS = frozenset({"flame", "debris", "seepage", "road_pit"})
# In falling priority: a frame takes the first scene of which it holds an object.
SCENES = {
    "hazardous": HAZARDS,
    "personnel_work": {"worker"},
    "unmanned_device": {"pressure_gauge", "gas_detector", "camera", "distribution_box", "safety_indicator"},
    "sundry_stockpile": {"box", "shovel"},
    "corridor_access": {"road_cone", "construction_fence", "warning_post", "fire_equipment"},
}
FLAMMABLES = frozenset({"box", "debris"})
# Width and height of a smallish one. They give the picture its scale where the object stands.
TYPICAL_SIZE_M = {"worker": (0.5, 1.7), "box": (0.5, 0.5), "debris": (0.8, 0.4)}


@dataclass(frozen=True, slots=True)
class Hazard:
    """`near` is the class of the neighbour that raised its level, if one did."""

    seen: Seen
    level: Level
    near: str | None = None


@dataclass(frozen=True, slots=True)
class Graded:
    frame: Frame
    scene: str
    level: Level
    hazards: tuple[Hazard, ...]


def grade(frame: Frame, limits: Limits) -> Graded:
    if frame.unknown:
        return Graded(frame, "unknown", Level.UNKNOWN, ())
    kinds = {seen.kind for seen in frame.objects}
    scene = next((name for name, own in SCENES.items() if kinds & own), "none")
    hazards = tuple(_hazard(seen, frame, limits) for seen in frame.objects if seen.kind in HAZARDS)
    return Graded(frame, scene, worst(hazard.level for hazard in hazards), hazards)


def worst(levels: Iterable[Level]) -> Level:
    return max(levels, key=_RISING.index, default=Level.NONE)


def apparent_gap_m(hazard: Seen, neighbour: Seen) -> float:
    """The gap between two boxes, as if both stood at the neighbour's distance.

    One camera gives no depth, so this errs towards near. So does the scale, for a neighbour who is partly hidden.
    """
    (a_x0, a_y0, a_x1, a_y1), (x0, y0, x1, y1) = hazard.box, neighbour.box
    width_m, height_m = TYPICAL_SIZE_M[neighbour.kind]
    gap_px = math.hypot(max(a_x0 - x1, x0 - a_x1, 0), max(a_y0 - y1, y0 - a_y1, 0))
    return gap_px * min(width_m / max(x1 - x0, 1), height_m / max(y1 - y0, 1))


def _hazard(seen: Seen, frame: Frame, limits: Limits) -> Hazard:
    rules = (
        ({"worker"}, limits.worker_high_m, Level.HIGH),
        ({"worker"}, limits.worker_medium_m, Level.MEDIUM),
        # Two patches of debris are one heap, and no more dangerous for lying together.
        (FLAMMABLES - {seen.kind}, limits.flammable_medium_m, Level.MEDIUM),
    )
    floor = Level.HIGH if seen.kind == "flame" else Level.LOW
    for kinds, within_m, level in rules:
        for other in frame.objects:
            if other.kind in kinds and apparent_gap_m(seen, other) <= within_m:
                return Hazard(seen, worst((floor, level)), other.kind)
    return Hazard(seen, floor)
