"""The same scan gives the same steps however it is saved, placed, ordered or split."""

from functools import partial

import laspy
import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.scan import sample, slabs
from pipelines.scan.locate_tunnel import locate_tunnel
from pipelines.scan.read import _source, open_scan
from pipelines.scan.sample import one_per_voxel, take_sample
from tests.pipelines.scan import drawn
from tests.pipelines.scan.drawn import Drawn, joints_y, save, worst_error_mm
from tests.pipelines.scan.forms import BINARY, FORMS, MAP, copc, curved, difference, las, try_form, turned

# The networks would take longer than all the rest. The benchmark has them.
measure, measure_files = (partial(own, labels="geometry") for own in (drawn.measure, drawn.measure_files))
LINING = Drawn(length_m=4.0, dark=0.3)
QUICK = (
    "COPC",
    "E57, spherical",
    "PTX, posed stations",
    "Text, from a spreadsheet",
    "Three files",
    "NaN rows and strays",
    "y up, along x",
    "Degrees",
    "float32 on the map",
)


@pytest.fixture(scope="module")
def cloud():
    xyz, intensity = LINING.points()
    return xyz.round(4), intensity.round()


@pytest.fixture(scope="module")
def plain(tmp_path_factory, cloud):
    return measure(tmp_path_factory.mktemp("plain"), *cloud)


def assert_same(apart, tolerance_mm=0.2):
    assert apart.readings > 150 and apart.worst_mm <= tolerance_mm and apart.unpaired <= 0.02 * apart.readings


@pytest.mark.parametrize("name", QUICK)
def test_each_form_gives_the_same_steps_or_its_message(tmp_path, cloud, plain, name):
    said, apart = try_form(FORMS[name], tmp_path, *cloud, plain, "geometry")
    assert FORMS[name].message in said
    if apart:
        assert_same(apart)


def test_intensity_in_a_narrow_signed_band_gives_the_same_joints_and_a_view_with_contrast(tmp_path, cloud, plain):
    xyz, intensity = cloud
    result = measure_files(tmp_path, BINARY(tmp_path, xyz, intensity / 4e6 - 0.49))
    assert_same(difference(result, plain))
    narrow, full = (np.ptp(np.nanpercentile(it.wall(0, 3).intensity, [2, 98])) for it in (result, plain))
    assert narrow == pytest.approx(full, abs=0.02) and narrow > 0.4


def test_what_is_tried_as_copc_is_copc(tmp_path, cloud):
    (path,) = copc(tmp_path, *(part[::50] for part in cloud))
    with laspy.CopcReader.open(path) as reader:
        assert 0 < len(reader.query(level=0)) < len(reader.query()) == len(cloud[0][::50])


@pytest.mark.parametrize("seed", range(3))
def test_moved_turned_shuffled_and_split_it_has_the_same_steps_from_one_end(tmp_path, cloud, plain, seed):
    (xyz, intensity), rng = cloud, np.random.default_rng(seed)
    turn, shift = turned(rng.uniform(0, 360), rng.uniform(-4, 4)), MAP * rng.uniform(-2, 75)
    # Split along the tunnel, or round it, or anyhow.
    order = np.argsort([xyz[:, 1], xyz[:, 0], rng.random(len(xyz))][seed % 3])
    parts = np.split(order, np.sort(rng.integers(1000, len(xyz) - 1000, rng.integers(1, 4))))
    parts = [rng.permutation(parts[number]) for number in rng.permutation(len(parts))]
    moved = turn(curved(xyz, rng.uniform(200, 900))) + shift
    paths = [save(tmp_path, moved[part], intensity[part]) for part in parts]
    result = measure_files(tmp_path, paths)
    first, last = result.table("rings")[["x", "y", "z"]].to_numpy()[[0, -1]]
    if np.linalg.norm(first - shift) > np.linalg.norm(last - shift):
        result = measure_files(tmp_path, paths, reverse=True)
    assert_same(difference(result, plain))


@pytest.mark.parametrize("seed", range(2))
def test_streamed_equals_whole(tmp_path, cloud, plain, monkeypatch, seed):
    chunk, block = np.random.default_rng(seed).integers(5_000, 90_000, 2)
    monkeypatch.setattr(_source, "CHUNK_POINTS", int(chunk))
    monkeypatch.setattr(slabs, "BLOCK_POINTS", int(block))
    assert_same(difference(measure_files(tmp_path, las(tmp_path, *cloud, "scan.laz")), plain))


