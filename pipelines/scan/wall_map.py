"""Between places on the unrolled wall and the input's own coordinates, for a scan that has been measured."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pipelines.scan.settings import Point

if TYPE_CHECKING:
    from pipelines.scan.tables import Frame

FILE = "wall_map.npy"
EVERY_M = 0.5


@dataclass(frozen=True, eq=False)
class WallMap:
    """`stations` is (n, 3, 3), every `EVERY_M` from 0: the axis, then the ways to the crown and to the right."""

    stations: np.ndarray

    @classmethod
    def of(cls, frame: "Frame") -> "WallMap":
        along_m = np.arange(0, frame.axis.length_m + EVERY_M, EVERY_M)

        def line(angle: float, radius_m: float) -> np.ndarray:
            ones = np.ones(len(along_m))
            return frame.to_input(frame.axis.place(along_m, angle * ones, radius_m * ones))

        axis, radius_m = line(0, 0), frame.grid.radius_m
        return cls(np.stack([axis, line(0, radius_m) - axis, line(np.pi / 2, radius_m) - axis], axis=1))

    @classmethod
    def read(cls, folder: Path) -> "WallMap | None":
        """None for a result from before joints could be corrected."""
        return cls(np.load(folder / FILE)) if (folder / FILE).exists() else None

    def write(self, folder: Path) -> None:
        np.save(folder / FILE, self.stations)

    def point(self, along_m: float, angle: float) -> Point:
        (axis, up, right), _ = self._at(along_m)
        x, y, z = (axis + np.cos(angle) * up + np.sin(angle) * right).tolist()
        return x, y, z

    def unroll(self, point: Point) -> tuple[float, float]:
        """`along_m` and the angle in radians."""
        along_m = EVERY_M * float(np.square(self.stations[:, 0] - point).sum(axis=1).argmin())
        for _ in range(4):
            (axis, up, right), ahead = self._at(along_m)
            further_m, cosine, sine = np.linalg.solve(np.column_stack([ahead, up, right]), point - axis)
            along_m += float(further_m)
        return along_m, float(np.arctan2(sine, cosine))

    def _at(self, along_m: float) -> tuple[np.ndarray, np.ndarray]:
        """The station there, and the axis's change in a metre."""
        before = int(np.clip(along_m // EVERY_M, 0, len(self.stations) - 2))
        change = (self.stations[before + 1] - self.stations[before]) / EVERY_M
        return self.stations[before] + (along_m - before * EVERY_M) * change, change[0]
