"""Stretches of chainage, as arrays of shape (n, 2) that hold each one's lower and upper end in metres."""

import numpy as np
from numpy.typing import ArrayLike


def merged(spans: ArrayLike, slack_m: float = 0.0) -> np.ndarray:
    """In rising order, with those that overlap or lie within `slack_m` joined. Any with an unknown end is dropped."""
    ends_m = np.asarray(spans, float).reshape(-1, 2)
    ends_m = ends_m[np.isfinite(ends_m).all(axis=1)]
    ends_m = ends_m[np.argsort(ends_m[:, 0])]
    reach_m = np.maximum.accumulate(ends_m[:, 1])
    first = ends_m[:, 0] > np.append(-np.inf, reach_m[:-1]) + slack_m
    return np.column_stack([ends_m[first, 0], reach_m[np.roll(first, -1)]])


def holds(spans: np.ndarray, places_m: ArrayLike) -> np.ndarray:
    """Whether each place lies in one of `spans`, which are merged."""
    before = np.searchsorted(spans[:, 0], places_m, side="right")
    return np.asarray(places_m) <= np.append(-np.inf, spans[:, 1])[before]


def length_m(spans: np.ndarray) -> float:
    return float(np.diff(spans, axis=1).sum())