def test_a_station_and_a_cross_passage_leave_the_rest_measured(tmp_path):
    run, rng = Drawn(length_m=20, spacing_m=0.016), np.random.default_rng(0)
    xyz = run.points()[0]
    x, y, z = xyz.T
    in_station, in_doorway = (y > 6.7) & (y < 14.4), (x > 0) & (abs(y - 3.7) < 0.7) & (abs(z + 0.3) < 1)

    def tube(count, low, high, open_axis):
        points, closed = rng.uniform(low, high, (count, 3)), rng.choice(np.delete([0, 1, 2], open_axis), count)
        points[np.arange(count), closed] = np.where(
            rng.random(count) < 0.5, np.take(low, closed), np.take(high, closed)
        )
        return points

    station, passage = (
        tube(150_000, [-2.9, 6.7, -1.95], [11, 14.4, 4], 1),
        tube(60_000, [2.7, 3, -1.3], [14, 4.4, 0.7], 0),
    )
    xyz = np.r_[xyz[~in_station & ~in_doorway], station, passage]
    result = measure(tmp_path, xyz[np.argsort(xyz[:, 1], kind="stable")])
    in_bores = [joint for joint in run.joints_m if not 6 < joint < 15]
    assert all(np.abs(joints_y(result) - joint).min() < 0.01 for joint in in_bores)
    assert worst_error_mm(result, run) < 1
    assert (result.table("rings")["horizontal_diameter_m"] - 5.5).abs().max() < 0.03
    assert result.table("readings").query("6.8 < y < 14.3")["step_mm"].isna().all()
    assert result.summary().points_left_out > 50_000
    said = " ".join(result.summary().notes)
    assert "No rings were found from" in said and "were left out" in said, said


def section(outline):
    """Six metres along x of a tunnel whose `outline` is a closed line of (right, up) corners."""
    corners = np.array([*outline, outline[0]], float)
    steps = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    rng = np.random.default_rng(0)
    places = rng.uniform(0, steps[-1], 40_000)
    return np.c_[rng.uniform(0, 6, len(places)), *(np.interp(places, steps, side) for side in corners.T)]


def arc(from_deg, to_deg):
    angles = np.radians(np.linspace(from_deg, to_deg, 60))
    return list(np.c_[2.75 * np.sin(angles), 2.75 * np.cos(angles)])


BORE = section(arc(-135, 135))
SHOWING_THEIR_FLOOR = {
    "bore": BORE,
    "bore without its bed": BORE[BORE[:, 2] > -1.9],
    "horseshoe": section([(-2.75, -2.5), *arc(-90, 90), (2.75, -2.5)]),
}
OTHERS = {
    "bare ring": section(arc(-180, 180)),
    "box": section([(-2, -1.5), (-2, 1.5), (2, 1.5), (2, -1.5)]),
    "box with benches": section(
        [(-2, -1), (-2, 1.5), (2, 1.5), (2, -1), (0.6, -1), (0.6, -1.5), (-0.6, -1.5), (-0.6, -1)]
    ),
    "bore with a dividing wall": section([(-1.95, -1.95), *arc(-45, 135)]),
    "bore with its crown cut off": BORE[BORE[:, 2] < 2],
}


@pytest.mark.parametrize("xyz", (SHOWING_THEIR_FLOOR | OTHERS).values(), ids=SHOWING_THEIR_FLOOR | OTHERS)
def test_a_tunnel_with_z_up_is_taken(xyz):
    assert locate_tunnel(one_per_voxel(xyz), "a.las", False).length_m == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("xyz", SHOWING_THEIR_FLOOR.values(), ids=SHOWING_THEIR_FLOOR)
def test_a_tunnel_on_its_side_is_refused_until_the_user_says_which_way_is_up(xyz):
    x, y, z = one_per_voxel(xyz).T
    with pytest.raises(InputError, match=r"lies on its side, so y is probably up. If so, give --up y\. .*--up z"):
        locate_tunnel(np.c_[x, z, -y], "a.las", False)
    assert locate_tunnel(np.c_[x, z, -y], "a.las", False, "z").length_m > 5
    with pytest.raises(InputError, match="z is probably up"):
        locate_tunnel(np.c_[x, -z, y], "a.las", False, "y")


def test_a_tunnel_upside_down_is_refused():
    with pytest.raises(InputError, match="upside down"):
        locate_tunnel(one_per_voxel(BORE * [1, -1, -1]), "a.las", False)


def test_a_cloud_past_its_limits_is_refused(tmp_path, monkeypatch):
    def sampled(*clouds):
        return take_sample([open_scan(save(tmp_path, xyz)) for xyz in clouds], tmp_path, lambda _: None)

    with pytest.raises(InputError, match=r"spans 3456\S* km, and the limit is 100 km.*share a coordinate system"):
        sampled(BORE, BORE + MAP)
    monkeypatch.setattr(sample, "MOST_VOXELS", 1000)
    with pytest.raises(InputError, match="covers more surface"):
        sampled(BORE)
