"""The corridor itself: its section, fittings, lamps, bends and partitions."""

import math
from dataclasses import dataclass

import numpy as np

from pipelines.simulate.corridor import motifs
from pipelines.simulate.corridor.parts import (
    CYLINDER,
    SHEET,
    TUBE,
    VAULT,
    Paint,
    Parts,
    Rng,
    joined,
    paint,
    pick,
    shade,
    turned,
)
from pipelines.simulate.corridor.shading import FADED_M, LAMP_REACH_M
from pipelines.simulate.corridor.spec import Cabin, Lighting, RunSpec, Space
from pipelines.simulate.solids import Vector

BAY_M = 1.2
PERIOD_BAYS = 10
"""A partition, or a level and a sloping stretch, comes once in this many bays."""
SEGMENTS = 6
LAMP_COLOURS = ((1.0, 1.0, 1.0), (0.82, 0.95, 1.15), (0.9, 1.05, 0.92), (1.15, 0.92, 0.62), (1.3, 0.72, 0.28))


@dataclass(frozen=True)
class Structure:
    half_width_m: float
    height_m: float
    aisle_m: tuple[float, float]
    """The u of the left and right edges of the free floor."""
    repeats: tuple[tuple[np.ndarray, int], ...]
    """Parts that start at chainage 0, each with the number of bays after which they come again."""
    lamp: Vector
    lamp_bays: int
    lamp_colour: Vector
    curvature_per_m: float
    gradient: float

    def u_at(self, across: float, margin_m: float = 0.0) -> float:
        left, right = self.aisle_m
        return (left + right) / 2 + across * max((right - left) / 2 - margin_m, 0.1)

    def rise_at(self, chainage_m: np.ndarray) -> np.ndarray:
        periods, rest = np.divmod(chainage_m, PERIOD_BAYS * BAY_M)
        half = PERIOD_BAYS * BAY_M / 2
        return self.gradient * (periods * half + np.maximum(rest - half, 0))


def bays_in_view(chainage_m: float, direction: int) -> np.ndarray:
    """Rising bay numbers, from those whose lamps shine from behind to those lost in the dark."""
    low, high = sorted((chainage_m - direction * LAMP_REACH_M, chainage_m + direction * FADED_M))
    return np.arange(math.floor(low / BAY_M) - 1, math.ceil(high / BAY_M) + 1)


def parts_in(structure: Structure, bays: np.ndarray) -> np.ndarray:
    groups = []
    for records, every in structure.repeats:
        starts_m = bays[bays % every == 0] * BAY_M
        group = np.tile(records.view(np.float64), len(starts_m)).view(records.dtype)
        group["centre"][:, 2] += np.repeat(starts_m, len(records))
        groups.append(group)
    return joined(groups)


def lamps_in(structure: Structure, bays: np.ndarray) -> np.ndarray:
    """(n, 3) places."""
    return np.outer(bays[bays % structure.lamp_bays == 0] * BAY_M, (0, 0, 1)) + structure.lamp


