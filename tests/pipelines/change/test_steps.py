from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipelines.change.matching import NoMatchError, SameRing
from pipelines.change.steps import compare_scans
from pipelines.errors import InputError
from tests.surveys import lining, surveyed


def matched(changes):
    return dict(zip(changes.rings["before_ring"], changes.rings["ring"], strict=True))


def changed(changes):
    return changes.pairs[changes.pairs["verdict"] == "changed"]


@pytest.mark.parametrize("roll_deg", [0.0, 2.6])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_moved_segment_is_found_wherever_the_scans_start_and_whichever_way_they_run(tmp_path, backwards, roll_deg):
    built = lining()
    before = surveyed(tmp_path, built, rings=range(16))
    after = surveyed(tmp_path, built.moved((8, 1, 1.5)), rings=range(3, 20), backwards=backwards, roll_deg=roll_deg)
    changes = compare_scans(before, after)
    assert changes.opposite == backwards
    assert matched(changes) == {ring: 19 - ring if backwards else ring - 3 for ring in range(3, 16)}

    # Seen from the other end, the segment beside the key on its right is the last one, on its left.
    ring, segment, side = (11, 6, -1) if backwards else (5, 2, 1)
    (moved,) = changes.segments.to_dict("records")
    assert (moved["ring"], moved["segment"]) == (ring, segment)
    assert moved["moved_mm"] == pytest.approx(1.5, abs=0.1)
    assert moved["angle_deg"] == pytest.approx(side * 67.5, abs=15)
    signs = {(it.ring, it.joint, it.before_ring, round(it.change_mm / 1.5)) for it in changed(changes).itertuples()}
    lower, upper = (9, 8) if backwards else (8, 9)
    assert signs == {(ring, 0, lower, 1), (ring + 1, 0, upper, -1), (ring, segment - 1, 8, 1), (ring, segment, 8, -1)}


def test_few_unchanged_joints_are_flagged_and_hidden_ones_are_not_called_unchanged(tmp_path):
    built = lining(300)
    changes = compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, built, backwards=True, hidden=[7], noise=2))
    joints = changes.pairs.dropna(subset="change_mm").groupby(["ring", "joint"])["verdict"]
    assert len(joints) > 1500
    assert joints.agg(lambda verdicts: (verdicts == "changed").any()).mean() <= 0.01
    assert set(changes.pairs.loc[changes.pairs["ring"] == 299 - 7, "verdict"]) == {"not_compared"}
    assert set(changes.pairs.loc[changes.pairs["angle_deg"].abs() > 165, "verdict"]) == {"not_compared"}


@pytest.mark.parametrize("rings", [14, 60])
def test_a_missed_joint_costs_its_two_rings_and_shifts_no_other(tmp_path, rings):
    built = lining(rings)
    changes = compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, built, missed=7, noise=2))
    assert matched(changes) == {ring: ring - (ring > 7) for ring in range(rings) if ring not in (6, 7)}
    assert changed(changes).empty
    assert "could not be paired" in changes.notes[0]


def test_the_match_is_found_again_after_a_stretch_that_one_scan_left_out(tmp_path):
    built, kept = lining(80), [*range(30), *range(37, 80)]
    changes = compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, built, rings=kept, noise=2))
    assert matched(changes) == {ring: place for place, ring in enumerate(kept)}
    assert changed(changes).empty


def test_a_stretch_that_moved_beyond_recognition_is_compared_all_the_same(tmp_path):
    built = lining(60)
    lift_mm = np.where((np.arange(60) // 15 == 2)[:, None], lining(60, seed=9, lift_mm=4).lift_mm, built.lift_mm)
    changes = compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, replace(built, lift_mm=lift_mm), noise=2))
    assert len(changes.rings) == 60
    assert set(changed(changes)["ring"]) == set(range(30, 46))


def test_regular_rings_without_steps_are_ambiguous_until_a_person_names_one(tmp_path):
    built = lining(lift_mm=0)
    before, after = surveyed(tmp_path, built), surveyed(tmp_path, built.moved((9, 1, 2)), rings=range(4, 20), noise=2)
    with pytest.raises(NoMatchError, match="ambiguous"):
        compare_scans(before, after)
    changes = compare_scans(before, after, SameRing(6, 2))
    assert matched(changes) == {ring: ring - 4 for ring in range(4, 20)}
    assert changes.segments["ring"].tolist() == [5]
    with pytest.raises(InputError, match="no whole ring 77"):
        compare_scans(before, after, SameRing(77, 2))


def test_steps_that_repeat_are_ambiguous_too(tmp_path):
    built = lining()
    built = replace(built, lift_mm=np.tile(built.lift_mm[:2], (10, 1)))
    with pytest.raises(NoMatchError, match="ambiguous"):
        compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, built, rings=range(4, 20), noise=2))


@pytest.mark.parametrize("cue", ["key_deg", "width_m", "pockets"])
def test_keys_widths_or_pockets_alone_tell_rings_apart(tmp_path, cue):
    rng = np.random.default_rng(0)
    cues = {
        "key_deg": 22.5 * rng.integers(-7, 9, 30),
        "width_m": rng.uniform(1.1, 1.3, 30),
        "pockets": np.column_stack([np.repeat(np.arange(30), 5), 22.5 * rng.integers(-5, 6, 150)]),
    }
    built = replace(lining(30, lift_mm=0), **{cue: cues[cue]})
    after = surveyed(tmp_path, built, rings=range(5, 30), backwards=True, noise=2)
    assert matched(compare_scans(surveyed(tmp_path, built), after)) == {ring: 29 - ring for ring in range(5, 30)}


@pytest.mark.parametrize("seed", range(1, 6))
def test_another_tunnel_of_the_same_design_is_refused(tmp_path, seed):
    before, after = surveyed(tmp_path, lining(40)), surveyed(tmp_path, lining(40, seed), noise=2)
    with pytest.raises(NoMatchError, match="different tunnels"):
        compare_scans(before, after)
    assert "speak against it" in compare_scans(before, after, SameRing(3, 3)).notes[0]


def test_movement_everywhere_does_not_raise_the_limit_out_of_its_own_reach(tmp_path):
    built = lining(lift_mm=6)
    shaken = replace(built, lift_mm=built.lift_mm + lining(seed=1, lift_mm=2).lift_mm)
    changes = compare_scans(surveyed(tmp_path, built), surveyed(tmp_path, shaken, noise=2))
    assert changes.pairs["detection_mm"].max() < 2
    assert changed(changes)["ring"].nunique() == 20
    assert "disagree at most joints" in changes.notes[-1]


def test_rings_whose_segments_were_not_found_are_compared_by_arcs(tmp_path):
    built = lining()
    scans = surveyed(tmp_path, built), surveyed(tmp_path, built.moved((8, 1, 2)), backwards=True, noise=2)
    for folder in (scan.result.folder for scan in scans):
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in ("rings", "readings", "joints")}
        tables.pop("rings").assign(key_angle_deg=np.nan).to_parquet(folder / "rings.parquet")
        for name, table in tables.items():
            table[table["kind"] == "inter"].to_parquet(folder / f"{name}.parquet")
    changes = compare_scans(*scans)
    assert set(changed(changes)["ring"]) == {11, 12}
    assert changed(changes)["angle_deg"].between(-115, -20).all()
    assert changes.segments.empty


def test_a_stated_match_of_scans_without_readings_compares_nothing(tmp_path):
    scans = (surveyed(tmp_path, lining(5), hidden=range(5)) for _ in range(2))
    assert set(compare_scans(*scans, SameRing(2, 2)).pairs["verdict"]) == {"not_compared"}
