"""A quick part of `benchmarks/faults.py`, on a scan alone."""

import subprocess

from tests.faults import mishaps
from tests.faults.kills import Kills
from tests.faults.trial import Trial, tiny_scan


def test_nothing_is_lost_to_kills_damage_or_a_write_that_fails(tmp_path):
    scan = tiny_scan(tmp_path / "scan.las")
    with Trial(tmp_path / "workspace", [scan], subprocess.DEVNULL, "geometry") as trial:
        mishaps.damage_the_cache(trial)
        mishaps.limit_file_size(trial)
        Kills(trial, seed=1, services=["worker"]).run(["everything", "the worker"])
    assert trial.counts["damaged files noticed"] > 10
    assert trial.counts["results equal to an unbroken run's"] >= 2
    assert trial.decided
