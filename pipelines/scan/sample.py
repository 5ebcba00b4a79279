"""The first pass over a survey's files: a thin, even sample, and what the second pass needs to know."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipelines.errors import InputError
from pipelines.scan.read import PointChunk, ScanSource

VOXEL_M = 0.15
# Half of the finest step in which scans are stored, so that no stored point lies on a voxel's face.
OFF_GRID_M = 0.00005
# Points drawn from a file before thinning, and the least share drawn however long it is.
DRAWN, LEAST_SHARE = 400_000, 1 / 256
SHARE_IF_UNCOUNTED = 1 / 8
INTENSITIES_PER_CHUNK = 2000
# A voxel is haze with under this share of the points that a voxel of wall has in its region, up to a dense one's.
HAZE, REGION_M, DENSE = 0.08, 6.0, 45
# Above the longest transport tunnel. The outer tenths of the points do not count, since strays lie anywhere.
MOST_EXTENT_M, STRAY_SHARE = 100_000, 0.1
# The sample is held in memory, and a metro tunnel fills about a thousand voxels a metre.
MOST_VOXELS = 40_000_000


@dataclass(frozen=True)
class SampledFile:
    """`chunks` reads it again. `shade` is the (low, span) that brings intensity to about 0..1; None if constant."""

    chunks: Callable[[], Iterator[PointChunk]]
    shade: tuple[float, float] | None


@dataclass(frozen=True)
class Sample:
    """`xyz` (n, 3) holds one point a voxel, in recording order. `points` counts all, `invalid` ones included."""

    xyz: np.ndarray
    files: tuple[SampledFile, ...]
    points: int
    invalid: int


def take_sample(sources: Sequence[ScanSource], scratch: Path, on_points: Callable[[int], None]) -> Sample:
    rng = np.random.default_rng(0)
    drawn, files, points, invalid, thin_at = [np.empty((0, 4))], [], 0, 0, 4 * DRAWN
    origin = None
    for number, source in enumerate(sources):
        share = np.clip(DRAWN / source.count, LEAST_SHARE, 1) if source.count else SHARE_IF_UNCOUNTED
        spool = None if source.rereads_fast else _Spool(scratch / f"spool-{number}")
        intensities = []
        for chunk in source.chunks():
            count = len(chunk.xyz)
            # At random, since every n-th point of a scan can all lie on a few lines.
            wanted = max(int(share * count), 0 if source.count or points else min(count, DRAWN))
            some = chunk.xyz.take(np.sort(rng.integers(count, size=wanted + 1)), axis=0)
            origin = _origin(some) if origin is None else origin
            drawn.append(np.c_[some - origin, np.ones(len(some))])
            if chunk.intensity is not None:
                intensities.append(chunk.intensity[rng.integers(count, size=INTENSITIES_PER_CHUNK)])
            if spool:
                spool.append(chunk)
            if sum(map(len, drawn)) > thin_at:
                drawn = [_within_limits(_merged(np.concatenate(drawn)), sources)]
                thin_at = 4 * DRAWN + 2 * len(drawn[0])
            points, invalid = points + count + chunk.dropped, invalid + chunk.dropped
            on_points(points)
        files.append(SampledFile(spool.chunks if spool else source.chunks, _shade(intensities)))
    xyz = _without_haze(_within_limits(_merged(np.concatenate(drawn)), sources))
    return Sample(xyz + origin, tuple(files), points, invalid)


def one_per_voxel(xyz: np.ndarray) -> np.ndarray:
    return _merged(np.c_[xyz, np.ones(len(xyz))])[:, :3]


def _origin(xyz: np.ndarray) -> np.ndarray:
    """Voxels are counted from the cloud itself, so that moving it keeps its sample; but never from far off any map."""
    return np.quantile(xyz, 0.5, axis=0, method="lower").clip(-1e9, 1e9) + OFF_GRID_M


def _within_limits(merged: np.ndarray, sources: Sequence[ScanSource]) -> np.ndarray:
    # Voxels by their counts: thinned, a few strays would weigh as much as the wall.
    _check_extent(merged[:, :3], sources, merged[:, 3])
    if len(merged) > MOST_VOXELS:
        raise InputError(
            f"{_names(sources)}: the cloud covers more surface than {MOST_VOXELS // 10**6} km of metro tunnel, "
            "which is the limit. Crop it to the tunnel, or analyse it in parts."
        )
    return merged


def _check_extent(xyz: np.ndarray, sources: Sequence[ScanSource], counts: np.ndarray) -> None:
    low, high = np.quantile(xyz, [STRAY_SHARE, 1 - STRAY_SHARE], axis=0, weights=counts, method="inverted_cdf")
    if (extent_m := (high - low).max()) > MOST_EXTENT_M:
        apart = " Files of one run must share a coordinate system." * (len(sources) > 1)
        raise InputError(
            f"{_names(sources)}: the cloud spans {extent_m / 1000:.6g} km, and the limit is "
            f"{MOST_EXTENT_M // 1000} km. If its coordinates are in millimetres or centimetres, give --units mm or "
            f"--units cm.{apart}"
        )


def _names(sources: Sequence[ScanSource]) -> str:
    return ", ".join(source.path.name for source in sources)


def _merged(drawn: np.ndarray) -> np.ndarray:
    """Rows of x, y, z and a count: any one from each voxel, in order, with the voxel's whole count."""
    shuffled = np.random.default_rng(0).permutation(len(drawn))
    _, first, voxel = np.unique(_keys(drawn, VOXEL_M)[shuffled], return_index=True, return_inverse=True)
    order = np.argsort(shuffled[first])
    return np.c_[drawn[shuffled[first[order]], :3], np.bincount(voxel, drawn[shuffled, 3])[order]]


