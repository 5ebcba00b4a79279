"""Check the analysis on a real lining along y: its joints' places, and a shift planted in one ring at a time.

    .venv/bin/python benchmarks/real_lining.py LINING.laz JOINT_Y_M...

A planted shift tests the measurement on a real surface. It does not prove absolute accuracy.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import pandas as pd

from pipelines.scan.analyse import measure_scan
from pipelines.scan.settings import ScanSettings

SHIFT_M = 0.012
MOVES = {
    "up": lambda angle: (0 * angle, 1 + 0 * angle),
    "sideways": lambda angle: (1 + 0 * angle, 0 * angle),
    "outwards": lambda angle: (np.sin(angle), np.cos(angle)),
    "inwards": lambda angle: (-np.sin(angle), -np.cos(angle)),
}


def inter_readings(cloud: laspy.LasData) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        scan, out = Path(folder, "scan.las"), Path(folder, "out")
        cloud.write(scan)
        out.mkdir()
        return measure_scan([scan], ScanSettings(), out).table("readings").query("kind == 'inter'").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", type=Path)
    parser.add_argument("joints_y_m", type=float, nargs="+")
    arguments = parser.parse_args()
    cloud, joints = laspy.read(arguments.scan), np.array(arguments.joints_y_m)
    x, y, z = cloud.xyz.T
    before = inter_readings(cloud)
    found = before.groupby("ring")["y"].median().to_numpy()
    print(f"{len(found)} joints found, of {len(joints)}; off by {np.round(1000 * (found - joints), 0)} mm")
    upper = before.query("abs(angle_deg) <= 120")["step_mm"]
    print(f"{upper.notna().mean():.0%} of readings within 120 deg of the crown were measured")
    errors = []
    for ring in range(1, len(joints)):
        name, move = list(MOVES.items())[ring % len(MOVES)]
        right, up = SHIFT_M * np.array(move(np.arctan2(x, z))) * ((y > joints[ring - 1]) & (y < joints[ring]))
        cloud.x, cloud.z = x + right, z + up
        after = inter_readings(cloud)
        angle = np.radians(before["angle_deg"])
        right, up = move(angle)
        sign = (before["ring"] == ring).astype(int) - (before["ring"] == ring + 1)
        planted = 1000 * SHIFT_M * sign * (right * np.sin(angle) + up * np.cos(angle))
        error = (after["step_mm"] - before["step_mm"] - planted)[sign != 0].dropna().abs()
        print(f"ring {ring} {name}: {len(error)} readings, mean {error.mean():.2f}, largest {error.max():.2f} mm")
        errors.append(error)
    error = pd.concat(errors)
    print(f"all: mean {error.mean():.2f} mm, {(error <= 1).mean():.1%} within 1 mm, largest {error.max():.2f} mm")


if __name__ == "__main__":
    main()
