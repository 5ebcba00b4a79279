"""Three more picture tokens for SmolVLM, for what its vision tower's last layers have learnt to ignore.

Those layers name objects whatever the light and the texture, and cabins differ in little else. So an early layer and a
light meter are mapped, by ridge regression, onto the words for cabin, space and lighting, for the model to weigh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from models.language.answer import Answer, Cabin, Lighting, Space

CUES_FILE = "cues.safetensors"
WORDS = {"cabin": get_args(Cabin), "space": get_args(Space), "lighting": get_args(Lighting)}

# Grey levels, evenly spaced by ratio, against which three of a picture's percentiles are compared.
_LEVELS, _PERCENTILES = np.linspace(np.log(12), np.log(200), 16), (25, 50, 75)
_METER = len(_LEVELS) * len(_PERCENTILES)
_READS = {"cabin": slice(_METER, None), "space": slice(_METER, None), "lighting": slice(_METER)}
# Of standardised inputs, per input. Set on training pictures, each left out in turn.
_RIDGE = 0.3
# Scores run from about 0 to 1, so a lead of a half is nearly certain.
_SHARPNESS = 8.0


def metered(picture: np.ndarray) -> Tensor:
    """How bright it is. Percentiles, since a flame or a lamp would sway a mean."""
    levels = np.log1p(np.percentile(picture[::4, ::4].mean(axis=2), _PERCENTILES))
    return torch.from_numpy(np.tanh((levels[:, None] - _LEVELS) / 0.15).ravel()).float()


@dataclass(frozen=True)
class Cues:
    """By field, a map from a glance (`metered`, then texture) to a score for each word. Its last row is the bias."""

    maps: dict[str, Tensor]

    @classmethod
    def fit(cls, glances: Tensor, answers: Sequence[Answer]) -> "tuple[Cues, list[list[Tensor]]]":
        """Also each picture's weights as if it had been left out, so that tuning sees cues as fallible as new ones."""
        maps, left_out = {}, []
        for field, words in WORDS.items():
            raw = glances[:, _READS[field]].double()
            targets = torch.eye(len(words)).double()[[words.index(getattr(answer, field)) for answer in answers]]
            centre, spread, usual = raw.mean(0), raw.std(0, correction=0) + 1e-3, targets.mean(0)
            inputs = (raw - centre) / spread
            solved = torch.linalg.solve(inputs.T @ inputs + _RIDGE * len(centre) * torch.eye(len(centre)), inputs.T)
            weights, leverage = solved @ (targets - usual), (inputs * solved.T).sum(1, keepdim=True)
            left_out.append(_weighed(targets - (targets - usual - inputs @ weights) / (1 - leverage)))
            maps[field] = torch.vstack([weights / spread[:, None], usual - centre / spread @ weights]).float()
        return cls(maps), [list(own) for own in zip(*left_out, strict=True)]

    @classmethod
    def read(cls, folder: Path) -> "Cues | None":
        return cls(load_file(folder / CUES_FILE)) if (folder / CUES_FILE).exists() else None

    def write(self, folder: Path) -> None:
        (folder / CUES_FILE).write_bytes(save({field: own.contiguous() for field, own in self.maps.items()}))

    def weights(self, glance: Tensor) -> list[Tensor]:
        """For each field, its words' shares."""
        return [_weighed(glance[_READS[field]] @ self.maps[field][:-1] + self.maps[field][-1]) for field in WORDS]


def _weighed(scores: Tensor) -> Tensor:
    return (_SHARPNESS * scores).softmax(-1).float()
