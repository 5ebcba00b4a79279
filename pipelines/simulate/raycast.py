"""Cast rays into a scene. Nothing here knows whether they come from a scanner or a camera."""

import math

import numpy as np

from pipelines.simulate.alignment import MARGIN_M, STATION_M, Alignment
from pipelines.simulate.compiled import FAR, compiled
from pipelines.simulate.lining import Lining
from pipelines.simulate.scene import Scene
from pipelines.simulate.solids import CELL_M, Solids, Vector, hit_solids, inverse
from pipelines.simulate.wall import TURN, outline_at, probe, texture_at, weathering

# `range` is 0 where the ray left the scene. `place` is in the tunnel's frame, and `way` is its change per metre
# of range. `facing` is the cosine of incidence. `ring` and `segment` are as in the truth: -1 and 0 off the segments.
HIT = np.dtype(
    [
        *(("place", "f8", 3), ("range", "f8"), ("way", "f4", 3), ("albedo", "f4"), ("facing", "f4")),
        *(("ring", "i2"), ("segment", "u1"), ("label", "u1")),
    ]
)
CONCRETE_ALBEDO = 0.5
# A ray this near the wall has met it; one last linear step then leaves microns.
TOUCH_M = 1e-4
# Longer than any straight line across a section.
LONGEST_CHORD_M = 60.0
MOST_LOOKS = 2000


