import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PLAIN = "{x} {y} {z} {i}"


def rows(wall, form=PLAIN):
    rng = np.random.default_rng(1)
    lines = []
    for n, ((x, y, z), i) in enumerate(zip(wall.xyz, wall.intensity, strict=True)):
        r, g, b = rng.integers(40, 200) + rng.integers(0, 20, 3)
        normal = "{:.3f} 0.000 {:.3f}".format(*wall.local[n, ::2] / 2.75)
        cells = {"x": f"{x:.4f}", "y": f"{y:.4f}", "z": f"{z:.4f}", "i": i, "n": n + 1, "shuffled": n * 7919 % 10007}
        lines.append(form.format(**cells, rgb=f"{r} {g} {b}", normal=normal, label=n % 7, ring=120 + n // 50))
    return lines


def text(wall, form=PLAIN):
    return "\n".join(rows(wall, form)) + "\n"


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="scan.txt"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return saved


FORMS = {
    "spaces": lambda t: t,
    "tabs": lambda t: t.replace(" ", "\t"),
    "commas": lambda t: t.replace(" ", ","),
    "padded commas": lambda t: t.replace(" ", " , "),
    "semicolons": lambda t: t.replace(" ", ";"),
    "aligned": lambda t: "  " + t.replace(" ", "  \t ").replace("\n", " \n   "),
    "decimal commas": lambda t: t.replace(" ", ";").replace(".", ","),
    "decimal commas and spaces": lambda t: t.replace(".", ","),
    "quoted decimal commas": lambda t: '"' + t.replace(".", ",").replace(" ", '","').replace("\n", '"\n"')[:-1],
    "BOM": lambda t: "\ufeff" + t,
    "BOM and header": lambda t: "\ufeffX Y Z Intensity\n" + t,
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "no last line end": lambda t: t.rstrip(),
    "CloudCompare": lambda t: "//X;Y;Z;Scalar field\n300\n" + t.replace(" ", ";"),
    "header with another separator": lambda t: "# x, y, z, intensity\n" + t,
    "header of two-word names": lambda t: "Point X Point Y Point Z Intensity\n" + t,
    "titles": lambda t: "一号线 scan 2 of 3\nDate: 2024 05 17\nOrigin: 1.5 2.5 3.5\n- - - -\n\n" + t,
    "count line": lambda t: "300\n" + t,
    "blank rows": lambda t: "\n" + t.replace("\n", "\n\n \t\n"),
    "empty cells only": lambda t: t.replace(" ", ",").replace("\n", "\n,,,\n"),
    "empty first and last column": lambda t: ";x;y;z;i;\n;" + t.replace(" ", ";").replace("\n", ";\n;")[:-1],
    "comments": lambda t: t.replace("\n", "\n# profile 1 2 3\n", 40) + "// end",
    "plus signs": lambda t: "+" + t.replace("\n", "\n+")[:-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_spelling_gives_the_same_points(wall, saved, read, form):
    scan = read(saved(FORMS[form](text(wall))))
    assert_array_equal(scan.xyz, wall.xyz)
    assert_array_equal(scan.intensity, wall.intensity)
    assert scan.dropped == 0 and scan.chunks > 1


@pytest.mark.parametrize(
    ("header", "form", "has_intensity"),
    [
        ("", "{x} {y} {z}", False),
        ("", "{x} {y} {z} {i} {label}", True),
        ("", "{x} {y} {z} {i} {label} {ring}", True),
        ("", "{x} {y} {z} {rgb}", False),
        ("", "{x} {y} {z} {i} {rgb}", True),
        ("", "{x} {y} {z} {rgb} {i}", True),
        ("", "{x} {y} {z} {normal}", False),
        ("", "{x} {y} {z} {rgb} {normal}", False),
        ("", "{x} {y} {z} {i} {normal} wall", True),
        ("", "{n} {x} {y} {z}", False),
        ("", "{shuffled} {x} {y} {z} {i}", True),
        ("", "P{n} {x} {y} {z} {i}", True),
        ("X Y Z I", "{n} {x} {y} {z} {i}", True),
        ("x y z label", "{x} {y} {z} {label}", False),
        ("scalar_Intensity Z ring Y X", "{i} {z} {ring} {y} {x}", True),
        ("Point,Northing (m),Easting (m),Elevation (m),Reflectance", "{n},{y},{x},{z},{i}", True),
        ("点号,X坐标,Y坐标,Z坐标,强度", "{n},{x},{y},{z},{i}", True),
        ("x,y,note,z,intensity", '{x},{y},"wet, cracked",{z},{i}', True),
        ("x\ty\tnote\tz", "{x}\t{y}\t\t{z}", False),
    ],
)
def test_columns_are_told_apart(wall, saved, read, header, form, has_intensity):
    scan = read(saved(f"{header}\n{text(wall, form)}"))
    assert_array_equal(scan.xyz, wall.xyz)
    assert_array_equal(scan.intensity, wall.intensity if has_intensity else None)


@pytest.mark.parametrize("peak", [1.0, 255])
def test_small_intensity_before_label_and_ring_is_no_colour(wall, saved, read, peak):
    wall.intensity = np.round(wall.intensity / 4096 * peak, 3 if peak == 1 else 0)
    assert_allclose(read(saved(text(wall, "{x} {y} {z} {i} {label} {ring}"))).intensity, wall.intensity, rtol=1e-6)


@pytest.mark.parametrize("numbered", [False, True])
def test_whole_millimetres_are_coordinates(wall, saved, read, numbered):
    mm = np.round(wall.local * 1000).astype(int)
    content = "".join(f"{n if numbered else ''} {x} {y} {z} 7\n" for n, (x, y, z) in enumerate(mm))
    assert_allclose(read(saved(content), units="mm").xyz, mm / 1000)


@pytest.mark.parametrize("header", ["X [mm];Y [mm];Z [mm]", "x_mm;y_mm;z_mm", "X;Y;Z\nmm;mm;mm"])
def test_units_come_from_the_header(wall, saved, read, header):
    assert_allclose(read(saved(f"{header}\n{text(wall, '{x};{y};{z}')}")).xyz, wall.xyz / 1000, rtol=1e-15)


def test_invalid_rows_are_counted(wall, saved, read):
    lines = rows(wall, "{x},{y},{z},{i}")
    lines[5] = lines[5].rpartition(",")[0] + ",NaN"
    invalid = ["nan,nan,nan,nan", "1.5,,2.5,7", "0,0,0,0", "inf,1,1,1"]
    scan = read(saved("\n".join(invalid + lines + invalid * 100)))
    assert_array_equal(scan.xyz, wall.xyz)
    assert_array_equal(np.delete(scan.intensity, 5), np.delete(wall.intensity, 5))
    assert scan.dropped == 404


def test_joined_files_repeat_their_header(wall, saved, read):
    assert_array_equal(read(saved(("x y z i\n" + text(wall)) * 2)).xyz, np.tile(wall.xyz, (2, 1)))


def test_pts_with_two_stations(wall, saved, read, refusal):
    lines = rows(wall, "{x} {y} {z} {i} {rgb}")
    lines = ["100", *lines[:100], "200", *lines[100:]]
    scan = read(saved("\n".join(lines), "scan.pts"))
    assert_array_equal(scan.xyz, wall.xyz)
    assert_array_equal(scan.intensity, wall.intensity)
    assert "states 300 points and holds only 290" in refusal(saved("\n".join(lines[:-10]), "scan.pts"))


@pytest.mark.parametrize("cut", range(2, 34))
def test_cut_last_line(wall, saved, refusal, cut):
    assert "truncated: its last line" in refusal(saved(text(wall, "{x} {y} {z}")[:-cut]))


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1.5;2.5", "line 252 ('1.5;2.5') has fewer"),
        ("1.5;2.5x;3.5;4", "'2.5x' in line 252"),
        ("1.5;2.5;3.5;1,234", "'1,234' in line 252"),
        ("1" * 200_000, "a line is longer"),
    ],
    ids=["short", "letters", "mixed marks", "long"],
)
def test_a_bad_line_is_named(wall, saved, refusal, line, fault):
    lines = rows(wall, "{x};{y};{z};{i}")
    assert fault in refusal(saved("\r\n".join(["Title", *lines[:250], line, *lines[250:]])))


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda wall: text(wall, "{ring} {x} {y} {z}"), "names the columns"),
        (lambda wall: "x y intensity\n" + text(wall, "{x} {y} {i}"), "does not name all"),
        (lambda wall: "x,y,z\n" + text(wall, "{x},{y},{z}").replace(".", ","), "does not fit"),
        (lambda wall: "lon lat height\n" + text(wall, "{x} {y} {z}"), "degrees"),
        (lambda wall: "x y z i\n1.5 2.5m 3.5 4\n" + text(wall), "'2.5m' in line 2"),
        (lambda wall: text(wall, "{x} {y} ({z}) {i}"), "in line 1 is not a number"),
        (lambda wall: "x;y;z;i\n" + text(wall, "{x};{y};{z}m;{i}"), "does not fit"),
        (lambda wall: text(wall, "{x} {y}"), "not a scan"),
        (lambda wall: "x y z\n", "not a scan"),
        (lambda wall: "0 0 0\n" * 5, "no valid points"),
    ],
)
def test_unclear_files_are_refused(wall, saved, refusal, make, fault):
    assert fault in refusal(saved(make(wall)))
