"""The plane that most points keep to in each tile of the unrolled tunnel: wall, track bed, or a box's lid."""

from collections.abc import Iterable

import numba
import numpy as np

from pipelines.scan.level import cells_of
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS

TILE_ROWS = 8
"""Tiles in a metre. At 12.5 cm a lining is flat to under a millimetre."""
LEVEL, BY_ALONG, BY_ANGLE, TOLERANCE, FLAT = range(5)
"""A tile's plane: its radius at the tile's middle, its rise across the tile each way, and how far from it a point may
lie and still be on it, in metres. `FLAT` is 0 where no plane was found and the neighbours' stands in."""
# A tile is judged by one point from each of this many squares a side.
SIDE = 6
LEAST_ON_PLANE, LEAST_SHARE = 6, 0.4
TRIALS = 24
# Wider than nearly all noise, so that few points of a plain wall become nodes of their own.
SIGMAS, FINEST_M = 4.0, 0.002
# Metres across a tile. Steeper planes are sides of things, and the wall of a square tunnel leans no more.
STEEPEST_ALONG, STEEPEST_ROUND = 0.04, 0.35


def section_by_tile(slab: int, sections: Sections) -> np.ndarray:
    """The fitted wall's radius at the middle of each of a slab's tiles."""
    columns = max(round(2 * np.pi * sections.radius_m * TILE_ROWS), TILE_ROWS)
    along_m, turns = slab + (np.arange(TILE_ROWS) + 0.5) / TILE_ROWS, (np.arange(columns) + 0.5) / columns
    return sections.radius_at(along_m[:, None], (2 * turns - 1) * np.pi).astype(np.float32)


def fit_planes(blocks: Iterable[np.ndarray], section_m: np.ndarray) -> np.ndarray:
    """(TILE_ROWS, columns, 5) for one slab's points."""
    rows, columns = section_m.shape
    samples = np.full((rows * SIDE, columns * SIDE, 3), np.nan, np.float32)
    ranks = np.zeros(samples.shape[:2], np.uint32)
    for points in blocks:
        _sample(points, points.view(np.uint32), samples, ranks)
    tiles = np.ascontiguousarray(samples.reshape(rows, SIDE, columns, SIDE, 3).swapaxes(1, 2)).reshape(-1, SIDE**2, 3)
    scatter = _scatters(tiles)
    known = scatter[np.isfinite(scatter)]
    # Over a third of the tiles are plain wall or bed.
    tolerance_m = max(SIGMAS * float(np.quantile(known, 0.35)), FINEST_M) if len(known) else FINEST_M
    planes = _fit(tiles, tolerance_m).reshape(rows, columns, 5)
    missing = planes[..., FLAT] == 0
    standing_in = section_m + np.nan_to_num(round_median(planes, section_m))
    planes[missing, LEVEL] = standing_in[missing]
    planes[missing, BY_ANGLE] = (np.roll(section_m, -1, axis=1) - np.roll(section_m, 1, axis=1))[missing] / 2
    planes[missing, TOLERANCE] = 1.5 * tolerance_m
    return planes


def round_median(planes: np.ndarray, section_m: np.ndarray, reach: int = 4) -> np.ndarray:
    """The usual offset from the section of the flat tiles within `reach` round the ring; NaN where there are none."""
    offset = np.where(planes[..., FLAT] > 0, planes[..., LEVEL] - section_m, np.nan)
    return known_median(np.stack([np.roll(offset, shift, axis=1) for shift in range(-reach, reach + 1)]))


def known_median(values: np.ndarray) -> np.ndarray:
    """Along the first axis, ignoring NaN. `np.nanmedian` is ten times slower, and warns."""
    middle = np.isfinite(values).sum(axis=0, keepdims=True) // 2
    return np.take_along_axis(np.sort(values, axis=0), middle, axis=0)[0]


