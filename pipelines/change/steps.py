"""Two scans compared: their shared rings, the change at each joint, and what became of the steps over tolerance."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from pipelines.change.matching import Match, SameRing, match_rings
from pipelines.change.pairs import MOST_SHARED_MM, moved_segments, pair_changes, pair_numbers
from pipelines.change.survey import Survey
from pipelines.change.twins import twin_readings
from pipelines.inspection import GradedScan

VERSION = 2
"""Part of a stored comparison's key: raise it whenever the same scans would give another."""


class Course(StrEnum):
    """How a finding stands against the inspection before, gravest first."""

    NEW = "new"
    WORSE = "worse"
    PERSISTING = "persisting"
    NOT_SEEN_AGAIN = "not_seen_again"
    UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False)
class StepChanges:
    """Everything is in the later scan's ring numbers, chainage, angles and signs, but for `before_ring`."""

    opposite: bool
    notes: tuple[str, ...]
    rings: pd.DataFrame
    """ring, chainage_m, length_m, before_ring, before_chainage_m: each that both hold."""
    earlier: pd.DataFrame
    """reading, before_mm: the earlier step at the place of each later reading that has one."""
    pairs: pd.DataFrame
    """As `pair_changes` gives them."""
    segments: pd.DataFrame
    """As `moved_segments` gives them."""
    courses: pd.DataFrame
    """reading, course, change_mm: each of the later scan's events that could be compared."""
    remeasured: pd.DataFrame
    """reading: each of the earlier scan's events for which the later scan now speaks."""

    def with_earlier(self, readings: pd.DataFrame) -> pd.DataFrame:
        """A few neighbouring readings of the later scan, with `before_mm`."""
        near = self.earlier["reading"].between(readings["reading"].min(), readings["reading"].max())
        return readings.merge(self.earlier[near], how="left", on="reading")


def compare_scans(before: GradedScan, after: GradedScan, stated: SameRing | None = None) -> StepChanges:
    """Raises NoMatchError where their rings cannot be paired."""
    match = match_rings(Survey.of(before), Survey.of(after), stated)
    twins = twin_readings(match)
    twins["pair"] = pair_numbers(match, twins)
    pairs, shared_mm = pair_changes(match, twins)
    limit_mm = np.where(twins["joint"] == 0, after.limits.inter_ring_mm, after.limits.intra_ring_mm)
    over = twins[twins["step_mm"].abs() > limit_mm]
    columns = ["ring", "chainage_m"]
    earlier = match.before.rings[columns].iloc[match.rows[:, 0]].add_prefix("before_").reset_index(drop=True)
    later = match.after.rings.iloc[match.rows[:, 1]].reset_index(drop=True)
    rings = later[columns].assign(length_m=later["end_m"] - later["start_m"]).join(earlier)
    return StepChanges(
        opposite=match.opposite,
        notes=tuple(_notes(match, rings, stated, shared_mm)),
        rings=rings,
        earlier=twins[["reading", "before_mm"]].dropna().astype({"reading": "int32", "before_mm": "float32"}),
        pairs=pairs,
        segments=moved_segments(pairs),
        courses=_courses(after.events, pairs, over.assign(ring=match.after.numbers[over["row"]])),
        remeasured=_remeasured(before.events, twins, over),
    )


def _courses(events: pd.DataFrame, pairs: pd.DataFrame, over: pd.DataFrame) -> pd.DataFrame:
    """By all the pairs that an event's readings `over` the limit lie in. Noise alone makes no step new or worse."""
    own = events[["reading", "ring", "joint", "limit_mm", "from_angle_deg", "to_angle_deg"]].merge(
        over[["ring", "joint", "angle_deg", "pair"]]
    )
    past_deg, width_deg = ((own[end] - own["from_angle_deg"]) % 360 for end in ("angle_deg", "to_angle_deg"))
    own = own[(past_deg <= width_deg) | (own["joint"] > 0)]
    own = own.join(pairs[["change_mm", "before_peak_mm", "worse"]], on="pair").dropna(subset="change_mm")
    own["was_over"] = (own["before_peak_mm"] > own["limit_mm"]).groupby(own["reading"]).transform("any")
    own = own.sort_values(["worse", "change_mm"], key=abs).drop_duplicates("reading", keep="last")
    course = np.select([~own["worse"], own["was_over"]], [Course.PERSISTING, Course.WORSE], Course.NEW)
    return own.assign(course=course)[["reading", "course", "change_mm"]]


def _remeasured(events: pd.DataFrame, twins: pd.DataFrame, over: pd.DataFrame) -> pd.DataFrame:
    """An old event stands unless its own place was measured again, or its two segments still exceed the limit."""
    again = twins.loc[twins["step_mm"].notna() | twins["pair"].isin(over["pair"]), "before_reading"]
    return events.loc[events["reading"].isin(again), ["reading"]]


def _notes(match: Match, rings: pd.DataFrame, stated: SameRing | None, shared_mm: float) -> list[str]:
    notes = []
    if stated:
        doubt = " Their steps and keys speak against it, so the changes may be false." * (match.evidence < 0)
        notes.append(f"The match is as stated: ring {stated.before} is now ring {stated.after}.{doubt}")
    (first, first_after), (last, last_after) = match.rows[[0, -1]]
    ends = min(first, first_after) + min(len(match.before) - last, len(match.after) - last_after) - 1
    if left := int(ends + last_after - first_after + 1 - len(rings)):
        notes.append(
            f"{left:,} ring{'s' * (left > 1)} within the shared stretch could not be paired. "
            "One scan may have missed or added a joint, or the lining there has changed beyond recognition."
        )
    if shared_mm >= MOST_SHARED_MM:
        notes.append(
            "The surveys disagree at most joints. Either the lining has moved throughout, or one scan is less accurate "
            "than its readings say, and then more unchanged joints are flagged than stated."
        )
    return notes
