import laspy
import numpy as np
import pytest
from click.testing import CliRunner

from app.commands.simulate import simulate
from pipelines.errors import InputError
from pipelines.simulate.files import read_truth, write_scan
from pipelines.simulate.scan import simulate_scan
from pipelines.simulate.spec import random_spec


@pytest.mark.parametrize(("name", "intensity"), [("a.las", "signed"), ("a.laz", "decibel"), ("a.las", "reflectance")])
def test_the_file_holds_the_scan_and_its_truth(tmp_path, name, intensity):
    spec = random_spec(2, length_m=2, spacing_mm=30, origin_m=(6e5, 5e6, 30.0), intensity=intensity)
    write_scan(spec, tmp_path / name)
    scan, cloud = simulate_scan(spec), laspy.read(tmp_path / name)
    assert cloud.header.system_identifier == "SIMULATED"
    assert cloud.header.are_points_compressed == name.endswith("z")
    assert np.abs(cloud.xyz - scan.xyz).max() < 0.51e-4
    assert np.corrcoef(cloud.intensity, scan.intensity)[0, 1] > 0.9999
    np.testing.assert_array_equal(cloud.classification, scan.label)
    np.testing.assert_array_equal(cloud["true_ring"], scan.ring)
    assert read_truth(tmp_path / name).spec == spec


def test_an_interrupted_write_leaves_nothing(tmp_path):
    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_scan(random_spec(2), tmp_path / "a.las", interrupt)
    assert not list(tmp_path.iterdir())


def test_an_unusable_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"a\.ply.*\.las or \.laz"):
        write_scan(random_spec(2), tmp_path / "a.ply")
    with pytest.raises(InputError, match=r"a\.las cannot be written"):
        write_scan(random_spec(2), tmp_path / "file" / "a.las")


def test_the_command_gives_rings_of_a_named_design_whatever_the_seed_drew(tmp_path):
    assert not random_spec(15).segmented
    options = ["--seed", "15", "--length", "2", "--spacing", "40", "--design", "5.9x1.2-key16"]
    assert "rings of 5.9x1.2-key16" in CliRunner().invoke(simulate, [str(tmp_path / "a.las"), *options]).output
    assert read_truth(tmp_path / "a.las").spec.section == "circular"
