"""Steps: their sign, their size, and what must not enter them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.pipelines.scan.drawn import Drawn, measure, measure_files, measured, save, worst_error_mm

LINING = Drawn(pockets=True)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return measure(tmp_path_factory.mktemp("plain"), *LINING.points())


def test_signs_and_numbers_follow_the_conventions(tmp_path):
    # Ring 2 has its key at 22.5 degrees, so segment 2 runs from 33.75 to 101.25.
    result = measure(tmp_path, *Drawn(lift_mm=0, lifts={(2, 2): 12}).points())
    steps = measured(result).query("abs(step_mm) > 2").groupby(["kind", "ring", "joint"])
    expected = {("inter", 2, 0): 12, ("inter", 3, 0): -12, ("intra", 2, 1): 12, ("intra", 2, 2): -12}
    assert steps["step_mm"].mean().to_dict() == pytest.approx(expected, abs=0.2)
    assert steps["angle_deg"].mean()["intra"].tolist() == pytest.approx([33.75, 101.25], abs=0.2)
    lifted = result.cloud(0, 5).query("ring == 2 and segment == 2")
    assert np.degrees(np.arctan2(lifted["x"], lifted["z"])).median() == pytest.approx(67.5, abs=5)


def test_a_ring_shifted_whole_shows_its_shift(tmp_path):
    result = measure(tmp_path, *Drawn(lift_mm=0, shifts={2: (0, 12)}).points())
    joint = measured(result, "inter").query("ring == 2")
    assert joint["step_mm"].to_numpy() == pytest.approx(12 * np.cos(np.radians(joint["angle_deg"])), abs=0.5)
    assert np.diff(result.table("rings")["z"][1:3]) == pytest.approx(0.012, abs=0.001)


@pytest.mark.parametrize("height_mm", [3, 7, 50, 200])
@pytest.mark.parametrize("size_m", [0.15, 0.6])
def test_a_box_beside_a_joint_stays_out_of_the_fit(tmp_path, height_mm, size_m):
    def boxes(y, angle_deg, depth):
        arc_m = np.radians(angle_deg) * LINING.radius_m
        by_inter = (y > 1.92) & (y < 1.92 + size_m) & (abs(arc_m + 1) < size_m)
        by_intra = (abs(y - 3.7) < size_m / 2) & (arc_m > 2.72) & (arc_m < 2.72 + size_m)
        return np.where(by_inter | by_intra, LINING.face_mm(y, angle_deg) - height_mm, depth)

    assert worst_error_mm(measure(tmp_path, *LINING.points(boxes)), LINING) < 1


def test_a_large_step_is_measured_and_not_taken_for_a_fitting(tmp_path):
    drawn = Drawn(lifts={(2, 1): -45, (1, 3): 40})
    result = measure(tmp_path, *drawn.points())
    assert len(measured(result, "intra").query("ring == 2 and abs(step_mm) > 30")) == 6
    assert worst_error_mm(result, drawn) < 1


def test_diameters_and_ovality(tmp_path):
    squat = Drawn(lift_mm=0).points(lambda y, angle_deg, depth: depth - 15 * np.cos(2 * np.radians(angle_deg)))
    rings = measure(tmp_path, *squat).table("rings")
    assert rings["horizontal_diameter_m"].tolist() == pytest.approx([5.53] * 5, abs=0.001)
    assert rings["vertical_diameter_m"].tolist() == pytest.approx([5.47] * 5, abs=0.001)
    assert rings["ovality_permille"].tolist() == pytest.approx([60 / 5.5] * 5, abs=0.2)


def test_every_reading_has_a_value_or_a_reason(plain):
    readings = plain.table("readings")
    assert (readings["step_mm"].isna() == (readings["reason"] != "")).all()
    assert (readings["step_mm"].isna() == readings["sigma_mm"].isna()).all()
    assert readings.query("abs(angle_deg) > 140")["step_mm"].isna().all()
    assert readings.query("kind == 'inter'").groupby("ring")["angle_deg"].diff().max() <= 5
    assert readings.query("kind == 'intra'").groupby("ring")["joint"].nunique().tolist() == [6] * 5


@pytest.mark.parametrize("kind", ["inter", "intra"])
def test_the_evidence_shows_the_step(plain, kind):
    reading = measured(plain, kind).sort_values("step_mm").iloc[0]
    points = plain.evidence(int(reading["reading"])).query("used")
    sides = points.groupby(points["across_mm"] > 0)["offset_mm"].mean()
    assert sides.tolist() == pytest.approx([reading["before_level_mm"], reading["after_level_mm"]], abs=0.7)
    assert reading["after_level_mm"] - reading["before_level_mm"] == pytest.approx(reading["step_mm"])


def same_steps(result, expected, tolerance_mm=0.2):
    ours, theirs = (r.table("readings") for r in (result, expected))
    assert ours[["kind", "ring", "joint"]].equals(theirs[["kind", "ring", "joint"]])
    assert (ours["step_mm"].isna() != theirs["step_mm"].isna()).mean() < 0.02
    # A reading at a corner may fall on either segment.
    assert ((ours["step_mm"] - theirs["step_mm"]).abs() > tolerance_mm).mean() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_moving_turning_and_bending_a_scan_leave_its_steps(tmp_path, plain, seed):
    rng = np.random.default_rng(seed)
    x, y, z = LINING.points()[0].T
    curve_m = rng.uniform(200, 600)
    bent = np.c_[curve_m - (curve_m - x) * np.cos(y / curve_m), (curve_m - x) * np.sin(y / curve_m), z]
    turn = Rotation.from_euler("xz", [rng.uniform(-3, 3), rng.uniform(0, 360)], degrees=True)
    same_steps(measure(tmp_path, turn.apply(bent) + np.array([38_500_000, 4_200_000, 30])), plain)


def test_shuffled_files_with_strays_give_the_same_steps(tmp_path, plain):
    xyz, rng = LINING.points()[0], np.random.default_rng(0)
    parts = [rng.permutation(xyz[xyz[:, 1] < 2.2]), rng.permutation(xyz[xyz[:, 1] >= 2.2])]
    parts[1] = np.r_[parts[1], rng.uniform(-9000, 9000, (2000, 3))]
    result = measure_files(tmp_path, [save(tmp_path, part) for part in parts])
    same_steps(result, plain)
    assert result.summary().points_left_out == pytest.approx(2000, abs=200)


@pytest.mark.parametrize("backwards", [True, False], ids=["recorded from the far end", "reversed by the user"])
def test_the_start_is_the_end_recorded_first_unless_reversed(tmp_path, plain, backwards):
    xyz = LINING.points()[0]
    result = measure(tmp_path, xyz[::-1] if backwards else xyz, reverse=not backwards)
    assert result.table("rings")["y"].is_monotonic_decreasing
    ours, theirs = (r.table("readings").query("kind == 'inter'") for r in (result, plain))
    assert np.nanquantile(np.abs(ours["step_mm"].to_numpy()[::-1] + theirs["step_mm"].to_numpy()), 0.99) < 0.2


def test_small_blocks_give_the_same_as_whole_slabs(tmp_path, plain, monkeypatch):
    monkeypatch.setattr("pipelines.scan.slabs.BLOCK_POINTS", 30_000)
    same_steps(measure(tmp_path, *LINING.points()), plain, 0.05)


def test_sigma_grows_with_noise_and_covers_the_errors(tmp_path, plain):
    noisy = replace(LINING, noise_mm=4)
    readings = measured(measure(tmp_path, *noisy.points()))
    assert readings["sigma_mm"].median() > 1.3 * measured(plain)["sigma_mm"].median()
    assert np.mean(np.abs(readings["step_mm"] - noisy.true_steps(readings)) < 2 * readings["sigma_mm"]) > 0.9


def test_a_shaking_trolley_widens_sigma(tmp_path, plain):
    xyz = LINING.points()[0]
    shake_m = np.random.default_rng(0).normal(0, 0.001, (500, 3)) * [1, 0, 1]
    readings = measured(measure(tmp_path, xyz + shake_m[(xyz[:, 1] / LINING.spacing_m).astype(int)]), "inter")
    assert readings["sigma_mm"].median() > 2 * measured(plain, "inter")["sigma_mm"].median()
    assert np.mean(np.abs(readings["step_mm"] - LINING.true_steps(readings)) < 2 * readings["sigma_mm"]) > 0.85


CLUTTERED = {
    "dust": lambda xyz, rng: np.r_[xyz, rng.uniform([-3, 0, -2], [3, 5, 3], (len(xyz) // 30, 3))],
    "a second bore": lambda xyz, rng: np.r_[xyz, (xyz + np.array([12, 0, 0]))[xyz[:, 0] < 0]],
    "upper half only": lambda xyz, rng: xyz[xyz[:, 2] > -0.1],
    "points 4 cm apart": lambda xyz, rng: xyz[rng.random(len(xyz)) < 1 / 16],
}


@pytest.mark.parametrize("change", CLUTTERED.values(), ids=CLUTTERED)
def test_a_cluttered_or_partial_cloud_is_still_measured(tmp_path, change):
    xyz = change(LINING.points()[0], np.random.default_rng(0))
    result = measure(tmp_path, xyz[np.argsort(xyz[:, 1], kind="stable")])
    assert measured(result, "inter").groupby("ring")["y"].median().tolist() == pytest.approx(LINING.joints_m, abs=0.01)
    assert worst_error_mm(result, LINING) < 2