def build_structure(spec: RunSpec) -> Structure:
    rng = np.random.default_rng([spec.seed, 1])
    bay, lamp, period = Parts(), Parts(), Parts()
    wall = paint(rng, "concrete concrete concrete grey white", grime=rng.uniform(0.04, 0.28), gloss=0.04)
    wall = wall._replace(ink=_darker(wall.colour, rng.uniform(0.25, 0.9)), motif=pick(rng, motifs.PANEL, motifs.PLAIN))
    floor = paint(rng, "concrete concrete concrete grey grey green brown card", grime=rng.uniform(0.06, 0.3))
    if spec.cabin == Cabin.SEGMENTED_TUNNEL:
        half, height = _round_shell(bay, rng, wall)
    else:
        half = rng.uniform(1.3, 1.9) + (0.0 if spec.cabin == Cabin.COMPREHENSIVE else 0.4)
        height = rng.uniform(2.5, 3.4)
        _square_shell(bay, rng, wall, half, height)
    bay.add(SHEET, (0, 0, BAY_M / 2), (half + 0.3, 1, BAY_M / 2), floor._replace(gloss=rng.uniform(0, 0.25)))
    aisle = _fit_out(bay, rng, spec.cabin, half, height)
    middle = sum(aisle) / 2
    if spec.space == Space.PARTITIONED:
        _partition(period, rng, wall, middle, half + 1, height)

    colour, u = pick(rng, *LAMP_COLOURS, *LAMP_COLOURS[:2]), middle + pick(rng, 0, 0, -0.6, 0.6)
    glow = rng.uniform(3, 14) if spec.lighting != Lighting.DARK else pick(rng, 0.0, 0.0, rng.uniform(1, 6))
    size = pick(rng, (0.04, 0.03, 0.55), (0.45, 0.03, 0.05), (0.11, 0.09, 0.11), (0.16, 0.04, 0.16))
    lamp.ball((u, height - 0.2, BAY_M / 2), size, Paint(_darker(colour, 0.7), glow=glow, grime=0.0))
    lamp.box((u, height - 0.07, BAY_M / 2), (size[0], 0.09, size[2]), paint(rng, "grey"))
    lamp_bays, sign = int(rng.integers(3, 7)), pick(rng, -1, 1)
    return Structure(
        half_width_m=half,
        height_m=height,
        aisle_m=aisle,
        repeats=((bay.records(), 1), (lamp.records(), lamp_bays), (period.records(), PERIOD_BAYS)),
        lamp=(u, height - 0.5, BAY_M / 2),
        lamp_bays=lamp_bays,
        lamp_colour=colour if glow else (0.0, 0.0, 0.0),
        curvature_per_m=sign / rng.uniform(10, 24) if spec.space == Space.CURVED else 0.0,
        gradient=sign * rng.uniform(0.16, 0.3) if spec.space == Space.RAMP else 0.0,
    )


def _darker(colour: Vector, share: float) -> Vector:
    return colour[0] * share, colour[1] * share, colour[2] * share


def _face(bay: Parts, start: tuple[float, float], end: tuple[float, float], wall: Paint, bulge_m: float = 0) -> None:
    """A wall between two (u, v) that follow each other clockwise, bowed outwards by `bulge_m`."""
    du, dv = end[0] - start[0], end[1] - start[1]
    centre = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, BAY_M / 2)
    half = (math.hypot(du, dv) / 2, bulge_m or 1.0, BAY_M / 2)
    bay.add(VAULT if bulge_m else SHEET, centre, half, wall, turned(0, 0, math.atan2(dv, du)))


def _square_shell(bay: Parts, rng: Rng, wall: Paint, half: float, height: float) -> None:
    haunch, dado = rng.uniform(0.05, 0.45), rng.uniform(0.2, 1.3)
    lower = wall if rng.random() < 0.7 else wall._replace(colour=shade(rng, "grey green blue orange yellow red brown"))
    left = [(-half, 0.0), (-half, dado), (-half, height - haunch), (haunch - half, height)]
    outline = left + [(-u, v) for u, v in reversed(left)]
    for i in range(len(outline) - 1):
        _face(bay, outline[i], outline[i + 1], lower if i in (0, len(outline) - 2) else wall)


def _round_shell(bay: Parts, rng: Rng, wall: Paint) -> tuple[float, float]:
    radius, first = rng.uniform(2.0, 2.95), rng.uniform(0, math.tau)
    axis_v, step = 0.55 * radius, math.tau / SEGMENTS
    lining = wall._replace(motif=motifs.SEGMENT, ink=_darker(wall.colour, rng.uniform(0.15, 0.45)))
    joints = [first + k * step for k in range(SEGMENTS + 1)]
    ends = [(radius * math.sin(angle), axis_v + radius * math.cos(angle)) for angle in joints]
    for k in range(SEGMENTS):
        _face(bay, ends[k], ends[k + 1], lining, radius * (1 - math.cos(step / 2)))
    return math.sqrt(radius**2 - axis_v**2), axis_v + radius


def _run(bay: Parts, u: float, v: float, radius: float, colour: Paint) -> None:
    bay.rod((u, v, -0.01), (u, v, BAY_M + 0.01), radius, colour, shape=TUBE if radius < 0.07 else CYLINDER)


