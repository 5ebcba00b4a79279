"""Find the nearest part at every pixel.

A camera's rays share an origin, so drawing each part's triangles costs far less than casting each ray at the scene.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from pipelines.simulate.compiled import compiled
from pipelines.simulate.corridor.parts import SHEET
from pipelines.simulate.solids import Vector

NEAR_M = 0.02
VAULT_FACETS = 6


class View(NamedTuple):
    """A pinhole camera in a corridor that bends."""

    eye: Vector
    axes: np.ndarray
    """(3, 3): right, up and ahead."""
    focal_px: float
    width: int
    height: int
    bends: np.ndarray
    """(n, 2): how far right and up the corridor has moved at each station, compared with the eye's chainage."""
    first_station_m: float
    stations_per_m: float


@compiled
def bend_at(view: View, s: float) -> tuple[float, float]:
    station = min(max((s - view.first_station_m) * view.stations_per_m, 0.0), len(view.bends) - 1.001)
    i, bends = int(station), view.bends
    share = station - i
    return bends[i, 0] + share * (bends[i + 1, 0] - bends[i, 0]), bends[i, 1] + share * (bends[i + 1, 1] - bends[i, 1])


@compiled
def to_camera(view: View, u: float, v: float, s: float) -> Vector:
    """Metres right of, above and ahead of the camera."""
    right, up = bend_at(view, s)
    x, y, z, axes = u + right - view.eye[0], v + up - view.eye[1], s - view.eye[2], view.axes
    return (
        x * axes[0, 0] + y * axes[0, 1] + z * axes[0, 2],
        x * axes[1, 0] + y * axes[1, 1] + z * axes[1, 2],
        x * axes[2, 0] + y * axes[2, 1] + z * axes[2, 2],
    )


class Meshes(NamedTuple):
    """Every shape's corners and triangles, one shape after another."""

    corners: np.ndarray
    corner_starts: np.ndarray
    triangles: np.ndarray
    triangle_starts: np.ndarray


def _ring(sides: int, y: float, radius: float = 1.0) -> list[Vector]:
    angles = [math.tau * k / sides for k in range(sides)]
    return [(radius * math.cos(angle), y, radius * math.sin(angle)) for angle in angles]


def _hull(points: list[Vector], ends: bool = True) -> tuple[np.ndarray, np.ndarray]:
    corners = np.array(points)
    triangles = ConvexHull(corners).simplices
    inside_out = np.linalg.det(corners[triangles]) < 0
    triangles[inside_out] = triangles[inside_out, ::-1]
    return corners, triangles if ends else triangles[np.ptp(corners[triangles, 1], axis=1) > 0]


