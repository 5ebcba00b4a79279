"""Whether a tunnel lies on its side or its back, as one does whose file has another axis than z up.

A tunnel is symmetrical from left to right, and its floor is flatter than its crown. A box, or a ring that is bare all
round, shows no way up, and is taken as it comes.
"""

from collections import Counter
from enum import Enum

import numpy as np

from pipelines.scan.axis import STATION_M, Axis

SECTIONS, SECTION_M = 9, 2.0
# Each side is judged over this share of the section's width, which a track bed covers, in strips.
MIDDLE, STRIPS = 0.6, 12
# How far a side's middle stands out beyond its edges, in half-widths. A circle's does by 0.09.
FLAT_BELOW, ROUND_ABOVE, ALIKE_WITHIN = 0.025, 0.045, 0.04
# This far either way from its crown, an arch's radius scatters about a parabola by less than this share.
ARCH_DEG, SECTOR_DEG, ARCH_WITHIN = 60, 10, 0.035
# Fittings lie inside the wall and are many; stray returns lie outside and are few.
OUTERMOST = 0.8


class Floor(Enum):
    """Where it lies, looking along the axis, in quarter turns clockwise from the top."""

    ABOVE = 0
    RIGHT = 1
    LEFT = 3


def misplaced_floor(xyz: np.ndarray, axis: Axis) -> np.ndarray | None:
    """The unit vector (3,) from the axis towards a floor that most sections have elsewhere than below, or None."""
    along, angle, radius = axis.unroll(xyz)
    known = along[np.isfinite(along)]
    places = np.quantile(known, (np.arange(SECTIONS) + 0.5) / SECTIONS)
    sections = (np.abs(along - place) < SECTION_M / 2 for place in places)
    floors = [_floor(angle[own], radius[own]) for own in sections]
    floor, count = Counter(floors).most_common(1)[0]
    if floor is None or 2 * count <= SECTIONS:
        return None
    _, _, right, up = axis.frames[int((places[floors.index(floor)] - axis.first_m) / STATION_M)]
    return {Floor.ABOVE: up, Floor.RIGHT: right, Floor.LEFT: -right}[floor]


def _floor(angle: np.ndarray, radius: np.ndarray) -> Floor | None:
    bulges = [_bulge(angle - turn * np.pi / 2, radius) for turn in range(4)]
    for floor in Floor:
        own, one_wall, crown, other_wall = np.roll(bulges, -floor.value)
        # The floor may have been cut out. So may a crown, to look inside, which says nothing.
        flat = abs(own) < FLAT_BELOW or (np.isnan(own) and floor != Floor.ABOVE)
        symmetrical = abs(one_wall - other_wall) < ALIKE_WITHIN
        if flat and symmetrical and crown > ROUND_ABOVE and _is_arch(angle - (floor.value + 2) * np.pi / 2, radius):
            return floor
    return None


def _is_arch(angle: np.ndarray, radius: np.ndarray) -> bool:
    """About angle 0. Benches or racks make a box's side stand out in the middle too, but leave it its corners."""
    sector = np.round(np.degrees(angle) % 360 / SECTOR_DEG) * SECTOR_DEG % 360
    sectors = {middle: radius[sector == middle % 360] for middle in range(-ARCH_DEG, ARCH_DEG + 1, SECTOR_DEG)}
    seen = [(middle, np.quantile(own, OUTERMOST)) for middle, own in sectors.items() if len(own) > 2]
    if 2 * len(seen) < len(sectors):
        return False
    middles, radii = np.array(seen).T
    return bool(np.std(radii / np.polyval(np.polyfit(middles, radii, 2), middles)) < ARCH_WITHIN)


def _bulge(angle: np.ndarray, radius: np.ndarray) -> float:
    """Of the outermost surface about angle 0. NaN where most of it was not seen."""
    across, out = radius * np.sin(angle), radius * np.cos(angle)
    if not len(across):
        return np.nan
    low, high = np.quantile(across, [0.02, 0.98])
    half_m = max((high - low) / 2, 1e-3)
    strip = np.floor(((across - (low + high) / 2) / (MIDDLE * half_m) + 1) * STRIPS / 2)
    strips = [out[(strip == number) & (out > 0)] for number in range(STRIPS)]
    surface = np.array([np.quantile(own, OUTERMOST) if len(own) > 2 else np.nan for own in strips])
    parts = [part[np.isfinite(part)] for part in np.split(surface, [STRIPS // 4, 3 * STRIPS // 4])]
    if not all(map(len, parts)) or 2 * sum(map(len, parts)) < STRIPS:
        return np.nan
    left, middle, right = map(np.median, parts)
    return float((middle - (left + right) / 2) / half_m)
