"""One scan saved in every format and with every variation. `benchmarks/formats.py` runs them all."""

from dataclasses import dataclass, field
from functools import partial

import laspy
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyproj
from pypcd4 import Encoding, PointCloud
from scipy.spatial.transform import Rotation

from pipelines.errors import InputError
from tests.pipelines.scan.copc import write_copc
from tests.pipelines.scan.drawn import measure_files
from tests.pipelines.scan.read.test_e57 import cartesian, named, spherical
from tests.pipelines.scan.read.test_e57 import write as write_e57

MAP = np.array([512_000.0, 3_456_000.0, -12.0])
ZONE_PREFIXED = np.array([38_512_000.0, 3_456_000.0, -12.0])
US_FOOT_M = 1200 / 3937


def las(folder, xyz, intensity, name="scan.las", version="1.2", point_format=0, scale=1e-4, epsg=None):
    header = laspy.LasHeader(point_format=point_format, version=version)
    header.scales, header.offsets = np.full(3, scale), np.round(np.median(xyz, axis=0))
    if epsg:
        header.add_crs(pyproj.CRS.from_epsg(epsg))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = xyz.T
    cloud.intensity = intensity.astype(np.uint16)
    cloud.write(folder / name, do_compress=name.lower().endswith("z"))
    return [folder / name]


def copc(folder, xyz, intensity):
    (plain,) = las(folder, xyz, intensity, version="1.4", point_format=6)
    return [write_copc(folder / "scan.copc.laz", laspy.read(plain))]


def rows(*columns, separator=" "):
    text = pa.BufferOutputStream()
    table = pa.table({str(at): np.round(column, 6) for at, column in enumerate(columns)})
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False, delimiter=separator))
    return text.getvalue().to_pybytes()


def text(folder, xyz, intensity, name="scan.txt", head="", separator=" ", saved=lambda content: content, extra=()):
    columns = [*xyz.T, *([] if intensity is None else [intensity]), *(np.full(len(xyz), value) for value in extra)]
    (folder / name).write_bytes(saved(head.format(count=len(xyz)).encode() + rows(*columns, separator=separator)))
    return [folder / name]


def from_excel(content):
    return b"\xef\xbb\xbf" + content.replace(b".", b",").replace(b"\n", b"\r\n") + b";;;\r\n\r\n"


def ply(folder, xyz, intensity, form, name="intensity", kind="f8"):
    word = {"f8": "double", "f4": "float"}[kind]
    head = [f"ply\nformat {form} 1.0\nelement vertex {len(xyz)}", *(f"property {word} {axis}" for axis in "xyz")]
    head = "\n".join([*head, f"property float {name}\nend_header\n"])
    order = ">" if "big" in form else "<"
    records = np.rec.fromarrays([*xyz.T, intensity], formats=[order + code for code in (kind, kind, kind, "f4")])
    (folder / "scan.ply").write_bytes(
        head.encode() + (rows(*xyz.T, intensity) if form == "ascii" else records.tobytes())
    )
    return [folder / "scan.ply"]


def pcd(folder, xyz, intensity, encoding, kind="f8"):
    cloud = PointCloud.from_points([*xyz.T, intensity], ("x", "y", "z", "intensity"), [kind, kind, kind, "f4"])
    cloud.save(folder / "scan.pcd", Encoding(encoding))
    return [folder / "scan.pcd"]


def stations(xyz, intensity):
    """Two halves, each in a frame of its own, with missed returns at its origin. The second is not turned."""
    turns = Rotation.from_euler("zx", [70, 5], degrees=True), Rotation.identity()
    for part, turn in zip(np.array_split(np.arange(len(xyz)), 2), turns, strict=True):
        origin = xyz[part].mean(axis=0).round(3)
        local = np.r_[turn.inv().apply(xyz[part] - origin), np.zeros((500, 3))]
        yield local, np.r_[intensity[part], np.zeros(500)], origin, turn


def e57(folder, xyz, intensity, coordinates):
    posed = []
    for local, shade, origin, turn in stations(xyz, intensity):
        rotation = {"rotation": named("xyzw", turn.as_quat())} if turn.magnitude() else {}
        posed.append(({**coordinates(local), "intensity": shade}, {**rotation, "translation": named("xyz", origin)}))
    return [write_e57(folder / "scan.e57", posed)]


