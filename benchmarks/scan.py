"""Time `tunnelscope analyze` on simulated LAS scans, beside reading them alone.

    .venv/bin/python benchmarks/scan.py FOLDER [--lengths 12 50 500] [--spacing 5]

FOLDER keeps the scans between runs: 24 MB a metre, and the analysis needs 15 MB a metre more while it runs.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy

from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import random_spec

SEED = 2000
TUNNEL = {"design": "5.5x1.2-key22.5", "scanner": "trolley", "intensity": "reflectance"}


def scan_of(folder: Path, length_m: int, spacing_mm: float) -> Path:
    path = folder / f"tunnel-{length_m}m-{spacing_mm:g}mm.las"
    if not path.exists():
        write_scan(random_spec(SEED, length_m=float(length_m), spacing_mm=spacing_mm, **TUNNEL), path)
    return path


def read_alone(path: Path) -> tuple[int, float]:
    """The floor: points, and the seconds that laspy takes to turn them into coordinates."""
    started = time.perf_counter()
    with laspy.open(path) as reader:
        points = sum(len(chunk.x[:] + chunk.y[:] + chunk.z[:]) for chunk in reader.chunk_iterator(1_000_000))
    return points, time.perf_counter() - started


def analyze(path: Path, scratch: Path) -> tuple[float, float, dict]:
    """Seconds from launch to exit, peak memory in GiB, and the summary."""
    command = [Path(sys.executable).with_name("tunnelscope"), "analyze", path, "--out", scratch / "out"]
    environment = os.environ | {"TUNNELSCOPE_WORKSPACE": str(scratch / "workspace")}
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"analyze failed on {path}")
    return seconds, usage.ru_maxrss / 2**20, json.loads((scratch / "out" / "summary.json").read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lengths", type=int, nargs="+", default=[12, 50, 500], metavar="M")
    parser.add_argument("--spacing", type=float, default=5, metavar="MM", help="5 gives 1 M points a metre")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        # Compiling happens once after installing, and is not timed.
        analyze(scan_of(arguments.folder, 5, 10), Path(scratch))
    print("| Length | Points | Reading alone | `analyze` | Rate | Peak memory | Second run |\n" + "|---" * 7 + "|")
    for length_m in arguments.lengths:
        path = scan_of(arguments.folder, length_m, arguments.spacing)
        points, floor_s = read_alone(path)
        with TemporaryDirectory(dir=arguments.folder) as scratch:
            first_s, peak_gib, summary = analyze(path, Path(scratch))
            second_s, _, _ = analyze(path, Path(scratch))
        print(
            f"| {length_m} m | {points / 1e6:.0f} M | {floor_s:.1f} s | {first_s:.1f} s "
            f"| {points / first_s / 1e6:.1f} M points/s | {peak_gib:.2f} GiB | {second_s:.1f} s |"
        )
        print(summary.get("scan", {}).get("seconds"), file=sys.stderr)


if __name__ == "__main__":
    main()
