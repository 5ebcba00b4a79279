"""Candidates for inter-ring joints: tilted planes along which most of the wall in view looks like a joint."""

import numba
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from pipelines.scan.grid import CELL, PIXEL_M, SECTOR, Grid
from pipelines.scan.lines import EDGE_WEIGHT, STEP, add_pairs, contrasts, joint_signs, peaks
from pipelines.scan.pockets import facing_pairs
from pipelines.scan.wall import Patch, Wall

ARCS = 12
CANDIDATE = np.dtype(
    [(name, float) for name in ("along_m", "lean_up_m", "lean_right_m", "score", "sureness", "rise_mm")]
    + [("by_arc", float, ARCS)]
)
"""The joint lies at along + lean_up cos a + lean_right sin a. `score` is about the share of the wall in view that shows
it, `by_arc` the same for each arc of the ring (NaN if hidden), and `sureness` how many standard deviations it is above
chance. `rise_mm` is the step that most of the turn has at least; 0 where steps go both ways."""
# Tapered rings lean from the axis by up to their whole taper, which grows with the diameter.
MOST_LEAN = 0.012
LEAST_LEAN_PIXELS = 7
# A leaning plane can string together a joint and the brackets beside it, so the most leaning counts for this much less.
LEAN_DISCOUNT = 0.3
# With less of the turn in view than this, the score is diluted: a bracket alone must not score as a whole joint.
LEAST_IN_VIEW = 0.4
APART_M = 0.1
LEAST_SCORE = 0.04
# A band shows all the way round, and is narrower than any ring.
BAND_SCORE, THINNEST_BAND_MM, WIDEST_BAND_M = 0.4, 1.0, 0.68
# A band that the labels took out leaves a gap. Its edge looks like a joint, and has no wall beyond to measure against.
GAP_ROWS, GAP_FILLED = 10, 1 / 3


