"""The unrolled wall as images, with fittings left out, kept on disk a slab at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numba
import numpy as np

from pipelines.scan.grid import CELL, ROWS_PER_SLAB, Grid, row_of, row_places
from pipelines.scan.level import Level, cells_of
from pipelines.scan.slabs import RADIUS, SHADE, Slabs

COUNT, DEPTH, TONE, RELIEF = range(4)
"""Planes: wall points in the pixel, their mean depth in mm, their mean shade, and how far that depth lies beyond the
wall's level (negative on the wall itself). All are 0 in an empty pixel."""
KEPT = 2
"""One point is kept, for viewing, from each square of this many pixels a side."""
ON_WALL = 4
"""The column that a kept point has beyond an unrolled point's: 1 if it may be measured on."""
# Deeper than any bolt pocket: a stray return, or something seen through a gap.
DEEPEST_MM = 300.0
# A fitting this near the wall blurs into it at its edges.
TOUCHING_MM = 50.0

u32 = np.uint32


@dataclass(frozen=True)
class Patch:
    """Whole rows of the wall, from `first_row`: each array is (rows, columns), as the planes describe."""

    first_row: int
    count: np.ndarray
    depth_mm: np.ndarray
    shade: np.ndarray
    relief_mm: np.ndarray

    @property
    def along_m(self) -> np.ndarray:
        return row_places(self.first_row, len(self.count))


@dataclass(frozen=True)
class Wall:
    """`noise_mm` and `shade_noise` are the scatter of single points; the latter is 0 in a scan without intensity."""

    folder: Path
    grid: Grid
    slabs: int
    noise_mm: float
    shade_noise: float

    def patch(self, start_m: float, end_m: float) -> Patch:
        """A fresh copy of these rows, empty beyond the scan's ends."""
        first, last = row_of(start_m), row_of(end_m) + 1
        return Patch(first, *self._rows("wall", first, last, ROWS_PER_SLAB, (4, self.grid.columns), 0).swapaxes(0, 1))

    def kept(self, start_m: float, end_m: float) -> tuple[int, np.ndarray]:
        """The first row's number, and the kept points as (rows, columns, 5), NaN where there is none.

        Rows and columns are `KEPT` pixels each, and a point's `ALONG` is within its slab.
        """
        first, last = row_of(start_m) // KEPT, row_of(end_m) // KEPT + 1
        return first, self._rows("kept", first, last, ROWS_PER_SLAB // KEPT, (self.grid.columns // KEPT, 5), np.nan)

    def _rows(
        self, name: str, first: int, last: int, per_slab: int, shape: tuple[int, int], empty: float
    ) -> np.ndarray:
        rows = np.empty((last - first, *shape), np.float32)
        rows[: max(-first, 0)] = rows[max(self.slabs * per_slab - first, 0) :] = empty
        for slab in range(max(first // per_slab, 0), min((last - 1) // per_slab + 1, self.slabs)):
            low, high = max(first, slab * per_slab), min(last, (slab + 1) * per_slab)
            with (self.folder / f"{name}-{slab}").open("rb") as file:
                file.seek((low - slab * per_slab) * rows[0].nbytes)
                file.readinto(rows[low - first : high - first].data)
        return rows


def draw_slab(
    slabs: Slabs, slab: int, level: Level, blocks: Iterable[tuple[np.ndarray, ...]], grid: Grid
) -> np.ndarray:
    """Write a slab's images and labels beside it, from `labelled_blocks`. Returns its planes (rows, 4, columns)."""
    sums = np.zeros((ROWS_PER_SLAB, grid.columns, 4), np.float32)
    kept = np.full((ROWS_PER_SLAB // KEPT, grid.columns // KEPT, 5), np.nan, np.float32)
    offered = np.zeros(kept.shape[:2], np.uint32)
    with slabs.labels_file(slab).open("wb") as file:
        for points, labels, on_wall in blocks:
            _accumulate(points, on_wall, level.inner_mm, level.outer_mm, grid.radius_m, sums, kept, offered)
            file.write(labels.data)
    # Two touching pixels together are a fitting's edge; one alone is a stray return.
    touching = (sums[..., 3] > 0).astype(np.uint8)
    touching &= cv2.boxFilter(touching, -1, (3, 3), normalize=False) >= 2
    planes = _means(sums, cv2.dilate(touching, np.ones((3, 3), np.uint8)), level.outer_mm)
    planes.tofile(slabs.folder / f"wall-{slab}")
    kept.tofile(slabs.folder / f"kept-{slab}")
    return planes


def shade_scatter(planes: np.ndarray) -> float:
    """The scatter of single points' shades, from neighbouring pixels; NaN if too few have neighbours."""
    count, shade = planes[::8, COUNT], planes[::8, TONE]
    left, right = count[:, :-2], count[:, 2:]
    both = (left > 0) & (right > 0)
    change = np.abs(shade[:, 2:] - shade[:, :-2])[both] / np.sqrt(1 / left[both] + 1 / right[both])
    # The median of a coarsely stepped intensity's changes can be zero.
    return float(np.quantile(change, 0.8)) / 1.28 if len(change) > 200 else np.nan


@numba.njit(cache=True, nogil=True)
def _accumulate(
    points: np.ndarray,
    on_wall: np.ndarray,
    inner_mm: np.ndarray,
    outer_mm: np.ndarray,
    radius_m: float,
    sums: np.ndarray,
    kept: np.ndarray,
    offered: np.ndarray,
) -> None:
    """Adds to `sums`: wall points, their depths, their shades, and fittings' points near the wall."""
    rows, columns = cells_of(points, sums.shape[0], sums.shape[1])
    # Each square's best draw so far, above the number of the point in this block that drew it, counted from 1.
    best = offered.astype(np.int64) << 31
    for i in range(len(points)):
        row, column = rows[i], columns[i]
        cell, square = (row // u32(CELL), column // u32(CELL)), (row // u32(KEPT), column // u32(KEPT))
        depth = (points[i, RADIUS] - radius_m) * 1000
        if not on_wall[i]:
            sums[row, column, 3] += depth > inner_mm[cell] - TOUCHING_MM
        elif depth < outer_mm[cell] + DEEPEST_MM:
            sums[row, column, 0] += 1
            sums[row, column, 1] += depth
            sums[row, column, 2] += points[i, SHADE]
        # Every point of a square is as likely to be kept, whatever order they come in.
        draw = ((i * 0x9E3779B1) ^ (i * 0x85EBCA6B >> 13)) & 0xFFFFFFFF
        best[square] = max(best[square], draw << 31 | i + 1)
    for row in range(len(best)):
        for column in range(best.shape[1]):
            i = (best[row, column] & 0x7FFFFFFF) - 1
            if i >= 0:
                offered[row, column] = best[row, column] >> 31
                for k in range(4):
                    kept[row, column, k] = points[i, k]
                kept[row, column, ON_WALL] = on_wall[i]


@numba.njit(cache=True, nogil=True)
def _means(sums: np.ndarray, blurred: np.ndarray, outer_mm: np.ndarray) -> np.ndarray:
    planes = np.zeros((sums.shape[0], 4, sums.shape[1]), np.float32)
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            count = sums[row, column, 0]
            if count > 0 and not blurred[row, column]:
                planes[row, COUNT, column] = count
                planes[row, DEPTH, column] = sums[row, column, 1] / count
                planes[row, TONE, column] = sums[row, column, 2] / count
                planes[row, RELIEF, column] = planes[row, DEPTH, column] - outer_mm[row // CELL, column // CELL]
    return planes
