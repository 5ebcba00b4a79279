"""The tunnel's axis, and the change between the scan's coordinates and the unrolled wall's."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

# On a curve of 50 m radius a chord this long strays by 0.1 mm.
STATION_M = 0.2
MOST_LOOKUP_CELLS = 2e6


@dataclass(frozen=True)
class Axis:
    """A smooth line through the tunnel, as frames every `STATION_M`, which run a little past both ends.

    `frames` is (n, 4, 3): centre, then unit vectors ahead, to the right and up. Frame 0 is at `first_m`, which is
    negative; the tunnel runs from 0 to `length_m`, and no farther than `reach_m` from the line.
    """

    frames: np.ndarray
    first_m: float
    length_m: float
    reach_m: float

    @classmethod
    def through(cls, centres: np.ndarray, reach_m: float) -> "Axis":
        """The axis through smooth `centres` (n, 3), from the first to the last."""
        distance = np.r_[0, np.cumsum(np.linalg.norm(np.diff(centres, axis=0), axis=1))]
        curve, stations = CubicSpline(distance, centres), np.arange(0, distance[-1], STATION_M)
        return cls(
            np.concatenate([curve(stations)[:, None], upright(curve(stations, 1))], axis=1), 0.0, stations[-1], reach_m
        )

    def reversed(self) -> "Axis":
        """The same line from its other end, whole."""
        frames = self.frames[::-1] * np.array([1, -1, -1, 1])[:, None]
        return Axis(frames, 0.0, (len(frames) - 1) * STATION_M, self.reach_m)

    def unroll(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`along_m`, angle in radians and `radius_m` of points (n, 3). `along_m` is NaN outside the tunnel."""
        along, right, up = _project(xyz, self.frames, self.first_m, self.length_m, self.reach_m, *self._lookup)
        return along, np.arctan2(right, up), np.sqrt(right * right + up * up)

    def place(self, along_m: np.ndarray, angle: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
        """The inverse of `unroll`: (n, 3)."""
        station = (along_m - self.first_m) / STATION_M
        before = np.clip(station.astype(int), 0, len(self.frames) - 2)
        frame = self.frames[before] + (station - before)[:, None, None] * (
            self.frames[before + 1] - self.frames[before]
        )
        right, up = radius_m * np.sin(angle), radius_m * np.cos(angle)
        return frame[:, 0] + right[:, None] * frame[:, 2] + up[:, None] * frame[:, 3]

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray, float]:
        """A coarse grid of the nearest station, so that points may come in any order: grid, corner, cell size."""
        centres = self.frames[:, 0]
        corner = centres.min(axis=0) - self.reach_m
        extent = centres.max(axis=0) + self.reach_m - corner
        cell = max(4.0, float(np.sqrt(extent[0] * extent[1] / MOST_LOOKUP_CELLS)))
        shape = (extent // cell).astype(int) + 1
        middles = corner + (np.indices(shape).reshape(3, -1).T + 0.5) * cell
        distance, nearest = KDTree(centres).query(middles, distance_upper_bound=self.reach_m + cell)
        return np.where(np.isfinite(distance), nearest, -1).astype(np.int32).reshape(shape), corner, cell


def upright(ahead: np.ndarray) -> np.ndarray:
    """Unit vectors ahead, to the right and up, as (..., 3, 3), for directions (..., 3) that are not vertical."""
    ahead = ahead / np.linalg.norm(ahead, axis=-1, keepdims=True)
    right = np.cross(ahead, [1e-9, 0, 1])
    right /= np.linalg.norm(right, axis=-1, keepdims=True)
    return np.stack([ahead, right, np.cross(right, ahead)], axis=-2)


@numba.njit(cache=True, nogil=True, inline="always")
def _ahead_of(frames: np.ndarray, k: int, x: float, y: float, z: float) -> float:
    f = frames
    return (x - f[k, 0, 0]) * f[k, 1, 0] + (y - f[k, 0, 1]) * f[k, 1, 1] + (z - f[k, 0, 2]) * f[k, 1, 2]


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp"})
def _project(
    xyz: np.ndarray,
    frames: np.ndarray,
    first_m: float,
    length_m: float,
    reach_m: float,
    nearest: np.ndarray,
    corner: np.ndarray,
    cell: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's place along the axis, and how far it lies to the right of it and above it."""
    along, rights, ups = np.empty(len(xyz)), np.empty(len(xyz), np.float32), np.empty(len(xyz), np.float32)
    last = len(frames) - 2
    k = 0
    for i in range(len(xyz)):
        x, y, z = xyz[i, 0], xyz[i, 1], xyz[i, 2]
        along[i], rights[i], ups[i] = np.nan, 0, 0
        a, b, c = (x - corner[0]) / cell, (y - corner[1]) / cell, (z - corner[2]) / cell
        if not (0 <= a < nearest.shape[0] and 0 <= b < nearest.shape[1] and 0 <= c < nearest.shape[2]):
            continue
        hint = nearest[int(a), int(b), int(c)]
        if hint < 0:
            continue
        # Most scans come in order, and then the last point's station is already right.
        if abs(k - hint) * STATION_M > 2 * cell:
            k = min(hint, last)
        behind = _ahead_of(frames, k, x, y, z)
        for _ in range(4):
            if 0 <= behind < STATION_M:
                break
            k = min(max(k + int(np.floor(behind / STATION_M)), 0), last)
            behind = _ahead_of(frames, k, x, y, z)
        share = behind / (behind - _ahead_of(frames, k + 1, x, y, z))
        right = up = 0.0
        for d in range(3):
            out = xyz[i, d] - frames[k, 0, d] - share * (frames[k + 1, 0, d] - frames[k, 0, d])
            right += out * (frames[k, 2, d] + share * (frames[k + 1, 2, d] - frames[k, 2, d]))
            up += out * (frames[k, 3, d] + share * (frames[k + 1, 3, d] - frames[k, 3, d]))
        place = first_m + (k + share) * STATION_M
        if 0 <= place <= length_m and right * right + up * up <= reach_m * reach_m:
            along[i], rights[i], ups[i] = place, right, up
    return along, rights, ups
