"""The state of each hazard of an inspection, by its id in `hazards.csv`."""

from collections.abc import Iterator
from typing import Any

from pipelines.control.handling import Handling, State, Subject, about, entries_of
from pipelines.inspection import GradedScan, Inspection
from pipelines.store.live import alarms_of
from pipelines.store.workspace import Workspace
from pipelines.video.events import Event
from pipelines.video.scenes import Level


def hazard_states(workspace: Workspace, inspection: Inspection) -> dict[str, State]:
    """Every hazard has one. Only those whose state is `closed` are done with."""
    return {hazard: handling.state for hazard, handling in hazard_handlings(workspace, inspection).items()}


def hazard_handlings(workspace: Workspace, inspection: Inspection) -> dict[str, Handling]:
    """A step's subject holds its worst reading alone. Give it its `whole_step` before acting on it."""
    own = inspection.record.id
    with workspace.reading() as database:
        entries = entries_of(database, own, "")
    found = {
        hazard: Handling(own, subject, 0, level, about(subject, entries))
        for hazard, level, subject in _subjects(inspection)
    }
    return found | _alarmed(workspace, inspection)


def step_id(event: dict[Any, Any]) -> str:
    return f"step-{event['reading']}"


def whole_step(scan: GradedScan, event: dict[Any, Any]) -> Subject:
    """With every reading of the event, so that a decision still holds when another of them is the worst."""
    rows = scan.readings_of(event["ring"])
    rows = rows[(rows["kind"] == event["kind"]) & (rows["joint"] == event["joint"])]
    if event["kind"] == "inter":
        start_deg = event["from_angle_deg"]
        rows = rows[(rows["angle_deg"] - start_deg) % 360 <= (event["to_angle_deg"] - start_deg) % 360 + 1e-3]
    worst = _step(event)
    others = map(tuple, rows[["x", "y", "z"]].dropna().round(3).to_numpy().tolist())
    return worst.model_copy(update={"points": (*worst.points, *others)})


def _step(event: dict[Any, Any]) -> Subject:
    return Subject(kind=event["kind"], points=((event["x"], event["y"], event["z"]),))


def _subjects(inspection: Inspection) -> Iterator[tuple[str, Level, Subject]]:
    if inspection.scan:
        for step in inspection.scan.events[["reading", "kind", "level", "x", "y", "z"]].to_dict("records"):
            yield step_id(step), Level(step["level"]), _step(step)
    for footage in inspection.footage:
        digest = inspection.record.inputs[footage.source.number].digest
        for placed in footage.events:
            yield placed.id, placed.event.level, _footage_subject(placed.event, digest)


def _footage_subject(event: Event, digest: str) -> Subject:
    return Subject(
        kind=event.kind,
        source=digest,
        start_s=event.start_s,
        best_s=event.best.time_s,
        end_s=event.end_s,
        path=event.path,
        box=event.best.box,
        further=event.further,
    )


def _alarmed(workspace: Workspace, inspection: Inspection) -> dict[str, Handling]:
    """A live run's hazard is handled as the alarm raised during it: of several, one that is not closed."""
    if inspection.record.inputs[0].kind != "live":
        return {}
    own = inspection.record.id
    latest = {alarm.event: (number, alarm) for number, alarm in reversed(alarms_of(workspace, own).items())}
    with workspace.reading() as database:
        raised = [
            (alarm, Handling(own, Subject(key=key), number, Level(alarm.level), entries_of(database, own, key)))
            for key, (number, alarm) in latest.items()
        ]
    found, events = {}, inspection.footage[0].events
    ids = {placed.id for placed in events}
    for placed in events:
        # Stricter limits can start an event after its alarm.
        event, from_s = placed.event, placed.event.start_s - inspection.limits.event_gap_s
        during = [
            handling
            for alarm, handling in raised
            if alarm.event == placed.id
            or (alarm.event not in ids and alarm.kind == event.kind and from_s <= alarm.time_s <= event.end_s)
        ]
        if during:
            found[placed.id] = min(during, key=lambda handling: handling.state.closed)
    return found
