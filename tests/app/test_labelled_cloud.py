"""`analyze --labelled-cloud`, and what an inspection says when the networks fail."""

import json

import laspy
import numpy as np
import pandas as pd
import pyproj
from click.testing import CliRunner

from app.cli import tunnelscope
from serving.catalogue import WEIGHTS_VARIABLE
from tests.pipelines.scan.drawn import Drawn


def analyze(*arguments):
    ran = CliRunner().invoke(tunnelscope, ["analyze", *map(str, arguments)])
    assert ran.exit_code == 0, ran.output
    return ran.output


def test_the_cloud_overlays_its_shuffled_input_with_every_field(small_scan, tmp_path):
    las = laspy.read(small_scan)
    las.points = las.points[np.random.default_rng(0).permutation(len(las.points))[:1_500_000]]
    las.x = np.r_[las.x[0] + 500, las.x[1:]]
    las.header.add_crs(pyproj.CRS(32650))
    las.write(tmp_path / "隧道.laz")
    analyze(tmp_path / "隧道.laz", "--out", tmp_path / "out", "--labelled-cloud", "--first-ring", 312)

    out = laspy.read(tmp_path / "out" / "隧道.labelled.laz")
    assert np.abs(out.xyz - las.xyz).max() < 1e-6 and out.header.parse_crs().to_epsg() == 32650
    assert all(np.array_equal(out[name], las[name]) for name in ("intensity", "classification", "true_ring"))
    assert np.mean(out["label"] == np.asarray(las.classification)) > 0.97
    assert (out["label"][0], out["ring"][0], np.isnan(out["offset_mm"][0])) == (255, -1, True)
    rings = pd.read_csv(tmp_path / "out" / "rings.csv")
    assert set(np.unique(out["ring"])) == {-1, *rings["ring"]} and rings["ring"].min() == 312


def test_text_files_in_millimetres_each_get_a_cloud_in_their_own_units(tmp_path):
    xyz, _ = Drawn(length_m=3.0, spacing_m=0.02).points()
    parts = np.array_split(np.c_[1000 * xyz, np.linspace(-1, 1, len(xyz))], 2)
    for name, part in zip("ab", parts, strict=True):
        (tmp_path / name).mkdir()
        np.savetxt(tmp_path / name / "scan.txt", part, "%.2f")
    analyze(*sorted(tmp_path.glob("*/scan.txt")), "--units", "mm", "--out", tmp_path / "out", "--labelled-cloud")
    for name, part in zip(("scan", "scan-2"), parts, strict=True):
        out = laspy.read(tmp_path / "out" / f"{name}.labelled.laz")
        assert np.abs(np.c_[out.xyz, out["input_intensity"]] - part).max() < 0.06 and np.mean(out["label"] == 0) > 0.9


def test_failed_networks_are_named_and_asked_again_next_time(tmp_path, monkeypatch):
    np.savetxt(scan := tmp_path / "scan.txt", Drawn(length_m=3.0, spacing_m=0.02).points()[0], "%.4f")
    (tmp_path / "mfpnet.safetensors").write_bytes(b"damaged")

    def labelled_by():
        said = analyze(scan, "--out", tmp_path / "out")
        summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
        return "The point networks failed" in said, summary["versions"]["models"]["point_labels"].split()[0]

    monkeypatch.setenv(WEIGHTS_VARIABLE, str(tmp_path))
    assert labelled_by() == (True, "geometry")
    monkeypatch.delenv(WEIGHTS_VARIABLE)
    assert labelled_by() == (False, "mfpnet")