def ptx(folder, xyz, intensity):
    with (folder / "scan.ptx").open("wb") as file:
        for local, shade, origin, turn in stations(xyz, intensity):
            axes = turn.as_matrix().T
            pose = (origin, *axes, *np.block([[axes, np.zeros((3, 1))], [origin, 1]]))
            file.write("\n".join([str(len(local)), "1", *(" ".join(map(str, row)) for row in pose), ""]).encode())
            file.write(rows(*local.T, shade / 65535))
    return [folder / "scan.ptx"]


def three_files(folder, xyz, intensity):
    parts = np.array_split(np.arange(len(xyz)), 3)
    writers = las, partial(las, name="scan.laz"), partial(ply, form="binary_little_endian")
    return [write(folder, xyz[part], intensity[part])[0] for write, part in zip(writers, parts, strict=True)]


def cut_las(folder, xyz, intensity):
    (path,) = las(folder, xyz, intensity)
    path.write_bytes(path.read_bytes()[: -20 * 1000])
    return [path]


def placed(move):
    return lambda xyz, intensity: (move(xyz), intensity)


def shaded(change):
    return lambda xyz, intensity: (xyz, change(intensity))


def turned(heading_deg, gradient_deg=0.0):
    return Rotation.from_euler("xz", [gradient_deg, heading_deg], degrees=True).apply


def curved(xyz, radius_m=300):
    x, y, z = xyz.T
    return np.c_[radius_m - (radius_m - x) * np.cos(y / radius_m), (radius_m - x) * np.sin(y / radius_m), z]


def y_up(heading_deg):
    return placed(lambda xyz: turned(heading_deg)(xyz)[:, [0, 2, 1]] * [1, 1, -1])


def shuffled(xyz, intensity):
    order = np.random.default_rng(0).permutation(len(xyz))
    return xyz[order], intensity[order]


def with_junk(xyz, intensity):
    rng = np.random.default_rng(0)
    junk = np.r_[np.full((300, 3), np.nan), rng.uniform(-9e5, 9e5, (300, 3)), np.full((2, 3), 3e38)]
    at = rng.integers(len(xyz), size=len(junk))
    return np.insert(xyz, at, junk, axis=0), np.insert(intensity, at, 0)


@dataclass(frozen=True)
class Form:
    """`message` is part of the refusal or note that is due. With `settings`, the scan is then measured again."""

    write: object = las
    change: object = lambda xyz, intensity: (xyz, intensity)
    message: str = ""
    settings: dict = field(default_factory=dict)
    either_end: bool = False


