"""What a ring's plain joints say of its faint and hidden ones, once all have been placed on the points."""

from dataclasses import replace

import numpy as np

from pipelines.scan.grid import Grid
from pipelines.scan.ring import ROUGH_GUARD_M, Ring, Seam
from pipelines.scan.robust import wrap
from pipelines.scan.template import DESIGN_KEPT_M, TOLERANCE_M

# In so short a piece of a ring, a pocket's edge is as long as a joint, and the key's skew cannot be told.
SLIVER_M = 0.3
MOST_FAINT_LEAN = 0.04


def predict_seams(ring: Ring, grid: Grid) -> Ring:
    """Where the plain joints keep closely to the design, so do those behind a cable or too smooth to see well."""
    key_angle = ring.key_angle
    if key_angle is None:
        # With no design to vouch for it, a faint line is not a joint.
        return replace(ring, seams=tuple(seam if seam.plain else replace(seam, number=0) for seam in ring.seams))
    if ring.width_m < SLIVER_M:
        return replace(ring, seams=tuple(replace(seam, seen=seam.plain, predicted=False) for seam in ring.seams))
    ring = replace(ring, seams=tuple(_doubted(seam, ring, grid) for seam in ring.seams))
    by_number = {seam.number: seam for seam in ring.seams}
    mirrors = {1: by_number[max(by_number)], max(by_number): by_number[1]}
    misses = {
        seam.number: float(wrap(np.array(seam.angle - seam.drawn_angle))) * grid.radius_m
        for seam in ring.seams
        if seam.plain and seam.drawn_angle is not None
    }
    known = [(by_number[number].angle, miss) for number, miss in misses.items() if number not in mirrors]
    if mirrors.keys() <= misses.keys():
        # In a ring cut short the wedge is not at its mid-width, and only its middle keeps to the design.
        known.append((key_angle, sum(misses[number] for number in mirrors) / 2))
    places, shifts = np.array(known).reshape(-1, 2).T
    keeps = np.abs(shifts - np.median(shifts)) < DESIGN_KEPT_M if known else np.zeros(0, bool)
    if keeps.sum() < 2 or np.ptp(shifts[keeps]) > DESIGN_KEPT_M or np.sum(~keeps) > 1:
        return ring
    half_m = ring.width_m / 2

    def predicted(seam: Seam) -> Seam:
        mirror = mirrors.get(seam.number)
        if seam.drawn_angle is None or keeps.sum() < 2 + seam.plain or (mirror and (seam.plain or not mirror.plain)):
            return seam
        shift_m, lean = float(np.interp(seam.drawn_angle, places[keeps], shifts[keeps], period=2 * np.pi)), 0.0
        if mirror:
            shift_m, lean = 2 * shift_m - misses[mirror.number], -mirror.lean
        move = float(wrap(np.array(seam.drawn_angle + shift_m / grid.radius_m - seam.angle)))
        apart_m = abs(move) * grid.radius_m + abs(lean - seam.lean) * half_m * (not seam.plain)
        if seam.seen and apart_m < DESIGN_KEPT_M * (2 if seam.plain else 1):
            return seam
        guard_m = max(ROUGH_GUARD_M, seam.seen * (apart_m + seam.guard_m))
        return replace(seam, angle=seam.angle + move, lean=lean, seen=False, guard_m=guard_m, predicted=True)

    return replace(ring, seams=tuple(map(predicted, ring.seams)))


def _doubted(seam: Seam, ring: Ring, grid: Grid) -> Seam:
    """A faint line as no joint, where the rest of the ring does not bear it out."""
    if seam.plain or seam.drawn_angle is None:
        return seam
    key_sides = [other for other in ring.seams if other.number in (1, max(each.number for each in ring.seams))]
    if seam in key_sides:
        # Any two stains can pass for a key that is really under the bed.
        borne_out = any(side.plain or side.predicted for side in key_sides) or _mirrored(key_sides, grid)
        return seam if borne_out else replace(seam, seen=False)
    # Only the key's sides run askew, so a line that does elsewhere has followed a cable.
    return (
        seam if abs(seam.lean) < MOST_FAINT_LEAN else Seam(seam.number, seam.drawn_angle, drawn_angle=seam.drawn_angle)
    )


def _mirrored(sides: list[Seam], grid: Grid) -> bool:
    """Whether both were seen, with their middle where the ring's other joints put the key's."""
    misses = wrap(np.array([side.angle - (side.drawn_angle or 0) for side in sides]))
    return all(side.seen for side in sides) and bool(abs(misses.mean()) * grid.radius_m < TOLERANCE_M)
