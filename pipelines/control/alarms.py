"""Live hazards and outages as one list of alarms, each with what was done about it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from pipelines.control.cameras import facts_of, on_line
from pipelines.control.handling import NO_INSPECTION, Handling, State, Subject, entries_of
from pipelines.reports.footage import hazard_words, range_words
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import Alarm, LiveRun
from pipelines.store.outages import Outage
from pipelines.store.workspace import Workspace
from pipelines.video.scenes import Level

GROWN = ", much larger than before"
_FACING = {1: ", facing rising chainage", -1: ", facing falling chainage", 0: ""}
# The latest raising of each alarm, unless it was closed after that and before :since.
_CURRENT = """SELECT * FROM {table} AS raised WHERE id IN (SELECT max(id) FROM {table} GROUP BY {group}) AND coalesce((
    SELECT made_at >= :since OR json_extract(value, '$.occurrence') < raised.id
        OR json_extract(value, '$.state') NOT IN ('resolved', 'dismissed')
    FROM decisions WHERE inspection = {inspection} AND json_extract(value, '$.subject.key') = +raised.{key}
    ORDER BY id DESC LIMIT 1
), TRUE)"""
_HAZARDS = _CURRENT.format(table="alarms", group="inspection, event", inspection="raised.inspection", key="event")
_OUTAGES = _CURRENT.format(table="outages", group="service", inspection=f"'{NO_INSPECTION}'", key="service")


@dataclass(frozen=True)
class Case:
    """A live hazard, which has its `alarm`, or a failed camera or service, which has its `outage`."""

    handling: Handling
    what: str
    where: str
    raised_at: datetime
    alarm: Alarm | None = None
    outage: Outage | None = None
    camera: str = ""
    demo: bool = False
    simulated: bool = False

    @property
    def key(self) -> str:
        return f"{self.handling.inspection}/{self.handling.subject.key}"


def current_alarms(workspace: Workspace, closed_since: datetime | None = None) -> list[Case]:
    """Those that are not closed, or were closed since then, most urgent first. Nothing closes one but a person."""
    since = {"since": (closed_since.astimezone(UTC) if closed_since else datetime.max).isoformat()}
    with workspace.reading() as database:
        outages = [_outage(database, Outage.of(row)) for row in database.execute(_OUTAGES, since).fetchall()]
        rows = database.execute(f"{_HAZARDS} AND inspection IN (SELECT id FROM inspections)", since).fetchall()
        raised = [(_handling(database, row["inspection"], row["event"], row["id"], row["level"]), row) for row in rows]
    return sorted([*outages, *_hazards(workspace, raised)], key=_urgency)


def set_aside(workspace: Workspace, inspection: str, event: str) -> bool:
    """Whether a live hazard's alarm is closed or shelved, so that nobody has an eye on it."""
    asked = "SELECT id, level FROM alarms WHERE inspection = ? AND event = ? ORDER BY id DESC LIMIT 1"
    with workspace.reading() as database:
        row = database.execute(asked, (inspection, event)).fetchone()
        state = _handling(database, inspection, event, row["id"], row["level"]).state if row else State.OPEN
    return state.closed or state == State.SHELVED


def radio_words(alarm: Alarm, record: Record) -> str:
    """As in "Line 2, up, K12+915 to K12+922, facing rising chainage". Left and right mean nothing without the last."""
    place = f"{record.name}, no chainage" if alarm.from_m is None else range_words(alarm.from_m, alarm.to_m)
    return on_line(record, place) + _FACING[alarm.heading]


def _urgency(case: Case) -> tuple[bool, bool, bool, int, bool, bool, float]:
    """Real ones first. Within a level: what nobody has seen, then hazards before faults, then the newest."""
    state, level = case.handling.state, case.handling.level
    set_aside = state.closed, state == State.SHELVED, case.demo or case.simulated
    return *set_aside, -level.rank, state != State.OPEN, case.alarm is None, -case.raised_at.timestamp()


def _handling(database: sqlite3.Connection, inspection: str, key: str, occurrence: int, level: str) -> Handling:
    return Handling(inspection, Subject(key=key), occurrence, Level(level), entries_of(database, inspection, key))


def _has_grown(handling: Handling) -> bool:
    """Nothing else raises a hazard again at the same level."""
    actions = (entry.action for entry in handling.entries)
    return any(action.level == handling.level and action.occurrence < handling.occurrence for action in actions)


def _outage(database: sqlite3.Connection, outage: Outage) -> Case:
    handling = _handling(database, NO_INSPECTION, outage.service, outage.id, outage.level)
    return Case(handling, outage.what, outage.place, outage.raised_at, outage=outage)


def _hazards(workspace: Workspace, raised: Iterable[tuple[Handling, sqlite3.Row]]) -> Iterator[Case]:
    @cache
    def described(inspection: str) -> tuple[Record, bool, bool]:
        record = inspections.find(workspace, inspection)
        with suppress(OSError, ValueError):  # an alarm outlives its run's folder
            facts = facts_of(LiveRun(record.inputs[0].path))
            return record, facts.demo, facts.simulated
        return record, False, False

    for handling, row in raised:
        alarm, (record, demo, simulated) = Alarm.of(workspace, row), described(handling.inspection)
        what, where = hazard_words(alarm.kind, alarm.side, alarm.near), radio_words(alarm, record)
        what += GROWN * _has_grown(handling)
        yield Case(handling, what, where, alarm.raised_at, alarm, camera=record.name, demo=demo, simulated=simulated)
