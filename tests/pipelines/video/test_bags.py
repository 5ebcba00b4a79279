import shutil

import av
import cv2
import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.inputs import gather
from pipelines.request import Options, Request
from pipelines.video.bags import bag as bags
from pipelines.video.bags.bag import Bag
from pipelines.video.bags.files import parts_of
from pipelines.video.bags.odometry import along_tunnel
from pipelines.video.bags.topics import choose_cameras
from pipelines.video.playback import prepare_bag_playback
from pipelines.video.positions import Odometry, Placement
from pipelines.video.recordings import open_footage
from tests.bags import FORMS, driving, filming, write_bag

CAMERA = "/camera/image_raw"
ORANGE = np.full((48, 62, 3), (240, 120, 20), np.uint8)
GREY = np.full((48, 62, 3), 120, np.uint8)


def frames(path, camera=CAMERA):
    with open_footage(path, camera) as recording:
        return [(time_s, frame.to_ndarray()) for time_s, frame in recording.timed_frames()]


def summary(path, folder, topics=()):
    (folder / "out").mkdir(exist_ok=True)
    return prepare_bag_playback(path, CAMERA, topics, folder / "out").summary()


def noise(count):
    return np.random.default_rng(0).integers(0, 255, (count, 96, 128, 3), np.uint8)


def mosaic(pattern):
    return np.tile(ORANGE[0, 0, ["rgb".index(colour) for colour in pattern]].reshape(2, 2), (24, 31))


ENCODED = [
    (ORANGE, "image", ORANGE, "rgb8"),
    (ORANGE, "image", ORANGE, "rgb8", 6),
    (ORANGE, "image", ORANGE[..., ::-1], "bgr8", 2),
    (ORANGE, "image", ORANGE[..., ::-1], "8UC3"),
    (ORANGE, "image", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2BGRA), "bgra8"),
    (ORANGE, "image", (ORANGE.astype(int) * 257).astype(">u2"), "rgb16"),
    (ORANGE, "image", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
    (ORANGE, "image", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_YUY2), "yuv422_yuy2"),
    *((ORANGE, "image", mosaic(pattern), f"bayer_{pattern}8") for pattern in ("rggb", "bggr", "gbrg", "grbg")),
    (GREY, "image", GREY[..., 0], "mono8", 2),
    (GREY, "image", GREY[..., 0].astype("<u2") * 16 + 8, "mono16"),
    (ORANGE, "compressed", ORANGE[..., ::-1]),
    (ORANGE, "compressed", ORANGE[..., ::-1], "png"),
    (ORANGE, "compressed", ORANGE, "rgb8; jpeg compressed rgb8"),
    (ORANGE, "compressed", mosaic("grbg"), "bayer_grbg8; png compressed "),
    (GREY, "compressed", GREY[..., 0], "mono8; jpeg compressed "),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_encoding_keeps_its_colours(tmp_path, form):
    path = write_bag(tmp_path / "run", form, [(0, f"/c{n}", *row[1:]) for n, row in enumerate(ENCODED)])
    for number, (expected, *_) in enumerate(ENCODED):
        ((_, picture),) = frames(path, f"/c{number}")
        np.testing.assert_allclose(picture, expected, atol=3, err_msg=str(number))


@pytest.mark.parametrize(
    ("form", "compression"),
    [("ros1", "LZ4"), ("ros1", "BZ2"), ("db3", "FILE"), ("db3", "MESSAGE"), ("mcap", "STORAGE"), ("mcap", "FILE")],
)
def test_a_packed_bag_reads_whole_or_as_its_one_file_under_any_name(tmp_path, form, compression):
    written = write_bag(tmp_path / "run", form, filming([ORANGE] * 3), compression)
    (part,) = parts_of(written)
    alone = shutil.copy(part, tmp_path / f"隧道 #1? 100%{part.name.upper().replace('ZSTD', 'zstd')}")
    for path in (written, alone):
        assert [time_s for time_s, _ in frames(path)] == [0, 0.1, 0.2]


def test_a_bag_in_several_files_is_one_recording_and_a_missing_one_shows(tmp_path):
    (folder := tmp_path / "run").mkdir()
    for number in range(11):
        (part,) = parts_of(write_bag(tmp_path / str(number), "mcap", [(number, CAMERA, "image", ORANGE, "rgb8")]))
        part.rename(folder / f"run_{number}.mcap")
    assert [time_s for time_s, _ in frames(folder)] == list(range(11))
    assert summary(folder, tmp_path).notes == ()
    (folder / "run_10.mcap").write_bytes(b"")
    assert "cut short or lacks a file" in summary(folder, tmp_path).notes[0]


