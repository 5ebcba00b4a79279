"""Candidates for inter-ring joints: tilted planes along which most of the wall in view looks like a joint."""

import numba
import numpy as np
from scipy.signal import find_peaks

from pipelines.scan.grid import CELL, PIXEL_M, SECTOR, Grid
from pipelines.scan.lines import add_pairs, contrasts, joint_signs
from pipelines.scan.pockets import facing_pairs
from pipelines.scan.wall import Patch, Wall

CANDIDATE = np.dtype([(name, float) for name in ("along_m", "lean_up_m", "lean_right_m", "score", "sureness")])
"""The joint lies at along + lean_up cos a + lean_right sin a. `score` is about the share of the wall in view that shows
it, and `sureness` how many standard deviations that is above chance."""
# Tapered rings lean from the axis by up to their whole taper, which grows with the diameter.
MOST_LEAN = 0.012
LEAST_LEAN_PIXELS = 7
# With less of the turn in view than this, the score is diluted: a bracket alone must not score as a whole joint.
LEAST_IN_VIEW = 0.4
APART_M = 0.1
LEAST_SCORE = 0.04


def face_candidates(patch: Patch, section_mm: np.ndarray, pockets: np.ndarray, wall: Wall) -> np.ndarray:
    """`CANDIDATE` records in order along a patch whose pockets are blanked. `section_mm` is its depth by column."""
    strands = contrasts(_strands(patch.count, patch.depth_mm, patch.shade, section_mm))
    sectors = strands.reshape(-1, SECTOR // CELL, *strands.shape[1:]).sum(axis=1)
    signs = joint_signs(sectors, wall.noise_mm, wall.shade_noise, 3)
    in_view = signs >= 0
    if not in_view.any():
        return np.empty(0, CANDIDATE)
    chance = _spread(signs)[in_view]
    pairs = facing_pairs(pockets, wall.grid, across_rings=True)
    add_pairs(signs, wall.grid.column(pairs.angle) // SECTOR % len(signs), pairs.along_m / PIXEL_M - patch.first_row)
    in_view = signs >= 0
    leans, shifts = _leans(wall.grid)
    total, lean = _best_lean(np.where(in_view, _spread(signs) - np.float32(chance.mean()), np.float32(0)), shifts)
    seen = np.maximum(np.convolve(in_view.sum(axis=0), np.full(5, 0.2), "same"), LEAST_IN_VIEW * len(signs))
    score = total / seen / (1 - chance.mean())
    rows = find_peaks(score, height=LEAST_SCORE, distance=APART_M / PIXEL_M)[0]
    sureness = total[rows] / np.sqrt(seen[rows]) / max(chance.std(), 0.1)
    return np.rec.fromarrays([patch.along_m[rows], *leans[lean[rows]].T, score[rows], sureness], CANDIDATE).view(
        np.ndarray
    )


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
def _best_lean(signs: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
            if total[row] > best[row]:
                best[row], which[row] = total[row], lean
    return best, which
