"""Training crops: centred on objects, with others pasted in, then degraded."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.classes import PictureClass
from pipelines.training.pictures.degrade import add_lamps, degrade, log_uniform, warm_light
from pipelines.training.pictures.example import IGNORED, MAYBE, Example
from pipelines.training.pictures.paste import paste
from pipelines.training.pictures.pool import Drawn, Patch, Pool

OVERSAMPLING = {
    PictureClass.FLAME: 1.5,
    PictureClass.WORKER: 1.5,
    PictureClass.ROAD_CONE: 1.5,
    PictureClass.CONSTRUCTION_FENCE: 1.5,
    PictureClass.CAMERA: 2.0,
    PictureClass.PRESSURE_GAUGE: 2.0,
    PictureClass.SHOVEL: 3.0,
    PictureClass.RAT: 3.0,
    PictureClass.GAS_DETECTOR: 1.5,
}
"""How much more often a crop is centred on a class: the paper's remedy for flame, also given to slow learners."""

CENTRED_SHARE = 0.8
"""The rest are taken anywhere, so that plain background is learnt too."""

LURED_SHARE = 0.6
"""Of the rest, this share is centred on whatever looks most like a flame: lamps, glare and orange things."""

_SURFACES = (PictureClass.ROAD_PIT, PictureClass.SEEPAGE)
"""Never pasted: away from their surface they are only dark blots, like any shadow."""

_DONOR_TRIES = 4


def random_crop(pool: Pool, rng: np.random.Generator, side: int, input_pixels: int) -> Example:
    """A square example of `side` pixels, at about the scale of a picture shrunk to `input_pixels`."""
    drawn = pool.draw(rng)
    source = drawn.source
    crop = _cut(drawn, rng, side, input_pixels)
    if source.backdrop and rng.random() < 0.35:
        crop = Example(warm_light(crop.picture, rng), crop.labels)
    if rng.random() < (0.65 if source.backdrop else 0.12 if source.simulated else 0.4):
        for _ in range(rng.integers(1, 4 if source.backdrop else 2)):
            _paste_one(crop, pool, rng, real_only=source.simulated)
    picture = crop.picture
    if not source.simulated and rng.random() < 0.2:
        picture = add_lamps(picture, np.where(crop.labels < MAYBE, crop.labels, 0), rng)
    return Example(degrade(picture, rng, lightly=source.simulated), crop.labels)


def _choose(patches: Sequence[Patch], rng: np.random.Generator) -> Patch:
    """Choose by class, so that one seen in many pieces is not chosen more often."""
    kinds = [patch.kind for patch in patches]
    weights = np.array([OVERSAMPLING.get(kind, 1.0) / kinds.count(kind) for kind in kinds])
    return patches[rng.choice(len(patches), p=weights / weights.sum())]


def _cut(drawn: Drawn, rng: np.random.Generator, side: int, input_pixels: int) -> Example:
    example, simulated = drawn.example, drawn.source.simulated
    size = np.array(example.labels.shape[::-1])
    zooms = (0.85, 1.25) if simulated else (0.7, 1.9) if drawn.source.backdrop else (0.45, 1.3)
    zoom = max((input_pixels / size.prod()) ** 0.5 * log_uniform(rng, *zooms), 0.85 * side / size.min())
    centre = rng.random(2) * size
    if drawn.patches and rng.random() < (0.5 if drawn.source.backdrop else CENTRED_SHARE):
        patch = _choose(drawn.patches, rng)
        centre = (patch.x + patch.width / 2, patch.y + patch.height / 2) + rng.uniform(-0.3, 0.3, 2) * side / zoom
    elif not simulated and rng.random() < LURED_SHARE:
        centre = _warm_spot(example.picture, rng) * size + rng.uniform(-0.25, 0.25, 2) * side / zoom
    half = np.minimum(side / zoom, size) / 2
    centre = centre.clip(half, size - half)

    angle, stretch = np.radians(rng.normal(0, 2 if simulated else 5)), np.exp(rng.normal(0, 0.03 if simulated else 0.1))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * turn * (rng.choice([-1, 1]) * stretch, 1 / stretch)
    matrix = np.column_stack([linear, side / 2 - linear @ centre])
    return Example(
        cv2.warpAffine(example.picture, matrix, (side, side), borderMode=cv2.BORDER_CONSTANT),
        cv2.warpAffine(example.labels, matrix, (side, side), flags=cv2.INTER_NEAREST, borderValue=(IGNORED,)),
    )


def _warm_spot(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bright orange place, as x and y from 0 to 1."""
    red, green, blue = cv2.split(picture[::8, ::8].astype(np.float64))
    pull = (red * np.maximum(2 * red - green - blue, 0)) ** 2 + 1
    row, column = divmod(int(rng.choice(pull.size, p=(pull / pull.sum()).ravel())), pull.shape[1])
    return np.array([column / pull.shape[1], row / pull.shape[0]])


def _paste_one(crop: Example, pool: Pool, rng: np.random.Generator, real_only: bool) -> None:
    for _ in range(_DONOR_TRIES):
        donor = pool.draw(rng)
        # Scraps of a half-hidden object mean nothing out of their place.
        patches = [
            patch
            for patch in donor.patches
            if patch.outlined and min(patch.width, patch.height) >= 14 and patch.kind not in _SURFACES
        ]
        if patches and not (real_only and donor.source.simulated):
            patch = _choose(patches, rng)
            # A person's outline alone is how one looks against the light, so it is never a decoy.
            decoy = patch.kind != PictureClass.WORKER and rng.random() < 0.2
            paste(crop, donor.example, patch, rng, _plain_background(pool, rng) if decoy else None)
            return


def _plain_background(pool: Pool, rng: np.random.Generator) -> np.ndarray | None:
    for _ in range(_DONOR_TRIES):
        example = pool.draw(rng).example
        height, width = example.labels.shape
        y, x = rng.integers(height - height // 4), rng.integers(width - width // 4)
        window = np.s_[y : y + height // 4 + 1, x : x + width // 4 + 1]
        if not example.labels[window].any():
            return example.picture[window]
    return None
