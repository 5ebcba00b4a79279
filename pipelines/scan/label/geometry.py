"""Labels from the wall's level alone, which the steps always heed and which stand in when the networks fail."""

import numba
import numpy as np

from models.classes import PointClass
from pipelines.scan.grid import Grid
from pipelines.scan.level import Level, cells_of
from pipelines.scan.slabs import RADIUS

INSIDE, ON, BEYOND = int(PointClass.ATTACHMENT), int(PointClass.LINING), int(PointClass.BIG_BOLT_HOLE)


def geometric_labels(points: np.ndarray, level: Level, grid: Grid) -> np.ndarray:
    """Whatever stands inside the wall is an attachment, the track bed included, and whatever is sunk in it a pocket."""
    return _by_radius(points, grid.radius_m + level.inner_mm / 1000, grid.radius_m + level.outer_mm / 1000)


@numba.njit(cache=True, nogil=True)
def _by_radius(points: np.ndarray, inner_m: np.ndarray, outer_m: np.ndarray) -> np.ndarray:
    labels = np.empty(len(points), np.uint8)
    rows, columns = cells_of(points, inner_m.shape[0], inner_m.shape[1])
    for i in range(len(points)):
        row, column, radius = rows[i], columns[i], points[i, RADIUS]
        labels[i] = INSIDE if radius < inner_m[row, column] else BEYOND if radius > outer_m[row, column] else ON
    return labels