def _racks(bay: Parts, rng: Rng, wall_u: float, lengths: list[float], height: float, cable_m: float) -> None:
    steel, inward = paint(rng, "grey grey white black brown", gloss=0.4), -math.copysign(1, wall_u)
    bay.box((wall_u + inward * 0.03, height / 2, 0.3), (0.03, height / 2 - 0.2, 0.03), steel)
    filled = rng.uniform(0.35, 1.0)
    for length, v in zip(lengths, np.linspace(0.4, height - 0.7, len(lengths)).tolist(), strict=True):
        bay.box((wall_u + inward * length / 2, v, 0.3), (length / 2, 0.025, 0.025), steel)
        cable = paint(rng, "black black black black black grey red orange blue yellow", gloss=0.4)
        for k in range(int(rng.integers(1, 4)) if rng.random() < filled else 0):
            _run(bay, wall_u + inward * length * (0.8 - 0.28 * k), v + 0.025 + cable_m, cable_m, cable)


def _fit_out(bay: Parts, rng: Rng, cabin: Cabin, half: float, height: float) -> tuple[float, float]:
    """Add what tells one cabin from another, and return the aisle that is left."""
    taken, side = {-1: 0.05, 1: 0.05}, pick(rng, -1, 1)
    if cabin == Cabin.POWER_COMMUNICATION:
        lengths = [rng.uniform(0.35, 0.55)] * int(rng.integers(6, 9))
        for wall in taken:
            _racks(bay, rng, wall * half, lengths, height, rng.uniform(0.012, 0.022))
            taken[wall] = lengths[0]
    elif cabin == Cabin.HIGH_VOLTAGE:
        lengths = np.linspace(rng.uniform(0.62, 0.75), 0.22, rng.integers(3, 6)).tolist()
        for wall in taken:
            _racks(bay, rng, wall * half, lengths, height, rng.uniform(0.04, 0.062))
            taken[wall] = lengths[0]
    elif cabin == Cabin.WATER_SERVICE:
        radius, main = rng.uniform(0.32, 0.55), paint(rng, "blue blue green grey black white orange red", gloss=0.5)
        u, v = side * (half - radius - 0.08), radius + rng.uniform(0.15, 0.4)
        _run(bay, u, v, radius, main)
        bay.rod((u, v, 0.27), (u, v, 0.33), radius * pick(rng, 1.01, 1.1), main)
        bay.box((u, v / 3, 0.3), (radius * 0.9, v / 3, 0.12), paint(rng, "concrete"))
        taken[side] = 2 * radius + 0.1
    elif cabin == Cabin.SEGMENTED_TUNNEL:
        if rng.random() < 0.6:
            for u in (-0.75, 0.75):
                bay.box((u, 0.04, BAY_M / 2), (0.035, 0.04, BAY_M / 2), paint(rng, "grey brown", gloss=0.8))
        cable = paint(rng, "black")
        for k in range(int(rng.integers(0, 5))):
            _run(bay, side * half * 1.1, height * 0.3 + 0.16 * k, 0.022, cable)
    for _ in range(int(rng.integers(0, 4))):
        u, v = pick(rng, -1, 1) * half * rng.uniform(0.5, 0.8), min(height, 3.4) - rng.uniform(0.25, 0.5)
        _run(bay, u, v, rng.uniform(0.02, 0.09), paint(rng, "red red orange orange yellow grey white", gloss=0.5))
    if rng.random() < 0.25:
        line = paint(rng, "yellow yellow white orange", grime=0.3)
        for wall in taken:
            bay.add(SHEET, (wall * (half - taken[wall] - 0.12), 0.003, BAY_M / 2), (0.04, 1, BAY_M / 2), line)
    return taken[-1] - half, half - taken[1]


def _partition(period: Parts, rng: Rng, wall: Paint, middle: float, reach: float, height: float) -> None:
    """A fire wall, with its door open for the robot."""
    gap, lintel = rng.uniform(0.5, 0.7), rng.uniform(1.95, 2.2)
    wall, door = wall._replace(motif=motifs.PLAIN), paint(rng, "grey red blue green brown white", gloss=0.3)
    period.box((middle, (lintel + height) / 2, 0), (gap, (height - lintel) / 2, 0.1), wall)
    period.box((middle, lintel, 0), (gap, 0.04, 0.12), door)
    for side in (-1, 1):
        period.box((middle + side * (gap + reach), height / 2, 0), (reach, height / 2, 0.1), wall)
        period.box((middle + side * gap, lintel / 2, 0), (0.04, lintel / 2, 0.12), door)
    period.box((middle + gap + 0.1, lintel / 2, 0.5), (0.02, lintel / 2, 0.42), door, turned(0.2))
