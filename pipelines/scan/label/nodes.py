"""One slab's points as a few thousand nodes: one for each flat tile, and one for each small voxel of all the rest.

So the networks spend little on plain lining, and no node mixes the wall with what stands on it or is sunk into it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numba
import numpy as np

from models.points.inputs import SLOPES
from pipelines.scan.label.planes import BY_ALONG, BY_ANGLE, FLAT, LEVEL, TILE_ROWS, TOLERANCE, fit_planes
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS, SHADE

SPLIT = 3
"""Voxels along each side of a tile."""
VOXEL_M = 1 / (TILE_ROWS * SPLIT)
LAYERS = 128
"""Of voxels, from a tile's plane. Layer 0 is on the plane; those over 2.6 m away share a number with nearer ones."""
KEYS_PER_TILE = SPLIT * SPLIT * LAYERS
TRAITS = SLOPES
"""What is known of a point: its place along, round and out, in voxels; its height over its tile's plane, in
tolerances up to three; and its shade."""
OUT, HEIGHT, TONE = 2, 3, 4
SHADE_GAIN = 4.0


@dataclass(frozen=True)
class Nodes:
    """`keys` rise. `mean` is (n, TRAITS), `spread` their standard deviations, and `lean` the three places' covariances.

    Places along and round count from the slab's start and the invert.
    """

    planes: np.ndarray
    keys: np.ndarray
    count: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    lean: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def places_m(self) -> np.ndarray:
        """(n, 3) on the unrolled tunnel, where a pocket looks the same all round the ring."""
        return self.mean[:, :3] * np.float32(VOXEL_M)

    @property
    def tile(self) -> np.ndarray:
        return self.keys // KEYS_PER_TILE

    def numbers(self) -> np.ndarray:
        """Each key's node."""
        numbers = np.zeros(self.planes[..., 0].size * KEYS_PER_TILE, np.int32)
        numbers[self.keys] = np.arange(len(self))
        return numbers

    def of_points(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's node, and how its traits differ from that node's: (n,) and (n, TRAITS)."""
        return _differences(points, self.planes, self.numbers(), self.mean)


def gather_nodes(blocks: Callable[[], Iterable[np.ndarray]], section_m: np.ndarray) -> Nodes:
    """`blocks` gives a slab's points anew at each call."""
    planes = fit_planes(blocks(), section_m)
    numbers = np.zeros(section_m.size * KEYS_PER_TILE, np.int32)
    sums, used = np.zeros((0, 2 * TRAITS + 5)), 1
    for points in blocks():
        # Untouched rows take no memory.
        roomy = np.zeros((min(used + len(points), len(numbers) + 1), sums.shape[1]))
        roomy[: len(sums)] = sums
        used = _add_up(points, planes, numbers, roomy, used)
        sums = roomy[:used]
    sums = sums[1:][np.argsort(sums[1:, -1])]
    count = sums[:, :1]
    mean, squares, products = np.split(sums[:, 1:-1] / count, [TRAITS, 2 * TRAITS], axis=1)
    spread = np.sqrt(np.clip(squares - mean**2, 0, None))
    lean = products - mean[:, [0, 0, 1]] * mean[:, [1, 2, 2]]
    return Nodes(
        planes, sums[:, -1].astype(np.int32), *(a.astype(np.float32) for a in (count[:, 0], mean, spread, lean))
    )


@numba.njit(cache=True, nogil=True, inline="always", error_model="numpy")
def locate(point: np.ndarray, planes: np.ndarray) -> tuple[int, tuple[float, float, float, float, float]]:
    """A point's key, and its traits."""
    rows, columns = planes.shape[:2]
    along, around = point[ALONG] * float(rows * SPLIT), (point[ANGLE] + np.pi) * (columns * SPLIT / (2 * np.pi))
    fine_row, fine_column = min(int(along), rows * SPLIT - 1), min(int(around), columns * SPLIT - 1)
    row, column = np.uint32(fine_row) // np.uint32(SPLIT), np.uint32(fine_column) // np.uint32(SPLIT)
    plane = planes[row, column]
    height = point[RADIUS] - plane[LEVEL]
    height -= plane[BY_ALONG] * (along * (1 / SPLIT) - row - 0.5) + plane[BY_ANGLE] * (
        around * (1 / SPLIT) - column - 0.5
    )
    key = (int(row) * columns + int(column)) * KEYS_PER_TILE
    on_plane = abs(height) < plane[TOLERANCE]
    if not (on_plane and plane[FLAT]):
        layer = 0 if on_plane else int(height * (1 / VOXEL_M)) + (1 if height > 0 else -1)
        key += (
            (layer & (LAYERS - 1)) * SPLIT**2
            + (fine_row - SPLIT * int(row)) * SPLIT
            + fine_column
            - SPLIT * int(column)
        )
    over = min(max(height / plane[TOLERANCE], -3.0), 3.0)
    return key, (along, around, point[RADIUS] * (1 / VOXEL_M), over, point[SHADE] * SHADE_GAIN)


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _add_up(points: np.ndarray, planes: np.ndarray, numbers: np.ndarray, sums: np.ndarray, used: int) -> int:
    """Rows of `sums` are a count, the traits, their squares, three products and the key. Row 0 stays empty."""
    for i in range(len(points)):
        key, traits = locate(points[i], planes)
        if numbers[key] == 0:
            numbers[key], sums[used, -1] = used, key
            used += 1
        row = sums[numbers[key]]
        row[0] += 1
        for k in range(TRAITS):
            row[1 + k] += traits[k]
            row[1 + TRAITS + k] += traits[k] * traits[k]
        row[2 * TRAITS + 1] += traits[0] * traits[1]
        row[2 * TRAITS + 2] += traits[0] * traits[2]
        row[2 * TRAITS + 3] += traits[1] * traits[2]
    return used


@numba.njit(cache=True, nogil=True)
def _differences(
    points: np.ndarray, planes: np.ndarray, numbers: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    node, differences = np.empty(len(points), np.int32), np.empty((len(points), TRAITS), np.float32)
    for i in range(len(points)):
        key, traits = locate(points[i], planes)
        node[i] = numbers[key]
        for k in range(TRAITS):
            differences[i, k] = traits[k] - mean[node[i], k]
    return node, differences
