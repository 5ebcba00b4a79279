"""A lining drawn straight from its dimensions. It shares nothing with the simulator, so their faults cannot cancel."""

from dataclasses import dataclass, field
from itertools import count

import laspy
import numpy as np

from pipelines.scan.analyse import measure_scan
from pipelines.scan.settings import ScanSettings

_numbers = count()


@dataclass(frozen=True)
class Drawn:
    """Along +y from 0, with z up, on a regular grid. Ring k starts at `first_m` + (k - 1) `width_m`."""

    length_m: float = 5.0
    radius_m: float = 2.75
    width_m: float = 1.2
    first_m: float = 0.7
    angles_deg: tuple = (22.5, 67.5, 67.5, 67.5, 67.5, 67.5)
    keys_deg: tuple = (22.5, -22.5)
    key_lean: float = 0.13
    spacing_m: float = 0.01
    noise_mm: float = 0.8
    lift_mm: float = 4.0
    groove_mm: float = 15.0
    dark: float = 0.0
    pockets: bool = False
    lifts: dict = field(default_factory=dict)
    """(ring, segment) to millimetres outwards, in place of the random lift."""
    shifts: dict = field(default_factory=dict)
    """Ring to (right, up) millimetres."""
    seed: int = 0

    @property
    def joints_m(self):
        return np.arange(self.first_m, self.length_m, self.width_m)

    def locate(self, y, angle_deg):
        """Ring, segment, and metres to the nearest inter-ring and intra-ring joints."""
        place = (y - self.first_m) / self.width_m + 1
        ring = np.floor(place).astype(int)
        within_m = (place - ring - 0.5) * self.width_m
        turn = (angle_deg - np.resize(self.keys_deg, 99)[ring] + self.angles_deg[0] / 2) % 360
        skew = np.degrees(self.key_lean * within_m / self.radius_m)
        turn = (turn + skew) % 360 - skew
        edges = [-skew, self.angles_deg[0] + skew, *np.cumsum(self.angles_deg)[1:-1], 360 - skew]
        segment = sum((turn >= edge).astype(int) for edge in edges[:-1])
        apart_deg = np.minimum.reduce([np.abs(turn - edge) for edge in edges])
        return ring, segment, self.width_m / 2 - np.abs(within_m), np.radians(apart_deg) * self.radius_m

    def face_mm(self, y, angle_deg):
        ring, segment, _, _ = self.locate(y, angle_deg)
        lifts = np.random.default_rng(self.seed).normal(0, self.lift_mm, (99, 20))
        shifts = np.zeros((99, 2))
        for place, lift in self.lifts.items():
            lifts[place] = lift
        for number, shift in self.shifts.items():
            shifts[number] = shift
        angle = np.radians(angle_deg)
        return lifts[ring, segment] + shifts[ring, 0] * np.sin(angle) + shifts[ring, 1] * np.cos(angle)

    def true_steps(self, readings):
        y, angle = readings["y"].to_numpy(), np.degrees(np.arctan2(readings["x"], readings["z"])).to_numpy()
        inter = (readings["kind"] == "inter").to_numpy()
        dy, turn = 0.03 * inter, 0.7 * ~inter
        return self.face_mm(y + dy, angle + turn) - self.face_mm(y - dy, angle - turn)

    def points(self, change=lambda y, angle_deg, depth_mm: depth_mm):
        """xyz and intensity. `change` may raise fittings, or drop points with NaN."""
        rng = np.random.default_rng(self.seed + 1)
        grid = np.meshgrid(
            np.arange(0, self.length_m, self.spacing_m) + self.spacing_m / 3,
            np.arange(-180, 180, np.degrees(self.spacing_m / self.radius_m)),
            indexing="ij",
        )
        y, angle_deg = (values.ravel() for values in grid)
        _, _, to_inter, to_intra = self.locate(y, angle_deg)
        in_joint = np.minimum(to_inter, to_intra) < 0.007
        depth = self.face_mm(y, angle_deg) + self.groove_mm * in_joint
        if self.pockets:
            depth += 70 * (
                (np.abs(to_inter - 0.24) < 0.08) & (np.abs(angle_deg % 22.5 - 11.25) > 9.6) & (to_intra > 0.4)
            )
            depth += 70 * ((np.abs(to_intra - 0.22) < 0.08) & (np.abs(to_inter - 0.3) < 0.07))
        angle = np.radians(angle_deg)
        radius = self.radius_m + change(y, angle_deg, depth) / 1000
        bed = np.where(np.abs(angle_deg) > 135, self.radius_m * np.cos(np.pi / 4) / np.abs(np.cos(angle)), np.inf)
        radius = np.minimum(radius, bed) + rng.normal(0, self.noise_mm / 1000, len(y))
        intensity = 20000 * (1 - self.dark * in_joint) + rng.normal(0, 800, len(y)) if self.dark else np.zeros(len(y))
        kept = np.isfinite(radius)
        return np.c_[radius * np.sin(angle), y, radius * np.cos(angle)][kept], intensity[kept]


def save(folder, xyz, intensity=0, scale=1e-4):
    header = laspy.LasHeader(point_format=0, version="1.2")
    header.scales, header.offsets = np.full(3, scale), np.round(np.median(xyz, axis=0))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = xyz.T
    cloud.intensity = np.broadcast_to(intensity, len(xyz)).astype(np.uint16)
    path = folder / f"scan-{next(_numbers)}.las"
    cloud.write(path)
    return path


def measure_files(folder, paths, **settings):
    out = folder / f"result-{next(_numbers)}"
    out.mkdir()
    return measure_scan(paths, ScanSettings(**settings), out)


def measure(folder, xyz, intensity=0, **settings):
    return measure_files(folder, [save(folder, xyz, intensity)], **settings)


def measured(result, kind=None):
    readings = result.table("readings").dropna(subset="step_mm")
    return readings if kind is None else readings[readings["kind"] == kind]


def joints_y(result):
    readings = result.table("readings")
    return readings[readings["kind"] == "inter"].groupby("ring")["y"].median().to_numpy()


def worst_error_mm(result, drawn):
    readings = measured(result)
    return np.abs(readings["step_mm"] - drawn.true_steps(readings)).max()