def _strip(profile: list[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    corners = np.array([(x, y, z) for x, y in profile for z in (-1.0, 1.0)])
    return corners, np.arange(len(corners) - 2)[:, None] + np.arange(3)


@cache
def _meshes() -> Meshes:
    globe = [point for lat in (-1.05, -0.52, 0.0, 0.52, 1.05) for point in _ring(10, math.sin(lat), math.cos(lat))]
    arc = np.linspace(-1, 1, VAULT_FACETS + 1)
    shapes = [
        _hull([(x, y, z) for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)]),
        _hull(_ring(16, -1) + _ring(16, 1)),
        _hull(_ring(6, -1) + _ring(6, 1), ends=False),
        _hull([*globe, (0, -1, 0), (0, 1, 0)]),
        _strip([(-1, 0), (1, 0)]),
        _strip([(x, 1 - x * x) for x in arc]),
    ]
    corners, triangles = zip(*shapes, strict=True)
    corner_starts, triangle_starts = (np.cumsum([0, *map(len, arrays)]) for arrays in (corners, triangles))
    return Meshes(np.vstack(corners), corner_starts, np.vstack(triangles).astype(np.int64), triangle_starts)


def rasterise(view: View, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two (h, w) arrays: 1 / depth in metres, and the row of `parts` that is seen. They are 0 and -1 where none is."""
    nearness = np.zeros((view.height, view.width), np.float32)
    seen = np.full(nearness.shape, -1, np.int32)
    meshes = _meshes()
    _draw(view, parts, meshes, np.empty_like(meshes.corners), nearness, seen)
    return nearness, seen


@compiled
def _edge(a: Vector, b: Vector, scale: float) -> Vector:
    return (a[1] * b[2] - a[2] * b[1]) * scale, (a[2] * b[0] - a[0] * b[2]) * scale, (a[0] * b[1] - a[1] * b[0]) * scale


@compiled
def _narrow(edge: Vector, y: int, left: float, right: float) -> tuple[float, float]:
    rest = edge[1] * y + edge[2]
    if edge[0] > 1e-12:
        return max(left, -rest / edge[0]), right
    if edge[0] < -1e-12:
        return left, min(right, -rest / edge[0])
    return left, (right if rest >= -1e-9 else -1.0)


@compiled
def _fill(a: Vector, b: Vector, c: Vector, both_sides: bool, row: int, nearness: np.ndarray, seen: np.ndarray) -> None:
    """Corners are (x * depth, y * depth, depth): in that form a triangle that passes the camera needs no clipping."""
    normal = _edge(b, c, 1.0)
    volume = a[0] * normal[0] + a[1] * normal[1] + a[2] * normal[2]
    if (abs(volume) if both_sides else volume) < 1e-9 or max(a[2], b[2], c[2]) < NEAR_M:
        return
    top, bottom = 0, seen.shape[0] - 1
    if min(a[2], b[2], c[2]) > NEAR_M:
        ya, yb, yc = a[1] / a[2], b[1] / b[2], c[1] / c[2]
        top, bottom = max(top, math.ceil(min(ya, yb, yc))), min(bottom, math.floor(max(ya, yb, yc)))
    one, two, three = _edge(b, c, 1 / volume), _edge(c, a, 1 / volume), _edge(a, b, 1 / volume)
    slope = one[0] + two[0] + three[0]
    for y in range(top, bottom + 1):
        left, right = _narrow(one, y, 0.0, seen.shape[1] - 1.0)
        left, right = _narrow(two, y, left, right)
        left, right = _narrow(three, y, left, right)
        if left > right + 1e-3:
            continue
        start = (one[1] + two[1] + three[1]) * y + one[2] + two[2] + three[2]
        for x in range(max(math.ceil(left - 1e-3), 0), math.floor(right + 1e-3) + 1):
            near = start + slope * x
            if near > nearness[y, x]:
                nearness[y, x], seen[y, x] = near, row


@compiled
def _draw(
    view: View, parts: np.ndarray, meshes: Meshes, moved: np.ndarray, nearness: np.ndarray, seen: np.ndarray
) -> None:
    middle_x, middle_y = (view.width - 1) / 2, (view.height - 1) / 2
    for row in range(len(parts)):
        part = parts[row]
        shape, centre, axes, half = int(part["shape"]), part["centre"], part["axes"], part["half"]
        first = meshes.corner_starts[shape]
        for corner in range(first, meshes.corner_starts[shape + 1]):
            y = meshes.corners[corner, 1]
            girth = 1 + (part["taper"] - 1) * (y + 1) / 2
            x, y, z = (
                meshes.corners[corner, 0] * half[0] * girth,
                y * half[1],
                meshes.corners[corner, 2] * half[2] * girth,
            )
            right, up, ahead = to_camera(
                view,
                centre[0] + x * axes[0, 0] + y * axes[1, 0] + z * axes[2, 0],
                centre[1] + x * axes[0, 1] + y * axes[1, 1] + z * axes[2, 1],
                centre[2] + x * axes[0, 2] + y * axes[1, 2] + z * axes[2, 2],
            )
            moved[corner - first, 0] = middle_x * ahead + view.focal_px * right
            moved[corner - first, 1] = middle_y * ahead - view.focal_px * up
            moved[corner - first, 2] = ahead
        for triangle in range(meshes.triangle_starts[shape], meshes.triangle_starts[shape + 1]):
            i, j, k = meshes.triangles[triangle, 0], meshes.triangles[triangle, 1], meshes.triangles[triangle, 2]
            a, b = (moved[i, 0], moved[i, 1], moved[i, 2]), (moved[j, 0], moved[j, 1], moved[j, 2])
            _fill(a, b, (moved[k, 0], moved[k, 1], moved[k, 2]), shape >= SHEET, row, nearness, seen)
