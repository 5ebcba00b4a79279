"""Joints that an engineer moved, added or removed, put into the lining before its steps are measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pipelines.scan.chain import LEAST_ROOM_M, Face
from pipelines.scan.designs import RingDesign
from pipelines.scan.grid import Grid
from pipelines.scan.ring import ROUGH_GUARD_M, Edge, Ring, Seam, with_cuts
from pipelines.scan.robust import wrap
from pipelines.scan.seams import MOST_LEAN, SeamCandidates
from pipelines.scan.settings import SAME_JOINT_M, WIDEST_RING_M, JointEdit, Point
from pipelines.scan.wall_map import WallMap

# A click is good to a pixel or two. The wall's own line is taken where it shows this near, and the click elsewhere.
SNAP_M = 0.025
USUAL_WIDTH_M = 1.2
# Joints that keep this closely to a design's angles are that design's.
DESIGN_KEPT = np.radians(3)


@dataclass(frozen=True)
class Spot:
    along_m: float
    angle: float


@dataclass(frozen=True)
class WallEdit:
    """A `JointEdit` on this measurement's wall."""

    kind: str
    remove: Spot | None
    add: Spot | None
    towards: Spot | None


def on_wall(edits: Sequence[JointEdit], wall_map: WallMap) -> tuple[WallEdit, ...]:
    def spot(point: Point | None) -> Spot | None:
        return None if point is None else Spot(*wall_map.unroll(point))

    return tuple(WallEdit(edit.kind, spot(edit.remove), spot(edit.add), spot(edit.towards)) for edit in edits)


def edited_rings(
    faces: list[Face], candidates: np.ndarray, start_m: float, end_m: float, edits: Sequence[WallEdit]
) -> list[Ring]:
    """The rings of one bore, from the faces that were found in it and the candidates that they were chosen from."""
    joints, edited = [face for face in faces if face.is_joint], False
    for edit in (edit for edit in edits if edit.kind == "inter"):
        gone = []
        for spot in filter(None, (edit.remove, edit.add)):
            gone += [face for face in joints if _off_face_m(face, spot) < SAME_JOINT_M]
        joints, edited = [face for face in joints if face not in gone], edited or bool(gone)
        if edit.add and start_m + LEAST_ROOM_M < edit.add.along_m < end_m - LEAST_ROOM_M:
            joints, edited = [*joints, _drawn_face(edit.add, candidates, gone[0] if gone else Face(0))], True
    if not edited:
        return [Ring(low, high) for low, high in pairwise(faces)]
    joints.sort(key=lambda face: face.along_m)
    widths = np.diff([face.along_m for face in joints])
    usual_m = float(np.median(widths[widths <= WIDEST_RING_M])) if (widths <= WIDEST_RING_M).any() else USUAL_WIDTH_M

    def cut(joint: Face, side: int, next_m: float) -> Face:
        """Where the ring beyond a run's last joint ends: where it did, or else one ring on."""
        was_m = [face.along_m for face in faces if not face.is_joint]
        kept_m = [at_m for at_m in was_m if LEAST_ROOM_M < side * (at_m - joint.along_m) <= WIDEST_RING_M]
        reach_m = min((abs(at_m - joint.along_m) for at_m in kept_m), default=usual_m)
        return Face(joint.along_m + side * min(reach_m, abs(next_m - joint.along_m)), is_joint=False)

    firsts = [0, *(np.flatnonzero(widths > WIDEST_RING_M) + 1).tolist()] if joints else []
    bounds_m = [start_m, *((joints[k - 1].along_m + joints[k].along_m) / 2 for k in firsts[1:]), end_m]
    rings = []
    for (first, last), (low_m, high_m) in zip(pairwise([*firsts, len(joints)]), pairwise(bounds_m), strict=False):
        run = [cut(joints[first], -1, low_m), *joints[first:last], cut(joints[last - 1], 1, high_m)]
        rings += [Ring(low, high) for low, high in pairwise(run)]
    return rings


def edited_seams(
    ring: Ring, found: SeamCandidates, design: RingDesign | None, edits: Sequence[WallEdit], grid: Grid
) -> Ring:
    """The ring with its edits. It keeps its key while both of the key's sides are left."""
    own = [edit for edit in edits if edit.kind == "intra" and (_holds(ring, edit.remove) or _holds(ring, edit.add))]
    if not own:
        return ring
    seams = [seam for seam in ring.seams if seam.number]
    last = unused = max((seam.number for seam in seams), default=0)
    for edit in own:
        gone = []
        for spot in (spot for spot in (edit.remove, edit.add) if spot and _holds(ring, spot)):
            gone += [seam for seam in seams if _off_seam_m(ring, seam.angle, seam.lean, spot, grid) < SAME_JOINT_M]
        seams = [seam for seam in seams if seam not in gone]
        if edit.add and _holds(ring, edit.add):
            unused += 1
            seams.append(_drawn_seam(ring, edit.add, edit.towards, found, gone[0] if gone else Seam(unused, 0), grid))
    seams.sort(key=lambda seam: seam.angle)
    numbers = [seam.number for seam in seams]
    if ring.key_angle is not None and 1 in numbers and numbers[numbers.index(1) - 1] == last:
        first: int | None = numbers.index(1)
    else:
        first = _after_key(np.array([seam.angle for seam in seams]), design)
    seams = [replace(seam, number=(k - (first or 0)) % len(seams) + 1) for k, seam in enumerate(seams)]
    if first is None:
        return replace(ring, seams=with_cuts(seams), key_angle=None)
    if seams[first].drawn_angle is None or seams[first - 1].drawn_angle is None:
        # A side of the key that was drawn by hand says nothing about where the design has the other.
        seams[first], seams[first - 1] = (replace(seams[k], drawn_angle=None) for k in (first, first - 1))
    key = seams[first].angle - (seams[first].angle - seams[first - 1].angle) % (2 * np.pi) / 2
    return replace(ring, seams=with_cuts(seams), key_angle=float(wrap(np.array(key))))


