"""Drawing examples and their objects from weighted sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from models.classes import PictureClass
from pipelines.training.pictures.example import MAYBE, Example, Loader

LONGEST_SIDE = 640
"""Larger pictures are shrunk to this, a little above what the network sees."""

CACHED_EXAMPLES = 7000
"""At most about 8 GB of decoded pictures."""

LEAST_OBJECT_PIXELS = 30
"""Anything smaller is under two output cells, and is not worth centring a crop on."""


@dataclass(frozen=True)
class Source:
    loaders: Sequence[Loader]
    weight: float
    """How often it is drawn from, relative to the other sources."""
    backdrop: bool = False
    """Pictures of the place where the model will work. Most of their crops get objects pasted in."""
    simulated: bool = False
    """Rendered with a camera's faults already in them, so they are degraded less."""


@dataclass(frozen=True)
class Patch:
    """One connected object in an example."""

    kind: PictureClass
    x: int
    y: int
    width: int
    height: int
    outlined: bool
    """Its whole outline is labelled, and it is still itself when cut out."""


@dataclass(frozen=True)
class Drawn:
    source: Source
    example: Example
    patches: tuple[Patch, ...]


class Pool:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        weights = np.array([source.weight for source in sources])
        self._ends = np.cumsum(weights / weights.sum())[:-1]
        self._load = lru_cache(CACHED_EXAMPLES)(self._read)

    def draw(self, rng: np.random.Generator) -> Drawn:
        which = int(np.searchsorted(self._ends, rng.random(), side="right"))
        return self._load(which, int(rng.integers(len(self._sources[which].loaders))))

    def _read(self, which: int, index: int) -> Drawn:
        example = self._sources[which].loaders[index]()
        height, width = example.labels.shape
        if (scale := LONGEST_SIDE / max(height, width)) < 1:
            size = max(round(width * scale), 1), max(round(height * scale), 1)
            example = Example(
                cv2.resize(example.picture, size, interpolation=cv2.INTER_AREA),
                cv2.resize(example.labels, size, interpolation=cv2.INTER_NEAREST_EXACT),
            )
        return Drawn(self._sources[which], example, tuple(_patches(example)))


def _patches(example: Example) -> list[Patch]:
    labels, patches = example.labels, []
    for kind in np.flatnonzero(np.bincount(labels.ravel())[1 : len(PictureClass)]) + 1:
        mask = (labels == kind).view(np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        for x, y, width, height in map(cv2.boundingRect, outlines):
            window = labels[y : y + height, x : x + width]
            if np.count_nonzero(window == kind) >= LEAST_OBJECT_PIXELS:
                if kind == PictureClass.FLAME:
                    outlined = _is_plainly_flame(example.picture[y : y + height, x : x + width], window == kind)
                else:
                    outlined = bool((window == MAYBE + kind).mean() < 0.05)
                patches.append(Patch(PictureClass(int(kind)), x, y, width, height, outlined))
    return patches


def _is_plainly_flame(picture: np.ndarray, mask: np.ndarray) -> bool:
    """Out of its place, a white blaze is only a lamp, and a burning window an orange square."""
    red, _, blue = picture[mask].astype(int).T
    return bool(np.mean(red - blue > 70) > 0.5 and mask.mean() < 0.72)
