"""What the model is asked, and the form of its answer. Needs no torch.

It writes only what varies, as compact JSON. The scene type follows from the objects, and the sentences from the fields.
Adapters are tuned on these exact words, so changing one means training them again.
"""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from models.classes import PictureClass

KINDS = tuple(kind.name.lower() for kind in PictureClass if kind != PictureClass.BACKGROUND)

Cabin = Literal["comprehensive", "power_communication", "high_voltage", "water_service", "unknown"]
Space = Literal["straight", "curved", "ramp", "partitioned", "unknown"]
Lighting = Literal["bright", "dim", "dark"]
Activity = Literal["standing", "walking", "climbing", "extinguishing", "unknown"]
Severity = Literal["none", "low", "medium", "high"]
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[KINDS]

MOST_TOKENS = 400
"""Room for the longest answer that the form allows."""

_Kinds = Annotated[tuple[Kind, ...], Field(max_length=len(KINDS)), AfterValidator(lambda said: _once_each(said, KINDS))]
_Activities = Annotated[
    tuple[Activity, ...],
    Field(max_length=len(get_args(Activity))),
    AfterValidator(lambda said: _once_each(said, get_args(Activity))),
]


def _once_each(said: tuple[str, ...], order: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(value for value in order if value in said)


class Answer(BaseModel):
    """One picture of a utility corridor. `left` and `right` list the classes in each half of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    cabin: Cabin
    space: Space
    lighting: Lighting
    left: _Kinds
    right: _Kinds
    people: _Activities
    level: Severity


def _one_of(values: tuple[str, ...]) -> str:
    return f'"(?:{"|".join(values)})"'


def _some_of(values: tuple[str, ...]) -> str:
    """In their order and none twice, which also ends the lists of a model that would repeat itself."""
    tails = [f'(?:,"{value}")?' for value in values]
    lists = (f'"{first}"{"".join(tails[index + 1 :])}' for index, first in enumerate(values))
    return rf"\[(?:{'|'.join(lists)})?\]"


FORM = (
    rf' ?\{{"cabin":{_one_of(get_args(Cabin))},"space":{_one_of(get_args(Space))},'
    rf'"lighting":{_one_of(get_args(Lighting))},"left":{_some_of(KINDS)},"right":{_some_of(KINDS)},'
    rf'"people":{_some_of(get_args(Activity))},"level":{_one_of(get_args(Severity))}\}}'
)
"""A regular expression for an `Answer` as compact JSON."""

TUNED_QUESTION = "Report."
"""An adapter has learnt the task, and every word more would be paid for in each training step."""

UNTUNED_QUESTION = (
    "This picture is from an inspection robot in a utility corridor. Answer in JSON with these keys.\n"
    "cabin: comprehensive (smooth walls, no brackets), power_communication (many equal brackets), high_voltage "
    "(unequal brackets, thick cables), water_service (a thick pipe along one side), or unknown for any other place.\n"
    f"space: one of {json.dumps(get_args(Space))}.\n"
    f"lighting: one of {json.dumps(get_args(Lighting))}.\n"
    f"left, right: which of {json.dumps(KINDS)} are in that half of the picture.\n"
    f"people: which of {json.dumps(get_args(Activity))} people are doing.\n"
    f"level: the hazard level, one of {json.dumps(get_args(Severity))}."
)


def without_guesses(text: str, chance: Callable[[int, int], float]) -> str:
    """Keeps the objects that the model held likelier than not. `chance` is that of a span of `text`.

    Where it sees something and cannot tell what, its likeliest word is still a guess, and often a hazard.
    """

    def thinned(side: re.Match[str]) -> str:
        named = re.compile(r"\w+").finditer(text, *side.span(2))
        return side[1] + ",".join(f'"{name[0]}"' for name in named if chance(*name.span()) > 0.5)

    return re.sub(r'("(?:left|right)":\[)([^\]]*)', thinned, text)
