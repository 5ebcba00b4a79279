"""Candidates for a ring's intra-ring joints: lines across it, square or askew, that look like joints."""

from dataclasses import dataclass

import numba
import numpy as np

from pipelines.scan.grid import PIXEL_M
from pipelines.scan.lines import FLANK, add_pairs, contrasts, joint_signs, line_strength, peaks
from pipelines.scan.pockets import between, blank_pockets, facing_pairs
from pipelines.scan.ring import Edge, Ring, inside
from pipelines.scan.robust import wrap
from pipelines.scan.surfaces import base_image
from pipelines.scan.wall import Wall

# The sides of a key run askew by up to about 15 degrees.
MOST_LEAN = 0.28
LEAN_STEP_PIXELS = 1.5
"""How far apart the ends of two neighbouring trial lines are."""
BANDS = 3
APART_M = 0.06
LEAST_SCORE, NEARLY_BEST = 0.28, 0.8
MOST_CANDIDATES = 32
# Where only pockets show a joint, no line is sharp, and the score must decide.
SCORE_AS_STRENGTH = 300
PAIRED_M = 0.015
STRAND = 4
"""Rows that are compared as one: the most skewed joint moves a pixel in as many."""
WRAP = FLANK + 1
"""Columns repeated at each end of a strand, since the wall closes on itself."""
# Cable racks make clusters of lines. A candidate is discounted by the best of the others this near it.
CLUSTER_M, CLUSTER_DISCOUNT = 0.3, 0.6


@dataclass(frozen=True)
class SeamCandidates:
    """Lines as parallel arrays, best first; `score` is about the share of a line that shows a joint.

    Angles here are about the ring's own centre, where its design holds. `base` is the ring's tilted ellipse.
    """

    angle: np.ndarray
    lean: np.ndarray
    score: np.ndarray
    paired: np.ndarray
    """Whether pockets face each other across the line at two places or more."""
    in_view: np.ndarray
    """By whole degree from the invert: the share of a line there that could be seen."""
    base: np.ndarray
    radius_m: float
    width_m: float

    def view_at(self, angle: np.ndarray) -> np.ndarray:
        return self.in_view[np.degrees(angle + np.pi).astype(int) % 360]

    def about_axis(self, angle: np.ndarray) -> np.ndarray:
        return wrap(angle + _parallax(angle, self.base, self.radius_m))


