"""A stopped analysis carries on from its last finished stretch, and gives the same result."""

import os
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pytest

from pipelines.scan.analyse import measure_scan
from pipelines.scan.chain import Face
from pipelines.scan.crew import Crew
from pipelines.scan.packing import pack, unpack
from pipelines.scan.settings import ScanSettings
from tests.pipelines.scan.drawn import Drawn, save


def test_values_come_back_with_their_types():
    value = unpack(pack({"a": (Face(1.5, np.float32(2)), [np.arange(3, dtype=np.uint8), None])}))
    face, (array, nothing) = value["a"]
    assert (face, type(face.lean_up_m), array.dtype, nothing) == (Face(1.5, 2), np.float32, np.uint8, None)


@dataclass
class Foreign:
    name: str


def test_only_the_analysis_own_classes_are_built():
    with pytest.raises((ValueError, KeyError)):
        unpack(pack(Foreign("x")))


def test_finished_stretches_are_not_done_again(tmp_path):
    done = []

    def square(k):
        if k == 20 and fails:
            raise KeyboardInterrupt
        done.append(k)
        return k * k

    with pytest.raises(KeyboardInterrupt):
        fails = True
        Crew(tmp_path).each("squares", square, 30)
    fails, done = False, []
    assert list(Crew(tmp_path).each("squares", square, 30)) == [k * k for k in range(30)]
    assert sorted(done) == list(range(16, 30))


def test_a_scan_stopped_in_every_stage_ends_with_the_same_files(tmp_path):
    scan, stopped = save(tmp_path, *Drawn(length_m=9.0, spacing_m=0.014).points()), []

    def run(name, progress=lambda share, text: None):
        (out := tmp_path / f"{name}-{len(stopped)}").mkdir()
        result = measure_scan([scan], ScanSettings(), out, progress, work=tmp_path / name)
        files = (path for path in out.rglob("*") if path.is_file() and path.name != "summary.json")
        return result, {path.relative_to(out): path.read_bytes() for path in files}

    def stop_once_a_stage(share, text):
        seen.append(text)
        if seen.count(text) == 2 and text not in stopped:
            stopped.append(text)
            raise KeyboardInterrupt

    whole, resumed = run("whole"), None
    while resumed is None:
        seen = []
        with suppress(KeyboardInterrupt):
            resumed = run("stopped", stop_once_a_stage)
    assert len(stopped) >= 8 and "Reading the scan" not in seen
    assert resumed[1] == whole[1] and whole[0].table("readings")["step_mm"].count() > 300

    os.utime(tmp_path / "stopped", (0, 0))
    stopped.append("a restart")
    assert "read" in run("stopped")[0].summary().seconds
