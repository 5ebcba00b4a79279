"""Copy and paste: put an object from one picture into another, lit to suit."""

import cv2
import numpy as np

from models.classes import PictureClass
from pipelines.training.pictures.degrade import expose, log_uniform
from pipelines.training.pictures.example import MAYBE, Example
from pipelines.training.pictures.pool import Patch

_SIZES = {PictureClass.WORKER: (22, 240), PictureClass.FLAME: (18, 200)}
_OTHER_SIZES = (24, 170)
"""The range of a pasted object's longer side, in pixels."""

_LARGEST_ZOOM = 2.0
"""Beyond this, blur would give a pasted object away."""


def paste(
    target: Example, donor: Example, patch: Patch, rng: np.random.Generator, filling: np.ndarray | None = None
) -> None:
    """Draw `patch` of `donor` at a random place in `target`, picture and labels alike.

    With `filling`, a picture of plain background, the object's outline is filled with that and labelled background.
    Without such decoys the network would learn to look for the seam of a paste.
    """
    margin = 2 + max(patch.width, patch.height) // 8
    window = np.s_[
        max(patch.y - margin, 0) : patch.y + patch.height + margin,
        max(patch.x - margin, 0) : patch.x + patch.width + margin,
    ]
    longest = log_uniform(rng, *_SIZES.get(patch.kind, _OTHER_SIZES))
    zoom = min(longest / max(patch.width, patch.height), _LARGEST_ZOOM)
    mask = (donor.labels[window] == patch.kind).astype(np.float32)
    size = max(round(mask.shape[1] * zoom * log_uniform(rng, 0.85, 1.15)), 4), max(round(mask.shape[0] * zoom), 4)
    method = cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
    cut = cv2.resize(donor.picture[window] if filling is None else filling, size, interpolation=method)
    mask = cv2.resize(mask, size, interpolation=method)
    if rng.random() < 0.5:
        cut, mask = cv2.flip(cut, 1), cv2.flip(mask, 1)

    (rows, own_rows), (columns, own_columns) = (
        _overlap(room, length, rng) for room, length in zip(target.labels.shape, mask.shape, strict=True)
    )
    cut, mask = np.ascontiguousarray(cut[own_rows, own_columns]), np.ascontiguousarray(mask[own_rows, own_columns])
    behind, labels, solid = target.picture[rows, columns], target.labels[rows, columns], mask > 0.5
    if not solid.any():
        return
    if patch.kind == PictureClass.FLAME and filling is None:
        by_day = rng.random() < np.clip((behind.mean() - 40) / 80, 0, 0.95)
        behind[:] = (_burn_by_day if by_day else _burn)(behind, cut, mask, rng)
        labels[(cv2.blur(mask, (5, 5)) > 0.1) & (labels == 0)] = MAYBE + patch.kind
    else:
        behind[:] = _cover(behind, cut, mask, rng)
    labels[solid] = patch.kind if filling is None else PictureClass.BACKGROUND


def _overlap(room: int, length: int, rng: np.random.Generator) -> tuple[slice, slice]:
    """Place `length` in `room` with its middle well inside. Returns the common part, in each one's own indices."""
    start = int(rng.uniform(0.1, 0.9) * room) - length // 2
    first, last = max(start, 0), min(start + length, room)
    return slice(first, last), slice(first - start, last - start)


def _cover(behind: np.ndarray, cut: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    around = np.array(cv2.mean(behind)[:3]) + 6
    # Part of the way to the brightness and tint of its new surroundings.
    gain = (around.mean() / (np.mean(cv2.mean(cut)[:3]) + 6)) ** rng.uniform(0.4, 1) * log_uniform(rng, 0.75, 1.35)
    cut = expose(cut, min(gain, 1.8) * (around / around.mean()) ** rng.uniform(0, 0.7))
    alpha = cv2.GaussianBlur(mask, (3, 3), rng.uniform(0.3, 1.0))
    return cv2.blendLinear(cut, behind, alpha, 1 - alpha)


def _burn(behind: np.ndarray, cut: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A flame keeps its own brightness, hides little of what is brighter, and glows."""
    reach = max(min(mask.shape) // 5, 3)
    alpha = cv2.blur(mask, (3, 3))
    glow = cv2.blur(cv2.blur(mask, (reach, reach)), (reach, reach), borderType=cv2.BORDER_CONSTANT)
    light = np.maximum(alpha, glow * rng.uniform(0.3, 1.2))[..., None] * cut * log_uniform(rng, 0.9, 1.4)
    return cv2.convertScaleAbs(np.maximum(light, behind * (1 - 0.7 * alpha[..., None]) + 0.3 * light))


def _burn_by_day(behind: np.ndarray, cut: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In a bright place a flame is a thin orange veil, with no glow, and may be dimmer than what is round it."""
    heat = cut.astype(np.float32) @ np.array([0.3, 0.5, 0.2], np.float32)
    low, high = np.quantile(heat[mask > 0.5], [0.05, 0.95])
    heat = np.clip((heat - low) / max(high - low, 30), 0, 1)[..., None]
    cool = np.array([rng.uniform(170, 245), rng.uniform(80, 125), rng.uniform(25, 95)], np.float32)
    hot = np.array([255, rng.uniform(170, 245), rng.uniform(90, 190)], np.float32)
    alpha = cv2.blur(mask, (3, 3))[..., None] * (heat + (1 - heat) * rng.uniform(0.4, 0.9))
    return cv2.convertScaleAbs(behind * (1 - alpha) + (cool + heat * (hot - cool)) * alpha)
