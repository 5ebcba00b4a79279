"""The cases of hand edits that a simulated scan does not bring about."""

from itertools import pairwise

import numpy as np
import pytest

from pipelines.scan.chain import Face
from pipelines.scan.designs import shipped_designs
from pipelines.scan.edits import Spot, WallEdit, edited_rings, edited_seams, held_to_edits
from pipelines.scan.grid import Grid
from pipelines.scan.prediction import predict_seams
from pipelines.scan.ring import Edge, Ring, Seam, with_cuts
from pipelines.scan.seams import SeamCandidates

GRID, DESIGN = Grid(2.75), shipped_designs()[0]
NO_FACES = np.empty(0, [(name, float) for name in ("along_m", "score")])
NO_SEAMS = SeamCandidates(*[np.empty(0)] * 5, base=np.zeros(12), radius_m=2.75, width_m=1.2)
JOINTS_DEG = [11.25, 78.75, 146.25, -146.25, -78.75, -11.25]


def inter(remove=None, add=None):
    return WallEdit("inter", remove and Spot(remove, 0), add and Spot(add, 0), None)


def intra(remove=None, add=None):
    return WallEdit("intra", remove and Spot(0.6, np.radians(remove)), add and Spot(0.6, np.radians(add)), None)


@pytest.mark.parametrize(
    ("found_m", "edits", "spans_m"),
    [
        ([], [inter(add=1.0), inter(add=2.5)], [[0, 1, 2.5, 4]]),
        ([0, 1, 2, 3], [inter(add=3.0), inter(add=4.0)], [[0, 1, 2, 3, 4, 5]]),
        ([0, 1, 2, 3], [inter(add=12.0)], [[0, 1, 2, 3], [11, 12, 13]]),
        ([0, 1, 2, 3], [inter(remove=1.05, add=1.3), inter(remove=1.3, add=0.8)], [[0, 0.8, 2, 3]]),
        ([0, 1, 2, 3], [inter(remove=1.5)], [[0, 1, 2, 3]]),
        ([0, 1, 2], [inter(remove=1.0)], []),
    ],
    ids=["none found", "past the end", "far off", "moved twice", "no longer found", "the only one"],
)
def test_rings_follow_the_edits(found_m, edits, spans_m):
    faces = [Face(at_m, seen=True, is_joint=at_m not in (found_m[0], found_m[-1])) for at_m in found_m]
    rings = edited_rings(faces, NO_FACES, 0, 20, edits)
    assert [(ring.low.along_m, ring.high.along_m) for ring in rings] == [
        pytest.approx(pair) for run in spans_m for pair in pairwise(run)
    ]


def edited(angles_deg, key_angle, *edits):
    seams = [
        Seam(k + 1, angle, seen=True, plain=True, drawn_angle=None if key_angle is None else angle)
        for k, angle in enumerate(np.radians(angles_deg))
    ]
    ring = Ring(Face(0), Face(1.2), with_cuts(seams), key_angle)
    drawn = edited_seams(ring, NO_SEAMS, DESIGN, edits, GRID)
    ring, _ = held_to_edits(drawn, predict_seams(drawn, GRID), Edge.rough(ring.low, GRID), edits, GRID)
    seams = sorted((seam for seam in ring.seams if seam.number), key=lambda seam: seam.number)
    return [round(float(np.degrees(seam.angle)), 2) for seam in seams], ring.key_angle


def test_the_last_joint_of_a_design_finds_the_key():
    assert edited(sorted(JOINTS_DEG[1:]), None, intra(add=11.25)) == (JOINTS_DEG, pytest.approx(0))


def test_a_moved_side_moves_the_key_and_a_removed_one_loses_it():
    assert edited(JOINTS_DEG, 0.0, intra(11.25, 15.25)) == ([15.25, *JOINTS_DEG[1:]], pytest.approx(np.radians(2)))
    assert edited(JOINTS_DEG, 0.0, intra(11.25)) == (sorted(JOINTS_DEG[1:]), None)


def test_a_joint_drawn_in_a_ring_without_a_design_is_kept():
    assert edited([], None, intra(add=40.0)) == ([40.0], None)
