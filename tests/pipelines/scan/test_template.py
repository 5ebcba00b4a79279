import numpy as np
import pytest

from pipelines.scan.chain import Face
from pipelines.scan.designs import RingDesign
from pipelines.scan.ring import Ring
from pipelines.scan.seams import SeamCandidates
from pipelines.scan.template import lay_out

DESIGN = RingDesign(name="even", diameter_m=5.5, width_m=1.2, segment_angles_deg=(20, 68.75, 67.5, 67.5, 67.5, 68.75))
OTHERS_DEG, KEY_SIDES_DEG = [78.75, 146.25, -146.25, -78.75], [-10, 10]


@pytest.mark.parametrize(
    ("width_m", "lines_deg", "keyed"),
    [(1.2, OTHERS_DEG, True), (0.2, OTHERS_DEG, False), (0.2, OTHERS_DEG + KEY_SIDES_DEG, True)],
    ids=["a whole ring", "a sliver", "a sliver that shows its key"],
)
def test_a_sliver_needs_more_evidence_for_its_key(width_m, lines_deg, keyed):
    none, full = np.zeros(len(lines_deg)), np.ones(len(lines_deg))
    found = SeamCandidates(np.radians(lines_deg), none, full, none > 0, np.ones(360), np.zeros(3), 2.75, width_m)

    ring = lay_out(Ring(Face(0), Face(width_m)), found, DESIGN)

    assert ring.key_angle == (pytest.approx(0, abs=1e-3) if keyed else None)
    assert sum(seam.seen for seam in ring.seams) == len(lines_deg)
