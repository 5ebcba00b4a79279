"""Every step over tolerance and every video hazard in a workspace, each with its course through the inspections."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from pipelines.change import steps
from pipelines.change.comparison import Comparison, Counts
from pipelines.change.hazards import follow_hazards
from pipelines.change.history import changed_joints, compared_joints, comparisons_of, series
from pipelines.change.stated import statements
from pipelines.change.steps import Course
from pipelines.store.derived import Tables, derived
from pipelines.store.digests import digest_of_values
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis

VERSION = 1
STEP_COLUMNS = (
    "kind",
    "level",
    "chainage_m",
    "ring",
    "joint",
    "angle_deg",
    "step_mm",
    "sigma_mm",
    "limit_mm",
    "reading",
)
TYPES = {
    **dict.fromkeys(("inspection", "id", "kind", "what", "level", "course", "superseded_by"), "str"),
    **dict.fromkeys(("chainage_m", "from_chainage_m", "to_chainage_m", "angle_deg", "best_s"), "float64"),
    **dict.fromkeys(("step_mm", "sigma_mm", "limit_mm", "change_mm"), "float64"),
    **dict.fromkeys(("ring", "joint", "reading", "number"), "Int64"),
}


@dataclass(frozen=True)
class Attempt:
    """One comparison of two scans, by their inspections' ids."""

    before: str
    after: str
    refusal: str | None
    counts: Counts


@dataclass(frozen=True, eq=False)
class Findings:
    table: pd.DataFrame
    """`TYPES`. `id` is as in hazards.csv. `superseded_by` is the next inspection that speaks for its place, if any."""
    changed: pd.DataFrame
    """As `changed_joints` gives them."""
    compared: pd.DataFrame
    """As `compared_joints` gives them."""
    attempts: tuple[Attempt, ...]


def findings_of(workspace: Workspace, synopses: Sequence[Synopsis]) -> Findings:
    """Of all the workspace's inspections, kept until one of them changes."""

    def make() -> Tables:
        found = comparisons_of(workspace, synopses)
        parts = [*_steps(synopses, found), _hazards(synopses)]
        table = pd.concat([part.reindex(columns=list(TYPES)).astype(TYPES) for part in parts], ignore_index=True)
        attempts = [
            asdict(Attempt(it.before.record.id, it.after.record.id, it.refusal, it.digest.counts)) for it in found
        ]
        return Tables(
            {"attempts": attempts},
            {"table": table, "changed": changed_joints(found), "compared": compared_joints(found)},
        )

    # A run that is still being filmed gains hazards under one key.
    live = [repr(it.hazards) for it in synopses if it.footage and it.footage.running]
    keys = sorted((it.key, it.fault) for it in synopses)
    key = digest_of_values(VERSION, steps.VERSION, keys, live, list(statements(workspace).values()))
    tables = derived(workspace, "findings/all", key, make)
    attempts = tuple(Attempt(**it | {"counts": Counts(**it["counts"])}) for it in tables.facts["attempts"])
    return Findings(attempts=attempts, **tables.frames)


def _steps(synopses: Sequence[Synopsis], found: Sequence[Comparison]) -> list[pd.DataFrame]:
    courses, remeasured = defaultdict(list), defaultdict[str, dict[int, str]](dict)
    for it in found:
        if it.digest.courses is not None and it.digest.remeasured is not None:
            courses[it.after].append(it.digest.courses)
            again = dict.fromkeys(it.digest.remeasured["reading"].tolist(), it.after.record.id)
            remeasured[it.before.record.id] = again | remeasured[it.before.record.id]
    tables = []
    for survey in (it for it in synopses if it.scan and it.scan.places):
        events = survey.tally.events[list(STEP_COLUMNS)]
        if courses[survey]:
            events = events.merge(pd.concat(courses[survey]).drop_duplicates("reading"), how="left")
        tables.append(
            events.assign(
                inspection=survey.record.id,
                id="step-" + events["reading"].astype(str),
                what=events["kind"].str.capitalize() + "-ring step",
                course=events["course"].fillna(Course.UNKNOWN.value) if courses[survey] else Course.UNKNOWN.value,
                superseded_by=events["reading"].map(remeasured[survey.record.id]),
            )
        )
    return tables


def _hazards(synopses: Sequence[Synopsis]) -> pd.DataFrame:
    return pd.DataFrame(
        it.hazard.model_dump(mode="json")
        | {"from_chainage_m": it.hazard.from_m, "to_chainage_m": it.hazard.to_m}
        | {"inspection": it.run.record.id, "course": it.course.value}
        | {"superseded_by": it.seen_again_by.record.id if it.seen_again_by else None}
        for track in series(synopses)
        for it in follow_hazards(track)
    )
