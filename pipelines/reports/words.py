"""Findings and changes in words, the same on a page, on paper and in a terminal."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pipelines.chainage import clock_position, format_chainage
from pipelines.change.comparison import Counts
from pipelines.change.steps import Course
from pipelines.reports.footage import range_words
from pipelines.synopsis import Synopsis

Row = Mapping[Any, Any] | pd.Series

COURSE: dict[str, str] = {
    Course.NEW: "New",
    Course.WORSE: "Worse",
    Course.PERSISTING: "Persisting",
    Course.NOT_SEEN_AGAIN: "Not seen again",
    Course.UNKNOWN: "Not compared",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def length_words(length_m: float) -> str:
    return f"{length_m / 1000:,.1f} km" if length_m >= 10_000 else f"{length_m:,.0f} m"


def share_words(part: float, whole: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(100 * part / whole + 1e-6)}%" if whole else "none"


def date_words(synopsis: Synopsis) -> str:
    return f"{'surveyed' if synopsis.record.surveyed_on else 'analysed'} {synopsis.record.when}"


def where_words(row: Row, synopsis: Synopsis) -> str:
    """Of a finding, or of a pair or segment in a scan."""
    if pd.isna(row.get("ring")):
        ends_m = row["from_chainage_m"], row["to_chainage_m"]
        return range_words(None, None) if pd.isna(ends_m[0]) else range_words(*ends_m)
    assumed = " (assumed)" * bool(synopsis.scan and synopsis.scan.assumed)
    return (
        f"ring {row['ring']}, {format_chainage(row['chainage_m'])}{assumed}, {clock_position(row['angle_deg'])} o'clock"
    )


def what_words(finding: Row) -> str:
    if pd.isna(finding["step_mm"]):
        return finding["what"]
    return f"{finding['what']} {finding['step_mm']:+.1f} mm (limit {finding['limit_mm']:g})"


def course_words(finding: Row) -> str:
    moved = finding["course"] in (Course.NEW, Course.WORSE) and pd.notna(finding["change_mm"])
    return COURSE[finding["course"]] + (f", by {abs(finding['change_mm']):.1f} mm" if moved else "")


def pair_words(pair: Row) -> str:
    first, second = pair["first_segment"], pair["second_segment"]
    if pd.isna(first) or pd.isna(second):
        return f"{pair['kind'].capitalize()}-ring"
    if pair["kind"] == "intra":
        return f"Intra-ring, segments {first} and {second}"
    return f"Inter-ring, segment {first} of ring {pair['first_ring']} and {second} of ring {pair['ring']}"


def change_words(pair: Row) -> str:
    if pd.isna(pair["change_mm"]):
        return "not compared: the two surveys measured no reading in common"
    steps = f"{pair['before_mm']:+.1f} to {pair['after_mm']:+.1f} mm"
    return f"{pair['change_mm']:+.2f} mm ({steps}), detection limit {pair['detection_mm']:.2f} mm"


def moved_words(segment: Row) -> str:
    way = "outwards" if segment["moved_mm"] > 0 else "inwards"
    return f"Segment {segment['segment']} moved {abs(segment['moved_mm']):.1f} mm {way}"


def counts_words(counts: Counts) -> str:
    """It claims nothing about joints that were not compared."""
    if not counts.compared:
        return f"{counted(counts.rings, 'ring')} matched, but no joint was measured in both"
    outcome = f"{counts.changed:,} changed" if counts.changed else "no change detected"
    return (
        f"{counted(counts.rings, 'ring')} matched; {counts.compared:,} of {counts.joints:,} joints compared, {outcome}"
    )
