"""The smooth face of a ring and of each of its segments, fitted so that pockets and fittings do not pull on it."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from pipelines.scan.grid import CELL, PIXEL_M, Grid
from pipelines.scan.level import FARTHEST_MM
from pipelines.scan.ring import Ring
from pipelines.scan.robust import biweight, harmonics, median, robust_fit, solve, spread, wrap
from pipelines.scan.wall import Patch, Wall

# A segment is stiff: it lifts and tilts freely, and bends little. Each entry is how many millimetres the term with
# these powers of (along, round) may be expected to reach, one unit from the segment's middle.
BENDING_MM = {
    (0, 0): 40, (0, 1): 25, (0, 2): 8, (0, 3): 3, (0, 4): 2,
    (1, 0): 12, (1, 1): 5, (1, 2): 1.5, (2, 0): 1.5, (2, 1): 0.7, (3, 0): 0.7,
}  # fmt: skip
POWERS, PRIOR_MM = np.array(list(BENDING_MM)), np.array(list(BENDING_MM.values()), float)
ALONG_UNIT_M, ROUND_UNIT = 0.6, 0.6
BASE_PRIOR_MM = np.array([500, 200, 200, 60, 60, 10, 10, 10.0])
LEAST_UNEVENNESS_MM = 0.15
# Over a few cells, a cast face bends by less than this.
LEAST_EDGE_MM = 1.0
# Less wall than this, in cells of 5 cm, might as well be the lid of a box.
LEAST_CELLS = 25
# Fittings stand inside the wall. Where this much lies behind the fitted face, that face is not the wall.
MOST_BEHIND = 0.25


@dataclass(frozen=True)
class Surface:
    """One piece's face, as a polynomial over its ring's base. The real face strays from it by `unevenness_mm`."""

    middle_angle: float
    coefficients: np.ndarray
    covariance: np.ndarray
    unevenness_mm: float
    trusted: bool


@dataclass(frozen=True)
class Shell:
    """A ring's inner face. `base` is a tilted ellipse. `ellipse` is the untilted one through the segments' faces alone,
    as `harmonics` of depth in mm, or None where too little of the ring was seen."""

    middle_m: float
    base: np.ndarray
    surfaces: tuple[Surface, ...]
    noise_mm: float
    ellipse: np.ndarray | None

    def depth_mm(self, pieces: np.ndarray, along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
        """The face of each place's given piece, carried on beyond its edges if need be."""
        coefficients = np.array([surface.coefficients for surface in self.surfaces])[pieces]
        own = np.einsum("ij,ij->i", self.terms(pieces, along_m, angle), coefficients)
        return _base_terms(along_m - self.middle_m, angle) @ self.base + own

    def terms(self, pieces: np.ndarray, along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
        middles = np.array([surface.middle_angle for surface in self.surfaces])[pieces]
        return _terms(along_m - self.middle_m, angle - middles)

    def image(self, patch: Patch, pieces: np.ndarray, grid: Grid) -> np.ndarray:
        """The face at each pixel of a piece map; 0 outside the pieces."""
        by_power = np.zeros((len(self.surfaces), POWERS[:, 0].max() + 1, grid.columns))
        for piece, surface in enumerate(self.surfaces):
            turn = np.vander(
                wrap(grid.angles() - surface.middle_angle) / ROUND_UNIT, POWERS[:, 1].max() + 1, increasing=True
            )
            table = np.zeros(POWERS.max(axis=0) + 1)
            table[*POWERS.T] = surface.coefficients
            by_power[piece] = table @ turn.T
        by_power[:, :2] += _base_profiles(self.base, grid)
        return _evaluate(by_power, (patch.along_m - self.middle_m) / ALONG_UNIT_M, pieces)


def base_image(patch: Patch, usable: np.ndarray, middle_m: float, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The tilted ellipse through a ring's `usable` pixels: its coefficients, and its depth at every pixel."""
    _, _, along, angle, depth, _ = _cells(patch, usable.view(np.int8) - np.int8(1), grid)
    terms, start = _base_terms(along[::3] - middle_m, angle[::3]), float(np.median(depth)) if len(depth) else 0
    base = robust_fit(terms, depth[::3], np.full(len(terms), 0.01), BASE_PRIOR_MM, (200, 80, 40, 30), start)
    level, tilt = _base_profiles(base, grid).astype(np.float32)
    return base, level + np.outer(((patch.along_m - middle_m) / ALONG_UNIT_M).astype(np.float32), tilt)


def fit_shell(patch: Patch, pieces: np.ndarray, ring: Ring, base: np.ndarray, wall: Wall) -> Shell:
    piece, count, along, angle, depth, filled = _cells(patch, pieces, wall.grid)
    relief = depth - _base_terms(along - ring.middle_m, angle) @ base
    noise = np.square(wall.noise_mm) / count
    regions = _smooth_regions(filled, relief)
    starts = np.array([seam.angle for seam in ring.seams])
    surfaces, on_face = [], np.zeros(len(piece), bool)
    for k, middle in enumerate(starts + np.diff(starts, append=starts[0] + 2 * np.pi) / 2):
        own = np.flatnonzero((piece == k) & (np.abs(relief) < FARTHEST_MM))
        terms = _terms(along[own] - ring.middle_m, angle[own] - middle)
        surface, on_face[own] = _fit_surface(float(middle), terms, relief[own], noise[own], regions[own])
        surfaces.append(surface)
    ellipse = _ellipse(angle[on_face], depth[on_face])
    return Shell(ring.middle_m, base, tuple(surfaces), wall.noise_mm, ellipse)


def _smooth_regions(filled: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """A number for each cell's region, which edges and shadows bound; 0 on those."""
    image = np.full(filled.shape, np.nan, np.float32)
    image[filled] = relief
    # Two cells apart, since a cell that straddles an edge halves it.
    wide = np.pad(image, 2, constant_values=np.nan)
    down, across = wide[4:, 2:-2] + wide[:-4, 2:-2] - 2 * image, wide[2:-2, 4:] + wide[2:-2, :-4] - 2 * image
    bend = np.fmax(np.abs(down), np.abs(across))
    smooth = bend < max(2.5 * spread(bend[np.isfinite(bend)]), LEAST_EDGE_MM)
    return cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)[1][filled]


def _first_residuals(terms: np.ndarray, relief: np.ndarray, noise: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """From a first guess at the face. A plate on it can only be told from the wall by lying inside it."""
    sizes = np.bincount(regions)
    sizes[0] = 0
    large = np.flatnonzero(sizes >= LEAST_CELLS)
    if sizes[large].sum() > 0.4 * len(relief):
        # One shape, at a level of its own in each region: the outermost of any size is the wall.
        member = regions[:, None] == large
        prior = np.r_[PRIOR_MM, np.full(len(large), 20)]
        fit, _ = solve(np.c_[terms, member], relief, member.any(axis=1) / (noise + 4), prior)
        return relief - terms @ fit[: len(POWERS)] - fit[len(POWERS) :][sizes[large] > sizes.max() / 4].max()
    residual = relief - np.quantile(relief, 0.65)
    for inward, outward, say in ((20, 30, 0.25), (10, 20, 0.25), (5, 12, 0.5), (3, 8, 1)):
        weights = biweight(residual, np.where(residual < 0, inward, outward) + 3 * np.sqrt(noise))
        residual = relief - terms @ solve(terms, relief, weights * say / len(relief), PRIOR_MM)[0]
    return residual


def _fit_surface(
    middle: float, terms: np.ndarray, relief: np.ndarray, noise: np.ndarray, regions: np.ndarray
) -> tuple[Surface, np.ndarray]:
    """The surface, and which cells lie on it."""
    if len(relief) < LEAST_CELLS:
        return Surface(middle, np.zeros(len(POWERS)), np.diag(PRIOR_MM**2), 1.0, False), np.zeros(len(relief), bool)
    residual = _first_residuals(terms, relief, noise, regions)
    unevenness = max(3 * float(np.quantile(np.abs(residual), 0.25)), 0.4)
    for _ in range(4):
        variance = noise + unevenness**2
        weights = biweight(residual, 4 * np.sqrt(variance))
        coefficients, covariance = solve(terms, relief, weights / variance, PRIOR_MM)
        residual = relief - terms @ coefficients
        on_face = weights > 0
        if on_face.any():
            unevenness = np.sqrt(max(spread(residual[on_face]) ** 2 - median(noise[on_face]), LEAST_UNEVENNESS_MM**2))
    behind = np.sum(residual > 4 * np.sqrt(variance) + 2)
    trusted = bool(on_face.sum() >= LEAST_CELLS and behind < MOST_BEHIND * on_face.sum())
    return Surface(middle, coefficients, covariance, float(unevenness), trusted), on_face & trusted


def _ellipse(angle: np.ndarray, depth_mm: np.ndarray) -> np.ndarray | None:
    """Each direction counts alike, however much of its wall is in view."""
    bins = 72
    direction = np.minimum(((angle + np.pi) * bins / (2 * np.pi)).astype(int), bins - 1)
    counts = np.bincount(direction, minlength=bins)
    if np.mean(counts > 2) < 0.55:
        return None
    return solve(harmonics(angle, 2), depth_mm, 1 / np.maximum(counts[direction], 5), np.full(5, 1e4))[0]


@numba.njit(cache=True, nogil=True)
def _terms(along_m: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """By `POWERS`. `turn` need not be wrapped."""
    terms, powers = np.empty((len(turn), len(POWERS))), np.ones((2, 5))
    for i in range(len(turn)):
        along, around = along_m[i] / ALONG_UNIT_M, (turn[i] - 2 * np.pi * np.rint(turn[i] / (2 * np.pi))) / ROUND_UNIT
        for k in range(1, 5):
            powers[0, k], powers[1, k] = powers[0, k - 1] * along, powers[1, k - 1] * around
        for k in range(len(POWERS)):
            terms[i, k] = powers[0, POWERS[k, 0]] * powers[1, POWERS[k, 1]]
    return terms


def _base_terms(along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
    ellipse = harmonics(angle, 2)
    return np.concatenate([ellipse, ellipse[:, :3] * (along_m / ALONG_UNIT_M)[:, None]], axis=1)


def _base_profiles(base: np.ndarray, grid: Grid) -> np.ndarray:
    """(2, columns): the base in the ring's middle, and its change a unit along."""
    ellipse = harmonics(grid.angles(), 2)
    return np.array([ellipse @ base[:5], ellipse[:, :3] @ base[5:]])


def _cells(patch: Patch, pieces: np.ndarray, grid: Grid) -> tuple[np.ndarray, ...]:
    """Piece, count, `along_m`, angle and depth of each cell's points, taking one piece a cell; and which cells."""
    piece, sums = _sum_cells(patch.count, patch.depth_mm, pieces)
    count, row, column, depth = sums[piece >= 0].T
    along, angle = (patch.first_row + row / count + 0.5) * PIXEL_M, (column / count + 0.5) * grid.pitch - np.pi
    return piece[piece >= 0], count, along, angle, depth / count, piece >= 0


@numba.njit(cache=True, nogil=True)
def _sum_cells(count: np.ndarray, depth_mm: np.ndarray, pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = pieces.shape
    piece = np.full((rows // CELL + 1, columns // CELL), -1, np.int8)
    sums = np.zeros((rows // CELL + 1, columns // CELL, 4))
    for row in range(rows):
        for column in range(columns):
            own, r, c = pieces[row, column], row // CELL, column // CELL
            if own >= 0 and (piece[r, c] < 0 or piece[r, c] == own):
                weight = count[row, column]
                piece[r, c] = own
                sums[r, c, 0] += weight
                sums[r, c, 1] += weight * row
                sums[r, c, 2] += weight * column
                sums[r, c, 3] += weight * depth_mm[row, column]
    return piece, sums


@numba.njit(cache=True, nogil=True)
def _evaluate(by_power: np.ndarray, along: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    depth = np.zeros(pieces.shape, np.float32)
    for row in range(pieces.shape[0]):
        for column in range(pieces.shape[1]):
            piece, value = pieces[row, column], 0.0
            if piece >= 0:
                for power in range(by_power.shape[1] - 1, -1, -1):
                    value = value * along[row] + by_power[piece, power, column]
                depth[row, column] = value
    return depth
