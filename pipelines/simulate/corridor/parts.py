"""The few solids that everything in a corridor is built from.

The corridor's frame is (u, v, s) in metres: right of the centre line looking towards rising chainage, up from the
floor, and chainage. An object's own frame is the same with its foot at the origin and its front towards negative s.
"""

import colorsys
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pipelines.simulate.solids import Vector

T = TypeVar("T")
Rng = np.random.Generator

# Shapes fill the cube from -1 to 1 about its second axis. A sheet faces along that axis, and a vault bows along it.
BOX, CYLINDER, TUBE, BALL, SHEET, VAULT = range(6)
# Patches have no surface: they colour the walls and floor that pass through them.
SHADOW, STAIN, WET, PIT = range(6, 10)

PART = np.dtype(
    [
        *(("centre", "f8", 3), ("axes", "f8", (3, 3)), ("half", "f8", 3), ("shape", "f8"), ("taper", "f8")),
        *(("colour", "f8", 3), ("ink", "f8", 3), ("motif", "f8"), ("gloss", "f8"), ("glow", "f8"), ("grime", "f8")),
        *(("label", "f8"), ("item", "f8")),
    ]
)
UPRIGHT = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


class Paint(NamedTuple):
    """Linear RGB albedo, with a motif from `motifs` printed in `ink`. `glow` is light given off, where 1 is white."""

    colour: Vector
    ink: Vector = (0.0, 0.0, 0.0)
    motif: int = 0
    gloss: float = 0.15
    glow: float = 0.0
    grime: float = 0.15


class Parts:
    """Collects the parts of one object. `label` is the class that the next ones get."""

    def __init__(self, label: int = 0) -> None:
        self.label = label
        self._rows: list[tuple[float, ...]] = []

    def add(
        self, shape: int, centre: Vector, half: Vector, paint: Paint, axes: Sequence[float] = UPRIGHT, taper: float = 1
    ) -> None:
        """`axes` are three unit vectors in a row. `taper` is the width at the top over that at the bottom."""
        self._rows.append((*centre, *axes, *half, shape, taper, *paint.colour, *paint.ink, *paint[2:], self.label, 0))

    def box(self, centre: Vector, half: Vector, paint: Paint, axes: Sequence[float] = UPRIGHT) -> None:
        self.add(BOX, centre, half, paint, axes)

    def ball(self, centre: Vector, half: Vector | float, paint: Paint) -> None:
        self.add(BALL, centre, half if isinstance(half, tuple) else (half, half, half), paint)

    def rod(
        self,
        start: Vector,
        end: Vector,
        radius: float,
        paint: Paint,
        taper: float = 1,
        shape: int = CYLINDER,
        depth: float = 1,
    ) -> None:
        """A solid from `start` to `end`; `depth` flattens it from front to back."""
        length = math.dist(start, end)
        x, y, z = ((b - a) / length for a, b in zip(start, end, strict=True))
        flat = math.hypot(x, y)
        p, q = (y / flat, -x / flat) if flat > 1e-6 else (1.0, 0.0)
        axes = (p, q, 0.0, x, y, z, q * z, -p * z, p * y - q * x)
        self.add(shape, towards(start, end, 0.5), (radius, length / 2, radius * depth), paint, axes, taper)

    def chain(self, points: Sequence[Vector], radius: float, paint: Paint) -> None:
        for start, end in pairwise(points):
            self.rod(start, end, radius, paint, shape=TUBE)

    def records(self) -> np.ndarray:
        """(n,) `PART` records."""
        return np.array(self._rows, dtype=np.float64).reshape(-1).view(PART)


def towards(start: Vector, end: Vector, share: float) -> Vector:
    x, y, z = (a + share * (b - a) for a, b in zip(start, end, strict=True))
    return x, y, z


def turned(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> tuple[float, ...]:
    """Right, up and ahead, after turning right by `yaw`, up by `pitch` and anticlockwise by `roll`, in radians."""
    sy, cy, sp, cp, sr, cr = (f(angle) for angle in (yaw, pitch, roll) for f in (math.sin, math.cos))
    right, up = (cy, 0.0, -sy), (-sy * sp, cp, -cy * sp)
    return (
        *(cr * r + sr * u for r, u in zip(right, up, strict=True)),
        *(cr * u - sr * r for r, u in zip(right, up, strict=True)),
        *(sy * cp, sp, cy * cp),
    )


def placed(records: np.ndarray, at: Vector, yaw: float) -> np.ndarray:
    """Move an object's parts from its own frame into the corridor's."""
    moved, turn = records.copy(), np.reshape(turned(yaw), (3, 3))
    moved["centre"], moved["axes"] = records["centre"] @ turn + at, records["axes"] @ turn
    return moved


def joined(groups: Sequence[np.ndarray]) -> np.ndarray:
    # As plain numbers, because NumPy compares record types field by field for every array.
    return np.concatenate([group.view(np.float64) for group in groups]).view(PART)


def pick(rng: Rng, *options: T) -> T:
    return options[int(rng.random() * len(options))]


# The ranges of hue (degrees), saturation and value that each name stands for.
_SHADES = {
    "red": (-8, 8, 0.75, 0.95, 0.55, 0.9),
    "orange": (12, 30, 0.75, 0.98, 0.8, 1.0),
    "yellow": (42, 58, 0.7, 0.95, 0.75, 0.98),
    "lime": (62, 88, 0.7, 0.95, 0.8, 1.0),
    "green": (115, 160, 0.6, 0.95, 0.4, 0.8),
    "blue": (200, 228, 0.55, 0.9, 0.45, 0.85),
    "navy": (205, 235, 0.3, 0.7, 0.18, 0.42),
    "white": (0, 360, 0.0, 0.06, 0.82, 0.97),
    "grey": (0, 360, 0.0, 0.07, 0.4, 0.75),
    "black": (0, 360, 0.0, 0.2, 0.1, 0.24),
    "brown": (18, 36, 0.3, 0.6, 0.25, 0.5),
    "card": (26, 38, 0.32, 0.58, 0.55, 0.85),
    "skin": (14, 28, 0.25, 0.55, 0.4, 0.92),
    "concrete": (20, 60, 0.0, 0.2, 0.5, 0.8),
    "any": (0, 360, 0.1, 0.8, 0.25, 0.85),
}


def shade(rng: Rng, names: str) -> Vector:
    """A linear RGB colour drawn from one of the space-separated `names`."""
    h0, h1, s0, s1, v0, v1 = _SHADES[pick(rng, *names.split())]
    h, s, v = rng.random(3).tolist()
    r, g, b = colorsys.hsv_to_rgb((h0 + h * (h1 - h0)) / 360 % 1, s0 + s * (s1 - s0), v0 + v * (v1 - v0))
    return r**2.2, g**2.2, b**2.2


def paint(rng: Rng, names: str, ink: str = "", motif: int = 0, gloss: float = 0.15, grime: float = 0.15) -> Paint:
    colour = shade(rng, names)
    return Paint(colour, shade(rng, ink) if ink else colour, motif, gloss, 0.0, grime)
