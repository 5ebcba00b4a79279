"""The corridor paper's seven reports, from 0 to 60 s: `python -m benchmarks.reports`.

Each round is a new process, so its time holds importing torch, loading the model and decoding the frames.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pipelines.describe.journal import JOURNAL_FILE
from pipelines.describe.route import describer
from pipelines.describe.stage import write_reports
from pipelines.inspection import read_inspection
from pipelines.store import inspections
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace


def prepare(folder: Path) -> None:
    """Also downloads the base, which is no part of the figure."""
    from pipelines.request import Options, Request
    from pipelines.run import run_inspection
    from pipelines.simulate.corridor import HELD_OUT_SEEDS, Cabin, random_run
    from pipelines.simulate.corridor.files import write_video

    # Only every tenth second is segmented, so that no event adds an eighth report.
    write_video(random_run(HELD_OUT_SEEDS, seconds=61.0, cabin=Cabin.POWER_COMMUNICATION), folder / "run.mp4", fps=2)
    run_inspection(Workspace.open(), Request(files=(folder / "run.mp4",), options=Options(fps=0.1)))


def describe() -> None:
    workspace = Workspace.open()
    (record,) = inspections.newest_first(workspace)
    for journal in workspace.root.rglob(JOURNAL_FILE):
        journal.unlink()
    write_reports(workspace, record, describer(workspace), lambda *_: None)
    reports = read_inspection(workspace, record, workspace.limits()).footage[0].reports
    assert [(report.time_s, report.fault) for report in reports] == [(10 * n, None) for n in range(7)], reports


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        return describe()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[WORKSPACE_VARIABLE] = str(Path(scratch, "workspace"))
        prepare(Path(scratch))
        rounds_s = []
        for _ in range(options.rounds):
            started_s, before = time.perf_counter(), os.times()
            subprocess.run([sys.executable, "-m", "benchmarks.reports", "--inside"], check=True)
            rounds_s.append(time.perf_counter() - started_s)
            print(f"{rounds_s[-1]:.1f} s, with {sum(os.times()[2:4]) - sum(before[2:4]):.1f} s of processor time")
    print(f"Seven reports on {os.cpu_count()} cores: median {statistics.median(rounds_s):.1f} s, against 35 s")


if __name__ == "__main__":
    main()
