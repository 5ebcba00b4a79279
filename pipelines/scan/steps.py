"""Readings: where on each joint they are taken, and the step that the joint's two sides give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.scan.grid import Grid
from pipelines.scan.joints import junctions
from pipelines.scan.ring import Edge, Ring
from pipelines.scan.robust import wrap
from pipelines.scan.sides import LEAST_NEAR_POINTS, Places, Sides

Columns = dict[str, np.ndarray]
"""A table by column. A DataFrame for each joint would take longer to make than its readings do."""

INTER_ANGLES = np.radians(np.arange(-178, 180, 4))
# The step jumps where an intra-ring joint comes in, so a reading moves aside, keeping within 5 degrees of the next.
MOST_NUDGE = np.radians(0.49)
FAINT_SEAM_REACH_M = 0.2
INTRA_SHARES = np.array([0.2, 0.5, 0.8])
"""Of the ring's width."""
# Past this a reading could not tell a millimetre or two of movement from noise. A rougher wall is allowed more.
MOST_SIGMA_MM, MOST_SIGMA_IF_ROUGH_MM = 0.75, 2.0

# A face this much rougher than the tunnel's others is not one segment: it holds a fitting, the bed or an unseen joint.
ROUGHEST, ROUGHEST_MM = 4.0, 0.8

HIDDEN_FACE = "joint not seen; placed from the ring pitch"
HIDDEN_SEAM = "joint not seen; placed from the ring design"
HIDDEN_CORNER = "at the corner of a joint that was not seen"
NO_WALL = "wall hidden or not scanned beside the joint"
UNCLEAR_WALL = "wall cannot be told from fittings here"
TOO_UNSURE = "points too few or too scattered for a sure reading"


@dataclass(frozen=True)
class Spots:
    """Where readings are taken. `joint` is 0 on an inter-ring joint."""

    joint: np.ndarray
    along_m: np.ndarray
    angle: np.ndarray
    doubt: np.ndarray
    """Why no step can be read at a spot, whatever the wall beside it shows; else empty."""


def inter_spots(edge: Edge, before: Ring, after: Ring, grid: Grid) -> Spots:
    seams = before.seams + after.seams
    is_joint = [seam.number > 0 for seam in seams]
    crossing = np.r_[junctions(before, edge, grid), junctions(after, edge, grid)][is_joint]
    unsure = np.array(
        [0 if seam.seen else seam.guard_m / (3 if seam.predicted else 1) / grid.radius_m for seam in seams]
    )[is_joint]
    choices = INTER_ANGLES[:, None] + MOST_NUDGE * np.array([0, -1, 1])
    clearance = (np.abs(wrap(choices[..., None] - crossing)) - unsure).min(axis=2, initial=MOST_NUDGE)
    angle = np.take_along_axis(choices, clearance.argmax(axis=1)[:, None], 1)[:, 0]
    doubt = (
        np.where(clearance.max(axis=1) > 0, "", HIDDEN_CORNER) if edge.face.seen else np.full(len(angle), HIDDEN_FACE)
    )
    return Spots(np.zeros(len(angle), int), np.interp(angle, grid.angles(), edge.along_m), angle, doubt)


def inter_places(spots: Spots, ring: Ring, side: int, grid: Grid) -> Places:
    pieces = ring.piece_at(spots.along_m, spots.angle, grid)
    faint = ring.seam_angles(spots.along_m, grid)[:, [not seam.plain for seam in ring.seams]]
    clear_m = np.abs(wrap(faint - spots.angle[:, None])).min(axis=1, initial=np.pi) * grid.radius_m
    sure = (clear_m > FAINT_SEAM_REACH_M) & (ring.key_angle is not None)
    return Places(spots.along_m, spots.angle, pieces, np.full(len(pieces), side), np.full(len(pieces), np.nan), sure)


def intra_spots(ring: Ring, grid: Grid) -> tuple[Spots, Places, Places]:
    """The readings in order of joint number, and their anticlockwise and clockwise sides."""
    numbers = np.array([seam.number for seam in ring.seams])
    seams = np.repeat(np.argsort(numbers)[np.sum(numbers == 0) :], len(INTRA_SHARES))
    low, high = (face.at(np.array([seam.angle for seam in ring.seams]))[seams] for face in (ring.low, ring.high))
    along = low + np.resize(INTRA_SHARES, len(seams)) * (high - low)
    angle = wrap(ring.seam_angles(along, grid)[np.arange(len(seams)), seams])
    lean, ones = np.array([seam.lean for seam in ring.seams])[seams], np.ones(len(seams), int)
    before, after = (
        Places(along, angle, (seams - 1) % len(numbers), -ones, lean, ones > 0),
        Places(along, angle, seams, ones, lean, ones > 0),
    )
    doubt = np.array(["" if seam.seen or seam.predicted else HIDDEN_SEAM for seam in ring.seams])[seams]
    return Spots(numbers[seams], along, angle, doubt), before, after


def read_steps(spots: Spots, before: Sides, after: Sides, usual_unevenness_mm: float, shake_mm: float) -> Columns:
    """Both depths are from the axis at the joint, so a ring that has shifted whole shows its shift.

    `depth_mm` is midway between the sides, and the fitted levels are relative to it.
    """
    step, sigma = after.depth_mm - before.depth_mm, np.sqrt(before.variance + after.variance + shake_mm**2)
    roughest = np.maximum(before.unevenness_mm, after.unevenness_mm)
    faults = {
        NO_WALL: np.minimum(before.near_clean, after.near_clean) < LEAST_NEAR_POINTS,
        UNCLEAR_WALL: ~(before.trusted & after.trusted) | (roughest > max(ROUGHEST * usual_unevenness_mm, ROUGHEST_MM)),
        TOO_UNSURE: sigma
        > np.clip(1.5 * np.hypot(usual_unevenness_mm, shake_mm), MOST_SIGMA_MM, MOST_SIGMA_IF_ROUGH_MM),
    }
    reason = np.where(spots.doubt == "", np.select(list(faults.values()), list(faults), ""), spots.doubt)
    measured = {
        "step_mm": step,
        "sigma_mm": sigma,
        "before_level_mm": -step / 2,
        "before_slope": before.slope,
        "after_level_mm": step / 2,
        "after_slope": after.slope,
    }
    place = {"joint": spots.joint, "along_m": spots.along_m, "angle": spots.angle, "reason": reason}
    values = {name: np.where(reason == "", column, np.nan) for name, column in measured.items()}
    return place | values | {"depth_mm": (before.depth_mm + after.depth_mm) / 2}


def stacked(tables: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
