"""Measuring ring after ring: every reading with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.scan.evidence import gather_evidence
from pipelines.scan.joints import Lined
from pipelines.scan.pockets import blank_pockets
from pipelines.scan.ring import Edge, piece_map
from pipelines.scan.sides import Places, Sides, clean_wall, measure_sides
from pipelines.scan.steps import Spots, inter_places, inter_spots, intra_spots, read_steps
from pipelines.scan.wall import Wall
from pipelines.scan.workers import in_parallel


@dataclass(frozen=True)
class Measured:
    """Readings of one kind on one ring, as `read_steps` gives them. `evidence` counts its spots by their rows."""

    kind: str
    ring: int
    readings: pd.DataFrame
    evidence: np.ndarray


@dataclass(frozen=True)
class _Side:
    spots: Spots
    sides: Sides
    evidence: np.ndarray


def measure_rings(rings: list[tuple[Lined, Edge]], pockets: np.ndarray, wall: Wall) -> Iterator[Measured]:
    """A ring gives the far side of its lower face and the near side of its upper, so each is read from disk once."""
    unevenness = [surface.unevenness_mm for own, _ in rings for surface in own.shell.surfaces if surface.trusted]
    usual_mm = float(np.median(unevenness)) if unevenness else 0.0

    def joined(kind: str, ring: int, before: _Side, after: _Side) -> Measured:
        readings = read_steps(before.spots, before.sides, after.sides, usual_mm)
        return Measured(kind, ring, readings, np.concatenate([before.evidence, after.evidence]))

    upper = None
    for k, sides in enumerate(in_parallel(lambda k: _sides(rings, k, pockets, wall), range(len(rings)))):
        if upper:
            yield joined("inter", k, upper, sides["lower"])
        if "before" in sides:
            yield joined("intra", k, sides["before"], sides["after"])
        upper = sides.get("upper")


def _sides(rings: list[tuple[Lined, Edge]], k: int, pockets: np.ndarray, wall: Wall) -> dict[str, _Side]:
    (own, low), grid = rings[k], wall.grid
    ring = own.ring
    high = rings[k + 1][1] if ring.high.is_joint else Edge.rough(ring.high, grid)
    patch, kept = wall.patch(*ring.span_m), wall.kept(*ring.span_m)
    blank_pockets(patch, pockets, grid)
    clean = clean_wall(patch, piece_map(patch, ring, low, high, grid), own.shell, grid)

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
