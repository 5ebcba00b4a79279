"""What both routes have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pydantic import ValidationError

from models.language.answer import Answer
from serving.language.files import Progress

MALFORMED = "The language model's answer was not a report."


@dataclass(frozen=True)
class Reply:
    """An answer, or a plain sentence on why there is none."""

    answer: Answer | None = None
    fault: str | None = None

    @classmethod
    def of(cls, text: str) -> "Reply":
        try:
            return cls(Answer.model_validate_json(text))
        except ValidationError:
            return cls(fault=MALFORMED)


class Describer(Protocol):
    @property
    def model(self) -> str:
        """Names the weights, so that other weights' answers are asked for again."""

    def describe(self, pictures: Sequence[np.ndarray], progress: Progress) -> list[Reply]:
        """One reply for each uint8 RGB picture. Raises ModelError where asking about more would be in vain."""