def _without_haze(merged: np.ndarray) -> np.ndarray:
    """Dust and stray returns are few, but each fills a voxel of its own, and thinned they would outnumber the wall."""
    region, count = np.unique(_keys(merged, REGION_M), return_inverse=True)[1], merged[:, 3]
    usual = np.bincount(region, count * count) / np.bincount(region, count)
    return np.ascontiguousarray(merged[count >= HAZE * np.minimum(usual[region], DENSE), :3])


def _keys(points: np.ndarray, size_m: float) -> np.ndarray:
    cube = np.clip(np.floor(points[:, :3] / size_m), -(2.0**62), 2.0**62).astype(np.int64)
    # Hashed, because a stray point far away would overflow an index into the bounding box.
    return cube[:, 0] * 6364136223846793005 + cube[:, 1] * 1442695040888963407 + cube[:, 2]


def rounding_m(xyz: np.ndarray) -> np.ndarray:
    """The finest step that each coordinate of a sample is seen to take: (3,)."""
    steps = [np.diff(np.unique(np.round(values, 6))) for values in xyz.T]
    return np.array([np.quantile(step, 0.05) if len(step) else 0.0 for step in steps])


def _shade(intensities: list[np.ndarray]) -> tuple[float, float] | None:
    if not intensities:
        return None
    low, high = np.quantile(np.concatenate(intensities).astype(float), [0.01, 0.99])
    return (float(low), float(high - low)) if high > low else None


class _Spool:
    """Decoded chunks on disk, so that a compressed or text file is parsed only once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._has_intensity: list[bool] = []

    def append(self, chunk: PointChunk) -> None:
        self._has_intensity.append(chunk.intensity is not None)
        with self._path.open("ab") as file:
            np.save(file, chunk.xyz)
            if chunk.intensity is not None:
                np.save(file, chunk.intensity)

    def chunks(self) -> Iterator[PointChunk]:
        with self._path.open("rb") as file:
            for has_intensity in self._has_intensity:
                yield PointChunk(np.load(file), np.load(file) if has_intensity else None)
        self._path.unlink()
