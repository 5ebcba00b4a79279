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
RUN = 256

Vector = tuple[float, float, float]
_compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp"})
_inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract", "arcp"})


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
        along, right, up = _project(
            np.ascontiguousarray(xyz), self.frames, self.first_m, self.length_m, self.reach_m, *self._lookup
        )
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


@_inlined
def _vector(frames: np.ndarray, k: int, which: int) -> Vector:
    at = np.uint64(k)
    return frames[at, which, 0], frames[at, which, 1], frames[at, which, 2]


@_inlined
def _frame(frames: np.ndarray, k: int) -> tuple[Vector, ...]:
    """As plain numbers, which the compiler keeps in registers."""
    return _vector(frames, k, 0), _vector(frames, k, 1), _vector(frames, k, 2), _vector(frames, k, 3)


@_inlined
def _beyond(point: Vector, start: Vector, way: Vector) -> float:
    return (point[0] - start[0]) * way[0] + (point[1] - start[1]) * way[1] + (point[2] - start[2]) * way[2]


@_inlined
def _between(low: Vector, high: Vector, share: float) -> Vector:
    return low[0] + share * (high[0] - low[0]), low[1] + share * (high[1] - low[1]), low[2] + share * (high[2] - low[2])


@_inlined
def _in_stride(point: Vector, low: tuple[Vector, ...], high: tuple[Vector, ...]) -> Vector:
    """The share of the way from one frame to the next at which a point lies, then how far to the right and above."""
    behind = _beyond(point, low[0], low[1])
    share = behind / (behind - _beyond(point, high[0], high[1]))
    centre = _between(low[0], high[0], share)
    right, up = _between(low[2], high[2], share), _between(low[3], high[3], share)
    return share, _beyond(point, centre, right), _beyond(point, centre, up)


@_compiled
def _try_station(
    flat: np.ndarray,
    frames: np.ndarray,
    k: int,
    reach_m: float,
    stations: np.ndarray,
    rights: np.ndarray,
    ups: np.ndarray,
) -> None:
    """Several points at a time. `stations` gets NaN for those that do not lie between frame k and the next."""
    low, high = _frame(frames, k), _frame(frames, k + 1)
    for i in range(len(stations)):
        at = np.uint64(3 * i)
        share, right, up = _in_stride((flat[at], flat[at + np.uint64(1)], flat[at + np.uint64(2)]), low, high)
        fits = (share >= 0) & (share < 1) & (right * right + up * up <= reach_m * reach_m)
        stations[i], rights[i], ups[i] = k + share if fits else np.nan, right, up


@_compiled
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
    k, last, flat = 0, len(frames) - 2, xyz.reshape(-1)
    for first in range(0, len(xyz), RUN):
        end = min(first + RUN, len(xyz))
        # Most scans come in order, and then the last point's station is already right.
        _try_station(flat[3 * first :], frames, k, reach_m, along[first:end], rights[first:], ups[first:])
        for i in range(np.uint64(first), np.uint64(end)):
            if not np.isnan(along[i]):
                continue
            point = xyz[i, 0], xyz[i, 1], xyz[i, 2]
            a, b, c = (point[0] - corner[0]) / cell, (point[1] - corner[1]) / cell, (point[2] - corner[2]) / cell
            if not (0 <= a < nearest.shape[0] and 0 <= b < nearest.shape[1] and 0 <= c < nearest.shape[2]):
                continue
            hint = nearest[int(a), int(b), int(c)]
            if hint < 0:
                continue
            if abs(k - hint) * STATION_M > 2 * cell:
                k = min(hint, last)
            for _ in range(4):
                behind = _beyond(point, _vector(frames, k, 0), _vector(frames, k, 1))
                if 0 <= behind < STATION_M:
                    break
                k = min(max(k + int(np.floor(behind / STATION_M)), 0), last)
            share, right, up = _in_stride(point, _frame(frames, k), _frame(frames, k + 1))
            if right * right + up * up <= reach_m * reach_m:
                along[i], rights[i], ups[i] = k + share, right, up
        for i in range(np.uint64(first), np.uint64(end)):
            place = first_m + along[i] * STATION_M
            inside = (place >= 0) & (place <= length_m)
            along[i], rights[i], ups[i] = (
                place if inside else np.nan,
                rights[i] if inside else 0,
                ups[i] if inside else 0,
            )
    return along, rights, ups