def face_candidates(
    patch: Patch, section_mm: np.ndarray, pockets: np.ndarray, wall: Wall, pair_reach: int
) -> np.ndarray:
    """`CANDIDATE` records in order along a patch whose pockets are blanked.

    `section_mm` is its depth by column. A pair of pockets also speaks for `pair_reach` sectors on each side of its own.
    """
    strands = contrasts(_strands(patch.count, patch.depth_mm, patch.shade, section_mm))
    sectors = strands.reshape(-1, SECTOR // CELL, *strands.shape[1:]).sum(axis=1)
    signs = joint_signs(sectors, wall.noise_mm, wall.shade_noise, 3)
    if not np.any(signs >= 0):
        return np.empty(0, CANDIDATE)
    chance = _spread(signs)[signs >= 0]
    pairs = facing_pairs(pockets, wall.grid, across_rings=True)
    for beside in range(-pair_reach, pair_reach + 1):
        bands = (wall.grid.column(pairs.angle) // SECTOR + beside) % len(signs)
        add_pairs(signs, bands, pairs.along_m / PIXEL_M - patch.first_row)
    in_view = signs >= 0
    shown = np.where(in_view, (_spread(signs) - chance.mean()) / (1 - chance.mean()), np.float32(0))
    leans, shifts = _leans(wall.grid)
    total, lean = _best_lean(
        shown, shifts, (1 - LEAN_DISCOUNT * np.linspace(0, 1, len(leans)) ** 0.5).astype(np.float32)
    )
    sectors_in_view = in_view.sum(axis=0).astype(float)
    seen = np.maximum(uniform_filter1d(sectors_in_view, 5), LEAST_IN_VIEW * len(signs))
    rows = np.sort(peaks(total / seen, LEAST_SCORE, APART_M / PIXEL_M))
    # Profiles far apart bring only the odd row into view, and cannot say where between them a joint is.
    rows = rows[uniform_filter1d(sectors_in_view, 21)[rows] > 0.3 * maximum_filter1d(sectors_in_view, 21)[rows]]
    rows = rows[~_beside_gap(patch, rows)]

    found = np.zeros(len(rows), CANDIDATE)
    found["along_m"], found["score"] = patch.along_m[rows], total[rows] / seen[rows]
    found["lean_up_m"], found["lean_right_m"] = leans[lean[rows]].T
    found["sureness"] = total[rows] / np.sqrt(seen[rows]) / max(chance.std(), 0.1)
    arc = np.arange(len(signs)) * ARCS // len(signs)
    for candidate, path in zip(found, rows[:, None] + shifts[lean[rows]], strict=True):
        on = np.arange(len(signs)), np.clip(path, 0, signs.shape[1] - 1)
        views = np.bincount(arc, in_view[on])
        candidate["by_arc"] = np.bincount(arc, shown[on]) / np.where(views > 0, views, np.nan)
        weight, step = sectors[:, EDGE_WEIGHT][on], sectors[:, STEP][on]
        if candidate["score"] > BAND_SCORE and np.any(weight > 1):
            least, most = np.quantile(step[weight > 1] / weight[weight > 1], [0.25, 0.75])
            candidate["rise_mm"] = np.clip(0, least, most)
    return found


def without_bands(candidates: np.ndarray) -> np.ndarray:
    """Leave out the two edges of each steel band or repair that runs round the tunnel: in, and soon out again."""
    along, rise = candidates["along_m"], candidates["rise_mm"]
    edges = np.zeros(len(candidates), bool)
    for first in np.flatnonzero(rise < -THINNEST_BAND_MM):
        near = np.arange(first + 1, np.searchsorted(along, along[first] + WIDEST_BAND_M))
        for second in near[rise[near] > max(THINNEST_BAND_MM, -rise[first] / 4)][:1]:
            edges[[first, second]] = True
    return candidates[~edges]


def _beside_gap(patch: Patch, rows: np.ndarray) -> np.ndarray:
    """Whether most of the wall is missing on one side of each row."""
    filled = uniform_filter1d(np.count_nonzero(patch.count, axis=1).astype(float), GAP_ROWS)
    sides = filled.take([rows - GAP_ROWS, rows + GAP_ROWS], mode="clip")
    return sides.min(axis=0) < GAP_FILLED * sides.max(axis=0)


def _spread(signs: np.ndarray) -> np.ndarray:
    """Segments sit a little out of their ring's plane, so a sign also counts, for less, in the next rows."""
    wide = np.pad(signs, ((0, 0), (1, 1)))
    return np.maximum(signs, np.float32(0.85) * np.maximum(wide[:, :-2], wide[:, 2:]))


def _leans(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Every lean to try, upright first, as (n, 2) metres, and the rows by which each shifts each sector."""
    most = max(LEAST_LEAN_PIXELS, round(2 * MOST_LEAN * grid.radius_m / PIXEL_M))
    leans = np.mgrid[-most : most + 1, -most : most + 1].reshape(2, -1).T
    size = np.hypot(*leans.T)
    leans = leans[np.argsort(size, kind="stable")][: np.sum(size <= most)]
    angle = grid.angles(SECTOR)
    return leans * PIXEL_M, np.rint(leans @ [np.cos(angle), np.sin(angle)]).astype(np.int64)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _strands(count: np.ndarray, depth_mm: np.ndarray, shade: np.ndarray, section_mm: np.ndarray) -> np.ndarray:
    """(columns / CELL, 3, rows), as `contrasts` takes them."""
    rows, columns = count.shape
    strands = np.empty((columns // CELL, 3, rows), np.float32)
    for row in range(rows):
        for strand in range(len(strands)):
            points = depths = shades = np.float32(0)
            for column in range(strand * CELL, (strand + 1) * CELL):
                points += count[row, column]
                depths += count[row, column] * (depth_mm[row, column] - section_mm[column])
                shades += count[row, column] * shade[row, column]
            strands[strand, 0, row], strands[strand, 1, row], strands[strand, 2, row] = points, depths, shades
    return strands


@numba.njit(cache=True, nogil=True, fastmath=True)
def _best_lean(signs: np.ndarray, shifts: np.ndarray, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the largest sum of signs round the ring over all leans, and which lean gives it."""
    rows = signs.shape[1]
    best, which, total = np.zeros(rows, np.float32), np.zeros(rows, np.int64), np.empty(rows, np.float32)
    for lean in range(len(shifts)):
        total[:] = 0
        for sector in range(len(signs)):
            shift = shifts[lean, sector]
            target, source = total[max(-shift, 0) : rows - max(shift, 0)], signs[sector, max(shift, 0) :]
            for row in range(len(target)):
                target[row] += source[row]
        for row in range(rows):
            if worth[lean] * total[row] > best[row]:
                best[row], which[row] = worth[lean] * total[row], lean
    return best, which
