"""The scorer is given results made from the truth itself, with one fault planted at a time."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from pipelines.evaluation.measures import baseline_measures, step_measures, structure_measures
from pipelines.evaluation.report import summary_document, summary_text, tunnel_line
from pipelines.evaluation.steps import is_plain, score_failure, score_scan
from pipelines.scan.result import WallPicture
from pipelines.simulate.alignment import to_map
from pipelines.simulate.scene import build_scene
from pipelines.simulate.spec import random_spec
from pipelines.simulate.truth import describe_scene

XYZ = ["x", "y", "z"]
PLAIN = {"scanner": "trolley", "spacing_mm": 5, "groove": "square", "design": "5.5x1.2-key22.5", "pockets": "both"}


def truth_of(**overrides):
    return describe_scene(build_scene(random_spec(3, length_m=8, clutter=0, hidden_joint=False, **PLAIN | overrides)))


@dataclass(frozen=True)
class Result:
    tables: dict
    dark_lines_m: np.ndarray

    def table(self, name):
        return self.tables[name]

    def wall(self, start_m, end_m):
        along_m, angle_deg = np.arange(start_m, end_m, 0.002), np.arange(-130, 130, 0.5)
        grey = np.random.default_rng(0).normal(0.5, 0.01, (len(along_m), len(angle_deg)))
        grey[np.abs(along_m[:, None] - self.dark_lines_m).min(axis=1) < 0.003] = 0.2
        return WallPicture(along_m, angle_deg, np.zeros_like(grey), grey)

    def with_table(self, name, table):
        return replace(self, tables=self.tables | {name: table})


def perfect(truth):
    readings = pd.DataFrame(truth.joint_lines()).assign(sigma_mm=0.2).rename_axis("reading").reset_index()
    along_m = np.arange(0.5, truth.spec.length_m)
    sections = pd.DataFrame(to_map(truth.scene.alignment, np.outer(along_m, (1, 0, 0))), columns=XYZ)
    evidence = readings[["reading", "step_mm"]].merge(pd.Series(np.arange(-99.0, 100, 2), name="across_mm"), "cross")
    tables = {
        "readings": readings,
        "sections": sections.assign(along_m=along_m),
        "rings": pd.DataFrame(truth.rings),
        "pockets": pd.DataFrame(truth.pockets),
        "evidence": evidence.assign(offset_mm=evidence["step_mm"] * (evidence["across_mm"] > 0), used=True),
    }
    return Result(tables, truth.rings["start_m"])


def values(score):
    return {measure.key: measure.value for measure in step_measures([score], None) + structure_measures([score])}


@pytest.fixture(scope="module")
def truth():
    return truth_of(face_tilt_mm=20.0, curvature_per_m=1 / 300)


@pytest.fixture(scope="module")
def result(truth):
    return perfect(truth)


def rescored(result, truth, name, table):
    return values(score_scan(result.with_table(name, table), truth, baselines=False))


def test_the_truth_scores_perfectly(result, truth):
    found = values(score_scan(result, truth))
    for key in ("step_within", "inter_coverage", "intra_coverage", "two_sigmas"):
        assert found.pop(key) == pytest.approx(100)
    assert found.pop("invented") is None
    assert found == pytest.approx(dict.fromkeys(found, 0), abs=1e-3)


def test_a_planted_step_error_shows_and_misses_its_target(result, truth):
    readings = result.table("readings").copy()
    readings.loc[40, "step_mm"] += 4
    score = score_scan(result.with_table("readings", readings), truth)
    assert score.readings.loc[40, "error_mm"] == pytest.approx(4, abs=1e-3)
    assert values(score)["step_mean"] == pytest.approx(4 / len(readings), abs=1e-4)
    assert "MISS" in next(line for line in summary_text([score]).splitlines() if "largest" in line)
    assert (
        json.loads(json.dumps(summary_document([score]), allow_nan=False))["plain"]["step_largest"]["passed"] is False
    )


@pytest.mark.parametrize(("kind", "along_m", "arc_m"), [("inter", 0.002, 0), ("intra", 0, 0.002)])
def test_a_planted_position_error_shows(result, truth, kind, along_m, arc_m):
    readings = result.table("readings").copy()
    s, angle_deg, radius_m = truth.locate(readings[XYZ].to_numpy())
    angle = np.radians(angle_deg) + arc_m / radius_m
    moved = np.column_stack([s + along_m, radius_m * np.sin(angle), radius_m * np.cos(angle)])
    readings[XYZ] = to_map(truth.scene.alignment, moved)
    assert rescored(result, truth, "readings", readings)[f"{kind}_position"] == pytest.approx(2, abs=0.02)


def test_missed_and_unmeasured_joints_both_cost_coverage(result, truth):
    readings = result.table("readings")
    inter = readings["kind"] == "inter"
    joints = readings.loc[inter, "ring"].nunique()
    readings = readings.assign(step_mm=readings["step_mm"].mask(inter & (readings["ring"] == 2)))
    found = rescored(result, truth, "readings", readings[~(inter & (readings["ring"] == 3))])
    assert found["missed_inter"] == 1
    assert found["inter_coverage"] == pytest.approx(100 * (joints - 2) / joints, abs=0.5)


def test_a_joint_in_mid_ring_is_false(result, truth):
    readings = result.table("readings")
    lower, upper = (readings.query(f"kind == 'inter' and ring == {ring}") for ring in (2, 3))
    false = lower.assign(ring=99)
    false[XYZ] = (lower[XYZ].to_numpy() + upper[XYZ].to_numpy()) / 2
    found = rescored(result, truth, "readings", pd.concat([readings, false]))
    assert (found["false_joints"], found["false_steps"]) == (1, len(false))


def test_a_skipped_ring_misnumbers_all_later_ones(result, truth):
    rings = result.table("rings").drop(index=2)
    found = rescored(result, truth, "rings", rings.assign(ring=np.arange(len(rings))))
    assert (found["missed_rings"], found["misnumbered"]) == (1, len(rings) - 2)


@pytest.mark.parametrize(("scanner", "wrong_way"), [("tripod", 0), ("trolley", 1)])
def test_starting_from_the_far_end_turns_signs_and_is_a_fault_only_for_a_trolley(scanner, wrong_way):
    truth = truth_of(scanner=scanner)
    result = perfect(truth)
    readings, rings, sections = map(result.table, ("readings", "rings", "sections"))
    result = result.with_table("sections", sections.assign(along_m=8 - sections["along_m"]))
    result = result.with_table("readings", readings.assign(step_mm=-readings["step_mm"]))
    rings = rings.assign(ring=len(rings) - 1 - rings["ring"], key_angle_deg=-rings["key_angle_deg"])
    found = rescored(result, truth, "rings", rings)
    assert found["wrong_way"] == wrong_way
    assert [found[key] for key in ("step_largest", "misnumbered", "key_largest")] == pytest.approx([0] * 3, abs=1e-3)


def test_any_step_in_a_tunnel_without_segments_is_invented(result):
    cast = truth_of(segmented=False)
    assert values(score_scan(result, cast))["invented"] == len(result.table("readings"))
    assert values(score_scan(perfect(cast), cast))["invented"] == 0


def test_a_refused_scan_has_no_errors_to_show_and_no_coverage(truth):
    score = score_failure("It holds no tunnel.", truth)
    found = values(score)
    assert (found["refused"], found["step_mean"], found["inter_coverage"]) == (1, None, 0)
    assert tunnel_line(score).endswith("It holds no tunnel.")
    assert "no data" in summary_text([score])


def test_baselines_find_joints_and_pay_for_misplacing_them():
    truth = truth_of(face_tilt_mm=0.0, misfit_mm=0.0, pitch_variation=0.0)
    result = replace(perfect(truth), dark_lines_m=truth.rings["start_m"] + 0.03)
    score = score_scan(result, truth)
    found = {name: {m.key: m.value for m in measures} for name, measures in baseline_measures([score]).items()}
    assert found["bolt_centres"]["answered"] > 80
    assert found["bolt_centres"]["inter_position"] < 0.1
    assert found["grey_threshold"]["inter_position"] == pytest.approx(30, abs=1)
    # Three tenths of the lower window lie on the higher ring.
    mean_step_mm = score.readings.query("kind == 'inter'")["step_mm"].abs().mean()
    assert found["grey_threshold"]["step_mean"] == pytest.approx(0.3 * mean_step_mm, rel=0.05)


@pytest.mark.parametrize(
    ("override", "inter", "intra"),
    [
        ({}, True, True),
        ({"scanner": "tripod"}, False, False),
        ({"spacing_mm": 6.1}, False, False),
        ({"inter_groove": "line"}, False, True),
    ],
)
def test_which_joints_are_plain(override, inter, intra):
    spec = random_spec(3, **PLAIN | override)
    assert (is_plain(spec, "inter"), is_plain(spec, "intra")) == (inter, intra)
