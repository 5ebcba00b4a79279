from pathlib import Path

import numpy as np
import pytest

from pipelines.scan.faces import face_candidates
from pipelines.scan.grid import Grid
from pipelines.scan.pockets import POCKET
from pipelines.scan.wall import Patch, Wall

GRID = Grid(2.75)


@pytest.mark.parametrize(("gap", "expected_m"), [(False, [1.0, 2.0]), (True, [1.0])])
def test_the_ragged_edge_of_a_gap_is_no_joint(gap, expected_m):
    shape = (300, GRID.columns)
    count, depth_mm = np.full(shape, 4, np.float32), np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)
    depth_mm[100] += 15
    depth_mm[200, : GRID.columns * 2 // 5] += 15
    count[160:195] *= not gap
    patch = Patch(0, count, depth_mm, np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    found = face_candidates(patch, np.zeros(shape[1], np.float32), np.empty(0, POCKET), Wall(Path(), GRID, 3, 1, 0), 0)
    assert found["along_m"][found["score"] > 0.25] == pytest.approx(expected_m, abs=0.02)