ON_MAP = placed(lambda xyz: xyz + MAP)
BINARY = partial(ply, form="binary_little_endian")
FORMS = {
    "LAS 1.1": Form(partial(las, version="1.1", point_format=1)),
    "LAS 1.3": Form(partial(las, version="1.3", point_format=3), ON_MAP),
    "LAS 1.4, zone-prefixed": Form(partial(las, version="1.4", point_format=6), placed(lambda p: p + ZONE_PREFIXED)),
    "LAS at 1 mm": Form(partial(las, scale=0.001), ON_MAP),
    "LAZ, Chinese name": Form(partial(las, name="隧道 一号.LAZ"), ON_MAP),
    "LAZ 1.4, shuffled": Form(partial(las, name="a.laz", version="1.4", point_format=7), shuffled, either_end=True),
    "COPC": Form(copc, ON_MAP, either_end=True),
    "LAS in stated US feet": Form(
        partial(las, version="1.4", point_format=6, epsg=2263), placed(lambda xyz: (xyz + MAP) / US_FOOT_M)
    ),
    "E57, posed stations": Form(partial(e57, coordinates=cartesian), ON_MAP),
    "E57, spherical": Form(partial(e57, coordinates=spherical), ON_MAP),
    "PTX, posed stations": Form(ptx, ON_MAP),
    "PTS, signed intensity": Form(
        partial(text, name="scan.pts", head="{count}\n", extra=(90, 80, 70)), shaded(lambda i: i // 16 - 2048)
    ),
    "PLY, text": Form(partial(ply, form="ascii"), ON_MAP),
    "PLY, scalar_Intensity": Form(partial(BINARY, name="scalar_Intensity"), ON_MAP),
    "PLY, big-endian float32": Form(partial(ply, form="binary_big_endian", kind="f4")),
    "PCD, text": Form(partial(pcd, encoding="ascii"), ON_MAP),
    "PCD, float32": Form(partial(pcd, encoding="binary", kind="f4")),
    "PCD, compressed": Form(partial(pcd, encoding="binary_compressed"), ON_MAP),
    "Text, spaces": Form(text, ON_MAP),
    "Text, tabs, title, extra columns": Form(
        partial(text, head="North bore, 3 May\n\nX\tY\tZ\tIntensity\tClass\tRing\n", separator="\t", extra=(1, 7))
    ),
    "Text, commas, count line": Form(partial(text, name="scan.csv", head="{count}\n", separator=",")),
    "Text, from a spreadsheet": Form(
        partial(text, name="scan.csv", head="//X;Y;Z;Intensity\n", separator=";", saved=from_excel), ON_MAP
    ),
    "Text in stated mm": Form(partial(text, head="x_mm y_mm z_mm i\n"), placed(lambda xyz: xyz * 1000)),
    "Three files": Form(three_files, ON_MAP),
    "Heading and gradient": Form(change=placed(lambda xyz: turned(233, 2.5)(xyz) + MAP)),
    "Along x": Form(change=placed(turned(90))),
    "Curve of 300 m": Form(change=placed(lambda xyz: turned(40)(curved(xyz)))),
    "NaN rows and strays": Form(BINARY, with_junk),
    "Intensity 0..1": Form(BINARY, shaded(lambda i: i / 65535)),
    "Intensity of 8 bits": Form(change=shaded(lambda i: i // 256)),
    "Intensity of 12 bits": Form(change=shaded(lambda i: i // 16)),
    "Intensity in a narrow band": Form(BINARY, shaded(lambda i: 0.49 + i / 4e6)),
    "Intensity constant": Form(change=shaded(lambda i: 0 * i + 77)),
    "Intensity absent": Form(text, shaded(lambda i: None)),
    "Millimetres": Form(partial(las, scale=0.1), placed(lambda xyz: xyz * 1000), "--units mm", {"units": "mm"}),
    "Feet": Form(BINARY, placed(lambda xyz: xyz / 0.3048), "--units ft", {"units": "ft"}),
    "y up, along z": Form(change=y_up(0), message="--up y", settings={"up": "y"}),
    "y up, along x": Form(change=y_up(90), message="--up y", settings={"up": "y"}),
    "y up, aslant": Form(change=y_up(-60), message="--up y", settings={"up": "y"}),
    "Degrees": Form(BINARY, placed(lambda xyz: xyz * [1.05e-5, 9e-6, 1] + [118.8, 32.1, 0]), "degrees"),
    "LAS at 1 cm": Form(partial(las, scale=0.01), ON_MAP, "rounded to 10 mm"),
    "float32 on the map": Form(partial(BINARY, kind="f4"), ON_MAP, "32-bit floats"),
    "LAS cut at a record": Form(cut_las, message="truncated"),
    "No tunnel": Form(change=placed(lambda xyz: xyz * [4, 4, 0.001]), message="no tunnel was found"),
}


@dataclass(frozen=True)
class Difference:
    """Between two results, over the readings that both measured. `unpaired` are measured in only one."""

    readings: int
    worst_mm: float
    unpaired: int


def difference(result, expected):
    ours, theirs = (
        table.assign(nth=table.groupby(["kind", "ring", "joint"], observed=True).cumcount())
        .dropna(subset="step_mm")
        .set_index(["kind", "ring", "joint", "nth"])["step_mm"]
        for table in (result.table("readings"), expected.table("readings"))
    )
    apart = (ours - theirs).abs()
    return Difference(int(apart.count()), float(apart.max()), int(apart.isna().sum()))


def measure_like(folder, paths, expected, either_end=False, **settings):
    result = measure_files(folder, paths, **settings)
    if either_end and result.table("rings")["y"].is_monotonic_decreasing:
        result = measure_files(folder, paths, reverse=True, **settings)
    return difference(result, expected)


def try_form(form, folder, xyz, intensity, expected, labels):
    """For a scan along +y: what users are told where a message is due, and the steps' difference where they are."""
    paths, said = form.write(folder, *form.change(xyz, intensity)), ""
    if form.message:
        try:
            result = measure_files(folder, paths, labels=labels)
            said = " ".join(result.summary().notes) if result.table("readings").empty else "It was measured."
        except InputError as fault:
            said = str(fault)
        if not form.settings:
            return said, None
    return said, measure_like(folder, paths, expected, form.either_end, labels=labels, **form.settings)
