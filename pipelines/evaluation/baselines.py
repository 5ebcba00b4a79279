"""The two older ways to place an inter-ring joint that the dislocation paper compares with, and the step that follows.

Both get every advantage that leaves their idea intact. They are told roughly where each joint is, they may bend to
follow it round the ring, they are judged only where they give an answer, and their steps use our cleaned points.
"""

import numpy as np
import pandas as pd

from pipelines.scan.result import ScanResult, WallPicture

BASELINES = ("bolt_centres", "grey_threshold")
# Pockets of the bolts that cross a joint lie within this of it.
BOLT_REACH_M = 0.36
# The two pockets of one bolt are in line, and mirror each other, to within this.
PAIR_DEG, PAIR_M = 1.0, 0.1
SEARCH_M = 0.15
SECTOR_DEG = 20
DARK_SIGMAS = 2.0
# A joint darkens most of a line across its sector; pockets and stains seldom do.
LINE_SHARE = 0.4
# Marks further than this from the median of their joint's are of something else.
OUTLIER_M = 0.05
# The paper compares the mean radius over 10 cm on each side.
WINDOW_MM = 100.0

Marks = tuple[np.ndarray, np.ndarray]
"""angle_deg and along_m of places where a method puts one joint."""


def bolt_centres(pockets: pd.DataFrame, near_m: float) -> Marks:
    """Midway between each two pockets that face each other across the joint."""
    along_m, angle_deg = pockets["along_m"].to_numpy(float) - near_m, pockets["angle_deg"].to_numpy(float)
    below, above = (np.flatnonzero((side * along_m > 0) & (side * along_m < BOLT_REACH_M)) for side in (-1, 1))
    in_line = np.abs(angle_deg[below, None] - angle_deg[above]) < PAIR_DEG
    lower, upper = np.nonzero(in_line & (np.abs(along_m[below, None] + along_m[above]) < PAIR_M))
    return angle_deg[below[lower]], near_m + (along_m[below[lower]] + along_m[above[upper]]) / 2


def grey_threshold(wall: WallPicture) -> Marks:
    """Threshold the intensity, and in each sector take the line round the ring that has the most dark pixels."""
    marks = []
    sector = np.floor(wall.angle_deg / SECTOR_DEG)
    for number in np.unique(sector):
        grey = wall.intensity[:, sector == number].astype(float)
        seen = np.isfinite(grey)
        if not seen.size or seen.mean() < 0.5:
            continue
        background = np.median(grey[seen])
        sigma = 1.4826 * np.median(np.abs(grey[seen] - background))
        dark = (grey < background - DARK_SIGMAS * sigma).mean(axis=1)
        if dark.max() >= LINE_SHARE:
            line = slice(max(dark.argmax() - 2, 0), dark.argmax() + 3)
            marks.append(((number + 0.5) * SECTOR_DEG, np.average(wall.along_m[line], weights=dark[line])))
    angle_deg, along_m = np.reshape(marks, (-1, 2)).T
    return angle_deg, along_m


def score_baselines(result: ScanResult | None, readings: pd.DataFrame, direction: int) -> pd.DataFrame:
    """For each matched inter-ring measurement and each baseline: reading, baseline, position_error_mm, error_mm.

    Both errors are NaN where the baseline found no joint. `readings` come from `match_readings`. No result, no rows.
    """
    ours = readings[(readings["kind"] == "inter") & readings["measured"] & readings["matched"]]
    parts = []
    if result is not None and len(ours):
        pockets, evidence = result.table("pockets"), result.table("evidence")
        evidence = evidence[evidence["used"].to_numpy(bool)]
        for _, joint in ours.groupby("true_ring"):
            near_m = float(joint["along_m"].median())
            points = evidence[evidence["reading"].isin(joint["reading"])]
            found = bolt_centres(pockets, near_m), grey_threshold(result.wall(near_m - SEARCH_M, near_m + SEARCH_M))
            for name, marks in zip(BASELINES, found, strict=True):
                parts.append(_score_joint(joint, points, marks, direction).assign(baseline=name))
    columns = ["reading", "baseline", "position_error_mm", "error_mm"]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def _score_joint(joint: pd.DataFrame, points: pd.DataFrame, marks: Marks, direction: int) -> pd.DataFrame:
    angle_deg, along_m = marks
    joint = joint.set_index("reading")
    from_ours_mm = pd.Series(np.nan, joint.index)
    if len(along_m):
        kept = np.abs(along_m - np.sort(along_m)[len(along_m) // 2]) <= OUTLIER_M
        placed_m = np.interp(joint["angle_deg"], angle_deg[kept], along_m[kept], period=360)
        from_ours_mm = (placed_m - joint["along_m"]) * 1000
    across_mm = points["across_mm"] - points["reading"].map(from_ours_mm)
    before, after = (
        points[(side * across_mm).between(0, WINDOW_MM)].groupby("reading")["offset_mm"].mean() for side in (-1, 1)
    )
    return pd.DataFrame(
        {
            "position_error_mm": joint["position_error_mm"] + direction * from_ours_mm,
            "error_mm": (after - before).reindex(joint.index) - joint["true_step_mm"],
        }
    ).reset_index()
