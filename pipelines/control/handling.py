"""What people did about an alarm or a hazard. Its state is never stored: it follows from their decisions."""

import math
import sqlite3
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from operator import itemgetter

from pydantic import BaseModel, ConfigDict, Field

from pipelines.errors import InputError
from pipelines.store import decisions
from pipelines.store.workspace import Workspace
from pipelines.video.boxes import Box
from pipelines.video.scenes import Level

DECISION = "handling"
# Alarms about cameras and services, and the shift's notes, belong to none.
NO_INSPECTION = ""
# Another analysis samples other frames, and places its readings elsewhere round a joint: up to 5 degrees apart.
SAME_MOMENT_S = 1.0
SAME_SPOT_M = 0.2
# An alarm that is out of sight for longer than a week has been forgotten, not shelved.
LONGEST_SHELF = timedelta(days=7)


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    ASSIGNED = "assigned"
    SHELVED = "shelved"
    RESOLVED = "resolved"
    DISMISSED = "dismissed"

    @property
    def closed(self) -> bool:
        return self in (State.RESOLVED, State.DISMISSED)


class StaleError(InputError):
    """What a person acted on is no longer what they saw."""


class Subject(BaseModel):
    """What a decision is about. Stored as JSON, so a new field needs a default and none may be renamed.

    A live alarm or a service has a `key`. A recorded hazard's id changes with the analysis and the limits, so it is
    known by what does not: its moments in the footage whose digest is `source`, with its `path` through the picture and
    its `box` at the best one, or its `points` in the scan's own coordinates, worst first.
    """

    model_config = ConfigDict(frozen=True)

    key: str = ""
    kind: str = ""
    source: str = ""
    start_s: float = 0.0
    best_s: float = 0.0
    end_s: float = 0.0
    points: tuple[tuple[float, float, float], ...] = ()
    path: tuple[tuple[float, Box], ...] = ()
    box: Box | None = None
    further: bool = Field(default=False, exclude=True)

    def covers(self, other: "Subject") -> bool:
        """By the other's worst part, so that a hazard which merges with a worse one cannot close it."""
        if (self.key, self.kind, self.source) != (other.key, other.kind, other.source):
            return False
        if other.points:
            return any(math.dist(point, other.points[0]) <= SAME_SPOT_M for point in self.points)
        if not self.start_s - SAME_MOMENT_S <= other.best_s <= self.end_s + SAME_MOMENT_S:
            return False
        if self.path and other.box:
            after = bisect_right(self.path, other.best_s, key=itemgetter(0))
            return self.path[max(after - 1, 0)][1].touches(other.box)
        # Made in format 2, when one event held all of its class. It was about the first, and the one that it showed.
        return not other.further or other.best_s == self.best_s


class Action(BaseModel):
    """One decision. Stored as JSON, like its subject. `occurrence` and `level` are the alarm's when it was made."""

    model_config = ConfigDict(frozen=True)

    subject: Subject
    occurrence: int
    level: Level
    state: State
    why: str = ""
    assignee: str = ""
    until: datetime | None = None


@dataclass(frozen=True)
class Entry:
    id: int
    who: str
    made_at: datetime
    action: Action


@dataclass(frozen=True)
class Handling:
    """`occurrence` is the id of the alarm's latest raising, or 0 for a recorded hazard. `entries` are oldest first."""

    inspection: str
    subject: Subject
    occurrence: int
    level: Level
    entries: tuple[Entry, ...]

    @property
    def state(self) -> State:
        if not self.entries:
            return State.OPEN
        last = self.entries[-1].action
        again = self.occurrence > last.occurrence
        if last.until:
            # A fault may be shelved because it keeps coming back. A hazard is raised again only when it is worse.
            worse = again and (self.inspection != NO_INSPECTION or self.level.rank > last.level.rank)
            return State.OPEN if worse or datetime.now(UTC) >= last.until else State.SHELVED
        return State.OPEN if again else last.state

    @property
    def assignee(self) -> str:
        for action in (entry.action for entry in reversed(self.entries)):
            if action.assignee or action.state.closed:
                return action.assignee
        return ""

    @property
    def stamp(self) -> str:
        """Changes with every decision and every raising."""
        return f"{self.occurrence}.{self.entries[-1].id if self.entries else 0}"


