import struct

import laspy
import numpy as np
import pyproj
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from numpy.testing import assert_allclose, assert_array_equal

from pipelines.errors import InputError
from pipelines.scan.read import open_scan

FT, US_FT = 0.3048, 1200 / 3937


def write(path, wall, version="1.4", point_format=6, scale=1e-4, vlrs=(), evlrs=(), system="OTHER", repeat=1):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets, header.system_identifier = [scale] * 3, wall.origin, system
    header.add_extra_dim(laspy.ExtraBytesParams("ring", "u1"))
    header.vlrs.extend(vlrs)
    las = laspy.LasData(header)
    las.x, las.y, las.z = np.tile(wall.xyz, (repeat, 1)).T
    las.intensity = np.tile(wall.intensity, repeat)
    las.evlrs = VLRList(evlrs)
    las.write(path)
    return path


def wkt(code):
    return WktCoordinateSystemVlr(pyproj.CRS(code).to_wkt("WKT1_GDAL"))


def geo_keys(keys):
    vlr = GeoKeyDirectoryVlr()
    vlr.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
    vlr.geo_keys_header.number_of_keys = len(keys)
    return vlr


@pytest.mark.parametrize("name", ["scan.las", "scan.laz", "隧道 一号线.LAS"])
@pytest.mark.parametrize(("version", "point_format"), [("1.1", 0), ("1.2", 3), ("1.3", 1), ("1.4", 6), ("1.4", 8)])
def test_chunks_equal_the_whole(tmp_path, wall, read, name, version, point_format):
    scan = read(write(tmp_path / name, wall, version, point_format))
    assert_allclose(scan.xyz, wall.xyz, rtol=0, atol=1e-7)
    assert_array_equal(scan.intensity, wall.intensity)
    assert (scan.chunks, scan.dropped, scan.source.count, scan.source.simulated) == (3, 0, 300, False)
    assert scan.source.rereads_fast == (name != "scan.laz")


def test_header_gives_grid_and_simulated(tmp_path, wall):
    path = write(tmp_path / "scan.las", wall, scale=0.01, system="SIMULATED")
    assert open_scan(path).simulated
    assert open_scan(path).grid_m == 0.01
    assert open_scan(path, units="mm").grid_m == pytest.approx(1e-5)


@pytest.mark.parametrize(("cut", "found"), [(100 * 31, 200), (5, 299)], ids=["at a record", "within one"])
def test_cut_las_gives_both_counts(tmp_path, wall, refusal, cut, found):
    path = write(tmp_path / "scan.las", wall)
    path.write_bytes(path.read_bytes()[:-cut])
    assert f"truncated: it states 300 points and holds only {found}." in refusal(path)


def test_las_cut_after_opening(tmp_path, wall):
    path = write(tmp_path / "scan.las", wall)
    source = open_scan(path)
    path.write_bytes(path.read_bytes()[: -100 * 31])
    with pytest.raises(InputError, match="300 points and holds only 200"):
        list(source.chunks())


def test_cut_laz_gives_both_counts(tmp_path, wall, refusal):
    path = write(tmp_path / "scan.laz", wall)
    path.write_bytes(path.read_bytes()[:-1000])
    assert "truncated: it states 300 points and holds only about " in refusal(path)


@pytest.mark.parametrize("name", ["scan.las", "scan.laz"])
def test_a_cut_anywhere_is_refused(tmp_path, wall, refusal, name):
    path = write(tmp_path / name, wall, evlrs=[wkt("EPSG:2263")])
    whole = path.read_bytes()
    for length in range(1, len(whole), 37):
        path.write_bytes(whole[:length])
        assert "Copy or export it again" in refusal(path)


def test_header_that_was_never_completed(tmp_path, wall, refusal):
    path = write(tmp_path / "scan.las", wall, "1.2", 0, repeat=20)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 107, 1000)
    path.write_bytes(content)
    assert "states 1,000 points but the file holds 6,000" in refusal(path)


@pytest.mark.parametrize("name", ["scan.las", "scan.laz"])
def test_no_points(tmp_path, refusal, name):
    laspy.create().write(tmp_path / name)
    assert "no valid points" in refusal(tmp_path / name)


@pytest.mark.parametrize(
    ("records", "unit_m"),
    [
        ({"vlrs": [wkt("EPSG:32650")]}, (1, 1, 1)),
        pytest.param({"vlrs": [wkt("EPSG:4326")]}, (1, 1, 1), id="map coordinates stamped as degrees"),
        ({"vlrs": [wkt("EPSG:2222")]}, (FT, FT, FT)),
        ({"evlrs": [wkt("EPSG:2263")]}, (US_FT, US_FT, US_FT)),
        ({"vlrs": [wkt("EPSG:26910+6360")]}, (1, 1, US_FT)),
        ({"vlrs": [geo_keys({1024: 1, 3072: 2263, 4096: 5703})]}, (US_FT, US_FT, 1)),
        ({"vlrs": [geo_keys({1024: 1, 3072: 26910, 4096: 5703, 4099: 9002})]}, (1, 1, FT)),
        ({"vlrs": [geo_keys({1024: 1, 2048: 4269, 3072: 32767, 3076: 9002, 4096: 5103})]}, (FT, FT, FT)),
    ],
)
def test_units_come_from_the_coordinate_system(tmp_path, wall, read, records, unit_m):
    path = write(tmp_path / "scan.las", wall, **records)
    scan = read(path)
    assert_allclose(scan.xyz, wall.xyz * unit_m, rtol=0, atol=1e-6)
    assert_allclose(scan.source.to_input(scan.xyz), wall.xyz, rtol=0, atol=1e-6)
    assert_allclose(read(path, units="m").xyz, wall.xyz, rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    ("record", "fault"),
    [
        (wkt("EPSG:4326"), "degrees"),
        (geo_keys({1024: 2, 2048: 4326}), "degrees"),
        (WktCoordinateSystemVlr("site grid"), "cannot be understood"),
    ],
)
def test_unusable_coordinate_system_names_the_option(tmp_path, wall, read, refusal, record, fault):
    wall.origin = np.array([121.0, 31.0, 0.0])
    wall.xyz = wall.origin + wall.local * (1e-5, 1e-5, 1)
    path = write(tmp_path / "scan.las", wall, scale=1e-7, vlrs=[record])
    assert fault in refusal(path) and "--units" in refusal(path)
    assert len(read(path, units="m").xyz) == 300
