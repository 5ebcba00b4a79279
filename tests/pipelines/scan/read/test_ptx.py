import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation


def station(xyz, intensity, position, heading_deg):
    """A grid of two rows, of which the second is all missed returns."""
    axes = Rotation.from_euler("zx", [heading_deg, 3], degrees=True).as_matrix().T
    matrix = np.block([[axes, np.zeros((3, 1))], [position, 1]])
    lines = [str(len(xyz)), "2", *(" ".join(map(str, row)) for row in (position, *axes, *matrix))]
    for (x, y, z), value in zip((xyz - position) @ axes.T, intensity, strict=True):
        lines += [f"{x:.6f} {y:.6f} {z:.6f} {value / 4096}", "0 0 0 0.500000"]
    return lines


@pytest.fixture
def lines(wall):
    first = station(wall.xyz[:100], wall.intensity[:100], wall.origin, 30)
    return first + station(wall.xyz[100:], wall.intensity[100:], wall.origin + 2, -110)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_pose_is_applied_once(tmp_path, wall, lines, read, line_end):
    path = tmp_path / "scan.ptx"
    path.write_bytes(line_end.join(lines).encode())
    scan = read(path)
    assert_allclose(scan.xyz, wall.xyz, rtol=0, atol=2e-6)
    assert_array_equal(scan.intensity * 4096, wall.intensity)
    assert scan.dropped == 300


@pytest.mark.parametrize(("kept", "fault"), [(600, "600 points and holds only 580"), (215, "station's header")])
def test_cut(tmp_path, lines, refusal, kept, fault):
    path = tmp_path / "scan.ptx"
    path.write_text("\n".join(lines[:kept]) + "\n")
    assert fault in refusal(path)
