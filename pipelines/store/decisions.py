"""What people decided about an inspection. Decisions are only ever added, and outlive any analysis."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pipelines.limits import Limits
from pipelines.store.atomic import write_text
from pipelines.store.workspace import Workspace, now

SITE = "site"
"""In place of an inspection's id, for a decision about them all."""
LIMITS = "limits"


@dataclass(frozen=True)
class Decision:
    """The shape of `value` depends on `kind`. It is stored as JSON, so no key of a released one may be renamed."""

    id: int
    kind: str
    value: dict[str, Any]
    who: str | None
    made_at: datetime


def decide(workspace: Workspace, inspection: str, kind: str, value: dict[str, Any], who: str | None = None) -> None:
    with workspace.writing() as database:
        append(database, inspection, kind, value, who)


def append(database: sqlite3.Connection, inspection: str, kind: str, value: dict[str, Any], who: str | None) -> None:
    """`decide`, within the caller's transaction."""
    database.execute(
        "INSERT INTO decisions (inspection, kind, value, who, made_at) VALUES (?, ?, ?, ?, ?)",
        (inspection, kind, json.dumps(value), who, now()),
    )


def save_limits(workspace: Workspace, limits: Limits, who: str) -> None:
    """The file is what counts, since it can be edited by hand. The decision says who set what, and when."""
    with workspace.writing() as database:
        append(database, SITE, LIMITS, limits.model_dump(), who)
        write_text(workspace.limits_file, limits.as_toml())


def history(database: sqlite3.Connection, inspection: str, *kinds: str) -> list[Decision]:
    """Oldest first."""
    rows = database.execute(
        f"SELECT * FROM decisions WHERE inspection = ? AND kind IN ({','.join('?' * len(kinds))}) ORDER BY id",
        (inspection, *kinds),
    )
    return [
        Decision(row["id"], row["kind"], json.loads(row["value"]), row["who"], datetime.fromisoformat(row["made_at"]))
        for row in rows
    ]
