"""Where the wall lies before any joint is known: a median that keeps steps and passes over pockets and fittings."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numba
import numpy as np

from pipelines.scan.grid import CELL, PIXEL_M, ROWS_PER_SLAB, Grid
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS, Slabs

CELL_ROWS = ROWS_PER_SLAB // CELL
# No segment that is still in its ring lies farther than this from the fitted section.
FARTHEST_MM = 100.0
# Cells on each side of the median's centre: its window is over twice as wide as a pocket or a bracket.
REACH = 6
# Bare rock and shotcrete are rough by this much.
ROUGH_WALL_MM = 150.0
QUIETEST_MM = 0.2


@dataclass(frozen=True)
class Cells:
    """One slab's mean depth by cell, NaN where it is empty or not flat, and the points' scatter where it is."""

    depth_mm: np.ndarray
    noise_mm: float


@dataclass(frozen=True)
class Level:
    """Depths by cell between which the wall's own points lie in one slab: (CELL_ROWS, columns / CELL)."""

    inner_mm: np.ndarray
    outer_mm: np.ndarray


def flat_cells(slabs: Slabs, slab: int, sections: Sections, grid: Grid) -> Cells:
    section = _section_mm(slab, sections, grid)
    sums = np.zeros((*section.shape, 3), np.float32)
    for points in slabs.blocks(slab):
        _sum_cells(points, section, grid.radius_m, sums)
    count = sums[..., 0]
    mean = sums[..., 1] / np.maximum(count, 1)
    scatter = np.sqrt(np.clip(sums[..., 2] - count * mean**2, 0, None) / np.maximum(count - 1, 1))
    sure = scatter[count >= 4]
    noise = max(float(np.median(sure)), QUIETEST_MM) if len(sure) > 20 else np.nan
    # The wall faces the axis, so a cell on it is flat; one on a cable, a pocket's side or the track bed is not.
    flat = (count > 0) & (scatter < np.fmax(3 * noise, 3.0))
    return Cells(np.where(flat, section + mean, np.nan).astype(np.float32), noise)


def wall_level(cells: Sequence[Cells], slab: int, sections: Sections, grid: Grid, noise_mm: float) -> Level:
    section = _section_mm(slab, sections, grid)
    if not sections.is_circular or sections.other_shape[slab]:
        return Level(section - ROUGH_WALL_MM, section + ROUGH_WALL_MM)
    around = [
        cells[k].depth_mm if 0 <= k < len(cells) else np.full_like(section, np.nan) for k in (slab - 1, slab, slab + 1)
    ]
    margin = 2
    depth = np.concatenate(around)[CELL_ROWS - REACH - margin : 2 * CELL_ROWS + REACH + margin]
    # One direction after the other keeps the corners where segments meet.
    level = _median_down(depth)
    level = _median_down(np.ascontiguousarray(np.pad(level, ((0, 0), (REACH, REACH)), mode="wrap").T)).T
    window = np.ones((2 * margin + 1,) * 2, np.uint8)
    # Near a step a cell may belong to either side, so both count as wall.
    inner = cv2.erode(np.nan_to_num(level, nan=1e6), window)[margin:-margin]
    outer = cv2.dilate(np.nan_to_num(level, nan=-1e6), window)[margin:-margin]
    slack = np.float32(4 + 4 * noise_mm)
    known = inner < 1e5
    return Level(
        np.where(known, inner - slack, section - FARTHEST_MM), np.where(known, outer + slack, section + FARTHEST_MM)
    )


def _section_mm(slab: int, sections: Sections, grid: Grid) -> np.ndarray:
    along = slab + (np.arange(CELL_ROWS) + 0.5) * CELL * PIXEL_M
    return sections.depth_image(along, grid, CELL)


@numba.njit(cache=True, nogil=True)
def cells_of(points: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Where unrolled points fall when their slab is cut into `rows` by `columns`.

    In a loop of its own it takes many points at a time, and unsigned indices need no check for wrapping.
    """
    row, column, flat = np.empty(len(points), np.uint32), np.empty(len(points), np.uint32), points.reshape(-1)
    for i in range(len(points)):
        along, angle = flat[np.uint64(4 * i + ALONG)], flat[np.uint64(4 * i + ANGLE)]
        row[i] = np.int32(min(along * rows, rows - 1))
        column[i] = np.int32(min((angle + np.pi) * (columns / (2 * np.pi)), columns - 1))
    return row, column


@numba.njit(cache=True, nogil=True)
def _sum_cells(points: np.ndarray, section_mm: np.ndarray, radius_m: float, sums: np.ndarray) -> None:
    rows, columns = cells_of(points, sums.shape[0], sums.shape[1])
    for i in range(len(points)):
        row, column = rows[i], columns[i]
        offset = (points[i, RADIUS] - radius_m) * 1000 - section_mm[row, column]
        if abs(offset) < FARTHEST_MM:
            sums[row, column, 0] += 1
            sums[row, column, 1] += offset
            sums[row, column, 2] += offset * offset


@numba.njit(cache=True, nogil=True)
def _median_down(values: np.ndarray) -> np.ndarray:
    """The running median down each column, ignoring NaN, without the `REACH` rows at each end."""
    medians = np.full((len(values) - 2 * REACH, values.shape[1]), np.nan, np.float32)
    size, columns = 2 * REACH + 1, values.shape[1]
    ordered, count = np.empty((size, columns), np.float32), np.empty(columns, np.int32)
    for row in range(len(medians)):
        count[:] = 0
        # An insertion sort without branches, of all the columns at once. Unknown values sort last.
        for k in range(size):
            source, new = values[row + k], ordered[k]
            for column in range(columns):
                count[column] += not np.isnan(source[column])
                new[column] = np.inf if np.isnan(source[column]) else source[column]
            for at in range(k, 0, -1):
                low, high = ordered[at - 1], ordered[at]
                for column in range(columns):
                    a, b = low[column], high[column]
                    low[column], high[column] = a if a < b else b, b if a < b else a
        for column in range(columns):
            if count[column] >= 3:
                medians[row, column] = ordered[count[column] // 2, column]
    return medians
