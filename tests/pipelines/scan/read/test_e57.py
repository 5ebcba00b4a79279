import numpy as np
import pye57
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pye57 import libe57
from scipy.spatial.transform import Rotation


def write(path, stations, scale=None):
    """Each station is its fields and its pose's parts, by name. `scale` stores the fields as scaled integers."""
    with pye57.E57(str(path), "w") as e57:
        image = e57.image_file

        def structure(members):
            node = libe57.StructureNode(image)
            for name, value in members.items():
                node.set(name, structure(value) if isinstance(value, dict) else libe57.FloatNode(image, float(value)))
            return node

        for fields, pose in stations:
            prototype, buffers = libe57.StructureNode(image), libe57.VectorSourceDestBuffer()
            arrays = {name: np.array(values, dtype=float) for name, values in fields.items()}
            for name, array in arrays.items():
                if "Invalid" in name:
                    prototype.set(name, libe57.IntegerNode(image, 0, 0, 2))
                elif scale:
                    prototype.set(name, libe57.ScaledIntegerNode(image, 0, -(10**9), 10**9, scale, 0.0))
                else:
                    prototype.set(name, libe57.FloatNode(image, 0.0))
                buffers.append(libe57.SourceDestBuffer(image, name, array, len(array), True, True))
            station = structure({"pose": pose} if pose else {})
            points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
            station.set("points", points)
            e57.data3d.append(station)
            writer = points.writer(buffers)
            writer.write(len(array))
            writer.close()
    return path


def named(names, values):
    return dict(zip(names, values, strict=True))


def cartesian(xyz):
    return named(["cartesianX", "cartesianY", "cartesianZ"], xyz.T)


def spherical(xyz):
    (x, y, z), distance = xyz.T, np.linalg.norm(xyz, axis=1)
    angles = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    return named(["sphericalRange", "sphericalAzimuth", "sphericalElevation"], (distance, *angles))


@pytest.mark.parametrize("coordinates", [cartesian, spherical])
def test_each_pose_is_applied_once(tmp_path, wall, read, coordinates):
    turn = Rotation.from_euler("zx", [70, 5], degrees=True)
    shift = named("zyx", wall.origin[::-1])
    stations = [
        (coordinates(turn.inv().apply(wall.local)), {"rotation": named("xyzw", turn.as_quat()), "translation": shift}),
        (coordinates(wall.local), {"translation": shift}),
        (coordinates(wall.xyz), None),
    ]
    stations = [({**fields, "intensity": wall.intensity}, pose) for fields, pose in stations]
    scan = read(write(tmp_path / "隧道 1.E57", stations))
    assert_allclose(scan.xyz, np.tile(wall.xyz, (3, 1)), rtol=0, atol=1e-6)
    assert_array_equal(scan.intensity, np.tile(wall.intensity, 3))
    assert (scan.source.count, scan.chunks, scan.source.grid_m) == (900, 9, 0.0)


@pytest.mark.parametrize("coordinates", [cartesian, spherical])
def test_invalid_returns_are_dropped_before_the_pose(tmp_path, wall, read, coordinates):
    wall.local[:4] = 0
    state = np.zeros(300)
    state[4:6] = 1, 2
    fields = {**coordinates(wall.local), f"{coordinates.__name__}InvalidState": state}
    scan = read(write(tmp_path / "scan.e57", [(fields, {"translation": named("xyz", wall.origin)})]))
    assert_allclose(scan.xyz, wall.xyz[6:], rtol=0, atol=1e-6)
    assert scan.dropped == 6 and scan.intensity is None


def test_scaled_integers_give_the_grid(tmp_path, wall, read):
    scan = read(write(tmp_path / "scan.e57", [(cartesian(wall.local), None)], scale=0.01))
    assert scan.source.grid_m == 0.01
    assert_allclose(scan.xyz, wall.local, rtol=0, atol=0.00501)


def test_single_precision_gives_the_grid(tmp_path, wall, read):
    path = tmp_path / "scan.e57"
    with pye57.E57(str(path), "w") as e57:
        e57.write_scan_raw({name: values.copy() for name, values in cartesian(wall.xyz).items()})
    assert read(path).source.grid_m == 4.0


def test_cut_damaged_and_empty(tmp_path, wall, refusal):
    path = write(tmp_path / "scan.e57", [(cartesian(wall.local), None)])
    whole = path.read_bytes()
    path.write_bytes(whole[:2048])
    assert f"truncated: it states {len(whole):,} bytes and holds only 2,048" in refusal(path)
    path.write_bytes(whole[:3000] + b"damage" + whole[3006:])
    assert "damaged" in refusal(path)
    assert "no valid points" in refusal(write(tmp_path / "none.e57", []))
