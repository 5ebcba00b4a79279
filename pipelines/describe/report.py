"""A scene report: its fields, and the sentences that they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from models.language.answer import Activity, Cabin, Lighting, Space
from pipelines.video.frames import Unknown
from pipelines.video.scenes import Level

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = ("left", "right")
Action = Literal["added", "moved", "dropped", "unconfirmed", "replaced"]

_CABINS = {
    "comprehensive": "This is a comprehensive corridor cabin",
    "power_communication": "This is a power communication cabin",
    "high_voltage": "This is a high-voltage power cabin",
    "water_service": "This is a water service cabin",
    "unknown": "The cabin type is unknown",
}
_SPACES = {"straight": "straight", "curved": "curved", "ramp": "a ramp", "partitioned": "partitioned"}
_ACTIVITIES = {"climbing": "climbing a ladder", "extinguishing": "putting out a fire"}
_UNCOUNTED = frozenset({"seepage", "debris", "fire_equipment"})
MASKS_ALONE = "This report is written from the masks alone, with no language model."


class Thing(NamedTuple):
    """One or more objects of a class, in one half of the picture."""

    kind: str
    side: Side


@dataclass(frozen=True)
class Correction:
    """What the masks changed. `said` is the model's side or value, and `shown` the report's."""

    action: Action
    field: Literal["objects", "scene", "people", "hazard_level"]
    said: str | None
    shown: str | None
    kind: str | None = None

    @property
    def text(self) -> str:
        kind, said, shown = (spoken(value or "") for value in (self.kind, self.said, self.shown))
        return {
            "added": f"Added {kind} on the {shown}",
            "moved": f"Moved {kind} from the {said} to the {shown}",
            "dropped": f"Dropped {kind} on the {said}" if kind else f"Dropped people {said}",
            "unconfirmed": f"Unconfirmed: {kind} on the {said}",
            "replaced": f"Changed {spoken(self.field)} from {said} to {shown}",
        }[self.action]


class Part(NamedTuple):
    """A run of a report's text, with the correction that put it there."""

    text: str
    correction: Correction | None = None


@dataclass(frozen=True)
class SceneReport:
    """Of the frame at `time_s`. With no `model`, only what the masks show is known, and `fault` may say why.

    `unconfirmed` are hazards that only the model names. They count for neither the scene nor the level.
    """

    time_s: float
    cabin: Cabin
    space: Space
    scene: str
    lighting: Lighting | Literal["unknown"]
    objects: tuple[Thing, ...]
    people: tuple[Activity, ...]
    level: Level
    unconfirmed: tuple[Thing, ...] = ()
    corrections: tuple[Correction, ...] = ()
    model: str | None = None
    fault: str | None = None
    unusable: Unknown | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts())

    def parts(self) -> Iterator[Part]:
        """In the corridor paper's order: cabin, space, scene, lighting, objects, people, hazard level."""
        if self.unusable:
            yield Part(f"{self.unusable.words}. Nothing is known of this scene, and the hazard level is unknown.")
            return
        yield Part(f"{_CABINS[self.cabin]}, and the space is {_SPACES.get(self.space, self.space)}. The scene type is ")
        yield Part(spoken(self.scene), self._corrected("scene"))
        yield Part(f", and the lighting is {self.lighting}. ")
        for side in SIDES:
            yield from self._side(side)
        if self.unconfirmed:
            yield Part("Unconfirmed: ")
            named = [(f"{spoken(it.kind)} on the {it.side}", self._corrected("objects", it)) for it in self.unconfirmed]
            yield from _listed([Part(*pair) for pair in named])
            yield Part(". ")
        yield Part(f"{self._people()} The hazard level is ")
        yield Part("none detected" if self.level == Level.NONE else self.level.value, self._corrected("hazard_level"))
        yield Part("." if self.model else f". {MASKS_ALONE}")

    def _side(self, side: Side) -> Iterator[Part]:
        things = [thing for thing in self.objects if thing.side == side]
        yield Part(f"On the {side} {'there is ' if things else 'nothing is detected'}")
        yield from _listed(
            [
                Part("a " * (it.kind not in _UNCOUNTED) + spoken(it.kind), self._corrected("objects", it))
                for it in things
            ]
        )
        yield Part(". ")

    def _people(self) -> str:
        if doing := [Part(_ACTIVITIES.get(one, one)) for one in self.people if one != "unknown"]:
            return f"Someone is {''.join(part.text for part in _listed(doing, 'and someone is'))}."
        return "What people are doing is unknown." if self.people else "Nobody is detected."

    def _corrected(self, field: str, thing: Thing | None = None) -> Correction | None:
        fitting = (one for one in self.corrections if one.field == field)
        return next((one for one in fitting if thing is None or (one.kind, one.shown) == thing), None)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def _listed(items: Sequence[Part], last: str = "and") -> Iterator[Part]:
    for index, item in enumerate(items):
        if index:
            yield Part(f" {last} " if index + 1 == len(items) else ", ")
        yield item
