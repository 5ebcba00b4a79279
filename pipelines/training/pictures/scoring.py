"""Scoring the segmenter: overlap by pixel, and what a user sees, picture by picture."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from models.classes import PAPER_PICTURE_CLASSES, PictureClass
from models.vision.objects import PictureObject, find_objects
from pipelines.training.metrics import Confusion
from pipelines.training.pictures.degrade import add_noise, expose
from pipelines.training.pictures.example import IGNORED, MAYBE, Example

Predict = Callable[[dict[str, np.ndarray]], dict[str, np.ndarray]]

RIGHT_PLACE_IOU = 0.3
"""A detection is in the right place if its box overlaps a true object's box by this much, or passes the next test."""

RIGHT_PLACE_SHARE = 0.5
"""A detection with this share of its box on the class is on it, though it be one tongue of a fire or one of a crowd."""

# The test of darkness: a fifth of the level, and the noise of a small sensor at high gain.
DARK_GAIN = 0.2
DARK_NOISE = 3.0


@dataclass
class Tally:
    """Pictures, counted for one class."""

    holding: int = 0
    found: int = 0
    """Those that hold the class, and have a detection of it in the right place."""
    lacking: int = 0
    """Those known not to hold it."""
    false: int = 0
    """Those that lack it, and have a detection of it."""


@dataclass
class Scores:
    pictures: int = 0
    confusion: Confusion = field(default_factory=lambda: Confusion(len(PictureClass)))
    tallies: dict[PictureClass, Tally] = field(
        default_factory=lambda: {kind: Tally() for kind in tuple(PictureClass)[1:]}
    )

    @property
    def mean_iou(self) -> float | None:
        """Over the paper's fifteen classes. None unless the set holds them all."""
        return self.confusion.mean_iou(PAPER_PICTURE_CLASSES)

    def add(self, truth: np.ndarray, labels: np.ndarray, scores: np.ndarray, picture: np.ndarray | None = None) -> None:
        """Count one picture, from its true labels and the segmenter's two maps."""
        size = truth.shape[1], truth.shape[0]
        objects = find_objects(labels, scores, size, picture)
        self.pictures += 1
        self.confusion.add(truth, cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT))
        counts = np.bincount(truth.ravel(), minlength=256)
        for kind, tally in self.tallies.items():
            detections = [each for each in objects if each.kind == kind]
            if counts[kind]:
                tally.holding += 1
                tally.found += any(in_right_place(each, truth) for each in detections)
            elif not counts[MAYBE + kind]:
                tally.lacking += 1
                tally.false += any(_share(truth == IGNORED, each) < RIGHT_PLACE_SHARE for each in detections)


def score_segmenter(predict: Predict, examples: Iterable[Example], dark: bool = False) -> Scores:
    scores = Scores()
    for index, example in enumerate(examples):
        picture = darken(example.picture, index) if dark else example.picture
        result = predict({"picture": picture})
        scores.add(example.labels, result["labels"], result["scores"], picture)
    return scores


def darken(picture: np.ndarray, seed: int) -> np.ndarray:
    return add_noise(expose(picture, DARK_GAIN), np.random.default_rng(seed), DARK_NOISE)


def in_right_place(detection: PictureObject, truth: np.ndarray) -> bool:
    sure = truth == detection.kind
    if _share(sure, detection) >= RIGHT_PLACE_SHARE:
        return True
    # An object known only by its box reaches as far as the doubtful pixels round its middle.
    extents = [cv2.boundingRect(sure.view(np.uint8))]
    for mask in (sure, sure | (truth == MAYBE + detection.kind)):
        outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        extents += [(x, y, w, h) for x, y, w, h in map(cv2.boundingRect, outlines) if sure[y : y + h, x : x + w].any()]
    return any(_iou(detection, *extent) >= RIGHT_PLACE_IOU for extent in extents)


def _share(mask: np.ndarray, detection: PictureObject) -> float:
    x0, y0, x1, y1 = map(int, detection.box)
    return float(mask[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)].mean())


def _iou(detection: PictureObject, x: int, y: int, width: int, height: int) -> float:
    x0, y0, x1, y1 = detection.box
    common = max(min(x1, x + width) - max(x0, x), 0) * max(min(y1, y + height) - max(y0, y), 0)
    return common / ((x1 - x0) * (y1 - y0) + width * height - common)
