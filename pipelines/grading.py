"""Measurements against limits: a status for each reading and ring, and events for steps over tolerance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from pipelines.limits import Limits

KINDS = ("inter", "intra")
# A step whose 95% interval reaches the limit cannot be called fine.
COVERAGE_SIGMAS = 2.0
# A bracket or a pocket hides a reading or two; the step on either side of it is still one defect.
EVENT_GAP_DEG = 15.0
# An event's level is medium, or high from this multiple of its limit.
HIGH_MULTIPLE = 2.0
# With less of a joint measured than this, its largest step says little about the rest.
WELL_MEASURED_SHARE = 0.5


class Status(StrEnum):
    OK = "ok"
    NEAR_LIMIT = "near_limit"
    EXCEEDS = "exceeds"
    NOT_MEASURED = "not_measured"


def grade(value: np.ndarray, sigma: np.ndarray | float, limit: np.ndarray | float, near_share: float) -> np.ndarray:
    """The status of each value, whatever its sign. A value at the limit is within it."""
    size = np.abs(value)
    near = (size > near_share * limit) | (size + COVERAGE_SIGMAS * sigma > limit)
    return np.select(
        [~np.isfinite(size + sigma), size > limit, near],
        [Status.NOT_MEASURED.value, Status.EXCEEDS.value, Status.NEAR_LIMIT.value],
        Status.OK.value,
    )


def grade_readings(readings: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    """Adds `limit_mm` and `status`. Steps are rounded as they are published, so that the two always agree."""
    step_mm = readings["step_mm"].to_numpy(float).round(2)
    sigma_mm = readings["sigma_mm"].to_numpy(float).round(3)
    limit_mm = np.where(readings["kind"] == "inter", limits.inter_ring_mm, limits.intra_ring_mm)
    status = grade(step_mm, sigma_mm, limit_mm, limits.near_limit_share)
    return readings.assign(step_mm=step_mm, sigma_mm=sigma_mm, limit_mm=limit_mm, status=status)


def worst_first(readings: pd.DataFrame) -> pd.DataFrame:
    """Graded readings by status, then by their share of the limit. Those not measured come last."""
    order = (Status.EXCEEDS, Status.NEAR_LIMIT, Status.OK)
    rank = np.select([(readings["status"] == status).to_numpy() for status in order], range(len(order)), len(order))
    share = (readings["step_mm"].abs() / readings["limit_mm"]).to_numpy(float)
    return readings.iloc[np.lexsort((-share, rank))]


def grade_rings(rings: pd.DataFrame, readings: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    """Adds `ovality_status`, and for each kind of joint the ring's worst reading and the share that was measured."""
    ovality = rings["ovality_permille"].to_numpy(float).round(2)
    graded = rings.assign(
        ovality_permille=ovality, ovality_status=grade(ovality, 0.0, limits.ovality_permille, limits.near_limit_share)
    )
    for kind in KINDS:
        own = readings.loc[readings["kind"] == kind, ["ring", "reading", "step_mm", "limit_mm", "status"]]
        worst = worst_first(own).drop_duplicates("ring").set_index("ring")
        measured = (own["status"] != Status.NOT_MEASURED).groupby(own["ring"]).mean()
        graded[f"{kind}_reading"] = rings["ring"].map(worst["reading"]).astype("Int64")
        graded[f"{kind}_step_mm"] = rings["ring"].map(worst["step_mm"]).astype(float)
        graded[f"{kind}_status"] = rings["ring"].map(worst["status"]).astype("str").fillna(Status.NOT_MEASURED.value)
        graded[f"{kind}_measured_share"] = rings["ring"].map(measured).astype(float).fillna(0.0)
    return graded


