"""Telling fittings from the wall, point by point."""

from typing import Protocol

import numba
import numpy as np

from models.classes import PointClass
from pipelines.scan.grid import Grid
from pipelines.scan.level import Level, cell_of
from pipelines.scan.slabs import RADIUS


class Labeller(Protocol):
    name: str

    def label(self, points: np.ndarray, level: Level, grid: Grid) -> np.ndarray:
        """A uint8 `PointClass` for each of one slab's unrolled `points`."""


class GeometricLabeller:
    """Whatever stands inside the wall is an attachment, the track bed included; the rest is lining."""

    name = "geometry"

    def label(self, points: np.ndarray, level: Level, grid: Grid) -> np.ndarray:
        inner_m = grid.radius_m + level.inner_mm / 1000
        return _by_radius(points, inner_m, int(PointClass.ATTACHMENT), int(PointClass.LINING))


@numba.njit(cache=True, nogil=True)
def _by_radius(points: np.ndarray, limit_m: np.ndarray, inside: int, outside: int) -> np.ndarray:
    labels = np.empty(len(points), np.uint8)
    for i in range(len(points)):
        row, column = cell_of(points[i], limit_m.shape[0], limit_m.shape[1])
        labels[i] = inside if points[i, RADIUS] < limit_m[row, column] else outside
    return labels
