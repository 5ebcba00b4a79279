"""Readings that an engineer rejected, found again by their place."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipelines.scan.centre_line import CentreLine
from pipelines.store.corrections import Rejection

REJECTED = "rejected by an engineer"
VALUES = ["step_mm", "sigma_mm", "before_level_mm", "before_slope", "after_level_mm", "after_slope"]
# Measured again, a reading stays within half the way to the next: they are 4 degrees apart, or 0.3 of a ring's width.
SAME_READING_DEG = 1.9
LONGEST_REACH_M = 0.14
# A place's foot on the centre line is this sure.
SEARCH_M = 0.5


def without_rejected(readings: pd.DataFrame, rejections: Sequence[Rejection], line: CentreLine) -> pd.DataFrame:
    """A rejected reading keeps its row, with no value and its reason: it is unknown, not fine."""
    along_m = readings["along_m"].to_numpy()
    order = np.argsort(along_m, kind="stable")
    in_order_m, xyz, rows = along_m[order], readings[["x", "y", "z"]].to_numpy(), []
    longest = LONGEST_REACH_M * line.units_per_m
    for rejection in rejections:
        for place in rejection.places:
            at_m = line.along(place)
            near = order[slice(*np.searchsorted(in_order_m, (at_m - SEARCH_M, at_m + SEARCH_M)))]
            near = near[readings["kind"].iloc[near].to_numpy() == rejection.kind]
            radius = np.linalg.norm(np.subtract(place, line.point(at_m)))
            reach = min(radius * np.radians(SAME_READING_DEG), longest) if rejection.kind == "inter" else longest
            rows += near[np.linalg.norm(xyz[near] - place, axis=1) < reach].tolist()
    rejected = np.isin(np.arange(len(readings)), rows)
    emptied = {name: readings[name].mask(rejected) for name in VALUES}
    return readings.assign(**emptied, reason=readings["reason"].mask(rejected, REJECTED))
