from pathlib import Path

import numpy as np
import pytest

from pipelines.scan.faces import face_candidates
from pipelines.scan.grid import Grid
from pipelines.scan.pockets import POCKET
from pipelines.scan.wall import Patch, Wall

GRID = Grid(2.75)


@pytest.mark.parametrize(("share_of_turn", "joints"), [(0.2, 1), (1, 2)], ids=["a ragged edge", "a whole joint"])
def test_only_a_clear_line_beside_a_gap_is_a_joint(share_of_turn, joints):
    shape = (300, GRID.columns)
    count, depth_mm = np.full(shape, 4, np.float32), np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)
    depth_mm[100] += 15
    depth_mm[200, : round(GRID.columns * share_of_turn)] += 15
    count[160:195] = 0
    patch = Patch(0, count, depth_mm, np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    found = face_candidates(patch, np.zeros(shape[1], np.float32), np.empty(0, POCKET), Wall(Path(), GRID, 3, 1, 0), 0)
    assert np.count_nonzero(found["score"] > 0.25) == joints
