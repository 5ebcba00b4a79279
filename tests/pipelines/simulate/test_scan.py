import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from models.classes import PointClass
from pipelines.simulate.alignment import to_map
from pipelines.simulate.raycast import cast_rays
from pipelines.simulate.scan import simulate_chunks, simulate_scan
from pipelines.simulate.scene import build_scene
from pipelines.simulate.spec import random_spec
from pipelines.simulate.truth import describe_scene

CLEAN = {"noise_mm": 0.0, "mixed_share": 0.0, "stray_share": 0.0}
ORDINARY = {"design": "5.5x1.2-key22.5", "pockets": "both", "hidden_joint": False}


@pytest.fixture(scope="module", params=["trolley", "tripod"])
def scan(request):
    options = {"groove": "chamfered", "grouted_share": 0.0, "clutter": 0.0, "segment_step_mm": 6.0}
    bent = {"curvature_per_m": 1 / 250, "gradient": 0.04, "face_tilt_mm": 20.0}
    return simulate_scan(
        random_spec(3, length_m=3, scanner=request.param, spacing_mm=7, **CLEAN, **ORDINARY, **options, **bent)
    )


def test_steps_in_the_truth_are_those_between_planes_fitted_to_the_points(scan):
    """Uses map coordinates and the rings' centres only, so it also checks the frame and both sign conventions."""
    lines, rings = scan.truth.joint_lines(), scan.truth.rings
    wall = np.flatnonzero((scan.label == PointClass.LINING) & (scan.ring >= 0))
    tree, centres = KDTree(scan.xyz[wall]), np.column_stack([rings[axis] for axis in "xyz"])
    ahead = (centres[-1] - centres[0]) / np.linalg.norm(centres[-1] - centres[0])
    errors_mm = {"inter": [], "intra": []}
    for row in np.flatnonzero(np.abs(lines["angle_deg"]) < 110):
        place, ring, kind = np.array([lines[axis][row] for axis in "xyz"]), lines["ring"][row], lines["kind"][row]
        near = wall[tree.query_ball_point(place, 0.05)]
        out = place - centres[ring] - (place - centres[ring]) @ ahead * ahead
        out /= np.linalg.norm(out)
        clockwise, local = np.cross(ahead, out), scan.xyz[near] - place
        owners = np.unique(scan.ring[near] * 100 + scan.segment[near])
        after = local @ (ahead if kind == "inter" else clockwise)
        sides = [scan.ring[near] * 100 + scan.segment[near] == owner for owner in owners]
        if len(sides) != 2 or min(side.sum() for side in sides) < 15:
            continue
        sides.sort(key=lambda side: after[side].mean())
        basis = np.column_stack([np.ones(len(near)), local @ ahead, local @ clockwise])
        height = local @ out + (local @ clockwise) ** 2 / 5.5
        lower, upper = (np.linalg.lstsq(basis[side], height[side])[0][0] for side in sides)
        errors_mm[kind].append((upper - lower) * 1000 - lines["step_mm"][row])
        if kind == "intra":
            assert scan.segment[near][sides[0]][0] == lines["joint"][row]
        else:
            assert scan.ring[near][sides[1]][0] == ring
    assert np.median(np.abs(lines["step_mm"])) > 2
    for errors in errors_mm.values():
        assert len(errors) > 20
        assert np.abs(errors).max() < 0.15


def test_joint_points_lie_on_the_true_joint_lines(scan):
    truth, joint = scan.truth, scan.label == PointClass.JOINT
    along_m, angle_deg, _ = truth.locate(scan.xyz[joint])
    ring = scan.ring[joint]
    off_inter_m = np.min([np.abs(truth.inter_joint(ring + k, angle_deg).along_m - along_m) for k in (0, 1)], axis=0)
    turns_deg = [truth.intra_joint(ring, number, along_m).angle_deg - angle_deg for number in range(1, 7)]
    off_intra_m = np.radians(np.abs((np.array(turns_deg) + 180) % 360 - 180).min(axis=0)) * 2.75
    in_inter = off_inter_m * 2000 <= truth.spec.inter_groove_width_mm + 0.3
    in_intra = off_intra_m * 2000 <= truth.spec.intra_groove_width_mm + 0.3
    assert min(in_inter.sum(), in_intra.sum()) > 1000
    assert (in_inter | in_intra).all()


def test_pocket_points_lie_in_the_true_pockets(scan):
    along_m, angle_deg, radius_m = scan.truth.locate(scan.xyz[scan.label == PointClass.BIG_BOLT_HOLE])
    pockets, inside = scan.truth.pockets, (along_m > 0.15) & (along_m < 2.85)
    tree = KDTree(np.column_stack([pockets["along_m"], np.radians(pockets["angle_deg"]) * 2.75]))
    apart_m, _ = tree.query(np.column_stack([along_m, np.radians(angle_deg) * 2.75])[inside], p=np.inf)
    assert apart_m.max() <= max(pockets["length_m"].max(), pockets["width_m"].max()) / 2 + 0.001
    assert np.median(radius_m) > 2.78