def held_to_edits(drawn: Ring, placed: Ring, edge: Edge, edits: Sequence[WallEdit], grid: Grid) -> tuple[Ring, Edge]:
    """What placing the joints on the points gave, except where that left or dropped a joint that was drawn by hand."""
    seams = list(placed.seams)
    for edit in edits:
        if edit.add is None:
            continue
        if edit.kind == "inter":
            is_drawn = drawn.low.is_joint and _off_face_m(drawn.low, edit.add) < SNAP_M
            if is_drawn and abs(np.interp(edit.add.angle, grid.angles(), edge.along_m) - edit.add.along_m) > SNAP_M:
                edge = Edge.rough(drawn.low, grid)
        elif _holds(drawn, edit.add):
            for k, (before, after) in enumerate(zip(drawn.seams, placed.seams, strict=True)):
                if before.number and _off_seam_m(drawn, before.angle, before.lean, edit.add, grid) < SNAP_M:
                    stayed = _off_seam_m(drawn, after.angle, after.lean, edit.add, grid) < SNAP_M
                    kept = after if stayed else replace(before, seen=False)
                    seams[k] = replace(kept, number=before.number, predicted=True)
    return replace(placed, seams=tuple(seams)), edge


def _holds(ring: Ring, spot: Spot | None) -> bool:
    if spot is None:
        return False
    return bool(ring.low.at(np.array(spot.angle)) <= spot.along_m < ring.high.at(np.array(spot.angle)))


def _off_face_m(face: Face, spot: Spot) -> float:
    return abs(float(face.at(np.array(spot.angle))) - spot.along_m)


def _off_seam_m(ring: Ring, angle: float, lean: float, spot: Spot, grid: Grid) -> float:
    there = angle + lean * (spot.along_m - ring.middle_m) / grid.radius_m
    return abs(float(wrap(np.array(there - spot.angle)))) * grid.radius_m


def _drawn_face(spot: Spot, candidates: np.ndarray, before: Face) -> Face:
    """The best line that the wall shows through the spot; else a plane through it that leans as `before` did."""
    near = candidates[np.abs(candidates["along_m"] - spot.along_m) < 1]
    for candidate in near[np.argsort(-near["score"])]:
        face = Face(candidate["along_m"], candidate["lean_up_m"], candidate["lean_right_m"], seen=True)
        if _off_face_m(face, spot) < SNAP_M:
            return face
    along_m = before.along_m + spot.along_m - float(before.at(np.array(spot.angle)))
    return replace(before, along_m=along_m, seen=True)


def _drawn_seam(ring: Ring, spot: Spot, towards: Spot | None, found: SeamCandidates, before: Seam, grid: Grid) -> Seam:
    lean = before.lean
    if towards and towards.along_m != spot.along_m:
        lean = float(wrap(np.array(towards.angle - spot.angle))) * grid.radius_m / (towards.along_m - spot.along_m)
    else:
        lines = zip(found.about_axis(found.angle).tolist(), found.lean.tolist(), strict=True)
        lean = next((own for angle, own in lines if _off_seam_m(ring, angle, own, spot, grid) < SNAP_M), lean)
    lean = float(np.clip(lean, -MOST_LEAN, MOST_LEAN))
    angle = float(wrap(np.array(spot.angle - lean * (spot.along_m - ring.middle_m) / grid.radius_m)))
    # With no drawn angle, the ring's design does not overrule it.
    return Seam(before.number, angle, lean, seen=True, guard_m=ROUGH_GUARD_M, predicted=True)


def _after_key(angles: np.ndarray, design: RingDesign | None) -> int | None:
    """Which of these rising angles is the key's clockwise side, if they are the design's, seen from either end."""
    if design is None or len(angles) != len(design.segment_angles_deg):
        return None
    sizes, segments = np.radians(design.segment_angles_deg), np.diff(angles, prepend=angles[-1] - 2 * np.pi)
    fits = [
        first
        for first in range(len(angles))
        if any(np.abs(np.roll(segments, -first) - way).max() < DESIGN_KEPT for way in (sizes, np.roll(sizes[::-1], 1)))
    ]
    return fits[0] if len(fits) == 1 else None
