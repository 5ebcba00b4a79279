"""Boxes and capsules in the tunnel's frame, filed so that a ray tests only those near it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.classes import PointClass
from pipelines.simulate.alignment import MARGIN_M
from pipelines.simulate.compiled import FAR, compiled

CELL_M = 1.0
# A box has its centre in `a` and its half sizes in `b`, and is turned clockwise about the s axis: its third axis points
# to (sin, cos). A capsule has a radius, and runs from `a` to `b`.
SOLID = np.dtype(
    [("a", "f8", 3), ("b", "f8", 3), ("radius", "f8"), ("sin", "f8"), ("cos", "f8"), ("tone", "f8"), ("label", "i8")]
)


class Solids(NamedTuple):
    """The tunnel is cut into cells along s. Each cell lists the groups in it, and each group its members there."""

    records: np.ndarray
    cell_starts: np.ndarray
    group_bounds: np.ndarray
    group_starts: np.ndarray
    member_bounds: np.ndarray
    """Like `group_bounds`, (n, 6): the lowest s, u, v, then the highest."""
    members: np.ndarray


def places(s: ArrayLike, u: ArrayLike, v: ArrayLike) -> np.ndarray:
    """Broadcast three coordinates into (n, 3)."""
    return np.stack(np.broadcast_arrays(s, u, v), axis=-1).reshape(-1, 3).astype(float)


def boxes(centres: np.ndarray, halves: ArrayLike, label: PointClass, tone: float, turn: ArrayLike = 0.0) -> np.ndarray:
    solids = np.zeros(len(centres), SOLID)
    solids["a"], solids["b"], solids["label"], solids["tone"] = centres, halves, label, tone
    solids["sin"], solids["cos"] = np.sin(turn), np.cos(turn)
    return solids


def capsules(starts: np.ndarray, ends: np.ndarray, radius: ArrayLike, label: PointClass, tone: float) -> np.ndarray:
    solids = np.zeros(len(starts), SOLID)
    solids["a"], solids["b"], solids["radius"], solids["label"], solids["tone"] = starts, ends, radius, label, tone
    return solids


def tube(path: np.ndarray, radius: float, label: PointClass, tone: float) -> np.ndarray:
    return capsules(path[:-1], path[1:], radius, label, tone)


def file_solids(groups: list[np.ndarray], length_m: float) -> Solids:
    """Index groups of `SOLID` records. It pays to group those that are close together in the section."""
    records = np.concatenate(groups)
    group = np.repeat(np.arange(len(groups)), [len(solids) for solids in groups])
    a, b, radius = records["a"], records["b"], records["radius"][:, None]
    sin, cos = np.abs(records["sin"]), np.abs(records["cos"])
    extent = np.column_stack([b[:, 0], b[:, 1] * cos + b[:, 2] * sin, b[:, 1] * sin + b[:, 2] * cos])
    low = np.where(radius > 0, np.minimum(a, b) - radius, a - extent)
    high = np.where(radius > 0, np.maximum(a, b) + radius, a + extent)

    cell_count = int((length_m + 2 * MARGIN_M) / CELL_M)
    first = np.maximum(np.floor((low[:, 0] + MARGIN_M) / CELL_M).astype(int), 0)
    last = np.minimum(np.floor((high[:, 0] + MARGIN_M) / CELL_M).astype(int), cell_count - 1)
    spans = np.maximum(last - first + 1, 0)
    members = np.repeat(np.arange(len(records)), spans)
    cell = first[members] + np.arange(len(members)) - np.repeat(np.cumsum(spans) - spans, spans)
    order = np.lexsort((group[members], cell))
    members, cell = members[order], cell[order]
    starts = np.flatnonzero(np.diff(cell * len(groups) + group[members], prepend=-1))
    return Solids(
        records=records,
        cell_starts=np.searchsorted(cell[starts], np.arange(cell_count + 1)),
        group_bounds=np.hstack([np.minimum.reduceat(low[members], starts), np.maximum.reduceat(high[members], starts)]),
        group_starts=np.append(starts, len(members)),
        member_bounds=np.hstack([low[members], high[members]]),
        members=members,
    )


Vector = tuple[float, float, float]


@compiled
def inverse(value: float) -> float:
    return 1 / value if abs(value) > 1 / FAR else FAR


@compiled
def _crosses(bounds: np.ndarray, row: int, at: Vector, per: Vector, limit: float) -> bool:
    enter, leave = 0.0, limit
    for axis in range(3):
        one, other = (bounds[row, axis] - at[axis]) * per[axis], (bounds[row, axis + 3] - at[axis]) * per[axis]
        enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
    return enter <= leave


@compiled
def _hit_box(solids: Solids, index: int, at: Vector, way: Vector) -> tuple[float, float]:
    box = solids.records[index]
    sin, cos, u, v = box["sin"], box["cos"], at[1] - box["a"][1], at[2] - box["a"][2]
    own_at = (at[0] - box["a"][0], u * cos - v * sin, u * sin + v * cos)
    own_way = (way[0], way[1] * cos - way[2] * sin, way[1] * sin + way[2] * cos)
    enter, leave, facing = -FAR, FAR, 1.0
    for axis in range(3):
        per = inverse(own_way[axis])
        middle, half = -own_at[axis] * per, box["b"][axis] * abs(per)
        if middle - half > enter:
            enter, facing = middle - half, abs(own_way[axis])
        leave = min(leave, middle + half)
    return (enter if 0 <= enter <= leave else FAR), facing


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _hit_capsule(solids: Solids, index: int, at: Vector, way: Vector) -> tuple[float, float]:
    capsule = solids.records[index]
    a, b, radius = capsule["a"], capsule["b"], capsule["radius"]
    spine, start = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), (at[0] - a[0], at[1] - a[1], at[2] - a[2])
    length2, way_along, start_along = _dot(spine, spine), _dot(spine, way), _dot(spine, start)
    # The endless cylinder first, then the ball at whichever end that overshoots.
    square = length2 * _dot(way, way) - way_along**2
    linear = length2 * _dot(way, start) - start_along * way_along
    root2 = linear**2 - square * (length2 * (_dot(start, start) - radius**2) - start_along**2)
    if root2 < 0:
        return FAR, 1.0
    along = -way_along
    if square > 1e-14:
        t = (-linear - math.sqrt(root2)) / square
        along = start_along + t * way_along
        if 0 < along < length2:
            return (t if t >= 0 else FAR), math.sqrt(root2) / (length2 * radius)
    if along > 0:
        start = (at[0] - b[0], at[1] - b[1], at[2] - b[2])
    linear = _dot(way, start)
    root2 = linear**2 - _dot(way, way) * (_dot(start, start) - radius**2)
    if root2 < 0:
        return FAR, 1.0
    t = (-linear - math.sqrt(root2)) / _dot(way, way)
    return (t if t >= 0 else FAR), math.sqrt(root2) / radius


@compiled
def hit_solids(solids: Solids, cell: int, at: Vector, way: Vector, limit: float) -> tuple[float, int, float]:
    """A cell's first solid on `at + t * way` before `limit`: t, its row (-1 for none), the cosine of incidence."""
    per = (inverse(way[0]), inverse(way[1]), inverse(way[2]))
    found, found_facing = -1, 1.0
    for group in range(solids.cell_starts[cell], solids.cell_starts[cell + 1]):
        if not _crosses(solids.group_bounds, group, at, per, limit):
            continue
        for member in range(solids.group_starts[group], solids.group_starts[group + 1]):
            if not _crosses(solids.member_bounds, member, at, per, limit):
                continue
            index = solids.members[member]
            if solids.records[index]["radius"] > 0:
                t, facing = _hit_capsule(solids, index, at, way)
            else:
                t, facing = _hit_box(solids, index, at, way)
            if t < limit:
                limit, found, found_facing = t, index, facing
    return limit, found, found_facing
