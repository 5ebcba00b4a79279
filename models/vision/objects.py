"""From a label map to objects. The product and its accuracy figures both use this one rule. Needs no torch."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.classes import PictureClass


@dataclass(frozen=True)
class PictureObject:
    kind: PictureClass
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in the picture's pixels."""
    score: float
    """The mean probability of its class over its pixels, from 0 to 1."""
    pixels: int
    """Its area, in the picture's pixels."""

    @property
    def is_faint(self) -> bool:
        return self.kind == PictureClass.FLAME and self.score < CLEAR_FLAME_SCORE

    def window(self, image: np.ndarray, size: tuple[int, int]) -> tuple[slice, slice]:
        """Its box as rows and columns of `image`, which covers the picture of that `size` at any scale."""
        left, top, right, bottom = np.round(np.divide(self.box, np.tile(np.divide(size, image.shape[1::-1]), 2)))
        return slice(int(top), int(bottom)), slice(int(left), int(right))


@dataclass(frozen=True)
class Threshold:
    score: float
    area: float
    """The least share of the picture."""


DEFAULT_THRESHOLD = Threshold(score=0.7, area=0.0004)
"""About 120 pixels at 640 x 480. Smaller patches are mostly the fringes of other objects."""

# Set on the tuning pictures of docs/picture-accuracy.md, for the shipped weights.
THRESHOLDS = {
    # Just above most lamp-lit rock: about 2% of underground pictures then hold a false flame.
    PictureClass.FLAME: Threshold(score=0.78, area=0.0003),
    # About 5% then hold a false worker. The area admits someone about 25 pixels tall.
    PictureClass.WORKER: Threshold(score=0.75, area=0.0003),
    # These raise alarms and resemble shadows, and asking more of them costs few true ones.
    PictureClass.ROAD_PIT: Threshold(score=0.8, area=0.001),
    PictureClass.SEEPAGE: Threshold(score=0.8, area=0.001),
    PictureClass.DEBRIS: Threshold(score=0.8, area=0.001),
}

CLEAR_FLAME_SCORE = 0.85
"""Most real fires pass this within a few frames. Lamps and their reflections seldom do."""

JOIN_CELLS = 9
"""Patches of one class with a gap narrower than this, in label cells, are one object: a worker behind a rail."""

LEAST_GLOW = 0.6
"""A flame's level, as a share of the picture's highlights. Nearly all real ones pass 0.75; brown rock has 0.5."""


def find_objects(
    labels: np.ndarray, scores: np.ndarray, size: tuple[int, int], picture: np.ndarray | None = None
) -> list[PictureObject]:
    """The objects that pass their class's thresholds, best first.

    `labels` and `scores` are the segmenter's uint8 maps. `size` is the picture's width and height. With the RGB
    `picture` itself, at any scale, a flame must also glow.
    """
    found = []
    for patch in find_patches(labels, scores, size):
        threshold = THRESHOLDS.get(patch.kind, DEFAULT_THRESHOLD)
        if patch.score >= threshold.score and patch.pixels >= threshold.area * size[0] * size[1]:
            found.append(patch)
    flames = [patch for patch in found if patch.kind == PictureClass.FLAME]
    dull = _dull(flames, labels, size, picture) if flames and picture is not None else []
    return [patch for patch in found if patch not in dull]


def _dull(
    flames: list[PictureObject], labels: np.ndarray, size: tuple[int, int], picture: np.ndarray
) -> list[PictureObject]:
    """Those whose brightest tenth is well below the picture's brightest hundredth, unlike a source of light."""
    cells = cv2.resize(picture, labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    least = LEAST_GLOW * np.percentile(cells[::4, ::4].max(axis=2), 99)

    def level(flame: PictureObject) -> float:
        window = flame.window(labels, size)
        return float(np.percentile(cells[window][labels[window] == flame.kind].max(axis=1), 90))

    return [flame for flame in flames if level(flame) < least]


def find_patches(labels: np.ndarray, scores: np.ndarray, size: tuple[int, int]) -> list[PictureObject]:
    """Every connected patch of a class, however small or doubtful, best first."""
    across, down = size[0] / labels.shape[1], size[1] / labels.shape[0]
    reach = np.ones((JOIN_CELLS, JOIN_CELLS), np.uint8)
    patches = []
    for kind in np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1:
        mask = (labels == kind).view(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        window = np.s_[top : top + height, left : left + width]
        count, parts, extents, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask[window], reach))
        parts *= mask[window]
        for part in range(1, count):
            x, y, w, h = extents[part, :4]
            own = parts[y : y + h, x : x + w] == part
            inner_x, inner_y, inner_w, inner_h = cv2.boundingRect(own.view(np.uint8))
            x0, y0 = int(left + x + inner_x), int(top + y + inner_y)
            own_scores = scores[window][y : y + h, x : x + w][own]
            patches.append(
                PictureObject(
                    kind=PictureClass(int(kind)),
                    box=(x0 * across, y0 * down, (x0 + inner_w) * across, (y0 + inner_h) * down),
                    score=float(own_scores.mean()) / 255,
                    pixels=max(round(own_scores.size * across * down), 1),
                )
            )
    return sorted(patches, key=lambda patch: -patch.score)
