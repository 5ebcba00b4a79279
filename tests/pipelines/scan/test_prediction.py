import numpy as np
import pytest

from pipelines.scan.chain import Face
from pipelines.scan.grid import Grid
from pipelines.scan.prediction import predict_seams
from pipelines.scan.ring import Ring, Seam, with_cuts

DRAWN_DEG = (-66.9, -10.1, 46.7, 103.5, 160.4, -142.7, -85.8)


@pytest.mark.parametrize(
    ("off_deg", "believed"),
    [((0.1, 0), True), ((-0.9, 0.9), True), ((0.9, 0.9), False)],
    ids=["as drawn", "a wedge off its mid-width", "both to one side"],
)
def test_two_faint_lines_are_a_key_only_where_the_design_has_its_middle(off_deg, believed):
    off = {1: off_deg[0], 7: off_deg[1]}
    seams = [
        Seam(k, np.radians(deg + off.get(k, 0)), seen=True, plain=k not in off, drawn_angle=np.radians(deg))
        for k, deg in enumerate(DRAWN_DEG, 1)
    ]
    ring = predict_seams(Ring(Face(0), Face(1.8), with_cuts(seams), np.radians(-76.3)), Grid(3.75))
    assert [seam.seen or seam.predicted for seam in ring.seams if seam.number in off] == [believed] * 2
