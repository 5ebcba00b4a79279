"""Each time that a camera or a service failed."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from pipelines.store.workspace import now


@dataclass(frozen=True)
class Outage:
    """`ended_at` is None while it lasts."""

    id: int
    service: str
    level: str
    what: str
    place: str
    raised_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Outage":
        return cls(
            **{name: row[name] for name in ("id", "service", "level", "what", "place")},
            raised_at=datetime.fromisoformat(row["raised_at"]),
            ended_at=datetime.fromisoformat(row["ended_at"]) if row["ended_at"] else None,
        )


def lasting(database: sqlite3.Connection) -> dict[str, Outage]:
    """By service: the latest, where a rise in level has raised another."""
    rows = database.execute("SELECT * FROM outages WHERE ended_at IS NULL ORDER BY id")
    return {row["service"]: Outage.of(row) for row in rows}


def since(database: sqlite3.Connection, moment: datetime) -> list[Outage]:
    """Those that lasted past `moment`, which is in UTC. Oldest first."""
    rows = database.execute(
        "SELECT * FROM outages WHERE ended_at IS NULL OR ended_at >= ? ORDER BY id", (moment.isoformat(),)
    )
    return [Outage.of(row) for row in rows]


def begin(database: sqlite3.Connection, service: str, level: str, what: str, place: str) -> Outage:
    rows = database.execute(
        "INSERT INTO outages VALUES (NULL, ?, ?, ?, ?, ?, NULL) RETURNING *", (service, level, what, place, now())
    )
    return Outage.of(rows.fetchall()[0])


def end(database: sqlite3.Connection, service: str) -> Outage:
    rows = database.execute(
        "UPDATE outages SET ended_at = ? WHERE service = ? AND ended_at IS NULL RETURNING *", (now(), service)
    )
    return max(map(Outage.of, rows), key=lambda outage: outage.id)
