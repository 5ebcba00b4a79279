"""The files that measuring a scan leaves in a folder, and how to read them.

Everything here is before anchoring and grading: `along_m` runs from 0 at the scan's lower end, and `ring` counts from 0
there. Angles are 0 at the crown, clockwise looking towards rising `along_m`, in (-180, 180]. Offsets and steps are
positive outwards. `x, y, z` are the input's own coordinates. NaN means unknown.

Beside the tables are wall_map.npy, a `WallMap`, and every point's label, as `label.stored` describes.
"""

import os
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict

from pipelines.scan.designs import RingDesign
from pipelines.scan.grid import ROWS_PER_SLAB, row_places

VERSION = 3
"""Part of the cache key: raise it whenever the same input would give other files."""

GEOMETRY: Final = "geometry"
"""`ScanSummary.labeller` where no network labelled the points."""
CLOUD_PART_M = 4

COLUMNS = {
    # One row a metre. radius_m is NaN where the section is not circular.
    "sections": ("along_m", "x", "y", "z", "radius_m", "width_m", "height_m"),
    # along_m is the middle of start_m and end_m. A partial ring is cut by the scan's end and has no width_m.
    "rings": (
        *("ring", "along_m", "start_m", "end_m", "x", "y", "z", "width_m", "partial", "design", "key_angle_deg"),
        *("horizontal_diameter_m", "vertical_diameter_m", "ovality_permille"),
    ),
    # kind is "inter" or "intra". joint is 0 for the inter-ring joint at a ring's lower face, and n for the intra-ring
    # joint clockwise of segment n. Either step_mm and sigma_mm are numbers, or reason says why not. The wall fitted on
    # each side is level + slope * across_mm, in the frame of the reading's evidence; step_mm is after less before.
    "readings": (
        *("reading", "kind", "ring", "joint", "along_m", "angle_deg", "x", "y", "z", "step_mm", "sigma_mm", "reason"),
        *("before_level_mm", "before_slope", "after_level_mm", "after_slope"),
    ),
    # The vertices of each joint's centre line, in drawing order. seen is False where its place is only inferred.
    "joints": ("kind", "ring", "joint", "along_m", "angle_deg", "seen"),
    "pockets": ("along_m", "angle_deg", "length_m", "width_m"),
    # A thinned cloud for viewing, in cloud/K.parquet for every CLOUD_PART_M.
    # ring is -1 and segment 0 where there is none. label is a PointClass.
    "cloud": ("along_m", "x", "y", "z", "ring", "segment", "label", "offset_mm"),
    # Points across each reading's joint, measured or not. used marks those that the fits rest on.
    # In parts, evidence/N.parquet, named by their first reading.
    "evidence": ("reading", "across_mm", "offset_mm", "used"),
}

WALL_UNITS = {"offset_mm": 0.2, "intensity": 1 / 64}
"""wall/K.parquet holds metre K of the unrolled wall, row after row, as int16 multiples of these."""
UNSEEN = np.iinfo(np.int16).min


class ScanSummary(BaseModel):
    """`notes` are plain sentences on what was left out or not measured, and why; users should see each one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    points: int
    points_left_out: int
    length_m: float
    radius_m: float | None
    spacing_mm: float
    has_intensity: bool
    simulated: bool
    design: RingDesign | None
    design_inferred: bool
    labeller: str
    notes: tuple[str, ...]
    seconds: dict[str, float]


@dataclass(frozen=True)
class WallPicture:
    """The unrolled wall. Arrays are (len(along_m), len(angle_deg)), NaN where the wall was not seen."""

    along_m: np.ndarray
    angle_deg: np.ndarray
    offset_mm: np.ndarray
    intensity: np.ndarray
    """Stretched to about 0..1; all NaN if the scan has none."""


@dataclass(frozen=True)
class ScanResult:
    folder: Path

    def summary(self) -> ScanSummary:
        return ScanSummary.model_validate_json((self.folder / "summary.json").read_bytes())

    def table(self, name: str) -> pd.DataFrame:
        """One of `COLUMNS`, whole. Read the large ones through `cloud` and `evidence`."""
        return pq.read_table(self._parts(name, 0, np.inf)).to_pandas()

    def cloud(self, start_m: float, end_m: float) -> pd.DataFrame:
        """Up to 12,000 points a metre, in random order within each metre."""
        span = [("along_m", ">=", start_m), ("along_m", "<=", end_m)]
        parts = self._parts("cloud", start_m // CLOUD_PART_M, end_m // CLOUD_PART_M)
        return pq.read_table(parts, filters=span).to_pandas()

    def evidence(self, reading: int) -> pd.DataFrame:
        return pq.read_table(
            self._parts("evidence", reading, reading), filters=[("reading", "==", reading)]
        ).to_pandas()

    def _parts(self, name: str, first: float, last: float) -> list[Path]:
        """The files, named by where they start, that reach from `first` to `last`. A table may be one file."""
        if (whole := self.folder / f"{name}.parquet").exists():
            return [whole]
        starts = sorted(int(file.removesuffix(".parquet")) for file in os.listdir(self.folder / name))  # noqa: PTH208
        low, high = (max(bisect_right(starts, place), 1) for place in (first, last))
        return [self.folder / name / f"{start}.parquet" for start in starts[low - 1 : max(high, low)]]

    def wall(self, start_m: float, end_m: float) -> WallPicture:
        """The wall between two places, at about a centimetre a pixel. Ask for tens of metres at most."""
        metres = range(max(int(start_m), 0), min(int(end_m), int(self.summary().length_m)) + 1)
        tiles = [pq.read_table(self.folder / "wall" / f"{metre}.parquet") for metre in metres]
        along = row_places(metres.start * ROWS_PER_SLAB, len(metres) * ROWS_PER_SLAB)
        wanted = (along >= start_m) & (along <= end_m)
        if not wanted.any():
            return WallPicture(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
        planes = []
        for name, unit in WALL_UNITS.items():
            stored = np.concatenate([tile[name].to_numpy() for tile in tiles]).reshape(len(along), -1)[wanted]
            planes.append(np.where(stored == UNSEEN, np.nan, stored * np.float32(unit)))
        columns = planes[0].shape[1]
        return WallPicture(along[wanted], (np.arange(columns) + 0.5) * 360 / columns - 180, *planes)