@numba.njit(cache=True, nogil=True)
def _sample(points: np.ndarray, bits: np.ndarray, samples: np.ndarray, ranks: np.ndarray) -> None:
    """Keep in each square the point whose own bits rank highest, which is the same in whatever order they come."""
    rows, columns = ranks.shape
    own_rows, own_columns = cells_of(points, rows, columns)
    for i in range(len(points)):
        row, column = own_rows[i], own_columns[i]
        rank = np.uint32((bits[i, ALONG] * 0x9E3779B1 + bits[i, ANGLE] * 0x85EBCA6B) >> 12)
        if rank >= ranks[row, column]:
            ranks[row, column] = rank
            samples[row, column, 0] = points[i, ALONG] * (rows // SIDE) - row // SIDE - 0.5
            turns = (points[i, ANGLE] + np.pi) / (2 * np.pi)
            samples[row, column, 1] = turns * (columns // SIDE) - column // SIDE - 0.5
            samples[row, column, 2] = points[i, RADIUS]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _least_squares(
    tile: np.ndarray, plane: tuple[float, float, float], within_m: float
) -> tuple[tuple[float, float, float], float, int]:
    """The plane through the samples near `plane`, their scatter about it, and their number."""
    n = su = sv = sr = suu = suv = svv = sur = svr = srr = 0.0
    for u, v, radius in tile:
        r = radius - plane[0] - plane[1] * u - plane[2] * v
        if abs(r) < within_m:
            n, su, sv, sr = n + 1, su + u, sv + v, sr + r
            suu, suv, svv, sur, svr, srr = suu + u * u, suv + u * v, svv + v * v, sur + u * r, svr + v * r, srr + r * r
    if n < LEAST_ON_PLANE:
        return plane, np.nan, 0
    # A little ridge, since points on one line do not fix a plane.
    uu, uv, vv = suu - su * su / n + 1e-3, suv - su * sv / n, svv - sv * sv / n + 1e-3
    ur, vr = sur - su * sr / n, svr - sv * sr / n
    b, c = (ur * vv - vr * uv) / (uu * vv - uv * uv), (vr * uu - ur * uv) / (uu * vv - uv * uv)
    scatter = np.sqrt(max(srr - sr * sr / n - b * ur - c * vr, 0.0) / (n - 3))
    return (plane[0] + (sr - b * su - c * sv) / n, plane[1] + b, plane[2] + c), scatter, int(n)


@numba.njit(cache=True, nogil=True)
def _scatters(tiles: np.ndarray) -> np.ndarray:
    return np.array([_least_squares(tiles[k], (0.0, 0.0, 0.0), 1e9)[1] for k in range(len(tiles))])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _likeliest(seen: np.ndarray, within_m: float) -> tuple[float, float, float]:
    """RANSAC, over triples that are spread across the tile."""
    best, least, n = (0.0, 0.0, 0.0), np.inf, len(seen)
    for trial in range(TRIALS):
        first = trial * 7 % n
        p, q, r = seen[first], seen[(first + 2 + trial % 3) % n], seen[(first + n // 4 + trial % 5) % n]
        area = (q[0] - p[0]) * (r[1] - p[1]) - (r[0] - p[0]) * (q[1] - p[1])
        b = ((q[2] - p[2]) * (r[1] - p[1]) - (r[2] - p[2]) * (q[1] - p[1])) / area
        c = ((r[2] - p[2]) * (q[0] - p[0]) - (q[2] - p[2]) * (r[0] - p[0])) / area
        if abs(b) < STEEPEST_ALONG and abs(c) < STEEPEST_ROUND:
            a, cost = p[2] - b * p[0] - c * p[1], 0.0
            for u, v, radius in seen:
                cost += min((radius - a - b * u - c * v) ** 2, within_m**2)
            if cost < least:
                best, least = (float(a), float(b), float(c)), cost
    return best


@numba.njit(cache=True, nogil=True)
def _fit(tiles: np.ndarray, tolerance_m: float) -> np.ndarray:
    planes = np.zeros((len(tiles), 5), np.float32)
    for k in range(len(tiles)):
        seen = tiles[k][np.isfinite(tiles[k, :, 2])]
        plane, scatter, count = _least_squares(seen, (0.0, 0.0, 0.0), 1e9)
        if scatter > 1.3 * tolerance_m / SIGMAS:
            plane = _least_squares(seen, _likeliest(seen, 0.6 * tolerance_m), tolerance_m)[0]
            plane, scatter, count = _least_squares(seen, plane, 0.8 * tolerance_m)
        if count and count >= LEAST_SHARE * len(seen) and abs(plane[1]) < STEEPEST_ALONG:
            planes[k, LEVEL], planes[k, BY_ALONG], planes[k, BY_ANGLE] = plane
            planes[k, TOLERANCE], planes[k, FLAT] = min(max(SIGMAS * scatter, tolerance_m), 1.5 * tolerance_m), 1
    return planes
