"""The unrolled points on disk, a file for each metre of tunnel, so that memory does not grow with its length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np

from pipelines.scan.axis import Axis
from pipelines.scan.read import PointChunk
from pipelines.scan.sample import SampledFile
from pipelines.scan.workers import in_parallel

ALONG, ANGLE, RADIUS, SHADE = range(4)
"""The float32 columns of unrolled points: metres from the slab's start, radians, metres, and about 0..1."""
# On disk the four are packed into 64 bits, from the lowest, which halves the room and the time that a survey takes.
# Each keeps a step of 0.06 mm or less.
BITS = (14, 20, 19, 11)
LOWS, SPANS = (0.0, -np.pi, 0.0, -2.0), (1.0, 2 * np.pi, 26.0, 4.0)
# Beside a tripod one metre can hold tens of millions of points.
BLOCK_POINTS = 2_000_000


@dataclass(frozen=True)
class Slabs:
    """Slab k holds the points from k to k + 1 metres along. `counts` is how many."""

    folder: Path
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.counts)

    def blocks(self, slab: int) -> Iterator[np.ndarray]:
        """The slab's points as (n, 4) blocks of bounded size."""
        for start in range(0, int(self.counts[slab]), BLOCK_POINTS):
            count = min(BLOCK_POINTS, int(self.counts[slab]) - start)
            yield _unpack(np.fromfile(self.folder / f"points-{slab}", np.int64, count, offset=8 * start))

    def labels_file(self, slab: int) -> Path:
        """A byte for each point, once the wall is drawn."""
        return self.folder / f"labels-{slab}"

    def covering(self, start_m: float, end_m: float) -> range:
        return range(max(int(np.floor(start_m)), 0), min(int(end_m) + 1, len(self)))


def spill(files: tuple[SampledFile, ...], axis: Axis, folder: Path, on_points: Callable[[int], None]) -> Slabs:
    """Unroll every point into its slab. Points outside the tunnel are left out."""
    counts = np.zeros(int(axis.length_m) + 1, np.int64)

    def unroll(job: tuple[PointChunk, SampledFile]) -> tuple[np.ndarray, np.ndarray]:
        chunk, file = job
        along, angle, radius = axis.unroll(chunk.xyz)
        if file.shade is None or chunk.intensity is None:
            return _by_slab(along, angle, radius, radius, 0.0, 0.0, len(counts))
        return _by_slab(along, angle, radius, chunk.intensity, file.shade[0], 1 / file.shade[1], len(counts))

    def placed() -> Iterator[tuple[Path, int, np.ndarray]]:
        for points, sizes in in_parallel(unroll, ((chunk, file) for file in files for chunk in file.chunks())):
            ends = np.cumsum(sizes)
            for slab in np.flatnonzero(sizes):
                yield folder / f"points-{slab}", int(counts[slab]), points[ends[slab] - sizes[slab] : ends[slab]]
            counts[:] += sizes
            on_points(int(counts.sum()))

    # Writing takes longer than unrolling, so it is shared out too.
    for _ in in_parallel(lambda part: _write_at(*part), placed()):
        pass
    return Slabs(folder, counts)


def _write_at(path: Path, first: int, points: np.ndarray) -> None:
    path.touch()
    with path.open("r+b") as file:
        file.seek(first * points.itemsize)
        file.write(points.data)


@numba.njit(cache=True, nogil=True)
def _by_slab(
    along: np.ndarray, angle: np.ndarray, radius: np.ndarray, intensity: np.ndarray, low: float, gain: float, slabs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The packed points grouped by slab, and the size of each group."""
    words, own = np.empty(len(along), np.int64), np.empty(len(along), np.int32)
    for i in range(len(along)):
        slab, word = np.floor(along[i]) if along[i] >= 0 else float(slabs), 0
        values = (along[i] - slab, np.float64(angle[i]), np.float64(radius[i]), (intensity[i] - low) * gain)
        for k in range(3, -1, -1):
            steps = 1 << BITS[k]
            step = (values[k] - LOWS[k]) * (steps / SPANS[k])
            word = word << BITS[k] | int(min(step, steps - 1) if step > 0 else 0)
        words[i], own[i] = word, np.int32(slab)
    # Neighbours mostly share a slab, so they are counted and moved in runs.
    ends = np.append(np.flatnonzero(own[1:] != own[:-1]) + 1, len(own))
    sizes, first = np.zeros(slabs + 1, np.int64), 0
    for end in ends:
        sizes[own[first]], first = sizes[own[first]] + end - first, end
    packed, cursor, first = np.empty_like(words), np.cumsum(sizes) - sizes, 0
    for end in ends:
        source, target = words[first:end], packed[cursor[own[first]] :]
        for i in range(len(source)):
            target[i] = source[i]
        cursor[own[first]] += end - first
        first = end
    return packed, sizes[:-1]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _unpack(packed: np.ndarray) -> np.ndarray:
    points = np.empty((len(packed), 4), np.float32)
    for i in range(len(packed)):
        word = packed[i]
        for k in range(4):
            steps = 1 << BITS[k]
            points[i, k] = LOWS[k] + ((word & (steps - 1)) + 0.5) * (SPANS[k] / steps)
            word >>= BITS[k]
    return points
