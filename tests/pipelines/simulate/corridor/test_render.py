import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from models.classes import PictureClass
from pipelines.errors import InputError
from pipelines.simulate.corridor import (
    Activity,
    Cabin,
    Camera,
    Item,
    Lighting,
    RunSpec,
    Space,
    random_frame,
    random_run,
    render_frame,
    render_run,
)
from pipelines.simulate.corridor.draw import HAZARDS

SIZE = (160, 120)


def run(*items, **changes):
    spec = RunSpec(3, Cabin.COMPREHENSIVE, Space.STRAIGHT, Lighting.DIM, 4.0, 0.0, camera=Camera(pitch_deg=0))
    return replace(spec, props=items, **changes)


def only(frame):
    (seen,) = frame.truth.objects
    return seen


@pytest.fixture(scope="module")
def frames():
    return [random_frame(seed, SIZE) for seed in range(120)]


def test_labels_agree_with_the_truth(frames):
    for frame in frames:
        assert frame.picture.shape == frame.bright.shape == (*frame.labels.shape, 3) == (120, 160, 3)
        assert frame.picture.dtype == frame.bright.dtype == frame.labels.dtype == np.uint8
        counts, unboxed = Counter(), frame.labels.copy()
        for seen in frame.truth.objects:
            x0, y0, x1, y1 = seen.box
            mask = frame.labels[y0:y1, x0:x1] == seen.kind
            assert all(edge.any() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
            unboxed[y0:y1, x0:x1][mask] = 0
            counts[seen.kind] += seen.pixels
        assert not unboxed.any()
        assert counts == Counter(frame.labels[frame.labels > 0].tolist())


def test_frames_cover_every_class_place_and_activity(frames):
    truths = [frame.truth for frame in frames]
    counts = Counter(seen.kind for truth in truths for seen in truth.objects)
    assert min(counts[kind] for kind in PictureClass if kind) >= 10
    assert {kind for kind, _ in counts.most_common(2)} == {PictureClass.WORKER, PictureClass.FLAME}
    assert len({(truth.cabin, truth.space) for truth in truths}) == len(Cabin) * len(Space)
    assert {activity for truth in truths for activity in truth.activities} == set(Activity)


def test_lighting_orders_the_pictures_and_leaves_the_bright_view_bright():
    bright, dim, dark = (render_frame(run(lighting=lighting), 0, SIZE) for lighting in Lighting)
    assert bright.picture.mean() > 1.2 * dim.picture.mean() > 1.5 * dark.picture.mean()
    assert dark.bright.mean() == pytest.approx(bright.bright.mean(), abs=2)


def test_a_seed_decides_the_frame(frames):
    again = random_frame(7, SIZE)
    assert np.array_equal(again.picture, frames[7].picture) and again.truth == frames[7].truth
    assert not np.array_equal(again.picture, frames[8].picture)


def test_one_frame_is_the_same_alone_and_in_its_run():
    spec = random_run(5, seconds=1.5)
    filmed = list(render_run(spec, 2, SIZE))
    assert [frame.time_s for frame in filmed] == [0, 0.5, 1]
    assert np.array_equal(filmed[2].picture, render_frame(spec, 1.0, SIZE).picture)


@pytest.mark.parametrize(
    ("across", "direction", "side"), [(-0.8, 1, "left"), (0.8, 1, "right"), (-0.8, -1, "right"), (0.8, -1, "left")]
)
def test_left_and_right_swap_on_the_way_back(across, direction, side):
    cone = Item(PictureClass.ROAD_CONE, 3.0 * direction, across)
    frame = render_frame(run(cone, direction=direction), 0, SIZE)
    assert only(frame).side == side
    assert frame.labels[:, :80].any() == (side == "left") != frame.labels[:, 80:].any()
    assert only(frame).offset_m * across > 0


@pytest.mark.parametrize("direction", [1, -1])
def test_the_robot_closes_on_a_post_as_a_pinhole_camera_would(direction):
    post = Item(PictureClass.WARNING_POST, 100 + 6.0 * direction, 0.7)
    spec = run(post, speed_m_per_s=1.0, direction=direction, start_chainage_m=100.0)
    focal_px = 160 / math.tan(math.radians(spec.camera.field_deg) / 2)
    for second, frame in enumerate(render_run(spec, 1, (320, 240))):
        seen, ahead_m = only(frame), 6 - second
        assert frame.chainage_m == 100 + direction * second
        assert seen.distance_m == pytest.approx(math.hypot(ahead_m, seen.offset_m))
        middle_px = 160 + direction * focal_px * seen.offset_m / ahead_m
        assert (seen.box[0] + seen.box[2]) / 2 == pytest.approx(middle_px, abs=4)
        assert seen.box[3] == pytest.approx(120 + focal_px * spec.camera.height_m / ahead_m, abs=6)


@pytest.mark.parametrize(("space", "axis"), [(Space.CURVED, 0), (Space.RAMP, 1)])
def test_curves_and_ramps_move_what_stands_far_ahead(space, axis):
    worker = Item(PictureClass.WORKER, 10.0, 0.0)
    straight, bent = (
        only(render_frame(run(worker, space=s, start_chainage_m=3.0), 0, SIZE)) for s in ("straight", space)
    )
    moved = np.abs(np.subtract(bent.box, straight.box))
    assert moved[axis] > 6 and moved[1 - axis] <= 2


def test_a_partition_hides_what_stands_behind_it():
    cone = Item(PictureClass.ROAD_CONE, 12.6, -1.0)
    assert render_frame(run(cone, start_chainage_m=9.0), 0, SIZE).labels.any()
    assert not render_frame(run(cone, start_chainage_m=9.0, space=Space.PARTITIONED), 0, SIZE).labels.any()


def test_a_flame_ignites_flickers_lights_the_floor_and_goes_out():
    flame = Item(PictureClass.FLAME, 3.0, 0.0, start_s=1.0, end_s=3.0)
    before, first, one, other, after = (
        render_frame(run(flame, lighting=Lighting.DARK), time_s, SIZE) for time_s in (0.9, 1.0, 2.6, 2.7, 3.0)
    )
    assert not before.labels.any() and not after.labels.any()
    assert only(first).kind == PictureClass.FLAME
    assert (one.labels != other.labels).sum() > 0.05 * only(one).pixels
    floor = np.s_[only(one).box[3] + 4 :, :, 0]
    assert one.picture[floor].mean() > 1.3 * before.picture[floor].mean()


@pytest.mark.parametrize(("turn_deg", "towards"), [(0, True), (180, False)])
def test_a_walker_goes_the_way_they_face(turn_deg, towards):
    spec = run(Item(PictureClass.WORKER, 5.0, activity=Activity.WALKING, turn_deg=turn_deg))
    early, late = (only(render_frame(spec, time_s, SIZE)) for time_s in (0, 2))
    assert (late.distance_m < early.distance_m) == (late.pixels > early.pixels) == late.faces_camera == towards


def test_a_fire_fighter_holds_an_extinguisher():
    frame = render_frame(run(Item(PictureClass.WORKER, 3.0, activity=Activity.EXTINGUISHING)), 0, SIZE)
    assert {seen.kind: seen.activity for seen in frame.truth.objects} == {
        PictureClass.WORKER: Activity.EXTINGUISHING,
        PictureClass.FIRE_EQUIPMENT: None,
    }


def test_a_run_without_hazards_holds_none():
    usual, calm = random_run(2, length_m=200.0), random_run(2, length_m=200.0, hazards=())
    assert usual.length_m == pytest.approx(200)
    assert {item.kind for item in usual.hazards} >= set(HAZARDS)
    assert calm == replace(usual, hazards=())
    assert not {item.kind for item in calm.props} & set(HAZARDS)


@pytest.mark.parametrize("wrong", [{"seconds": 0}, {"seconds": math.nan}, {"speed_m_per_s": -1}, {"direction": 0}])
def test_an_impossible_run_is_refused(wrong):
    with pytest.raises(InputError, match="A run needs"):
        random_run(1, **wrong)