def step_events(readings: pd.DataFrame) -> pd.DataFrame:
    """One row for each run of neighbouring readings over tolerance, worst first.

    Each is the run's worst reading, with `level`, the count of `readings`, and the run's clockwise extent from
    `from_angle_deg` to `to_angle_deg`. An intra-ring joint is at most one event.
    """
    joint = ["kind", "ring", "joint"]
    affected = (readings["status"] == Status.EXCEEDS).groupby([readings[name] for name in joint]).transform("any")
    rows = readings[affected.astype(bool)].sort_values([*joint, "angle_deg"]).reset_index(drop=True)
    share = (rows["step_mm"].abs() / rows["limit_mm"]).to_numpy(float)
    angle_deg, status, kind = rows["angle_deg"].to_numpy(float), rows["status"].to_numpy(), rows["kind"].to_numpy()
    runs = [
        members[run]
        for members in map(np.asarray, rows.groupby(joint).indices.values())
        for run in _runs(angle_deg[members], status[members], split=kind[members[0]] == "inter")
    ]
    peaks = [run[share[run].argmax()] for run in runs]
    events = rows.iloc[peaks].assign(
        level=np.where(share[peaks] >= HIGH_MULTIPLE, "high", "medium"),
        readings=[len(run) for run in runs],
        from_angle_deg=[angle_deg[run[0]] for run in runs],
        to_angle_deg=[angle_deg[run[-1]] for run in runs],
    )
    return worst_first(events).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Tally:
    """All that takes every reading of a scan to work out. It is kept, so that a page reads only those that it shows.

    `rings` are as `grade_rings` gives them and `events` as `step_events` does. `largest` holds the largest measured
    reading of each kind. `counts` are of readings by kind and status, and `reasons` of missing ones, commonest first.
    """

    rings: pd.DataFrame
    events: pd.DataFrame
    largest: pd.DataFrame
    counts: dict[str, dict[str, int]]
    reasons: dict[str, int]

    @classmethod
    def of(cls, rings: pd.DataFrame, readings: pd.DataFrame, limits: Limits) -> "Tally":
        """`readings` are graded."""
        counts = {}
        for kind in KINDS:
            found = readings.loc[readings["kind"] == kind, "status"].value_counts()
            counts[kind] = {status.value: int(found.get(status.value, 0)) for status in Status}
        missing = readings.loc[readings["status"] == Status.NOT_MEASURED, "reason"].value_counts()
        reasons = {str(reason): int(count) for reason, count in missing.items() if count}
        return cls(grade_rings(rings, readings, limits), step_events(readings), _largest(readings), counts, reasons)

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        """Of stretches that share no ring."""

        def stacked(name: str) -> pd.DataFrame:
            return pd.concat([getattr(it, name) for it in parts], ignore_index=True)

        counts = {kind: {s.value: sum(it.counts[kind][s] for it in parts) for s in Status} for kind in KINDS}
        reasons = sum((Counter(it.reasons) for it in parts), Counter())
        events = worst_first(stacked("events")).reset_index(drop=True)
        return cls(stacked("rings"), events, _largest(stacked("largest")), counts, dict(reasons.most_common()))


def _largest(readings: pd.DataFrame) -> pd.DataFrame:
    sizes_mm = (readings["step_mm"].abs().where(readings["kind"] == kind) for kind in KINDS)
    return readings.iloc[[int(it.argmax()) for it in sizes_mm if it.notna().any()]].reset_index(drop=True)


def _runs(angle_deg: np.ndarray, status: np.ndarray, split: bool) -> list[np.ndarray]:
    """Indices of one joint's readings over tolerance, parted by wide gaps and by readings that are fine."""
    over = np.flatnonzero(status == Status.EXCEEDS)
    fine_so_far = np.cumsum(status == Status.OK)
    # The joint is a circle, so the last reading is followed by the first.
    gap_deg = np.diff(angle_deg[over], append=angle_deg[over[0]] + 360)
    fine_between = np.diff(fine_so_far[over], append=fine_so_far[over[0]] + fine_so_far[-1])
    ends = np.flatnonzero((gap_deg > EVENT_GAP_DEG) | (fine_between > 0)) + 1
    if not split or len(ends) == 0:
        return [over]
    return np.split(np.roll(over, -ends[0]), ends[1:] - ends[0])
