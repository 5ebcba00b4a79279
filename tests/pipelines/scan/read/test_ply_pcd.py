import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pypcd4 import Encoding, PointCloud

PLY = ["ascii", "binary_little_endian", "binary_big_endian"]
PCD = ["pcd ascii", "pcd binary", "pcd binary_compressed"]


def write(folder, form, xyz, intensity, kind="f8", name="intensity"):
    if form in PCD:
        path = folder / "scan.pcd"
        cloud = PointCloud.from_points([intensity, *xyz.T], (name, "x", "y", "z"), ["f4", kind, kind, kind])
        cloud.save(path, Encoding(form.split()[1]))
        return path
    word, order = {"f8": "double", "f4": "float"}[kind], ">" if "big" in form else "<"
    header = ["ply", f"format {form} 1.0", "comment 隧道", "element camera 1", "property uchar lens"]
    header += [f"element vertex {len(xyz)}", f"property ushort {name}", *(f"property {word} {axis}" for axis in "xyz")]
    header += ["element face 1", "property list uchar uchar vertex_indices", "end_header", ""]
    records = np.rec.fromarrays([intensity, *xyz.T], formats=[order + code for code in ("u2", kind, kind, kind)])
    if form == "ascii":
        body = "\n".join(["9", *(" ".join(map(str, row)) for row in records.tolist()), "3 0 1 2\n"]).encode()
    else:
        body = b"\x09" + records.tobytes() + bytes([3, 0, 1, 2])
    path = folder / "scan.ply"
    path.write_bytes("\n".join(header).encode() + body)
    return path


@pytest.mark.parametrize("form", PLY + PCD)
@pytest.mark.parametrize("name", ["intensity", "scalar_Intensity", "red"])
def test_precision_and_intensity_are_kept(tmp_path, wall, read, form, name):
    scan = read(write(tmp_path, form, wall.xyz, wall.intensity, name=name))
    assert_array_equal(scan.xyz, wall.xyz)
    assert_array_equal(scan.intensity, None if name == "red" else wall.intensity)
    assert scan.source.count == 300 and scan.source.grid_m < 1e-8 and scan.chunks > 1


@pytest.mark.parametrize("form", PLY[:2])
def test_a_cloud_without_z_is_read_as_flat(tmp_path, wall, read, form):
    path = write(tmp_path, form, wall.local, wall.intensity)
    path.write_bytes(path.read_bytes().replace(b"double z", b"double j"))
    assert_array_equal(read(path).xyz, wall.local * [1, 1, 0])


@pytest.mark.parametrize("form", PLY[1:] + PCD[1:])
def test_single_precision_shows_in_the_grid(tmp_path, wall, read, form):
    assert read(write(tmp_path, form, wall.xyz, wall.intensity, "f4")).source.grid_m == 4.0
    wall.local[0] = 1e9
    assert 0 < read(write(tmp_path, form, wall.local, wall.intensity, "f4")).source.grid_m < 1e-6


@pytest.mark.parametrize("form", PLY + PCD)
def test_missed_returns_are_dropped(tmp_path, wall, read, form):
    xyz = wall.xyz.copy()
    xyz[:3], xyz[3:5, 1] = 0, np.nan
    scan = read(write(tmp_path, form, xyz, wall.intensity))
    assert_array_equal(scan.xyz, wall.xyz[5:])
    assert_array_equal(scan.intensity, wall.intensity[5:])
    assert scan.dropped == 5


@pytest.mark.parametrize("form", PLY + PCD)
def test_a_cut_anywhere_is_refused(tmp_path, wall, refusal, form):
    path = write(tmp_path, form, wall.xyz, wall.intensity)
    whole = path.read_bytes()
    for length in range(1, len(whole) - 50, 97):
        path.write_bytes(whole[:length])
        assert ("truncated" if length > 400 else "again") in refusal(path)


def test_binary_cut_gives_both_counts(tmp_path, wall, refusal):
    path = write(tmp_path, "pcd binary", wall.xyz, wall.intensity)
    path.write_bytes(path.read_bytes()[: -28 * 100])
    assert "states 300 points and holds only 200" in refusal(path)


def test_old_pcd_with_a_descriptor_before_the_coordinates(tmp_path, read):
    path = tmp_path / "scan.pcd"
    header = "VERSION .5\nFIELDS shape x y z\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 2 1 1 1\nPOINTS 1\nDATA ascii\n"
    path.write_text(header + "8 9 4320978.615 2 3\n")
    assert read(path).xyz.tolist() == [[4320978.615, 2, 3]]


def test_vertices_without_y(tmp_path, refusal):
    path = tmp_path / "scan.ply"
    path.write_text("ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float z\nend_header\n1 2\n")
    assert "their fields are x, z" in refusal(path)
