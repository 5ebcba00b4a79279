"""Finding rings and segments from whatever shows them."""

from dataclasses import replace

import numpy as np
import pytest

from pipelines.scan.designs import RingDesign
from tests.pipelines.scan.drawn import Drawn, joints_y, measure, measured, worst_error_mm

SIGNS = {
    "grooves": Drawn(lift_mm=0),
    "bare steps": Drawn(groove_mm=0),
    "dark lines": Drawn(groove_mm=0, lift_mm=0, dark=0.1),
    "pockets": Drawn(groove_mm=0, lift_mm=0, pockets=True),
    "no noise": Drawn(noise_mm=0, pockets=True),
    "much noise": Drawn(noise_mm=3, pockets=True, spacing_m=0.007),
    "2 cm apart": Drawn(spacing_m=0.02, pockets=True),
}


@pytest.mark.parametrize("drawn", SIGNS.values(), ids=SIGNS)
def test_any_one_sign_finds_the_rings_and_their_keys(tmp_path, drawn):
    result = measure(tmp_path, *drawn.points())
    rings = result.table("rings")
    assert joints_y(result) == pytest.approx(drawn.joints_m, abs=drawn.spacing_m)
    assert rings["partial"].tolist() == [True, False, False, False, True]
    assert rings["key_angle_deg"][1:4].tolist() == pytest.approx([-22.5, 22.5, -22.5], abs=0.3)
    assert set(rings["design"][1:4]) == {"5.5x1.2-key22.5"}
    assert len(measured(result, "inter").query("abs(angle_deg) < 120")) > 0.9 * 4 * 60
    assert len(measured(result, "intra").query("0 < ring < 4").groupby(["ring", "joint"])) >= 12
    assert worst_error_mm(result, drawn) < 1


DESIGNS = {
    "regular": Drawn(
        radius_m=3.1, width_m=1.5, length_m=7, angles_deg=(14, 56, *[58.5] * 4, 56), keys_deg=(40, -75, 5)
    ),
    "square key": Drawn(radius_m=2.0, width_m=1.0, angles_deg=(30, 80, 85, 85, 80), key_lean=0, keys_deg=(15, -45)),
    "uneven": Drawn(radius_m=2.4, length_m=8, angles_deg=(18, 60, 79, 66, 73, 64), keys_deg=(0, 100, -110, 50, -60)),
}


@pytest.mark.parametrize("drawn", DESIGNS.values(), ids=DESIGNS)
def test_a_design_that_is_not_shipped_is_inferred(tmp_path, drawn):
    result = measure(tmp_path, *drawn.points())
    assert result.summary().design_inferred
    assert result.summary().design.segment_angles_deg == pytest.approx(drawn.angles_deg, abs=0.4)
    assert worst_error_mm(result, drawn) < 1


def test_a_given_design_is_used(tmp_path):
    drawn = DESIGNS["square key"]
    result = measure(tmp_path, *drawn.points(), design=RingDesign("ours", 4.0, 1.0, drawn.angles_deg, 0))
    assert set(result.table("rings")["design"]) == {"ours"}


@pytest.mark.parametrize(
    "cover",
    [lambda depth: np.nan * depth, lambda depth: 0 * depth - 30, lambda depth: 0 * depth],
    ids=["no returns", "steel band", "plastered flush"],
)
def test_a_hidden_joint_keeps_later_ring_numbers(tmp_path, cover):
    drawn = Drawn(length_m=8.6, lift_mm=0)
    result = measure(tmp_path, *drawn.points(lambda y, _, depth: np.where(abs(y - 4.3) < 0.25, cover(depth), depth)))
    assert joints_y(result) == pytest.approx(drawn.joints_m, abs=0.02)
    hidden = result.table("readings").query("kind == 'inter' and ring == 4")
    assert hidden["step_mm"].isna().all()
    assert set(hidden["reason"]) == {"joint not seen; placed from the ring pitch"}
    assert result.table("rings")["width_m"].isna().tolist() == [True, False, False, True, True, False, False, True]


def test_a_narrow_band_over_a_joint_is_not_taken_for_it(tmp_path):
    drawn = Drawn(length_m=8.6)
    result = measure(tmp_path, *drawn.points(lambda y, _, depth: np.where(abs(y - 4.3) < 0.09, -6.0, depth)))
    assert joints_y(result) == pytest.approx(drawn.joints_m, abs=0.02)
    assert worst_error_mm(result, drawn) < 1


@pytest.mark.parametrize("pitch_m", [0.8, 1.0, 1.2])
def test_brackets_do_not_pass_for_joints(tmp_path, pitch_m):
    def brackets(y, angle_deg, depth):
        return depth - 6 * (((y - 0.1) % pitch_m < 0.05) & (abs(abs(angle_deg) - 80) < 22))

    drawn = Drawn(length_m=7.3, groove_mm=0, lift_mm=2)
    assert joints_y(measure(tmp_path, *drawn.points(brackets))) == pytest.approx(drawn.joints_m, abs=0.01)
    cast = measure(tmp_path, *replace(drawn, lift_mm=0).points(brackets))
    assert cast.table("rings").empty
    assert cast.table("readings").empty


def test_pockets_are_found_where_they_are(tmp_path):
    drawn = Drawn(pockets=True)
    pockets = measure(tmp_path, *drawn.points()).table("pockets").query("abs(angle_deg) < 1")
    expected = np.sort(np.r_[drawn.joints_m - 0.24, drawn.joints_m + 0.24])
    assert pockets["along_m"].tolist() == pytest.approx(expected, abs=0.02)
    assert pockets["length_m"].tolist() == pytest.approx([0.16] * 8, abs=0.03)


@pytest.mark.parametrize(("length_m", "first_m"), [(2.4, 1.2), (3.6, 1.2), (5.0, 0.15)])
def test_short_scans_and_slivers_of_rings_are_measured(tmp_path, length_m, first_m):
    drawn = Drawn(length_m=length_m, first_m=first_m)
    result = measure(tmp_path, *drawn.points())
    expected = drawn.joints_m[drawn.joints_m < length_m - 0.1]
    assert joints_y(result) == pytest.approx(expected, abs=0.01)
    assert measured(result, "inter")["ring"].nunique() == len(expected)
    assert worst_error_mm(result, drawn) < 1


def test_a_station_in_the_run_leaves_both_bores_measured(tmp_path):
    def station(y, angle_deg, depth):
        box_m = 4 / np.maximum(abs(np.sin(np.radians(angle_deg))), abs(np.cos(np.radians(angle_deg))))
        return np.where((y > 5) & (y < 13), 1000 * (box_m - 2.75), depth)

    drawn = Drawn(length_m=18, spacing_m=0.014)
    result = measure(tmp_path, *drawn.points(station))
    # The metre at each mouth is left out, since it is part station.
    in_bore = drawn.joints_m[(drawn.joints_m < 4) | (drawn.joints_m > 14)]
    assert measured(result, "inter").groupby("ring")["y"].median().tolist() == pytest.approx(in_bore, abs=0.01)
    assert result.table("sections")["radius_m"][6:12].isna().all()
    assert "No rings were found from" in result.summary().notes[0]
