"""A person's word on which ring of one survey is which of another. It is kept by place, to outlast renumbering."""

import json
from typing import Any

from pipelines.change.matching import SameRing
from pipelines.errors import InputError
from pipelines.store import decisions
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis

DECISION = "same_ring"
Statements = dict[frozenset[str], dict[str, Any]]


def state_same_ring(before: Synopsis, after: Synopsis, same: SameRing | None, who: str | None = None) -> None:
    """None leaves the match to be found again."""
    value: dict[str, Any] = {"other": before.record.id}
    if same:
        places = {it.record.id: _place(it, ring) for it, ring in ((before, same.before), (after, same.after))}
        value |= {"places": places, "opposite": same.opposite}
    decisions.decide(after.workspace, after.record.id, DECISION, value, who)


def statements(workspace: Workspace) -> Statements:
    """The latest about each two inspections."""
    with workspace.reading() as database:
        rows = database.execute("SELECT inspection, value FROM decisions WHERE kind = ? ORDER BY id", (DECISION,))
        values = [(row["inspection"], json.loads(row["value"])) for row in rows]
    return {frozenset((own, value["other"])): value for own, value in values}


def same_ring(stated: Statements, before: Synopsis, after: Synopsis) -> SameRing | None:
    """None where nothing is stated, or a scan has since been turned round or lost that ring."""
    value = stated.get(frozenset((before.record.id, after.record.id)), {})
    if "places" not in value:
        return None
    numbers = []
    for survey in (before, after):
        place, rings = value["places"][survey.record.id], survey.tally.rings
        here = (rings["start_m"] <= place["along_m"]) & (place["along_m"] < rings["end_m"]) & ~rings["partial"]
        if place["reverse"] != survey.record.options.scan.reverse or not here.any():
            return None
        numbers.append(int(rings.loc[here, "ring"].iloc[0]))
    return SameRing(numbers[0], numbers[1], value["opposite"])


def _place(survey: Synopsis, ring: int) -> dict[str, Any]:
    rings = survey.tally.rings if survey.scan else None
    if rings is None or not (whole := (rings["ring"] == ring) & ~rings["partial"]).any():
        raise InputError(
            f"{survey.record.name} has no whole ring {ring}. Name one that both scans hold from face to face."
        )
    return {"along_m": float(rings.loc[whole, "along_m"].iloc[0]), "reverse": survey.record.options.scan.reverse}