def test_the_key_is_segment_one_at_its_true_angle(scan):
    angle_deg = scan.truth.locate(scan.xyz[(scan.ring == 1) & (scan.segment == 1)])[1]
    from_key_deg = (angle_deg - scan.truth.rings["key_angle_deg"][1] + 180) % 360 - 180
    assert np.abs(from_key_deg).max() == pytest.approx((22.5 + 3.3) / 2, abs=0.3)


@pytest.mark.parametrize("section", ["circular", "horseshoe", "quasi_rectangular"])
def test_rays_are_straight_and_stop_at_the_first_surface(section):
    scene = build_scene(random_spec(2, length_m=16, section=section, curvature_per_m=1 / 250, gradient=0.0))
    directions = np.random.default_rng(0).normal(size=(20_000, 3)) * (2, 1, 1)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins = np.tile((8.0, 0.1, -0.3), (len(directions), 1))
    hits = cast_rays(scene, origins, directions)
    landed = hits["range"] > 0
    assert landed[np.abs(directions[:, 0]) < 0.9].all()
    station = np.array([8.0, 0.1, -0.3])
    start, *unit = to_map(scene.alignment, station + np.vstack([np.zeros(3), np.eye(3) * 0.1]))
    frame = (unit - start) / np.linalg.norm(unit - start, axis=1, keepdims=True)
    straight = start + hits["range"][:, None] * directions @ frame
    assert np.linalg.norm(to_map(scene.alignment, hits["place"]) - straight, axis=1)[landed].max() < 0.01

    # Seen from just in front of a hit, the way back to the scanner is clear.
    hits = hits[landed & (hits["range"] < 5)]
    back = -hits["way"] / np.linalg.norm(hits["way"], axis=1, keepdims=True)
    returned = cast_rays(scene, hits["place"] + 0.002 * back, back)["range"]
    assert np.mean((returned == 0) | (returned > hits["range"])) > 0.995


@pytest.mark.parametrize("scanner", ["trolley", "tripod"])
def test_chunked_equals_whole(scanner):
    spec = random_spec(2, length_m=2, scanner=scanner, spacing_mm=20, intensity="raw", mixed_share=1.0)
    whole, chunks = simulate_scan(spec), list(simulate_chunks(spec, chunk_rays=997))
    assert whole.stray.any()
    for name in ("xyz", "intensity", "label", "ring", "segment", "stray"):
        np.testing.assert_array_equal(np.concatenate([getattr(chunk, name) for chunk in chunks]), getattr(whole, name))


def test_a_furnished_tunnel_has_every_class_and_mostly_lining():
    scan = simulate_scan(random_spec(2, spacing_mm=15, people=1, grouted_share=0.0, **ORDINARY))
    assert set(np.unique(scan.label)) == set(PointClass)
    assert 0.7 < np.mean(scan.label == PointClass.LINING) < 0.92
    assert (scan.ring[np.isin(scan.label, (PointClass.CABLE, PointClass.RAIL))] == -1).all()


def test_a_band_hides_its_whole_joint():
    scan = simulate_scan(random_spec(3, length_m=8, scanner="trolley", spacing_mm=15, hidden_joint=True, **CLEAN))
    (hidden_m,) = scan.truth.rings["start_m"][scan.truth.rings["joint_hidden"]]
    assert np.abs(scan.truth.locate(scan.xyz[scan.ring >= 0])[0] - hidden_m).min() > 0.1


def test_a_tunnel_without_segments_has_no_rings_joints_or_pockets():
    scan = simulate_scan(random_spec(3, length_m=2, spacing_mm=20, section="horseshoe", intensity="none"))
    assert scan.intensity is None
    assert (scan.ring == -1).all()
    assert not np.isin(scan.label, (PointClass.JOINT, PointClass.BIG_BOLT_HOLE)).any()
    assert len(scan.truth.rings["ring"]) == len(scan.truth.joint_lines()["ring"]) == 0


def test_a_longer_tunnel_starts_with_the_same_rings():
    short, long = (describe_scene(build_scene(random_spec(5, length_m=length))) for length in (6, 40))
    np.testing.assert_allclose(
        short.inter_joint(2, [-60, 0, 60]).xyz, long.inter_joint(2, [-60, 0, 60]).xyz, atol=1e-6, rtol=0
    )
    np.testing.assert_allclose(short.intra_joint(1, [1, 2], 2.0).step_mm, long.intra_joint(1, [1, 2], 2.0).step_mm)


def test_scanning_needs_no_file_or_table_library():
    code = "import sys, pipelines.simulate.scan; print({'laspy', 'pandas', 'pydantic', 'open3d'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3], text=True) == "set()\n"
