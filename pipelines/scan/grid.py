"""The pixels of the unrolled wall: rows along the tunnel, columns clockwise round it from the invert."""

from dataclasses import dataclass

import numpy as np

# About the width of a joint, and of the gaps between points in the sparsest scan that shows one.
PIXEL_M = 0.01
ROWS_PER_SLAB = 100
CELL = 5
"""Pixels along each side of a cell, the unit in which smooth surfaces are fitted."""
SECTOR = 30
"""Columns in a sector, across which an inter-ring joint is as good as straight."""


@dataclass(frozen=True)
class Grid:
    """Depths on it are millimetres outwards from `radius_m`, and arcs are metres at that radius."""

    radius_m: float

    @property
    def columns(self) -> int:
        return SECTOR * max(round(2 * np.pi * self.radius_m / PIXEL_M / SECTOR), 1)

    @property
    def pitch(self) -> float:
        """Radians a column."""
        return 2 * np.pi / self.columns

    def angles(self, every: int = 1) -> np.ndarray:
        """The middle of each run of `every` columns."""
        return (np.arange(self.columns // every) + 0.5) * every * self.pitch - np.pi

    def column(self, angle: np.ndarray) -> np.ndarray:
        """The column holding each angle, counted on past the last where the angle is past pi."""
        return np.floor((angle + np.pi) / self.pitch).astype(np.int64)

    def depth_mm(self, radius_m: np.ndarray) -> np.ndarray:
        return (radius_m - self.radius_m) * 1000


def row_of(along_m: float) -> int:
    return int(np.floor(along_m / PIXEL_M))


def row_places(first: int, count: int) -> np.ndarray:
    """`along_m` of the middle of each row."""
    return (first + np.arange(count) + 0.5) * PIXEL_M
