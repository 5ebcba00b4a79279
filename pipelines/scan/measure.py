"""Measuring ring after ring: every reading with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipelines.scan.crew import Crew
from pipelines.scan.evidence import gather_evidence
from pipelines.scan.joints import Lined
from pipelines.scan.pockets import blank_pockets
from pipelines.scan.ring import Edge, piece_map
from pipelines.scan.sides import CleanWall, Places, Sides, clean_wall, measure_sides
from pipelines.scan.steps import (
    INTER_ANGLES,
    Columns,
    Spots,
    inter_places,
    inter_spots,
    intra_spots,
    read_steps,
    stacked,
)
from pipelines.scan.wall import Patch, Wall
from pipelines.scan.workers import in_parallel

NULL_RINGS, NULL_LINES, NULL_GUARD_M = 8, 4, 0.025
# At a real joint each face is carried beyond its points, which is about this much less sure than between them.
EDGE_OVER_MIDDLE = 2.2


@dataclass(frozen=True)
class Measured:
    """Readings of one kind on one ring, as `read_steps` gives them. `evidence` counts its spots by their rows."""

    kind: str
    ring: int
    readings: Columns
    evidence: np.ndarray


@dataclass(frozen=True)
class _Side:
    spots: Spots
    sides: Sides
    evidence: np.ndarray


def measure_rings(
    rings: Sequence[tuple[Lined, Edge]], pockets: np.ndarray, wall: Wall, crew: Crew
) -> Iterator[Measured]:
    """A ring gives the far side of its lower face and the near side of its upper, so each is read from disk once."""
    if not rings:
        return
    unevenness = [surface.unevenness_mm for own, _ in rings for surface in own.shell.surfaces if surface.trusted]
    usual_mm = float(np.median(unevenness)) if unevenness else 0.0
    shake_mm = _shake_mm(rings, pockets, wall)

    def joined(kind: str, ring: int, before: _Side, after: _Side) -> Measured:
        readings = read_steps(before.spots, before.sides, after.sides, usual_mm, shake_mm if kind == "inter" else 0)
        return Measured(kind, ring, readings, np.concatenate([before.evidence, after.evidence]))

    upper = None
    for k, sides in enumerate(crew.each("sides", lambda k: _sides(rings, k, pockets, wall), len(rings))):
        if upper:
            yield joined("inter", k, upper, sides["lower"])
        if "before" in sides:
            yield joined("intra", k, sides["before"], sides["after"])
        upper = sides.get("upper")


def _cleaned(
    rings: Sequence[tuple[Lined, Edge]], k: int, pockets: np.ndarray, wall: Wall
) -> tuple[Patch, CleanWall, Edge]:
    """Ring k's pixels, those of them on its face, and its upper face."""
    own, low = rings[k]
    high = rings[k + 1][1] if own.ring.high.is_joint else Edge.rough(own.ring.high, wall.grid)
    patch = wall.patch(*own.ring.span_m)
    blank_pockets(patch, pockets, wall.grid)
    return patch, clean_wall(patch, piece_map(patch, own.ring, low, high, wall.grid), own.shell, wall.grid), high


def _shake_mm(rings: Sequence[tuple[Lined, Edge]], pockets: np.ndarray, wall: Wall) -> float:
    """The uncertainty of inter-ring steps that noise and ripples do not explain, as when a trolley shakes.

    Steps are read across lines in mid-ring, where there is no joint and so the true step is 0.
    """

    def null_readings(k: int) -> Columns:
        (patch, clean, _), own, tables = _cleaned(rings, k, pockets, wall), rings[k][0], []
        angle = INTER_ANGLES[::3]
        for along_m in np.linspace(own.ring.low.along_m, own.ring.high.along_m, NULL_LINES + 2)[1:-1]:
            spots = Spots(np.zeros(len(angle), int), np.full(len(angle), along_m), angle, np.full(len(angle), ""))
            sides = []
            for side in (-1, 1):
                beyond = (side * (patch.along_m - along_m) > NULL_GUARD_M)[:, None]
                half = replace(clean, pieces=np.where(beyond, clean.pieces, np.int8(-1)), off=clean.off & beyond)
                sides.append(
                    measure_sides(inter_places(spots, own.ring, side, wall.grid), patch, half, own.shell, wall.grid)
                )
            tables.append(read_steps(spots, sides[0], sides[1], np.inf, 0))
        return stacked(tables)

    null = stacked(list(in_parallel(null_readings, range(0, len(rings), len(rings) // NULL_RINGS + 1))))
    excess = np.square(null["step_mm"] / 2) - np.square(null["sigma_mm"])
    if np.isnan(excess).all():
        return 0.0
    # The share that two sigmas should hold.
    unexplained = np.nanquantile(excess, 0.95)
    return EDGE_OVER_MIDDLE * float(np.sqrt(max(unexplained, 0)))


def _sides(rings: Sequence[tuple[Lined, Edge]], k: int, pockets: np.ndarray, wall: Wall) -> dict[str, _Side]:
    (own, low), grid = rings[k], wall.grid
    ring, kept = own.ring, wall.kept(*own.ring.span_m)
    patch, clean, high = _cleaned(rings, k, pockets, wall)

    def side(spots: Spots, places: Places, line: Edge | None) -> _Side:
        evidence = gather_evidence(places, line, kept, patch, clean, grid)
        return _Side(spots, measure_sides(places, patch, clean, own.shell, grid), evidence)

    sides = {}
    if ring.low.is_joint:
        spots = inter_spots(low, rings[k - 1][0].ring, ring, grid)
        sides["lower"] = side(spots, inter_places(spots, ring, 1, grid), low)
    if ring.high.is_joint:
        spots = inter_spots(high, ring, rings[k + 1][0].ring, grid)
        sides["upper"] = side(spots, inter_places(spots, ring, -1, grid), high)
    if any(seam.number for seam in ring.seams):
        spots, before, after = intra_spots(ring, grid)
        sides |= {"before": side(spots, before, None), "after": side(spots, after, None)}
    return sides