def entries_of(database: sqlite3.Connection, inspection: str, key: str) -> tuple[Entry, ...]:
    """Oldest first. With no key, those about all of the inspection's recorded hazards."""
    rows = database.execute(
        """SELECT * FROM decisions WHERE inspection = ? AND json_extract(value, '$.subject.key') = ? AND +kind = ?
        ORDER BY id""",
        (inspection, key, DECISION),
    )
    return tuple(
        Entry(row["id"], row["who"], datetime.fromisoformat(row["made_at"]), Action.model_validate_json(row["value"]))
        for row in rows
    )


def handled(workspace: Workspace) -> set[str]:
    """The inspections about whose hazards anything was decided. In the others, every hazard is open."""
    with workspace.reading() as database:
        rows = database.execute("SELECT DISTINCT inspection FROM decisions WHERE kind = ?", (DECISION,))
        return {row["inspection"] for row in rows}


def about(subject: Subject, entries: Sequence[Entry]) -> tuple[Entry, ...]:
    return tuple(entry for entry in entries if entry.action.subject.covers(subject))


def act(
    workspace: Workspace,
    seen: Handling,
    state: State,
    who: str,
    why: str = "",
    assignee: str = "",
    shelf: timedelta | None = None,
) -> None:
    """Put it in `state`, unless it has changed since it was as `seen`."""
    why, assignee = why.strip(), assignee.strip()
    if not why and state not in (State.ACKNOWLEDGED, State.ASSIGNED):
        raise InputError("Say why, for whoever reads this later.")
    if (state == State.ASSIGNED) != bool(assignee):
        raise InputError("Say who it is assigned to.")
    if (state == State.SHELVED) != (shelf is not None and timedelta() < shelf <= LONGEST_SHELF):
        raise InputError(f"Shelve it for a set time, of up to {LONGEST_SHELF.days} days.")
    action = Action(
        subject=seen.subject,
        occurrence=seen.occurrence,
        level=seen.level,
        state=state,
        why=why,
        assignee=assignee,
        until=datetime.now(UTC) + shelf if shelf else None,
    )
    with workspace.writing() as database:
        _check_unchanged(database, seen)
        lasting = "SELECT 1 FROM outages WHERE service = ? AND ended_at IS NULL"
        if state == State.RESOLVED and database.execute(lasting, (seen.subject.key,)).fetchone():
            raise InputError("This fault has not ended, so it is not resolved. Shelve it, or dismiss it.")
        decisions.append(database, seen.inspection, DECISION, action.model_dump(mode="json"), who)


def _check_unchanged(database: sqlite3.Connection, seen: Handling) -> None:
    entries = about(seen.subject, entries_of(database, seen.inspection, seen.subject.key))
    if entries != seen.entries:
        raise StaleError(f"Nothing was changed: {entries[-1].who} has {deed(entries[-1].action)} meanwhile.")
    again = database.execute(
        """SELECT 1 FROM alarms WHERE inspection = :inspection AND event = :key AND id > :seen
        UNION SELECT 1 FROM outages WHERE service = :key AND id > :seen""",
        {"inspection": seen.inspection, "key": seen.subject.key, "seen": seen.occurrence},
    )
    if again.fetchone():
        raise StaleError("Nothing was changed: it has been raised again meanwhile.")


def deed(action: Action) -> str:
    """As in "assigned it to the night crew"."""
    verb = "reopened" if action.state == State.OPEN else action.state.value
    return f"{verb} it" + f" to {action.assignee}" * bool(action.assignee)
