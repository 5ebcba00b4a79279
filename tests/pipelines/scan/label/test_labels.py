"""The shipped networks, through the whole analysis, on tunnels that they were not trained on."""

import numpy as np
import pytest

from models.classes import WALL_CLASSES, PointClass
from pipelines.evaluation.labels import LabelScores, label_cloud
from pipelines.scan.label.features import Described
from pipelines.scan.label.lookup import looking_up
from pipelines.scan.label.nodes import gather_nodes
from pipelines.scan.label.verdicts import BLOCK_SLABS, Verdicts, block_count, choose, judge_block
from pipelines.training.points.simulated import shaped_cloud
from tests.pipelines.scan.drawn import Drawn, measure, worst_error_mm


def test_all_three_shapes_are_labelled():
    scores = LabelScores()
    for seed in range(3):
        cloud = shaped_cloud(seed, length_m=4.0, scanner="trolley", spacing_mm=10.0)
        scores.add(cloud.label, label_cloud(cloud, "both"))
    figures = scores.figures()
    assert figures["mIoU, eleven classes"] > 85 and figures["Joint IoU"] > 60
    assert min(figures[f"Fittings: {name}"] for name in ("accuracy", "precision", "recall")) > 98


def test_a_lining_drawn_without_the_simulator_and_without_intensity(tmp_path):
    def boxed(y, angle_deg, depth_mm):
        return np.where((np.abs(y - 2.5) < 0.2) & (np.abs(angle_deg - 60) < 4), -150, depth_mm)

    drawn = Drawn(pockets=True, spacing_m=0.008)
    xyz, _ = drawn.points(boxed)
    result = measure(tmp_path, xyz)
    with looking_up(result.folder, tmp_path) as lookup:
        found = lookup.labels(xyz.round(4))
    angle_deg, depth_mm = np.degrees(np.arctan2(xyz[:, 0], xyz[:, 2])), 1000 * (np.hypot(xyz[:, 0], xyz[:, 2]) - 2.75)
    ring, segment, to_inter, to_intra = drawn.locate(xyz[:, 1], angle_deg)
    bed, box, label = np.abs(angle_deg) > 135, (depth_mm < -100) & (np.abs(angle_deg) < 90), found["label"]
    joint = (np.minimum(to_inter, to_intra) < 0.007) & ~bed & ~box

    assert (
        np.mean(label[bed] == PointClass.LINING) > 0.97 and np.mean(found["ring"][np.abs(angle_deg) > 140] < 0) > 0.99
    )
    assert np.mean(label[box] == PointClass.ATTACHMENT) > 0.95
    assert np.mean(np.isin(label[~box], WALL_CLASSES)) > 0.995
    assert np.mean(np.isin(label[depth_mm > 50], (PointClass.BIG_BOLT_HOLE, PointClass.SMALL_BOLT_HOLE))) > 0.95
    assert np.sum(joint & (label == PointClass.JOINT)) / np.sum(joint | (label == PointClass.JOINT)) > 0.75
    face = ~bed & ~box & ~joint & (np.abs(xyz[:, 1] - 2.5) < 1.7)
    assert np.mean((found["ring"] == ring)[face] & (found["segment"] == segment)[face]) > 0.99
    assert np.abs(found["offset_mm"] - depth_mm)[face].mean() < 4
    assert worst_error_mm(result, drawn) < 1 and result.summary().labeller.startswith("mfpnet ")


def test_profiles_half_a_metre_apart_are_left_to_geometry(tmp_path):
    xyz, _ = Drawn(length_m=12.0, spacing_m=0.02).points()
    result = measure(tmp_path, xyz[xyz[:, 1] % 0.5 < 0.02])
    summary, cloud = result.summary(), result.cloud(0, 12)
    assert summary.labeller == "geometry" and "too far apart for the point networks" in " ".join(summary.notes)
    assert np.isin(cloud["label"][cloud["z"] > -1.5], WALL_CLASSES).mean() > 0.98


def test_nodes_keep_a_cable_apart_from_the_wall_in_whatever_order_the_points_come():
    rng = np.random.default_rng(0)
    points = rng.uniform((0, -np.pi, 2.749, 0), (1, np.pi, 2.751, 1), (200_000, 4)).astype(np.float32)
    cable = np.abs(points[:, 1] - 1) < 0.003
    points[cable, 2] -= 0.012
    section_m = np.full((8, 138), 2.75, np.float32)
    nodes = gather_nodes(lambda: [points], section_m)
    shuffled = gather_nodes(lambda: np.array_split(points[np.argsort(points[:, 3])], 3), section_m)
    node, _ = nodes.of_points(points)
    assert len(nodes) < 1200 and not set(node[cable]) & set(node[~cable])
    assert np.array_equal(shuffled.keys, nodes.keys) and np.allclose(shuffled.mean, nodes.mean, atol=1e-4)


@pytest.mark.parametrize("slabs", [1, 5, 6, 9, 12])
def test_blocks_that_disagree_leave_no_seam(slabs):
    class Moody:
        mood = 0

        def judge(self, nodes):
            self.mood += 1
            scores = np.zeros((len(nodes), 12))
            scores[:, PointClass.CABLE] = self.mood
            return Verdicts(scores, np.zeros((len(nodes), 12, 5)), np.zeros(len(nodes)))

    places = np.c_[np.arange(0.005, 1, 0.01), np.zeros((100, 2))].astype(np.float32)
    described, networks = [Described(places, places, places[:, 0], places)] * slabs, Moody()
    blocks = [judge_block(block, described, networks) for block in range(block_count(slabs))]
    lead = np.concatenate([choose(slab, described, blocks).lead for slab in range(slabs)])
    assert (lead[0], lead[-1]) == (1, max(round(slabs / BLOCK_SLABS), 1))
    assert np.diff(lead).min() + 1e-6 >= 0 and np.diff(lead).max() < 0.02
