"""Least squares that ignores what is not the wall."""

from collections.abc import Sequence

import numba
import numpy as np

MAD_TO_SIGMA = 1.4826


def median(values: np.ndarray) -> float:
    """Of numbers with no NaN among them. `np.median` spends longer checking a small array than ordering it."""
    middle = values.size // 2
    ordered = np.partition(values, middle, axis=None)
    return float(ordered[middle] if values.size % 2 else (ordered[middle] + ordered[:middle].max()) / 2)


def spread(values: np.ndarray) -> float:
    """The standard deviation about zero that the bulk of `values` shows; 0 if there are none."""
    return MAD_TO_SIGMA * median(np.abs(values)) if values.size else 0.0


def biweight(residual: np.ndarray, reach: float | np.ndarray) -> np.ndarray:
    """Tukey's weight: 1 at no residual, 0 from `reach` on."""
    return np.square(np.maximum(1 - np.square(residual / reach), 0))


def solve(
    terms: np.ndarray, values: np.ndarray, weights: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and their covariance, for `terms` (n, p) and inverse variances `weights`.

    `prior` (p,) is each coefficient's standard deviation about zero, which holds it where the data say nothing.
    """
    weighted = terms.T * weights
    covariance = np.linalg.inv(weighted @ terms + np.diag(1 / np.square(prior)))
    return covariance @ (weighted @ values), covariance


def robust_fit(
    terms: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    reaches: Sequence[float],
    start: float,
) -> np.ndarray:
    """As `solve`, from the level `start`, ignoring at each turn what lies beyond the next of `reaches`."""
    residual = values - start
    for reach in reaches:
        coefficients, _ = solve(terms, values, weights * biweight(residual, reach), prior)
        residual = values - terms @ coefficients
    return coefficients


def harmonics(angle: np.ndarray, order: int) -> np.ndarray:
    """Columns 1, cos a, sin a, cos 2a, ...: radius, shift of centre, then ovalisation."""
    return _harmonics(np.asarray(angle, float).ravel(), order).reshape(*np.shape(angle), 2 * order + 1)


@numba.njit(cache=True, nogil=True)
def _harmonics(angle: np.ndarray, order: int) -> np.ndarray:
    columns = np.ones((len(angle), 2 * order + 1))
    for i in range(len(angle)):
        once, turned = complex(np.cos(angle[i]), np.sin(angle[i])), 1 + 0j
        for k in range(order):
            turned *= once
            columns[i, 2 * k + 1], columns[i, 2 * k + 2] = turned.real, turned.imag
    return columns


def wrap(angle: np.ndarray) -> np.ndarray:
    """Radians brought into (-pi, pi]."""
    return angle - 2 * np.pi * np.ceil((angle - np.pi) / (2 * np.pi))
