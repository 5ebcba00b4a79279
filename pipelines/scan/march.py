"""Finding the axis: start where the cloud looks most like a tunnel, and walk to both ends a section at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from pipelines.scan.axis import STATION_M, Axis, upright
from pipelines.scan.outline import Outline, find_outline, trace_outline
from pipelines.scan.robust import biweight
from pipelines.scan.sample import VOXEL_M

STRIDE_M = 1.0
# The largest bores are about 16 m across inside; the smallest that are scanned, over 1.5 m.
LEAST_SIZE_M, MOST_SIZE_M = 1.5, 17.0
SEEDS = 8
# A section is closed enough to have a centre when this share of the turn has a wall.
LEAST_SEEN = 0.55
# Files of one run may leave a stretch out.
LONGEST_GAP_M = 40.0
# Rings wander by centimetres within metres; the alignment bends over tens of metres. These weights on the third and
# second differences of the centres, a stride apart, pass the one and not the other.
STIFFNESS = {3: 4000.0, 2: 5.0}
# A box round an irregular section places its centre far less surely than a circle does.
BOX_WEIGHT = 0.02
OVERRUN = 3
# A wall's normal lies across the tunnel to within this sine. In a room, with its ends and furniture, fewer do.
ACROSS, LEAST_CROSSING = 0.25, 0.72


@dataclass(frozen=True)
class _Station:
    centre: np.ndarray
    ahead: np.ndarray
    weight: float
    """How surely `centre` was measured; 0 where it was only carried on."""
    size_m: float
    """The distance from the centre to the wall's farthest part."""


