"""The points along each of a ring's joints."""

import numba
import numpy as np

from pipelines.scan.centring import HALF_STRIP_MM
from pipelines.scan.grid import Grid
from pipelines.scan.ring import ROUGH_GUARD_M, Edge, Ring
from pipelines.scan.robust import wrap
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS, SHADE, Slabs

# More points than this in a metre of tunnel place a joint no better.
MOST_POINTS_PER_SLAB = 2_000_000
# With points over 15 mm apart, the wall's pixels place a joint less well, and its flanks need more room.
SPARSE_PER_M2, MOST_WIDENING = 4400, 2.5


def gather_strips(ring: Ring, edge: Edge, slabs: Slabs, grid: Grid) -> tuple[list[np.ndarray], float]:
    """The strips of each seam, then of the lower face, as (4, n): across, metres along, depth and shade.

    Also the unit across, in metres: a millimetre, or more where the points are sparse, which widens the strips to suit.
    """
    density = slabs.counts[slabs.covering(*ring.span_m)].mean() / (2 * np.pi * grid.radius_m)
    unit_m = float(np.clip(np.sqrt(SPARSE_PER_M2 / max(density, 1)), 1, MOST_WIDENING)) / 1000
    seams = np.array([(seam.angle, seam.lean) for seam in ring.seams])
    turn = np.abs(wrap(grid.angles()[:, None] - seams[:, 0])) * grid.radius_m
    reach = np.abs(seams[:, 1]) * ring.width_m / 2 + 1.2 * HALF_STRIP_MM * unit_m
    nearest = np.where((turn < reach).any(axis=1), turn.argmin(axis=1), -1)
    faces = np.array([edge.along_m, ring.high.at(grid.angles())]) - ring.middle_m
    found = [np.empty((0, 5), np.float32)]
    for slab in slabs.covering(ring.span_m[0] - HALF_STRIP_MM * unit_m, ring.span_m[1]):
        share = min(MOST_POINTS_PER_SLAB / max(slabs.counts[slab], 1), 1)
        for points in slabs.blocks(slab):
            near = _near_lines(points, slab - ring.middle_m, faces, seams, nearest, grid.radius_m, unit_m)
            found.append(near if share == 1 else near[np.random.default_rng(0).random(len(near)) < share])
    near = np.concatenate(found)
    rows = (np.flatnonzero(near[:, 4] == k) for k in range(len(seams) + 1))
    return [np.ascontiguousarray(near.take(own, axis=0)[:, :4].T) for own in rows], unit_m


@numba.njit(cache=True, nogil=True)
def _near_lines(
    points: np.ndarray,
    shift_m: float,
    faces: np.ndarray,
    seams: np.ndarray,
    nearest: np.ndarray,
    radius_m: float,
    unit_m: float,
) -> np.ndarray:
    """(n, 5): a strip's four values, and its number. Places along the tunnel are from the ring's middle."""
    near, count, half_m = np.empty((len(points), 5), np.float32), 0, HALF_STRIP_MM * unit_m
    for i in range(len(points)):
        along, angle = points[i, ALONG] + shift_m, points[i, ANGLE]
        column = min(int((angle + np.pi) * (len(nearest) / (2 * np.pi))), len(nearest) - 1)
        line, across, place = len(seams), along - faces[0, column], angle * radius_m
        if across >= half_m:
            line = nearest[column]
            if line < 0 or along > faces[1, column] - ROUGH_GUARD_M:
                continue
            turn = (angle - seams[line, 0] + np.pi) % (2 * np.pi) - np.pi
            across, place = turn * radius_m - seams[line, 1] * along, along
        if abs(across) < half_m:
            near[count, 0], near[count, 1], near[count, 2] = (
                across / unit_m,
                place,
                (points[i, RADIUS] - radius_m) * 1000,
            )
            near[count, 3], near[count, 4] = points[i, SHADE], line
            count += 1
    return near[:count]
