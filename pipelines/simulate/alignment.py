"""The tunnel's axis, and the frame that the scene is built in.

A place is (s, u, v) in metres: along the axis from the scan's start, to the right of it, and above it.
"""

from typing import NamedTuple

import numpy as np

from pipelines.simulate.compiled import compiled
from pipelines.simulate.spec import TunnelSpec

MARGIN_M = 6.0
"""The scene runs this far past both ends of the scan."""
# Chords this short stay within 0.005 mm of the tightest curve.
STATION_M = 0.1


class Alignment(NamedTuple):
    """Sampled every `STATION_M` from s = -`MARGIN_M`."""

    frames: np.ndarray
    """(n, 4, 3): the axis point, then unit vectors ahead, right and up, in map coordinates."""
    bends_per_m: np.ndarray
    """(n, 2): curvature to the right and upwards."""


def build_alignment(spec: TunnelSpec) -> Alignment:
    """Arcs that turn each way in turn, joined by transitions, on a gradient that slowly reverses."""
    rng = spec.rng("alignment")
    start = round(MARGIN_M / STATION_M)
    s = (np.arange(int(spec.length_m / STATION_M) + 2 * start + 2) - start) * STATION_M
    turn = spec.curvature_per_m * np.clip(
        2 * np.cos(2 * np.pi * s / rng.uniform(400, 900) + rng.uniform(0, 1.2)), -1, 1
    )
    slope = np.arctan(spec.gradient * np.cos(2 * np.pi * s / rng.uniform(900, 2000) + rng.uniform(0, 0.8)))

    def integral(rate: np.ndarray) -> np.ndarray:
        total = (np.cumsum(rate, axis=0) - rate / 2) * STATION_M
        return total - total[start]

    heading = np.radians(spec.heading_deg) + integral(turn)
    ahead = np.column_stack([np.sin(heading) * np.cos(slope), np.cos(heading) * np.cos(slope), np.sin(slope)])
    right = np.column_stack([np.cos(heading), -np.sin(heading), np.zeros_like(s)])
    frames = np.stack([integral(ahead) + spec.origin_m, ahead, right, np.cross(right, ahead)], axis=1)
    return Alignment(frames, np.column_stack([turn, np.gradient(slope, STATION_M)]))


def to_map(alignment: Alignment, suv: np.ndarray) -> np.ndarray:
    """(n, 3) places in the tunnel's frame to map coordinates."""
    xyz = np.empty((len(suv), 3))
    _fill_map(alignment.frames, np.ascontiguousarray(suv, dtype=np.float64), xyz)
    return xyz


def from_map(alignment: Alignment, xyz: np.ndarray) -> np.ndarray:
    """The inverse of `to_map`, for finite places in or near the tunnel."""
    from scipy.spatial import KDTree  # slow to import, and scanning never needs it

    nearest = KDTree(alignment.frames[:, 0]).query(xyz)[1]
    suv = np.zeros((len(xyz), 3))
    suv[:, 0] = nearest * STATION_M - MARGIN_M
    for _ in range(5):  # each pass gains two digits
        suv += np.einsum("nij,nj->ni", alignment.frames[nearest, 1:], xyz - to_map(alignment, suv))
    return suv


@compiled
def _fill_map(frames: np.ndarray, suv: np.ndarray, xyz: np.ndarray) -> None:
    for i in range(len(suv)):
        station = (suv[i, 0] + MARGIN_M) / STATION_M
        k = min(max(int(station), 0), len(frames) - 2)
        for axis in range(3):
            here = frames[k, 0, axis] + suv[i, 1] * frames[k, 2, axis] + suv[i, 2] * frames[k, 3, axis]
            there = frames[k + 1, 0, axis] + suv[i, 1] * frames[k + 1, 2, axis] + suv[i, 2] * frames[k + 1, 3, axis]
            xyz[i, axis] = here + (station - k) * (there - here)
