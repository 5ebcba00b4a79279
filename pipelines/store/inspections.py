"""Inspections as they are stored: their inputs, the cached results that they show, and people's decisions."""

import json
import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Literal

from pipelines.chainage import Anchor
from pipelines.errors import InputError
from pipelines.request import Options, Request
from pipelines.store import decisions
from pipelines.store.cache import Stage
from pipelines.store.digests import digest_of_values
from pipelines.store.workspace import Workspace, now
from pipelines.video.positions import Placement

InputKind = Literal["scan", "video", "picture", "live"]
MOVING = ("video", "live")


@dataclass(frozen=True)
class Input:
    path: Path
    kind: InputKind
    digest: str
    size_bytes: int


@dataclass(frozen=True)
class Result:
    """How the latest run came by a stage. `input` is a position in the inputs, or None for a stage over several."""

    stage: Stage
    input: int | None
    seconds: float
    from_cache: bool


@dataclass(frozen=True)
class Record:
    """`options` are the latest run's; `anchor` and `placements`, one for each input, also heed the dashboard."""

    id: str
    name: str
    line: str
    options: Options
    anchor: Anchor
    analysed_at: datetime
    inputs: tuple[Input, ...]
    results: tuple[Result, ...]
    placements: tuple[Placement, ...] = ()

    @property
    def from_cache(self) -> bool:
        """Whether the latest run made nothing anew. A live run has no stages, and is never from the cache."""
        return bool(self.results) and all(result.from_cache for result in self.results)

    @cached_property
    def stages(self) -> dict[tuple[str, int | None], Stage]:
        """By name and input."""
        return {(result.stage.name, result.input): result.stage for result in self.results}

    def request(self) -> Request:
        """What would analyse this inspection again."""
        placements = tuple(own for item, own in zip(self.inputs, self.placements, strict=True) if item.kind in MOVING)
        options = self.options.model_copy(update={"anchor": self.anchor, "placements": placements})
        return Request(files=tuple(item.path for item in self.inputs), name=self.name, line=self.line, options=options)


def save(
    workspace: Workspace,
    database: sqlite3.Connection,
    request: Request,
    inputs: Sequence[Input],
    results: Sequence[Result],
) -> str:
    """Store a finished run and return the inspection's id. The same content under the same name updates it."""
    identity = digest_of_values(request.title, sorted(item.digest for item in inputs))
    (inspection,) = database.execute(
        """INSERT INTO inspections VALUES (:id, :identity, :name, :line, :options, :now, :now)
        ON CONFLICT (identity) DO UPDATE SET line = coalesce(nullif(:line, ''), line), options = :options,
        analysed_at = :now RETURNING id""",
        {
            "id": secrets.token_hex(6),
            "identity": identity,
            "name": request.title,
            "line": request.line.strip(),
            "options": request.options.model_dump_json(),
            "now": now(),
        },
    ).fetchall()[0]
    database.execute("DELETE FROM inputs WHERE inspection = ?", (inspection,))
    database.execute("DELETE FROM results WHERE inspection = ?", (inspection,))
    for position, item in enumerate(inputs):
        database.execute(
            "INSERT INTO inputs VALUES (?, ?, ?, ?, ?, ?)",
            (inspection, position, workspace.stored_path(item.path), item.kind, item.digest, item.size_bytes),
        )
    for result in results:
        stage = result.stage
        database.execute(
            "INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
            (inspection, stage.name, result.input, stage.key, stage.version, result.seconds, result.from_cache),
        )
    return str(inspection)


def find(workspace: Workspace, inspection: str) -> Record:
    with workspace.reading() as database:
        row = database.execute("SELECT * FROM inspections WHERE id = ?", (inspection,)).fetchone()
        if row is None:
            raise InputError("This workspace has no such inspection. Choose one from the list.")
        return _record(workspace, database, row)


def newest_first(workspace: Workspace) -> list[Record]:
    with workspace.reading() as database:
        rows = database.execute("SELECT * FROM inspections ORDER BY analysed_at DESC").fetchall()
        return [_record(workspace, database, row) for row in rows]


def set_anchor(workspace: Workspace, record: Record, anchor: Anchor) -> None:
    """A person's word on chainage and ring numbers. It outlasts any run that does not give its own."""
    decisions.decide(workspace, record.id, "anchor", asdict(anchor) | {"reverse": record.options.scan.reverse})


def set_placement(workspace: Workspace, record: Record, number: int, placement: Placement) -> None:
    """A person's word on where input `number` was filmed. It outlasts any run that does not give its own."""
    decisions.decide(
        workspace, record.id, "placement", {"digest": record.inputs[number].digest, "placement": placement.model_dump()}
    )


def _record(workspace: Workspace, database: sqlite3.Connection, row: sqlite3.Row) -> Record:
    options = Options.model_validate_json(row["options"])
    stored = database.execute("SELECT * FROM inputs WHERE inspection = ? ORDER BY position", (row["id"],))
    inputs = tuple(Input(workspace.root / i["path"], i["kind"], i["digest"], i["size_bytes"]) for i in stored)
    results = database.execute("SELECT * FROM results WHERE inspection = ? ORDER BY input", (row["id"],))
    return Record(
        id=row["id"],
        name=row["name"],
        line=row["line"],
        options=options,
        anchor=_anchor(database, row, options),
        analysed_at=datetime.fromisoformat(row["analysed_at"]),
        inputs=inputs,
        results=tuple(
            Result(Stage(r["stage"], r["version"], r["key"]), r["input"], r["seconds"], bool(r["from_cache"]))
            for r in results
        ),
        placements=_placements(database, row, options, inputs),
    )


def _placements(
    database: sqlite3.Connection, row: sqlite3.Row, options: Options, inputs: Sequence[Input]
) -> tuple[Placement, ...]:
    moving = [item.digest for item in inputs if item.kind in MOVING]
    placements = dict(zip(moving, cycle(options.placements)))
    for decision in database.execute(
        "SELECT value, made_at FROM decisions WHERE inspection = ? AND kind = 'placement' ORDER BY id", (row["id"],)
    ):
        if not options.placements or decision["made_at"] > row["analysed_at"]:
            value = json.loads(decision["value"])
            placements[value["digest"]] = Placement.model_validate(value["placement"])
    return tuple(placements.get(item.digest, Placement()) for item in inputs)


def _anchor(database: sqlite3.Connection, row: sqlite3.Row, options: Options) -> Anchor:
    # An anchor is at the lower end, so one set for the other direction says nothing about this one.
    decision = database.execute(
        """SELECT value, made_at FROM decisions WHERE inspection = ? AND kind = 'anchor'
        AND json_extract(value, '$.reverse') = ? ORDER BY id DESC""",
        (row["id"], options.scan.reverse),
    ).fetchone()
    if decision is None:
        return options.anchor
    values = json.loads(decision["value"])
    if row["analysed_at"] > decision["made_at"]:
        values |= {name: value for name, value in asdict(options.anchor).items() if value is not None}
    return Anchor(values["start_chainage_m"], values["first_ring"])
