"""Each reading of the later survey beside the earlier one's step at the same place, and the segments on its sides."""

import numpy as np
import pandas as pd

from pipelines.change.matching import Match
from pipelines.change.survey import SECTOR_DEG, SECTORS, sector_of, wrap_deg

# The step jumps where an intra-ring joint comes in, so two readings this near one may lie on different segments.
CORNER_DEG = 0.6
# Closer than this, two readings are at one place. Further apart, the earlier is read between its neighbours.
SAME_PLACE_DEG = 0.25
SAME_SEAM_DEG = 1.5
# Scanners that were levelled differ by no more, and their difference drifts slowly.
MOST_ROLL_DEG, ROLL_RINGS = 5.0, 5
COLUMNS = (
    *("row", "joint", "reading", "along_m", "angle_deg", "step_mm", "sigma_mm", "first_segment", "second_segment"),
    *("before_row", "before_reading", "before_mm", "before_sigma_mm"),
)


def twin_readings(match: Match) -> pd.DataFrame:
    """`COLUMNS`, for the joints that both surveys hold. `before_mm` has the later survey's sign, or is NaN.

    A step is its second segment's radius less its first's. Segment 0 is a ring whose segments were not found.
    """
    partner = np.full(len(match.after) + 1, -1)
    partner[match.rows[:, 1]] = match.rows[:, 0]
    seams = _same_seams(match, partner)
    by_ring = seams.groupby("row")["turn_deg"].median().reindex(range(len(match.after)))
    roll_deg = by_ring.rolling(ROLL_RINGS, min_periods=1, center=True).median().ffill().bfill().fillna(0).to_numpy()
    seams = seams[np.abs(seams["turn_deg"] - roll_deg[seams["row"]]) < SAME_SEAM_DEG]
    parts = _inter(match, partner, roll_deg), _intra(match, seams)
    return pd.concat([part[list(COLUMNS)] for part in parts], ignore_index=True)


def _same_seams(match: Match, partner: np.ndarray) -> pd.DataFrame:
    """Intra-ring joints are paired by place: their numbers depend on a key that one survey may not have seen."""

    def middles(seams: pd.DataFrame) -> pd.DataFrame:
        return seams.assign(deg=seams["low_deg"] + wrap_deg(seams["high_deg"] - seams["low_deg"]) / 2)

    after = middles(match.after.seams)
    before = middles(match.before.seams)[["row", "joint", "deg"]].add_prefix("before_")
    both = after.assign(before_row=partner[after["row"]]).merge(before, on="before_row")
    both["turn_deg"] = wrap_deg(both["deg"] - both["before_deg"])
    return both[both["turn_deg"].abs() < MOST_ROLL_DEG]


def _inter(match: Match, partner: np.ndarray, roll_deg: np.ndarray) -> pd.DataFrame:
    readings = match.after.readings[match.after.readings["joint"] == 0]
    row = readings["row"].to_numpy(int)
    # With one ring of the two paired, the face between them is the same joint in both.
    above, below = partner[row], partner[row - 1]
    before_row = np.where(above >= 0, above, np.where(below >= 0, below + 1, -1))
    shared = (before_row >= 0) & ((above < 0) | (below < 0) | (above == below + 1))
    readings, row, before_row = readings[shared], row[shared], before_row[shared]
    angle_deg = readings["angle_deg"].to_numpy(float)
    then_deg = angle_deg - roll_deg[row]

    names = ("angle_deg", "step_mm", "sigma_mm", "reading")
    angles, steps, sigmas, ids = (match.before.round_joints(name) for name in names)
    near = before_row, sector_of(then_deg)
    miss_deg = wrap_deg(then_deg - angles[near])
    far = before_row, (near[1] + np.where(miss_deg < 0, -1, 1)) % SECTORS
    share = np.where(np.abs(miss_deg) < SAME_PLACE_DEG, 0, miss_deg / wrap_deg(angles[far] - angles[near]))
    before_mm = steps[near] + np.where(share == 0, 0, share * (steps[far] - steps[near]))

    first, second, clear_deg = _segments(match.after.seams, row, angle_deg)
    *_, clear_then_deg = _segments(match.before.seams, before_row, then_deg)
    reach_deg = CORNER_DEG + np.where(share == 0, 0, SECTOR_DEG - np.abs(miss_deg))
    return readings.assign(
        first_segment=first,
        second_segment=second,
        before_row=before_row,
        before_reading=np.nan_to_num(ids[near], nan=-1).astype(int),
        before_mm=np.where((clear_deg > CORNER_DEG) & (clear_then_deg > reach_deg), before_mm, np.nan),
        before_sigma_mm=sigmas[near],
    )


def _segments(seams: pd.DataFrame, row: np.ndarray, angle_deg: np.ndarray) -> tuple[np.ndarray, ...]:
    """For places on rings' lower faces: the segment below, the one above, and the angle to the nearest corner."""
    joint, seam_row = seams["joint"].to_numpy(int), seams["row"].to_numpy(int)
    found, clear_deg = [], np.full(len(row), np.inf)
    for face, rows in (("high_deg", row - 1), ("low_deg", row)):
        # The spare last row stands for the ring before the first.
        corners = np.full((max(row.max(initial=0), seam_row.max(initial=0)) + 2, joint.max(initial=0) + 1), np.nan)
        corners[seam_row, joint] = seams[face]
        segment, nearest_deg = np.zeros(len(row), int), np.full(len(row), np.inf)
        for number in range(1, corners.shape[1]):
            ahead_deg = (corners[rows, number] - angle_deg) % 360
            segment, nearest_deg = np.where(ahead_deg < nearest_deg, number, segment), np.fmin(nearest_deg, ahead_deg)
            clear_deg = np.fmin(clear_deg, np.minimum(ahead_deg, 360 - ahead_deg))
        found.append(segment)
    return *found, clear_deg


def _intra(match: Match, seams: pd.DataFrame) -> pd.DataFrame:
    def in_order(readings: pd.DataFrame) -> pd.DataFrame:
        readings = readings[readings["joint"] > 0].sort_values("along_m")
        return readings.assign(place=readings.groupby(["row", "joint"]).cumcount())

    after, before = in_order(match.after.readings), in_order(match.before.readings)
    after = after.merge(pd.DataFrame(match.rows, columns=["before_row", "row"]), on="row")
    # Readings divide the scanned width, so in a ring cut short they lie at other places.
    cut = match.after.rings["partial"].to_numpy(bool)[seams["row"]]
    cut = cut | match.before.rings["partial"].to_numpy(bool)[seams["before_row"]]
    same = seams.loc[~cut, ["row", "joint", "before_joint"]].drop_duplicates(["row", "joint"])
    before = before[["row", "joint", "place", "reading", "step_mm", "sigma_mm"]].add_prefix("before_")
    twins = after.merge(same, how="left").merge(
        before.rename(columns={"before_place": "place", "before_step_mm": "before_mm"}).astype({"before_joint": float}),
        how="left",
    )
    return twins.assign(
        first_segment=twins["joint"],
        second_segment=twins["joint"] % twins.groupby("row")["joint"].transform("max") + 1,
        before_reading=twins["before_reading"].fillna(-1).astype(int),
    )
