"""A labelled picture, and what its label values mean."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipelines.errors import InputError
from pipelines.video.pictures import read_picture
from pipelines.video.result import PICTURE_SUFFIXES

IGNORED = 255
"""The label of a pixel of which nothing is known."""

MAYBE = 128
"""`MAYBE + k` labels a pixel that is class k or background: inside a box, or in a picture nobody searched for k."""


@dataclass(frozen=True)
class Example:
    picture: np.ndarray
    """uint8 (h, w, 3), RGB."""
    labels: np.ndarray
    """uint8 (h, w): a `PictureClass` id, `MAYBE` plus one, or `IGNORED`."""


Loader = Callable[[], Example]
"""Examples are read when they are needed, so a set may be larger than memory."""


def picture_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")
    )


def paired(picture_path: Path, labels: np.ndarray, labels_path: Path) -> Example:
    picture = read_picture(picture_path)
    if picture.shape[:2] != labels.shape:
        raise InputError(
            f"{labels_path} labels a picture of {labels.shape[1]} x {labels.shape[0]}, and {picture_path} is "
            f"{picture.shape[1]} x {picture.shape[0]}. Label the upright picture at its own size."
        )
    return Example(picture, labels)


def mark_box(labels: np.ndarray, box: tuple[float, float, float, float], kind: int) -> None:
    """Label an object known only by its x0, y0, x1, y1: its middle is the class, and the rest of the box may be."""
    x0, y0, x1, y1 = box
    inside = labels[max(round(y0), 0) : max(round(y1), 0), max(round(x0), 0) : max(round(x1), 0)]
    inside[inside == 0] = MAYBE + kind
    centre, axes = (round((x0 + x1) / 2), round((y0 + y1) / 2)), (round(0.2 * (x1 - x0)), round(0.3 * (y1 - y0)))
    cv2.ellipse(labels, centre, axes, 0, 0, 360, (kind,), cv2.FILLED)
