"""A scan's lining as plain arrays, which can be turned round to be seen from the other end.

Rings are rows here, from 0 at the lower end. `numbers` gives what users call them.
"""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from pipelines.inspection import GradedScan

# The analysis reads each inter-ring joint once in each of these sectors, which lie evenly about the crown.
SECTOR_DEG = 4
SECTORS = 360 // SECTOR_DEG
Angles = TypeVar("Angles", np.ndarray, pd.Series)


@dataclass(frozen=True, eq=False)
class Survey:
    """Each table has `row`. Places and signs follow the scan's conventions, for the direction in which it is seen."""

    rings: pd.DataFrame
    """ring, chainage_m, start_m, end_m, width_m, partial, key_angle_deg."""
    readings: pd.DataFrame
    """row, joint, reading, along_m, angle_deg, step_mm, sigma_mm."""
    seams: pd.DataFrame
    """Intra-ring joints: row, joint, and their angles at the ring's faces, low_deg and high_deg."""
    pockets: pd.DataFrame
    """along_m, angle_deg."""

    @classmethod
    def of(cls, scan: GradedScan) -> "Survey":
        rings = scan.rings.sort_values("start_m", ignore_index=True)
        numbers = pd.Index(rings["ring"])

        def in_rows(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(row=numbers.get_indexer(table["ring"])).query("row >= 0")

        lines = scan.joints()
        ends = in_rows(lines[lines["joint"] > 0]).sort_values("along_m").groupby(["row", "joint"])["angle_deg"]
        return cls(
            rings[["ring", "chainage_m", "start_m", "end_m", "width_m", "partial", "key_angle_deg"]],
            in_rows(scan.readings[["ring", "joint", "reading", "along_m", "angle_deg", "step_mm", "sigma_mm"]]),
            ends.agg(low_deg="first", high_deg="last").reset_index(),
            scan.result.table("pockets")[["along_m", "angle_deg"]],
        )

    def __len__(self) -> int:
        return len(self.rings)

    @property
    def numbers(self) -> np.ndarray:
        return self.rings["ring"].to_numpy(int)

    def turned(self) -> "Survey":
        """Left and right swap, every step changes sign, and an inter-ring joint passes to the ring across it."""
        last, rings, readings, seams = len(self) - 1, self.rings[::-1], self.readings, self.seams
        counts = np.zeros(len(self), int)
        np.maximum.at(counts, seams["row"].to_numpy(int), seams["joint"].to_numpy(int))

        def renumbered(table: pd.DataFrame) -> dict[str, np.ndarray]:
            row, joint = table["row"].to_numpy(int), table["joint"].to_numpy(int)
            return {"row": last - row + (joint == 0), "joint": np.where(joint == 0, 0, counts[row] + 1 - joint)}

        def negated(table: pd.DataFrame, **sources: str) -> pd.DataFrame:
            return table.assign(**{name: -table[source] for name, source in sources.items()})

        place = {"along_m": "along_m", "angle_deg": "angle_deg"}
        return replace(
            self,
            rings=negated(rings, start_m="end_m", end_m="start_m", key_angle_deg="key_angle_deg").reset_index(
                drop=True
            ),
            readings=negated(readings, step_mm="step_mm", **place).assign(**renumbered(readings)),
            seams=negated(seams, low_deg="high_deg", high_deg="low_deg").assign(**renumbered(seams)),
            pockets=negated(self.pockets, **place),
        )

    def round_joints(self, column: str) -> np.ndarray:
        """(rings + 1, SECTORS): a column of the readings at each ring's lower face, and at the last one's upper."""
        inter = self.readings[self.readings["joint"] == 0]
        grid = np.full((len(self) + 1, SECTORS), np.nan)
        grid[inter["row"].to_numpy(int), sector_of(inter["angle_deg"].to_numpy(float))] = inter[column].to_numpy(float)
        return grid


def sector_of(angle_deg: np.ndarray) -> np.ndarray:
    return np.floor((angle_deg + 180) / SECTOR_DEG).astype(int) % SECTORS


def wrap_deg(angle_deg: Angles) -> Angles:
    """Into (-180, 180]."""
    return 180 - (180 - angle_deg) % 360
