from pathlib import Path

import numpy as np
import pytest

from pipelines.scan.faces import face_candidates
from pipelines.scan.grid import Grid
from pipelines.scan.pockets import POCKET
from pipelines.scan.wall import Patch, Wall

GRID = Grid(2.75)


@pytest.mark.parametrize(
    ("gap", "left", "joints"),
    [(np.s_[160:195], 0, 1), (np.s_[160:195], 0.2, 1), (np.s_[140:175], 0, 2), (np.s_[160:195], 0.6, 2)],
    ids=["at a gap's edge", "at a ragged gap's", "clear of a gap", "beside a cabinet"],
)
def test_the_edge_of_a_gap_round_the_wall_is_no_joint(gap, left, joints):
    shape = (300, GRID.columns)
    count, depth_mm = np.full(shape, 4, np.float32), np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)
    depth_mm[[100, 200]] += 15
    count[gap, round(left * GRID.columns) :] = 0
    patch = Patch(0, count, depth_mm, np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    found = face_candidates(patch, np.zeros(shape[1], np.float32), np.empty(0, POCKET), Wall(Path(), GRID, 3, 1, 0), 0)
    assert np.count_nonzero(found["score"] > 0.25) == joints
