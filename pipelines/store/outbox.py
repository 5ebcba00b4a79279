"""Messages that wait for the webhook. One leaves only once it is accepted, so a kill can repeat but not lose it."""

import json
import sqlite3
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from pipelines.store.workspace import Workspace, now


@dataclass(frozen=True)
class Letter:
    id: int
    message: str
    tries: int


@dataclass(frozen=True)
class Backlog:
    """`since` is when the oldest was queued, and `fault` why a try failed."""

    count: int
    since: datetime | None
    fault: str


def queue(database: sqlite3.Connection, message: dict[str, Any]) -> None:
    """Its `id` lets the receiver tell a repeat."""
    text = json.dumps({"id": str(uuid.uuid4())} | message)
    database.execute("INSERT INTO outbox (message, queued_at, due_at) VALUES (?, ?, ?)", (text, now(), now()))


def claim(workspace: Workspace, for_s: float) -> Letter | None:
    """The next one that is due, which no other process gets for `for_s`. New ones go ahead of those that failed."""
    due = "SELECT id FROM outbox WHERE due_at <= :now ORDER BY tries, id LIMIT 1"
    with workspace.reading() as database:
        if not database.execute(due, {"now": now()}).fetchone():
            return None
    with workspace.writing() as database:
        rows = database.execute(
            f"UPDATE outbox SET due_at = :until, tries = tries + 1 WHERE id = ({due}) RETURNING id, message, tries",
            {"now": now(), "until": _after(for_s)},
        ).fetchall()
    return Letter(*rows[0]) if rows else None


def postpone(workspace: Workspace, letter: Letter, by_s: float, fault: str) -> None:
    with workspace.writing() as database:
        database.execute("UPDATE outbox SET due_at = ?, fault = ? WHERE id = ?", (_after(by_s), fault, letter.id))


def remove(workspace: Workspace, letter: Letter) -> None:
    with workspace.writing() as database:
        database.execute("DELETE FROM outbox WHERE id = ?", (letter.id,))


def backlog(workspace: Workspace) -> Backlog:
    with workspace.reading() as database:
        count, since, fault = database.execute("SELECT count(*), min(queued_at), fault FROM outbox").fetchone()
    return Backlog(count, datetime.fromisoformat(since) if since else None, fault or "")


def _after(seconds: float) -> str:
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat(timespec="microseconds")
