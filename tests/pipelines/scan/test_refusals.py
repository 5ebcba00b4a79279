"""Scans that hold no steps, and clouds that hold no tunnel."""

import numpy as np
import pytest

from pipelines.errors import InputError, NotATunnelError
from tests.pipelines.scan.drawn import Drawn, measure, measure_files, measured, save

CAST = Drawn(groove_mm=0, lift_mm=0, length_m=8)


def sections_only(result, note):
    assert result.table("rings").empty
    assert result.table("readings").empty
    assert note in result.summary().notes[0]
    return result.table("sections")


def test_a_cast_lining_gets_sections_and_no_steps(tmp_path):
    sections = sections_only(measure(tmp_path, *CAST.points()), "no joints between rings")
    assert sections["radius_m"][:8].tolist() == pytest.approx([2.75] * 8, abs=0.002)
    assert sections["width_m"][:8].tolist() == pytest.approx([5.5] * 8, abs=0.02)
    assert sections["height_m"][:8].tolist() == pytest.approx([2.75 + 1.945] * 8, abs=0.02)
    assert sections[["x", "z"]].abs().to_numpy().max() < 0.003


def test_formwork_joints_are_not_rings(tmp_path):
    bays = Drawn(
        length_m=19, width_m=6, first_m=2.5, groove_mm=0, lift_mm=0, shifts={1: (5, 4), 3: (-4, 3)}, spacing_m=0.02
    )
    sections_only(measure(tmp_path, *bays.points()), "no joints between rings")


def test_a_horseshoe_has_no_radius(tmp_path):
    def straight_legs(y, angle_deg, depth):
        return np.where(abs(angle_deg) > 90, 2750 / np.maximum(abs(np.sin(np.radians(angle_deg))), 0.5) - 2750, depth)

    sections = sections_only(measure(tmp_path, *CAST.points(straight_legs)), "not circular")
    assert sections["radius_m"].isna().all()
    assert sections["width_m"][:8].tolist() == pytest.approx([5.5] * 8, abs=0.03)


@pytest.mark.parametrize("every_m", [0.1, 0.5])
def test_sparse_profiles_invent_no_step(tmp_path, every_m):
    xyz, _ = Drawn(length_m=10).points(lambda y, _, depth: np.where(y % every_m < 0.01, depth, np.nan))
    sections = sections_only(measure(tmp_path, xyz), "No steps were measured")
    assert sections["radius_m"].median() == pytest.approx(2.75, abs=0.005)


def test_a_coarse_las_scale_is_named(tmp_path):
    sections_only(measure_files(tmp_path, [save(tmp_path, *Drawn().points(), scale=0.01)]), "rounded to 10 mm")


def test_single_precision_at_map_magnitude_is_named(tmp_path):
    xyz = (Drawn().points()[0] + [500_000, 0, 0]).astype(np.float32).astype(float)
    sections_only(measure(tmp_path, xyz), "rounded to 31.2 mm")


def test_a_millimetre_las_scale_is_measured(tmp_path):
    assert len(measured(measure_files(tmp_path, [save(tmp_path, *Drawn().points(), scale=0.001)]))) > 300


@pytest.mark.parametrize(("factor", "units"), [(1000, "mm"), (100, "cm"), (1 / 0.3048, "ft")])
def test_other_units_are_named_and_then_read(tmp_path, factor, units):
    path = save(tmp_path, Drawn().points()[0] * factor, scale=1e-4 * factor)
    with pytest.raises(NotATunnelError, match=f"--units {units}"):
        measure_files(tmp_path, [path])
    rings = measure_files(tmp_path, [path], units=units).table("rings")
    assert rings["y"][1:4].tolist() == pytest.approx(factor * np.array([1.3, 2.5, 3.7]), rel=0.005)


def test_a_tunnel_on_end_suggests_y_up(tmp_path):
    x, y, z = Drawn().points()[0].T
    path = save(tmp_path, np.c_[x, z, -y])
    with pytest.raises(InputError, match="--up y"):
        measure_files(tmp_path, [path])
    assert measure_files(tmp_path, [path], up="y").table("rings")["key_angle_deg"][2] == pytest.approx(22.5, abs=0.3)


def box_faces(rng, size):
    points = rng.uniform(-0.5, 0.5, (200_000, 3))
    points[np.arange(len(points)), rng.integers(3, size=len(points))] = rng.choice([-0.5, 0.5], len(points))
    return points * size


def sphere(rng):
    points = rng.normal(size=(100_000, 3))
    return 3 * points / np.linalg.norm(points, axis=1, keepdims=True)


CLOUDS = {
    "field": lambda rng: rng.uniform(0, 30, (100_000, 3)) * [1, 1, 0.002],
    "fog": lambda rng: rng.uniform(0, 6, (100_000, 3)),
    "dome": sphere,
    "room": lambda rng: box_faces(rng, [5, 8, 3]),
    "line": lambda rng: np.outer(np.linspace(0, 90, 5000), [1, 1, 0]),
    "one point": lambda rng: np.ones((1, 3)),
    "one place": lambda rng: np.ones((5000, 3)),
}


@pytest.mark.parametrize("cloud", CLOUDS.values(), ids=CLOUDS)
def test_a_cloud_that_is_no_tunnel_is_refused(tmp_path, cloud):
    with pytest.raises(NotATunnelError, match=r"scan-\d+\.las: no tunnel was found in this cloud"):
        measure(tmp_path, cloud(np.random.default_rng(0)))