def cast_rays(scene: Scene, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`HIT` records for (n, 3) origins in the tunnel's frame, and unit directions (ahead, right, up) there."""
    hits = np.zeros(len(origins), HIT)
    origins, directions = (np.ascontiguousarray(array, dtype=np.float64) for array in (origins, directions))
    _cast(scene.alignment, scene.lining, scene.solids, origins, directions, hits)
    return hits


@compiled
def _approach(lining: Lining, at: Vector, way: Vector, limit: float) -> float:
    """How far a ray goes before it is within the wall's reach: at least `limit`, if it never is before that."""
    u, v, du, dv = at[1], at[2], way[1], way[2]
    if lining.circular:
        square, linear = du * du + dv * dv, u * du + v * dv
        outside = u * u + v * v - (lining.radius - lining.reach) ** 2
        if outside >= 0:
            return 0.0
        return (math.sqrt(linear * linear - square * outside) - linear) / square if square > 1e-12 else FAR
    # The outline is convex, so Newton's method on radius / outline closes in from outside without overshooting.
    t = min(limit, 5 * lining.radius * inverse(math.sqrt(du * du + dv * dv)))
    inner = 1 - lining.reach / (0.8 * lining.radius)
    for _ in range(12):
        pu, pv = u + t * du, v + t * dv
        radius = math.sqrt(pu * pu + pv * pv) + 1e-12
        drawn, slope = outline_at(lining, math.atan2(pu, pv))
        excess = radius / drawn - inner
        if excess < 2e-4:
            return t
        rate = ((pu * du + pv * dv) - slope / drawn * (du * pv - dv * pu)) / (radius * drawn)
        if rate * t <= excess:
            break
        t -= excess / rate
    return 0.0


@compiled
def _hit_wall(
    lining: Lining, at: Vector, way: Vector, t: float, limit: float
) -> tuple[float, int, int, int, float, float]:
    """March from `t` to the wall: the range (`FAR` if past `limit`), class, ring, segment, albedo and facing."""
    per_s = abs(inverse(way[0]))
    before, beyond, gap_before, gap_beyond, halvings = t, FAR, 0.0, 0.0, 0
    known_sin, known_cos, known_angle = 0.0, 0.0, 0.0
    for _ in range(MOST_LOOKS):
        s, u, v = at[0] + t * way[0], at[1] + t * way[1], at[2] + t * way[2]
        radius = math.sqrt(u * u + v * v) + 1e-12
        sin, cos = u / radius, v / radius
        # A short series from the last known angle saves most arc tangents.
        turn = sin * known_cos - cos * known_sin
        angle = known_angle + turn + turn**3 / 6
        if abs(turn) > 0.03 or sin * known_sin + cos * known_cos < 0.5 or abs(angle) > TURN / 2:
            angle = math.atan2(u, v)
            known_sin, known_cos, known_angle = sin, cos, angle
        drawn, slope = outline_at(lining, angle)
        sideways = (way[1] * cos - way[2] * sin) / radius
        closing = max(way[1] * sin + way[2] * cos - slope * sideways, 0.02)
        per_arc = abs(inverse(sideways * lining.radius))
        offset, free, label, ring, segment, tone = probe(lining, s, angle, sin, cos, radius - drawn, per_s, per_arc)
        gap = drawn + offset - radius
        if abs(gap) < TOUCH_M or beyond - before < TOUCH_M / 4:
            facing = closing / math.sqrt(1 + (slope / drawn) ** 2)
            if abs(gap) < TOUCH_M:
                t += gap / closing
            else:  # the side of a step, groove or pocket
                facing = math.sqrt(max(1 - facing * facing, 0.0))
            return t, label, ring, segment, CONCRETE_ALBEDO * tone * weathering(lining, s, angle, cos), facing
        if gap > 0:
            before, gap_before = t, gap
        else:
            beyond, gap_beyond = t, gap
        if beyond < FAR:
            halvings += 1
            share = gap_before / (gap_before - gap_beyond) if halvings % 3 == 1 else 0.5
            t = before + share * (beyond - before)
        elif t >= limit:
            break
        else:
            t = min(t + min(gap / closing, free), limit)
    return FAR, 0, -1, -1, 0.0, 0.0


@compiled
def _cast(
    alignment: Alignment, lining: Lining, solids: Solids, origins: np.ndarray, directions: np.ndarray, hits: np.ndarray
) -> None:
    for i in range(len(origins)):
        at = (origins[i, 0], origins[i, 1], origins[i, 2])
        ahead, right, up = directions[i, 0], directions[i, 1], directions[i, 2]
        cell, travelled = math.floor((at[0] + MARGIN_M) / CELL_M), 0.0
        while 0 <= cell < len(solids.cell_starts) - 1:
            # A straight ray curves in the frame of a curved tunnel: follow it by one chord in each cell.
            station = int((cell + 0.5) * (CELL_M / STATION_M))
            bend_u, bend_v = alignment.bends_per_m[station, 0], alignment.bends_per_m[station, 1]
            span = (cell + (ahead >= 0)) * CELL_M - MARGIN_M - at[0]
            chord = min(abs(span * inverse(ahead)), 2 * lining.radius) / 2
            turn_u, turn_v = bend_u * ahead * chord, bend_v * ahead * chord
            stretch = 1 - bend_u * (at[1] + right * chord) - bend_v * (at[2] + up * chord)
            way = ((ahead + turn_u * right + turn_v * up) / stretch, right - turn_u * ahead, up - turn_v * ahead)
            length = min(abs(span * inverse(way[0])), LONGEST_CHORD_M) if ahead != 0 else LONGEST_CHORD_M

            t, solid, facing = hit_solids(solids, cell, at, way, length)
            near_wall = _approach(lining, at, way, t)
            on_wall = FAR
            label, ring, segment, albedo = 0, -1, -1, 0.0
            if near_wall < t:
                on_wall, label, ring, segment, albedo, wall_facing = _hit_wall(lining, at, way, near_wall, t)
                if on_wall < FAR:
                    t, facing = on_wall, wall_facing
            at = (at[0] + t * way[0], at[1] + t * way[1], at[2] + t * way[2])
            travelled += t
            if on_wall < FAR or solid >= 0:
                if on_wall >= FAR:
                    grime = texture_at(lining.texture, at[0] * 23, (at[1] + at[2]) * 41)
                    label, albedo = solids.records[solid]["label"], solids.records[solid]["tone"] * (1 + 0.08 * grime)
                hit = hits[i]
                for axis in range(3):
                    hit["place"][axis], hit["way"][axis] = at[axis], way[axis]
                hit["range"], hit["albedo"], hit["facing"], hit["label"] = travelled, albedo, min(facing, 1.0), label
                hit["ring"], hit["segment"] = (ring - lining.first_ring if ring >= 0 else -1), segment + 1
                break
            turn_u, turn_v = bend_u * span, bend_v * span
            cell += 1 if ahead >= 0 else -1
            ahead, right, up = ahead + turn_u * right + turn_v * up, right - turn_u * ahead, up - turn_v * ahead
