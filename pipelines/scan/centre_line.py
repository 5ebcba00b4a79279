"""A measured scan's centre line and rings, for tying a person's word to a place that outlasts the measurement."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from pipelines.scan.settings import Point


@dataclass(frozen=True, eq=False)
class CentreLine:
    """The middle of each section, straight between them and carried on past the ends, and each ring's extent."""

    along_m: np.ndarray
    xyz: np.ndarray
    starts_m: np.ndarray
    ends_m: np.ndarray

    @staticmethod
    def read(folder: Path) -> "CentreLine":
        """Raises OSError or ValueError if the result is gone or damaged."""
        return _read(folder, (folder / "sections.parquet").stat().st_mtime_ns)

    @property
    def units_per_m(self) -> float:
        return float(np.median(np.linalg.norm(np.diff(self.xyz, axis=0), axis=1) / np.diff(self.along_m)))

    def point(self, along_m: float) -> Point:
        start, ahead = self._piece(along_m)
        x, y, z = (self.xyz[start] + (along_m - self.along_m[start]) * ahead).tolist()
        return x, y, z

    def along(self, point: Point) -> float:
        along_m = float(self.along_m[np.square(self.xyz - point).sum(axis=1).argmin()])
        for _ in range(2):
            _, ahead = self._piece(along_m)
            along_m += float(np.subtract(point, self.point(along_m)) @ ahead / (ahead @ ahead))
        return along_m

    def ring_at(self, along_m: float) -> int | None:
        """Counted from 0; the nearest where none holds the place, and None in a scan without rings."""
        outside_m = np.maximum(self.starts_m - along_m, along_m - self.ends_m)
        return int(outside_m.argmin()) if len(outside_m) else None

    def _piece(self, along_m: float) -> tuple[int, np.ndarray]:
        start = int(np.clip(np.searchsorted(self.along_m, along_m) - 1, 0, len(self.along_m) - 2))
        return start, (self.xyz[start + 1] - self.xyz[start]) / (self.along_m[start + 1] - self.along_m[start])


@lru_cache(maxsize=256)
def _read(folder: Path, written_ns: int) -> CentreLine:
    sections = pq.ParquetFile(folder / "sections.parquet").read(["along_m", "x", "y", "z"])
    rings = pq.ParquetFile(folder / "rings.parquet").read(["start_m", "end_m"])
    along_m, *xyz = (column.to_numpy() for column in sections.columns)
    if len(along_m) < 2:
        raise ValueError("one section has no direction")
    return CentreLine(along_m, np.column_stack(xyz), *(column.to_numpy() for column in rings.columns))