@dataclass(frozen=True)
class _Cloud:
    points: np.ndarray
    normals: np.ndarray
    tree: KDTree

    def near(self, place: np.ndarray, reach_m: float) -> np.ndarray:
        return np.array(self.tree.query_ball_point(place, reach_m, return_sorted=False), dtype=int)

    def slice(
        self, rows: np.ndarray, centre: np.ndarray, ahead: np.ndarray, half_m: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of `rows` within `half_m` of the plane, and their places as (ahead, right, up)."""
        local = (self.points[rows] - centre) @ upright(ahead).T
        inside = np.abs(local[:, 0]) < half_m
        return rows[inside], local[inside]


def find_axis(points: np.ndarray) -> Axis | None:
    """The axis of the tunnel in evenly thinned `points` (n, 3), either way round, or None if they hold none."""
    if len(points) < 200:
        return None
    origin = np.median(points, axis=0)
    cloud = _with_normals(points - origin)
    places = cloud.points[np.random.default_rng(0).integers(len(points), size=SEEDS)]
    seeds = [seed for place in places if (seed := _seed(cloud, place))]
    if not seeds:
        return None
    seed = max(seeds, key=lambda station: station.weight)
    back = list(_walk(cloud, replace(seed, ahead=-seed.ahead)))
    stations = [replace(s, ahead=-s.ahead) for s in reversed(back)] + [seed, *_walk(cloud, seed)]
    measured = np.flatnonzero([station.weight for station in stations])
    stations = stations[measured[0] : measured[-1] + 1]
    size_m = float(np.median([station.size_m for station in stations]))
    axis = Axis.through(_smooth(stations) + origin, reach_m=1.5 * size_m + 0.5)
    along = axis.unroll(points)[0]
    ahead = axis.frames[(along[along >= 0] / STATION_M).astype(int), 1]
    crossing = np.mean(np.abs(np.sum(cloud.normals[along >= 0] * ahead, axis=1)) < ACROSS)
    return axis if seed.weight > BOX_WEIGHT or crossing > LEAST_CROSSING else None


def _with_normals(points: np.ndarray) -> _Cloud:
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    # Enough neighbours to reach the next profile of a sparse scan.
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(20))
    return _Cloud(points, np.array(cloud.normals), KDTree(points, balanced_tree=False))


def _direction(normals: np.ndarray, ahead: np.ndarray, reaches: tuple[float, ...], hold: float) -> np.ndarray:
    """The direction across which the wall's normals all lie, held towards `ahead` as by `hold` more of them."""
    anchor = hold * np.outer(ahead, ahead)
    for reach in reaches:
        weights = biweight(normals @ ahead, reach)
        found = np.linalg.eigh((normals.T * weights) @ normals - anchor)[1][:, 0]
        ahead = found if found @ ahead >= 0 else -found
    return ahead


def _seed(cloud: _Cloud, place: np.ndarray) -> _Station | None:
    """The section through `place`, if it is a tunnel's: a hollow, closed wall whose normals cross one direction."""
    rows = cloud.near(place, 1.3 * MOST_SIZE_M)
    close = cloud.normals[cloud.near(place, MOST_SIZE_M / 2)]
    ahead = _direction(close, np.linalg.eigh(close.T @ close)[1][:, 0], (0.8, 0.4, 0.2), 0)
    _, local = cloud.slice(rows, place, ahead, STRIDE_M / 2)
    if len(local) < 30:
        return None
    outline = find_outline(local[:, 1:], np.quantile(local[:, 1:], [0.02, 0.98], axis=0).mean(axis=0))
    if not _weight(outline):
        return None
    size = np.diff(outline.box, axis=0)[0]
    centre = place + outline.middle @ upright(ahead)[1:]
    seed = _Station(centre, ahead, _weight(outline), _size(outline))
    rows, local = cloud.slice(cloud.near(centre, 1.2 * seed.size_m + 2), centre, ahead, 2)
    distance = np.hypot(local[:, 1], local[:, 2])
    is_tunnel = (
        size.min() >= LEAST_SIZE_M
        and size.max() <= min(MOST_SIZE_M, 4 * size.min())
        and np.mean(distance < size.min() / 4) < 0.08
        and np.mean(np.abs(cloud.normals[rows] @ ahead) < ACROSS) > 0.6
    )
    if not is_tunnel:
        return None
    # A hall or a room has such a section too, but is shut at both ends within a few widths.
    _, local = cloud.slice(cloud.near(centre, 3 * size.max()), centre, ahead, 3 * size.max())
    core = local[np.hypot(local[:, 1], local[:, 2]) < size.min() / 4, 0]
    at_ends = min(np.sum(np.abs(core - end) < STRIDE_M / 2) for end in np.quantile(local[:, 0], [0.002, 0.998]))
    shut = at_ends > 0.3 * np.pi * (size.min() / 4 / VOXEL_M) ** 2
    return None if shut and outline.ellipse is None else seed


def _weight(outline: Outline) -> float:
    return outline.seen * (1 if outline.ellipse is not None else BOX_WEIGHT if outline.seen >= LEAST_SEEN else 0)


def _size(outline: Outline) -> float:
    return float(np.nanquantile(outline.radii_m, 0.95) if outline.ellipse is None else outline.ellipse[0])


def _walk(cloud: _Cloud, station: _Station) -> Iterator[_Station]:
    """The stations after this one, until the cloud ends or leads back to the start."""
    start, size_m, gap_m = station.centre, station.size_m, 0.0
    for walked in range(1, len(cloud.points)):
        centre = station.centre + STRIDE_M * station.ahead
        if gap_m > LONGEST_GAP_M or (walked > 10 and np.linalg.norm(centre - start) < 2 * OVERRUN * STRIDE_M):
            return
        rows, _ = cloud.slice(cloud.near(centre, 1.5 * size_m + 1), centre, station.ahead, 1.5 * STRIDE_M)
        ahead = _direction(cloud.normals[rows], station.ahead, (0.2,), hold=30)
        _, local = cloud.slice(rows, centre, ahead, STRIDE_M / 2)
        outline = (find_outline if len(local) >= 30 else trace_outline)(local[:, 1:], np.zeros(2))
        weight = _weight(outline)
        if weight:
            # A niche or a platform moves the box at once, and the tunnel does not.
            shift = np.clip(outline.middle, -0.15, 0.15) if outline.ellipse is None else outline.middle
            centre = centre + shift @ upright(ahead)[1:]
            size_m += 0.2 * (_size(outline) - size_m)
        gap_m = 0 if weight else gap_m + STRIDE_M
        station = _Station(centre, ahead, weight, size_m)
        yield station


def _smooth(stations: list[_Station]) -> np.ndarray:
    """Smoothed centres (n, 3), carried on by `OVERRUN` strides at each end."""
    centres = np.pad([station.centre for station in stations], ((OVERRUN, OVERRUN), (0, 0)))
    weights = np.pad([station.weight for station in stations], OVERRUN)
    if weights.max() > BOX_WEIGHT:
        # Where a bore meets a station their centres differ, and the bore's must not bend to meet it.
        weights = np.where(weights > BOX_WEIGHT, weights, weights * 1e-3)
    count = len(centres)
    identity = sparse.eye_array(count, format="csr")
    first = identity[1:] - identity[:-1]
    second = first[1:] - first[:-1]
    third = second[1:] - second[:-1]
    # The normals' direction settles a scan too short for its centres to.
    heading = np.pad([STRIDE_M * station.ahead for station in stations], ((OVERRUN, OVERRUN - 1), (0, 0)), mode="edge")
    steer = 0.1 * weights.max()
    bending = STIFFNESS[3] * third.T @ third + STIFFNESS[2] * second.T @ second + steer * first.T @ first
    return spsolve(
        (sparse.diags_array(weights) + bending).tocsc(), weights[:, None] * centres + steer * first.T @ heading
    )