def seam_candidates(ring: Ring, pockets: np.ndarray, wall: Wall) -> SeamCandidates:
    grid, patch = wall.grid, wall.patch(*ring.span_m)
    blank_pockets(patch, pockets, grid)
    usable = inside(patch, Edge.rough(ring.low, grid), Edge.rough(ring.high, grid)) & (patch.count > 0)
    base, depth = base_image(patch, usable, ring.middle_m, grid)
    strands = contrasts(_strands(patch.count * usable, patch.depth_mm - depth, patch.shade))

    half_rows = ring.width_m / 2 / PIXEL_M
    steps = int(MOST_LEAN * half_rows / LEAN_STEP_PIXELS)
    leans = np.array(sorted(np.arange(-steps, steps + 1) * LEAN_STEP_PIXELS / half_rows, key=abs))
    rows = (patch.along_m[0] - ring.middle_m) / PIXEL_M + STRAND * np.arange(len(strands)) + (STRAND - 1) / 2
    sums = _sheared_sums(strands, _band(rows / half_rows), np.rint(np.outer(leans, rows)).astype(np.int64))
    signs = joint_signs(sums.reshape(-1, *sums.shape[2:]), wall.noise_mm, wall.shade_noise, 13)[:, FLANK:-FLANK]
    in_view = (signs[:BANDS] >= 0).mean(axis=0)

    pairs = facing_pairs(between(pockets, ring.low.along_m, ring.high.along_m), grid, across_rings=False)
    rows = (pairs.along_m - ring.middle_m) / PIXEL_M
    places = (pairs.angle + np.pi) / grid.pitch - np.outer(leans, rows)
    add_pairs(signs, (np.arange(len(leans))[:, None] * BANDS + _band(rows / half_rows)).ravel(), places.ravel())
    signs = signs.reshape(len(leans), BANDS, -1)
    score = np.maximum(signs, 0).sum(axis=1) / np.maximum((signs >= 0).sum(axis=1), BANDS - 1)
    # Among lines that look alike, the square one is likelier.
    score *= (1 - 0.1 * np.sqrt(np.abs(leans) / MOST_LEAN))[:, None]
    best = score.max(axis=0)
    columns = peaks(best, LEAST_SCORE, APART_M / PIXEL_M)[:MOST_CANDIDATES]
    # A plain joint scores in full even along a line that is a little off, so among such lines the sharpest is taken.
    near = (columns[:, None] + np.arange(-2, 3)) % grid.columns
    strength = line_strength(sums[..., near + FLANK].sum(axis=1).swapaxes(0, 1), wall.noise_mm, wall.shade_noise)
    sharpness = np.where(
        score[:, near] > NEARLY_BEST * best[columns, None], strength + SCORE_AS_STRENGTH * score[:, near], 0
    ).swapaxes(0, 1)
    which, beside = np.divmod(sharpness.reshape(len(near), len(leans) * near.shape[1]).argmax(axis=1), near.shape[1])
    angle, lean = grid.angles()[near[np.arange(len(near)), beside]], leans[which]
    # A line that crosses a better one only borrows from it.
    apart_m = np.abs(wrap(angle[:, None] - angle)) * grid.radius_m
    own = ~np.tril(apart_m < np.abs(lean[:, None] - lean) * half_rows * PIXEL_M + APART_M / 2, -1).any(axis=1)
    rivals = np.where((apart_m < CLUSTER_M) & (apart_m > 0) & own, best[columns], 0).max(axis=1, initial=0)
    worth = best[columns] - CLUSTER_DISCOUNT * np.maximum(rivals - LEAST_SCORE, 0)
    order = np.flatnonzero(own)[np.argsort(-worth[own])]
    by_degree = in_view[grid.column(np.radians(np.arange(360) - 179.5))]
    off_pair_m = wrap(pairs.angle - angle[:, None]) * grid.radius_m - np.outer(lean, pairs.along_m - ring.middle_m)
    paired = np.sum(np.abs(off_pair_m) < PAIRED_M, axis=1) >= 2
    angle = angle - _parallax(angle, base, grid.radius_m)
    return SeamCandidates(
        angle[order], lean[order], worth[order], paired[order], by_degree, base, grid.radius_m, 2 * half_rows * PIXEL_M
    )


def _band(place: np.ndarray) -> np.ndarray:
    """`place` runs from -1 to 1 across the ring."""
    return np.clip((place + 1) / 2 * BANDS, 0, BANDS - 1).astype(np.int64)


def _parallax(angle: np.ndarray, base: np.ndarray, radius_m: float) -> np.ndarray:
    """How much farther clockwise a place on the ring appears from the axis than from the ring's centre."""
    return (base[2] * np.cos(angle) - base[1] * np.sin(angle)) / (1000 * radius_m)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _strands(count: np.ndarray, depth_mm: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """(rows / STRAND, 3, columns + 2 WRAP), as `contrasts` takes them."""
    rows, columns = count.shape
    strands = np.zeros((rows // STRAND + 1, 3, columns + 2 * WRAP), np.float32)
    for row in range(rows):
        points, depths, shades = strands[row // STRAND, :, WRAP:]
        for at in range(columns):
            points[at] += count[row, at]
            depths[at] += count[row, at] * depth_mm[row, at]
            shades[at] += count[row, at] * shade[row, at]
    for strand in strands.reshape(-1, columns + 2 * WRAP):
        for at in range(WRAP):
            strand[at], strand[WRAP + columns + at] = strand[columns + at], strand[WRAP + at]
    return strands


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sheared_sums(strands: np.ndarray, bands: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """`contrasts` summed along lines: (leans, BANDS, planes, columns + 2 FLANK), wrapped at both ends."""
    columns, margin = strands.shape[2] - 2 * WRAP, FLANK + np.abs(shifts).max()
    sums = np.zeros((len(shifts), BANDS, strands.shape[1], columns + 2 * FLANK), np.float32)
    line = np.empty(columns + 2 * margin, np.float32)
    for plane in range(strands.shape[1]):
        for n in range(len(strands)):
            source, target = strands[n, plane, WRAP:], line[margin:]
            for at in range(columns):
                target[at] = source[at]
            for at in range(margin):
                line[at], line[margin + columns + at] = line[columns + at], line[margin + at]
            for lean in range(len(shifts)):
                target, source = sums[lean, bands[n], plane], line[margin - FLANK + shifts[lean, n] :]
                for at in range(len(target)):
                    target[at] += source[at]
    return sums
