"""Greedy decoding that cannot leave a given form."""

import math
from collections import defaultdict
from typing import Any

import regex
import torch
from transformers import LogitsProcessor


class KeepToForm(LogitsProcessor):
    """Leaves only the likeliest token with which the text can still match `pattern`, and `end` once it does."""

    def __init__(self, pattern: str, tokenizer: Any, start: int, end: int) -> None:
        self._form, self._tokenizer, self._start, self._end = regex.compile(pattern), tokenizer, start, end
        self._chances: dict[int, list[tuple[int, float]]] = defaultdict(list)

    def chance(self, row: int, start: int, stop: int) -> float:
        """How likely the model held the tokens that begin in this span of a row's text."""
        return math.prod(chance for offset, chance in self._chances[row] if start <= offset < stop)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        kept = torch.full_like(scores, -torch.inf)
        for row, ids in enumerate(input_ids[:, self._start :].tolist()):
            text = self._tokenizer.decode(ids)
            token = self._end if self._end in ids else self._next(text, scores[row])
            self._chances[row].append((len(text), float(scores[row].softmax(-1)[token])))
            kept[row, token] = 0
        return kept

    def _next(self, text: str, scores: torch.Tensor) -> int:
        if self._form.fullmatch(text):
            return self._end

        def fits(token: int) -> bool:
            piece = self._tokenizer.decode([token])
            return bool(piece and self._form.fullmatch(text + piece, partial=True))

        # A tuned model's first choice nearly always fits, which spares sorting the vocabulary.
        if fits(best := int(scores.argmax())):
            return best
        return next(filter(fits, scores.argsort(descending=True).tolist()), self._end)
