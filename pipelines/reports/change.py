"""The files of `compare --out`, and a comparison in sentences."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from pipelines.change.comparison import Comparison
from pipelines.change.pairs import FALSE_RATE
from pipelines.change.steps import Course
from pipelines.change.trends import PAIR, rates, steps_through_time
from pipelines.reports import basis
from pipelines.reports.summary import model_versions
from pipelines.reports.tables import as_csv
from pipelines.reports.words import COURSE, counts_words
from pipelines.synopsis import RELEASE, Synopsis

COLUMNS = {
    "rings": ("ring", "chainage_m", "before_ring", "before_chainage_m"),
    "changes": (
        *("kind", "ring", "joint", "before_ring", "first_segment", "second_segment", "chainage_m", "angle_deg"),
        *("from_angle_deg", "to_angle_deg", "readings", "before_mm", "after_mm", "change_mm", "sigma_mm"),
        *("detection_mm", "verdict", "worse"),
    ),
    "segments": ("ring", "segment", "chainage_m", "angle_deg", "moved_mm", "pairs"),
    "trends": (
        *("kind", "ring", "joint", "first_segment", "second_segment", "chainage_m", "angle_deg", "inspection", "date"),
        *("step_mm", "sigma_mm", "rate_mm_per_year", "rate_sigma_mm_per_year"),
    ),
    "hazards": ("inspection", "id", "class", "level", "course", "chainage_m", "from_chainage_m", "to_chainage_m"),
}


def comparison_files(comparisons: Sequence[Comparison]) -> dict[str, str]:
    """Text by file name. The comparisons share their later inspection; all but the first serve only the trends."""
    latest = comparisons[0]
    found = {"hazards": pd.DataFrame(list(_hazard_rows(latest)))}
    if latest.steps:
        found |= {"rings": latest.steps.rings, "changes": latest.steps.pairs, "segments": latest.steps.segments}
    if len(through_time := steps_through_time(comparisons)):
        found["trends"] = through_time.merge(rates(through_time), on=PAIR, how="left")
    files = {
        f"{name}.csv": as_csv(found.get(name, pd.DataFrame()).reindex(columns=list(columns)))
        for name, columns in COLUMNS.items()
    }
    return files | {"comparison.json": json.dumps(_summary(comparisons), indent=2, ensure_ascii=False) + "\n"}


def scans_words(comparison: Comparison) -> str:
    if not comparison.has_rings:
        return "Joints were not compared: that needs a scan with rings in both inspections."
    if comparison.steps is None:
        return f"Joints were not compared. {comparison.refusal}"
    way = " The scans run in opposite directions." * comparison.steps.opposite
    return f"{counts_words(comparison.digest.counts)}.{way}"


def hazards_words(comparison: Comparison) -> str:
    courses = [it.course for it in comparison.hazards]
    if courses:
        counts = (f"{courses.count(course):,} {COURSE[course].lower()}" for course in Course if course in courses)
        return f"Video hazards: {', '.join(counts)}."
    if comparison.has_footage:
        return "No video hazard was detected in either."
    return "Video hazards were not compared: that needs footage in both inspections."


def comparison_notes(comparison: Comparison) -> list[str]:
    """Users should see each one."""
    both = comparison.before, comparison.after
    before, after = (it.record for it in both)
    notes = list(comparison.steps.notes) if comparison.steps else []
    if before.surveyed_on and after.surveyed_on and before.surveyed_on > after.surveyed_on:
        notes.append("The inspection chosen as earlier has the later date, so every change is reversed.")
    if (before.line, before.track) != (after.line, after.track) and comparison.hazards:
        notes.append("These are of different lines or tracks. Video hazards are matched by chainage alone.")
    if outdated := [it.record.name for it in both if it.outdated]:
        notes.append(f"Another version analysed {' and '.join(outdated)}. Analyse again to compare like with like.")
    return notes


def _hazard_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for it in comparison.hazards:
        hazard = it.hazard
        place = {"chainage_m": hazard.chainage_m, "from_chainage_m": hazard.from_m, "to_chainage_m": hazard.to_m}
        names = {"inspection": it.run.record.name, "id": hazard.id, "class": hazard.kind}
        yield names | place | {"level": hazard.level.value, "course": it.course.value}


def _summary(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    latest = comparisons[0]
    return {
        "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "tunnelscope": RELEASE,
        "simulated": any(it.simulated for it in comparisons),
        "before": _described(latest.before),
        "after": _described(latest.after),
        "finding": f"{scans_words(latest)} {hazards_words(latest)}",
        "matched": latest.steps is not None,
        "refusal": latest.refusal,
        "opposite": latest.steps.opposite if latest.steps else None,
        "counts": asdict(latest.digest.counts) if latest.steps else None,
        "false_rate_per_joint": FALSE_RATE,
        "earlier": [_described(it.before) | {"matched": it.steps is not None} for it in comparisons[1:]],
        "method": basis.METHOD,
        "notes": comparison_notes(latest),
    }


def _described(synopsis: Synopsis) -> dict[str, Any]:
    record = synopsis.record
    return {
        **{"id": record.id, "name": record.name, "date": record.when.isoformat()},
        **{"date_stated": record.surveyed_on is not None, "simulated": synopsis.simulated},
        **{"limits": synopsis.limits.model_dump(), "models": model_versions(synopsis.inspection())},
    }
