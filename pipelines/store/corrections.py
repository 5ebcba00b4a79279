"""An engineer's corrections as they are stored: decisions about places in the input's own coordinates.

The values are JSON, so a new field needs a default and none may be renamed. `over` is what the run had stated when a
correction was made: repeating that run keeps the correction, and a run that states something else overrules it.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from pipelines.chainage import Anchor
from pipelines.scan.designs import RingDesign
from pipelines.scan.settings import JointEdit, Point, ScanSettings
from pipelines.store import decisions

UNDO = "undo_correction"


class Value(BaseModel):
    """`words` say what was done, with the numbers that it had then."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    KIND: ClassVar[str]

    words: str


class Mark(Value):
    """`at` has this chainage, and the ring that holds `within` this number. `gave` is the anchor that followed then."""

    KIND = "mark"
    at: Point
    within: Point
    chainage_m: float | None
    ring: int | None
    gave: Anchor
    over: Anchor


class Pin(Value):
    """At `time_s` the camera was at `at` in the inspection `scan`, or without that at `chainage_m`.

    `odometry` is a bag's own log, for the pin to correct.
    """

    KIND = "pin"
    digest: str
    time_s: float
    duration_s: float
    chainage_m: float
    scan: str | None = None
    at: Point | None = None
    speed_m_per_s: float | None = None
    odometry: tuple[tuple[float, float], ...] = ()


class Direction(Value):
    KIND = "direction"
    reverse: bool
    over: bool


class DesignChoice(Value):
    """None has the design found from the scan."""

    KIND = "design_choice"
    design: RingDesign | None
    over: RingDesign | None


class Joint(Value):
    KIND = "joint"
    edit: JointEdit


class Rejection(Value):
    KIND = "rejection"
    kind: Literal["inter", "intra"]
    places: tuple[Point, ...]
    why: str


VALUES = {value.KIND: value for value in (Mark, Pin, Direction, DesignChoice, Joint, Rejection)}
V = TypeVar("V", bound=Value)


@dataclass(frozen=True)
class Correction:
    id: int
    value: Value
    who: str
    made_at: datetime
    undone_by: str | None = None
    undone_at: datetime | None = None


def read(database: sqlite3.Connection, inspection: str) -> tuple[Correction, ...]:
    """Oldest first, with those that were undone."""
    found: dict[int, Correction] = {}
    for made in decisions.history(database, inspection, *VALUES, UNDO):
        if made.kind != UNDO:
            found[made.id] = Correction(made.id, VALUES[made.kind](**made.value), made.who or "", made.made_at)
        elif not (undone := found[made.value["id"]]).undone_at:
            found[undone.id] = replace(undone, undone_by=made.who, undone_at=made.made_at)
    return tuple(found.values())


def standing(corrections: Iterable[Correction], kind: type[V]) -> list[V]:
    return [each.value for each in corrections if isinstance(each.value, kind) and not each.undone_at]


def overruled(stated: object, over: object) -> bool:
    """None and False are what a run has when it says nothing."""
    return stated is not None and stated is not False and stated != over


def settings_with(stated: ScanSettings, corrections: tuple[Correction, ...]) -> ScanSettings:
    """What the scan is to be measured with."""
    settings = replace(stated, joints=tuple(joint.edit for joint in standing(corrections, Joint)))
    for direction in standing(corrections, Direction):
        if not overruled(stated.reverse, direction.over):
            settings = replace(settings, reverse=direction.reverse)
    for choice in standing(corrections, DesignChoice):
        if not overruled(stated.design, choice.over):
            settings = replace(settings, design=choice.design)
    return settings
