"""Scores for labels of any kind: pixels or points."""

from collections.abc import Iterable

import numpy as np


class Confusion:
    """Counts of true class (rows) against predicted class (columns)."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((classes, classes), np.int64)

    def add(self, truth: np.ndarray, predicted: np.ndarray) -> None:
        """Count two integer arrays of one shape. A true label beyond the classes is unknown, and is left out."""
        classes = len(self.counts)
        known = truth < classes
        pairs = truth[known].astype(np.intp) * classes + predicted[known]
        self.counts += np.bincount(pairs, minlength=classes**2).reshape(classes, classes)

    def iou(self, kind: int) -> float | None:
        """Intersection over union, from 0 to 1. None for a class that the truth never holds."""
        true, predicted, both = self.counts[kind].sum(), self.counts[:, kind].sum(), self.counts[kind, kind]
        return float(both / (true + predicted - both)) if true else None

    def mean_iou(self, kinds: Iterable[int]) -> float | None:
        """The mean over `kinds`. None unless the truth holds them all: a mean over fewer is another figure."""
        values = [self.iou(kind) for kind in kinds]
        known = [value for value in values if value is not None]
        return float(np.mean(known)) if len(known) == len(values) else None
