import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pipelines.scan.read import SCAN_SUFFIXES


@pytest.mark.parametrize("suffix", sorted(SCAN_SUFFIXES))
@pytest.mark.parametrize(
    ("content", "fault"),
    [(b"", "is empty"), (np.random.default_rng(0).bytes(5000), "is not"), (b"Minutes\nNothing to report.\n", "is not")],
    ids=["empty", "binary", "prose"],
)
def test_other_files_with_a_scan_suffix_are_refused(tmp_path, refusal, suffix, content, fault):
    path = tmp_path / f"scan{suffix}"
    path.write_bytes(content)
    assert fault in refusal(path)


def test_missing_file_folder_and_unknown_suffix(tmp_path, refusal):
    (tmp_path / "folder.las").mkdir()
    assert "cannot be read" in refusal(tmp_path / "absent.las")
    assert "Check the path" in refusal(tmp_path / "folder.las")
    assert ".e57" in refusal(tmp_path / "scan.rcp")


@pytest.mark.parametrize(
    ("units", "metres"), [("m", 1), ("cm", 0.01), ("mm", 0.001), ("ft", 0.3048), ("us-ft", 0.30480060960122)]
)
def test_units_and_y_up_convert_and_invert(tmp_path, read, units, metres):
    path = tmp_path / "scan.xyz"
    path.write_text("1 0 0\n0 1 0\n0 0 1\n")
    scan = read(path, units=units, up="y")
    assert_allclose(scan.xyz, metres * np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), rtol=1e-12)
    assert np.linalg.det(scan.xyz) > 0
    assert_allclose(scan.source.to_input(scan.xyz), np.eye(3))
    assert_allclose(scan.source.to_input(scan.xyz[1]), [0, 1, 0])


def test_importing_loads_no_back_end():
    heavy = {"laspy", "numba", "pyarrow", "pye57", "pyproj", "pypcd4"}
    code = f"import sys, pipelines.scan.read; print(sorted({heavy} & set(sys.modules)))"
    result = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[4], capture_output=True, text=True)
    assert result.stdout == "[]\n"