@pytest.mark.parametrize("late_s", [0.3, 86_400])
def test_times_and_odometry_agree_whatever_the_recorders_clock(tmp_path, late_s):
    rows = [(time_s, CAMERA, "image", ORANGE, "rgb8") for time_s in (0, 0.1, 0.9, 2.5, 4)]
    made = summary(write_bag(tmp_path / "run", "ros1", rows + driving(4), late_s=late_s), tmp_path)
    with av.open(str(tmp_path / "out" / made.playable)) as copy:
        times_s = [frame.time for frame in copy.decode(video=0)]
    assert times_s == pytest.approx([0, 0.1, 0.9, 2.5, 4], abs=0.001)
    route = Placement().route(made.duration_s, Odometry(made.odometry_topic, made.odometry_log, 1000))
    assert route.at(times_s) == pytest.approx(1000 + 0.5 * np.array(times_s), abs=0.002)


@pytest.mark.parametrize(("form", "compression"), [*((form, None) for form in FORMS), ("ros1", "LZ4")])
def test_a_bag_cut_short_gives_what_it_holds_and_marks_the_rest(tmp_path, form, compression):
    path = write_bag(tmp_path / "run", form, filming(noise(100)) + driving(10), compression)
    (part,) = parts_of(path)
    part.write_bytes(part.read_bytes()[: part.stat().st_size * 2 // 3])
    made = summary(path, tmp_path)
    assert 5 < made.duration_s < 7 and "cut short" in made.notes[0] and made.odometry_log
    # Only a ROS 2 folder says how long it was.
    assert made.missing_s == pytest.approx(1 if form == "ros1" else 10 - made.duration_s, abs=0.1)
    np.testing.assert_array_equal(frames(path)[45][1], noise(100)[45])


@pytest.mark.parametrize(("form", "compression"), [("ros1", "BZ2"), ("ros1", "LZ4"), ("mcap", "STORAGE")])
@pytest.mark.parametrize("cut", [0, 100])
def test_a_block_that_unpacks_past_the_limit_is_refused(workspace, tmp_path, monkeypatch, form, compression, cut):
    bag = write_bag(tmp_path / "run", form, filming([np.zeros((2000, 2000, 3), np.uint8)]), compression)
    (part,) = parts_of(bag)
    part.write_bytes(part.read_bytes()[: -cut or None])
    monkeypatch.setattr("pipelines.video.bags.unpacking.MOST_BLOCK_BYTES", 1 << 20)
    with pytest.raises(InputError, match=f"{part.name} holds a packed block of more than 1 MiB"):
        gather(workspace, Request(files=(bag,)), lambda *_: None)


def test_a_camera_that_stops_leaves_the_rest_of_the_run_not_analysed(tmp_path):
    made = summary(write_bag(tmp_path / "run", "db3", filming([ORANGE] * 20) + driving(12)), tmp_path)
    assert made.duration_s + made.missing_s == pytest.approx(12, abs=0.1) and made.duration_s < 3
    assert "pictures end" in made.notes[0]


def test_a_camera_that_starts_late_is_placed_from_the_start_of_its_bag(tmp_path):
    rows = [(time_s, CAMERA, "image", ORANGE, "rgb8") for time_s in (8, 9)]
    made = summary(write_bag(tmp_path / "run", "db3", rows + driving(10)), tmp_path)
    odometry = Odometry(made.odometry_topic, made.odometry_log, 100)
    assert [odometry.route(start_m).at([0])[0] for start_m in (None, 50)] == pytest.approx([104, 50], abs=0.02)
    assert "begin 8.0 s after" in made.notes[0]


def test_a_clock_that_is_set_during_the_run_is_named(tmp_path):
    path = write_bag(tmp_path / "run", "ros1", [(time_s, CAMERA, "image", ORANGE, "rgb8") for time_s in (0, 1, 1e8)])
    with pytest.raises(InputError, match="its clock jumps"):
        summary(path, tmp_path)


@pytest.fixture
def rig(tmp_path):
    rows = [
        *filming([ORANGE], "/rear/image"),
        *filming([ORANGE], "/side/image"),
        (0, "/front/mono", "image", GREY[..., 0], "mono8"),
        (0, "/front/depth", "image", GREY[..., 0].astype("u2"), "16UC1"),
        (0, "/front/odd", "image", GREY, "hsv8"),
    ]
    return write_bag(tmp_path / "rig", "mcap", rows + driving(1))


def gathered(workspace, *files, **options):
    return gather(workspace, Request(files=files, options=Options(**options)), lambda *_: None)


def test_the_likeliest_camera_is_taken_and_the_others_are_listed(workspace, rig):
    request, (item,), _ = gathered(workspace, rig)
    assert item.digest.endswith("#/side/image") and request.title == "rig"
    assert "Cameras not analysed: /rear/image, /front/mono." in request.options.left_out[0]
    _, items, _ = gathered(workspace, *rig.iterdir(), topics=("front/mono", "/rear/image", "/odom"))
    assert [(item.path, item.digest.partition("#")[2]) for item in items] == [
        (rig, "/rear/image"),
        (rig, "/front/mono"),
    ]


@pytest.mark.parametrize(
    ("topic", "fault"),
    [
        ("/front", "no camera or odometry /front. Give --topic with one of .*/side/image"),
        ("/front/depth", "holds depths .* one of /side/image"),
        ("/front/odd", "no frame could be decoded .* hsv8"),
    ],
)
def test_a_topic_that_cannot_be_used_is_refused_with_those_that_can(workspace, rig, topic, fault):
    with pytest.raises(InputError, match=fault):
        gathered(workspace, rig, topics=(topic,))


def test_a_bag_without_a_camera_or_with_too_many_topics_is_refused(tmp_path, rig, monkeypatch):
    with pytest.raises(InputError, match=r"holds no pictures.*/odom"):
        choose_cameras(Bag.open(write_bag(tmp_path / "blind", "ros1", driving(1))), ())
    monkeypatch.setattr(bags, "MOST_TOPICS", 5)
    with pytest.raises(InputError, match="has 6 topics, and the limit is 5"):
        Bag.open(rig)


@pytest.mark.parametrize("form", FORMS)
def test_damage_anywhere_is_a_plain_message_or_a_result(workspace, tmp_path, form):
    (part,) = parts_of(write_bag(tmp_path / "run", form, filming([ORANGE[:8, :8]] * 4) + driving(0.3)))
    whole, rng, outcomes = part.read_bytes(), np.random.default_rng(0), set()
    for number, at in enumerate([0, 5, *rng.integers(len(whole), size=24)]):
        path = tmp_path / f"{number}{part.suffix}"
        path.write_bytes(whole[:at] + (rng.bytes(8) + whole[at + 8 :]) * (number % 2))
        try:
            _, (item,), _ = gathered(workspace, path)
            outcomes.add(bool(frames(path, item.digest.partition("#")[2])))
        except InputError as fault:
            assert str(fault).startswith(path.name) and str(fault).isprintable()
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_distance_follows_bends_and_the_way_back_and_ignores_jitter():
    def on_curve(along_m):
        return np.c_[60 * np.sin(along_m / 60), 60 * np.cos(along_m / 60), 0 * along_m]

    # In past a half turn, a long standstill, and half of the way back.
    true_m = np.r_[np.arange(0, 200, 0.03), np.full(3000, 200), np.arange(200, 100, -0.03)]
    jitter = np.random.default_rng(0).normal(0, 0.004, (len(true_m), 3))
    np.testing.assert_allclose(along_tunnel(on_curve(true_m) + jitter), true_m, atol=0.4)


def test_a_robot_that_turns_round_comes_back_and_one_that_turns_a_corner_goes_on():
    leg, turn = np.arange(0, 20, 0.05), np.linspace(0, np.pi, 30)
    back = np.r_[
        np.c_[leg, 0 * leg], np.c_[20 + 0.4 * np.sin(turn), 0.4 - 0.4 * np.cos(turn)], np.c_[20 - leg, 0.8 + 0 * leg]
    ]
    corner = np.r_[np.c_[leg, 0 * leg], np.c_[20 + 0 * leg, leg]]
    ends_m = [along_tunnel(np.pad(path, ((0, 0), (0, 1))))[-1] for path in (back, corner)]
    assert ends_m == pytest.approx([0, 40], abs=0.7)


def test_a_reset_of_the_odometry_is_no_travel_and_the_topic_can_be_chosen(tmp_path):
    reset = [(t, topic, kind, x - 40 * (t > 2), y) for t, topic, kind, x, y in driving(4)]
    path = write_bag(tmp_path / "run", "ros1", filming([ORANGE] * 40) + reset + driving(4, 2, "/wheel/odom"))
    made = summary(path, tmp_path)
    assert (made.odometry_topic, made.odometry_log[-1][1]) == ("/odom", pytest.approx(2, abs=0.05))
    assert "not counted as travel (1)" in made.notes[0]
    assert summary(path, tmp_path, ["wheel/odom"]).odometry_log[-1][1] == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize(
    ("placement", "given", "ends_m", "note"),
    [
        (Placement(), {}, [0, 5], "assumed"),
        (Placement(), {"lower_end_m": 100}, [100, 105], "follows the odometry in /odom"),
        (Placement(), {"lower_end_m": 100, "reverse": True}, [105, 100], "follows"),
        (Placement(chainage_m=50), {"lower_end_m": 100, "reverse": True, "alone": False}, [50, 45], "follows"),
        (Placement(), {"lower_end_m": 100, "alone": False}, None, "one of several bags"),
        (Placement(chainage_m=50, speed_m_per_s=1), {}, [50, 60], ""),
    ],
)
def test_odometry_is_anchored_as_a_speed_is(placement, given, ends_m, note):
    odometry = Odometry("/odom", ((0, 0), (10, 5)), **given)
    route = placement.route(10, odometry)
    assert (route and route.at([0, 10]).tolist()) == ends_m
    assert note in " ".join(placement.notes(odometry)) and bool(route and route.assumed) == (note == "assumed")
