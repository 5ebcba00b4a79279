"""One cross-section for each metre of tunnel."""

from dataclasses import dataclass, replace

import numba
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from pipelines.scan.crew import STRETCH, Crew
from pipelines.scan.grid import Grid
from pipelines.scan.march import LEAST_SEEN
from pipelines.scan.outline import BIN_ANGLES, BINS, Outline, find_outline, trace_outline
from pipelines.scan.robust import harmonics
from pipelines.scan.slabs import ANGLE, RADIUS, Slabs

POINTS_PER_SECTION = 6000
# One bore in a run of other shapes is still worth measuring; a few chance fits are not.
LEAST_CIRCULAR = 0.2
SMOOTHING_M = 1.5


@dataclass(frozen=True)
class Sections:
    """Section k is the outline of slab k. `radius_m` is the lining's usual radius, else the outlines'."""

    outlines: tuple[Outline, ...]
    circular: np.ndarray
    """Per section: measured as circular."""
    other_shape: np.ndarray
    """Per section: seen well enough to say that it is not circular."""
    radius_m: float
    _radii_m: np.ndarray

    @property
    def is_circular(self) -> bool:
        return bool(self.circular.any())

    def radius_at(self, along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
        """The fitted wall's distance from the axis, blended between sections. The arguments broadcast."""
        along_m, angle = np.broadcast_arrays(along_m, angle)
        return _blended(self._radii_m, along_m.astype(float).ravel(), angle.astype(float).ravel()).reshape(angle.shape)

    def depth_image(self, along_m: np.ndarray, grid: Grid, every: int = 1) -> np.ndarray:
        """The fitted wall's depth in each of these rows of a slab, at every so many columns."""
        slab = int(along_m[0])
        knots = slab + np.array([-0.5, 0.5, 1.5])
        profiles = grid.depth_mm(self.radius_at(knots[:, None], grid.angles(every))).astype(np.float32)
        return np.clip(1 - np.abs(along_m[:, None] - knots), 0, None).astype(np.float32) @ profiles


def fit_sections(slabs: Slabs, crew: Crew) -> Sections:
    outlines = tuple(crew.each("outlines", lambda slab: _outline(slabs, slab), len(slabs), 8 * STRETCH))
    circular = np.array([outline.ellipse is not None for outline in outlines])
    closed = np.array([outline.seen >= LEAST_SEEN for outline in outlines])
    if circular.sum() < LEAST_CIRCULAR * closed.sum():
        circular[:] = False
    radii = np.array([_about_axis(outline, is_round) for outline, is_round in zip(outlines, circular, strict=True)])
    other_shape = closed & ~circular
    if circular.any():
        # A patchy section says less about the wall than its neighbours do.
        radii[~circular & ~closed] = np.nan
    radii = (
        pd.DataFrame(radii)
        .interpolate(limit_direction="both")
        .interpolate(axis=1, limit_direction="both")
        .to_numpy(copy=True)
    )
    if circular.any():
        # Offsets are then from the run of the tunnel, and a ring that has shifted shows as such.
        radii[~other_shape] = gaussian_filter1d(radii[~other_shape], SMOOTHING_M, axis=0, mode="nearest")
    radius_m = float(np.median(radii[circular].mean(axis=1) if circular.any() else radii))
    return Sections(outlines, circular, other_shape, radius_m, radii)


def _outline(slabs: Slabs, slab: int) -> Outline:
    rng = np.random.default_rng(0)
    share = POINTS_PER_SECTION / max(int(slabs.counts[slab]), 1)
    drawn = [b if share >= 1 else b[rng.integers(len(b), size=int(share * len(b)))] for b in slabs.blocks(slab)]
    points = np.concatenate([np.empty((0, 4)), *drawn])
    plane = points[:, [RADIUS]] * np.c_[np.sin(points[:, ANGLE]), np.cos(points[:, ANGLE])]
    found = find_outline(plane, np.zeros(2))
    # A circle far from the axis is a vault's or a neighbouring bore's.
    return found if np.hypot(*found.centre) < 0.3 else replace(trace_outline(plane, np.zeros(2)), ellipse=None)


def _about_axis(outline: Outline, circular: bool) -> np.ndarray:
    """(BINS,) distances from the axis, which the outline's own centre may miss."""
    radii = harmonics(BIN_ANGLES, 2) @ outline.ellipse if circular and outline.ellipse is not None else outline.radii_m
    return radii + harmonics(BIN_ANGLES, 1)[:, 1:] @ outline.centre[::-1] if outline.seen else np.full(BINS, np.nan)


@numba.njit(cache=True, nogil=True)
def _blended(radii_m: np.ndarray, along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Bilinear, held at the two end sections and closed round the ring."""
    blended = np.empty(len(angle))
    for i in range(len(angle)):
        row = min(max(along_m[i] - 0.5, 0.0), len(radii_m) - 1.0)
        column = min(max((angle[i] + np.pi) * (BINS / (2 * np.pi)) + 0.5, 0.0), BINS + 1.0)
        low, high, right = int(row), min(int(row) + 1, len(radii_m) - 1), int(column)
        before = radii_m[low, (right - 1) % BINS] * (1 - (row - low)) + radii_m[high, (right - 1) % BINS] * (row - low)
        after = radii_m[low, right % BINS] * (1 - (row - low)) + radii_m[high, right % BINS] * (row - low)
        blended[i] = before + (after - before) * (column - right)
    return blended
