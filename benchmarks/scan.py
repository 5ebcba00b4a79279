"""Time `tunnelscope analyze` on simulated LAS scans, beside reading them alone and the paper's route in Open3D.

    .venv/bin/python benchmarks/scan.py FOLDER [--lengths 12 50 500] [--spacing 5]

FOLDER keeps the scans between runs: 24 MB a metre, and the analysis needs 20 MB a metre more while it runs.
The `served` route calls the networks through TorchServe, as the dashboard's worker does.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import open3d

from pipelines.predictors import SERVER_VARIABLE
from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import random_spec
from serving.folder import ServerFolder
from serving.launcher import torchserve

SEED = 2001
TUNNEL = {"design": "5.5x1.2-key22.5", "scanner": "trolley", "intensity": "reflectance"}
ROUTES = {"geometry": ("--labels", "geometry"), "default": (), "served": (), "cloud": ("--labelled-cloud",)}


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


def open3d_rate(path: Path) -> float:
    """Points a second of only two of the dislocation paper's steps, normals and clustering, on the first million."""
    with laspy.open(path) as reader:
        records = reader.read_points(1_000_000)
    xyz = np.c_[records.x, records.y, records.z]
    started = time.perf_counter()
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz - xyz.mean(axis=0)))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(20))
    outwards = np.asarray(cloud.points) / np.linalg.norm(cloud.points, axis=1, keepdims=True)
    leaning = np.abs(np.sum(outwards * np.asarray(cloud.normals), axis=1)) < np.cos(np.radians(45))
    cloud.select_by_index(np.flatnonzero(leaning).tolist()).cluster_dbscan(0.02, 10)
    return len(xyz) / (time.perf_counter() - started)


def analyze(path: Path, scratch: Path, *options: str, **variables: str) -> tuple[float, float, dict]:
    """Seconds from launch to exit, peak memory in GiB, and the summary."""
    command = [Path(sys.executable).with_name("tunnelscope"), "analyze", path, "--out", scratch / "out", *options]
    environment = os.environ | variables | {"TUNNELSCOPE_WORKSPACE": str(scratch / "workspace")}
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
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=["geometry", "default", "served"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        # Compiling happens once after installing, and is not timed.
        analyze(scan_of(arguments.folder, 5, 10), Path(scratch))
    print("| Length | Points | Route | Seconds | M points/s | Peak, GiB | From the cache, s |\n" + "|---" * 7 + "|")
    for length_m in arguments.lengths:
        path = scan_of(arguments.folder, length_m, arguments.spacing)
        points, floor_s = read_alone(path)
        start = f"| {length_m} m | {points / 1e6:.0f} M |"
        print(f"{start} Reading alone | {floor_s:.1f} | {points / floor_s / 1e6:.1f} | | |")
        print(f"{start} Open3D normals and clustering | | {open3d_rate(path) / 1e6:.2f} | | |")
        for route in arguments.routes:
            with ExitStack() as stack:
                scratch, variables = Path(stack.enter_context(TemporaryDirectory(dir=arguments.folder))), {}
                if route == "served":
                    variables[SERVER_VARIABLE] = str(
                        stack.enter_context(torchserve(ServerFolder(scratch / "models"))).folder.path
                    )
                first_s, peak_gib, summary = analyze(path, scratch, *ROUTES[route], **variables)
                second_s, _, _ = analyze(path, scratch, *ROUTES[route], **variables)
            print(
                f"{start} {route} | {first_s:.1f} | {points / first_s / 1e6:.1f} | {peak_gib:.2f} | {second_s:.1f} |",
                flush=True,
            )
            print(summary["scan"]["seconds"], file=sys.stderr)


if __name__ == "__main__":
    main()
