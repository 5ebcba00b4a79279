"""Inspections as they are stored: their inputs, the cached results that they show, and people's decisions."""

import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from pipelines.chainage import Anchor
from pipelines.errors import InputError
from pipelines.input_names import input_names
from pipelines.request import Options, Request
from pipelines.scan.settings import ScanSettings
from pipelines.store import corrections, decisions
from pipelines.store.cache import Stage
from pipelines.store.corrections import Correction
from pipelines.store.digests import digest_of_values
from pipelines.store.placing import Placing
from pipelines.store.workspace import Workspace, WorkspaceError, now
from pipelines.video.positions import Placement

InputKind = Literal["scan", "video", "picture", "live"]
MOVING = ("video", "live")
DETAILS = "details"
LONGEST_NAME = 200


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
    """`options` are the latest run's; `anchor` and `placements`, one for each input, also heed people's decisions.

    `pinned` are the inputs that are placed by pins to this inspection's own rings.
    """

    id: str
    name: str
    line: str
    options: Options
    anchor: Anchor
    analysed_at: datetime
    inputs: tuple[Input, ...]
    results: tuple[Result, ...]
    placements: tuple[Placement, ...] = ()
    created_at: datetime | None = None
    corrections: tuple[Correction, ...] = ()
    pinned: tuple[int, ...] = ()

    @property
    def track(self) -> str:
        return self.options.track

    @property
    def surveyed_on(self) -> date | None:
        return self.options.surveyed_on

    @property
    def when(self) -> date:
        """The day of the survey, or else the day that it was first analysed."""
        return self.surveyed_on or (self.created_at or self.analysed_at).astimezone().date()

    @property
    def from_cache(self) -> bool:
        """Whether the latest run made nothing anew. A live run has no stages, and is never from the cache."""
        return bool(self.results) and all(result.from_cache for result in self.results)

    @cached_property
    def stages(self) -> dict[tuple[str, int | None], Stage]:
        """By name and input."""
        return {(result.stage.name, result.input): result.stage for result in self.results}

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What to call each input."""
        return input_names([item.path for item in self.inputs], [item.digest for item in self.inputs])

    @property
    def stated_scan(self) -> ScanSettings:
        return self.options.stated_scan or self.options.scan

    @property
    def wanted_scan(self) -> ScanSettings:
        """With every correction, whether or not it has been measured yet."""
        return corrections.settings_with(self.stated_scan, self.corrections)

    @property
    def awaits_measuring(self) -> bool:
        """Whether the results lack a correction that was made since, or hold one that was undone."""
        return self.wanted_scan != self.options.scan

    def request(self) -> Request:
        """What would analyse this inspection again."""
        stated = {"scan": self.stated_scan, "stated_at": self.options.stated_at or self.analysed_at}
        options = self.options.model_copy(update=stated)
        return Request(files=tuple(item.path for item in self.inputs), name=self.name, line=self.line, options=options)


def corrected(workspace: Workspace, request: Request, inputs: Sequence[Input]) -> Request:
    """The request to run: with the corrections of the inspection that it will update."""
    options = request.options
    with workspace.reading() as database:
        row = _same(database, request.title, inputs)
        scan = corrections.settings_with(options.scan, corrections.read(database, row["id"]) if row else ())
    stated = {"scan": scan, "stated_scan": options.scan, "stated_at": options.stated_at or datetime.now(UTC)}
    return request.model_copy(update={"options": options.model_copy(update=stated)})


def save(
    workspace: Workspace,
    database: sqlite3.Connection,
    request: Request,
    inputs: Sequence[Input],
    results: Sequence[Result],
) -> str:
    """Store a finished run and return the inspection's id. The same content under the same name updates it."""
    if not all(result.stage.folder(workspace).is_dir() for result in results):
        raise WorkspaceError("A result was deleted with another inspection during the analysis. Analyse again.")
    line, options = request.line.strip(), request.options
    if row := _same(database, request.title, inputs):
        inspection = row["id"]
        line, options = _with_details(database, row, line, options)
        database.execute(
            "UPDATE inspections SET line = ?, options = ?, analysed_at = ? WHERE id = ?",
            (line, options.model_dump_json(), now(), inspection),
        )
    else:
        inspection, identity = secrets.token_hex(6), _identity(request.title, inputs)
        database.execute(
            "INSERT INTO inspections VALUES (?, ?, ?, ?, ?, ?, ?)",
            (inspection, identity, request.title, line, options.model_dump_json(), now(), now()),
        )
    database.execute(
        "INSERT INTO former_results SELECT inspection, stage, key FROM results WHERE inspection = ?", (inspection,)
    )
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
    database.execute(
        """DELETE FROM former_results WHERE inspection = :id
        AND (stage, key) IN (SELECT stage, key FROM results WHERE inspection = :id)""",
        {"id": inspection},
    )
    return str(inspection)


def add_result(workspace: Workspace, inspection: str, result: Result) -> None:
    """For a stage that is made after the inspection was stored. Does nothing if that has been deleted since."""
    stage = result.stage
    with workspace.writing() as database:
        database.execute("DELETE FROM results WHERE inspection = ? AND stage = ?", (inspection, stage.name))
        database.execute(
            "INSERT INTO results SELECT id, ?, ?, ?, ?, ?, ? FROM inspections WHERE id = ?",
            (stage.name, result.input, stage.key, stage.version, result.seconds, result.from_cache, inspection),
        )


def find(workspace: Workspace, inspection: str) -> Record:
    with workspace.reading() as database:
        return _record(workspace, database, row_of(database, inspection))


def row_of(database: sqlite3.Connection, inspection: str) -> sqlite3.Row:
    row = database.execute("SELECT * FROM inspections WHERE id = ?", (inspection,)).fetchone()
    if row is None:
        raise InputError("This workspace has no such inspection. Choose one from the list.")
    return row


def newest_first(workspace: Workspace) -> list[Record]:
    with workspace.reading() as database:
        rows = database.execute("SELECT * FROM inspections ORDER BY analysed_at DESC").fetchall()
        return [_record(workspace, database, row) for row in rows]


def set_anchor(workspace: Workspace, record: Record, anchor: Anchor, who: str | None = None) -> None:
    """A person's word on the lower end's chainage and ring. It outlasts any run that does not give its own."""
    decisions.decide(workspace, record.id, "anchor", asdict(anchor) | {"reverse": record.stated_scan.reverse}, who)


def set_placement(
    workspace: Workspace, record: Record, number: int, placement: Placement, who: str | None = None
) -> None:
    """A person's word on where input `number` was filmed. It outlasts any run that does not give its own."""
    value = {"digest": record.inputs[number].digest, "placement": placement.model_dump()}
    decisions.decide(workspace, record.id, "placement", value, who)


def set_details(
    workspace: Workspace, record: Record, name: str, line: str, track: str, surveyed_on: date | None, who: str
) -> None:
    """A run under the name that it first had still updates it."""
    name, line, track = name.strip(), line.strip(), track.strip()
    if not name or max(map(len, (name, line, track))) > LONGEST_NAME:
        raise InputError(f"Give a name. It, the line and the track hold up to {LONGEST_NAME} characters each.")
    with workspace.writing() as database:
        options = Options.model_validate_json(row_of(database, record.id)["options"])
        if (other := _same(database, name, record.inputs)) and other["id"] != record.id:
            raise InputError("Another inspection of the same files has that name, or began with it. Choose another.")
        options = options.model_copy(update={"track": track, "surveyed_on": surveyed_on})
        database.execute(
            "UPDATE inspections SET name = ?, line = ?, options = ? WHERE id = ?",
            (name, line, options.model_dump_json(), record.id),
        )
        day = surveyed_on and surveyed_on.isoformat()
        value = {"name": name, "was": record.name, "line": line, "track": track, "surveyed_on": day}
        decisions.append(database, record.id, DETAILS, value, who)


def _identity(name: str, inputs: Sequence[Input]) -> str:
    return digest_of_values(name, sorted(item.digest for item in inputs))


def _same(database: sqlite3.Connection, name: str, inputs: Sequence[Input]) -> sqlite3.Row | None:
    """The inspection of this content that has this name, or had it at first."""
    digests, asked = sorted(item.digest for item in inputs), "SELECT * FROM inspections WHERE name = ? OR identity = ?"
    for row in database.execute(asked, (name, _identity(name, inputs))).fetchall():
        own = database.execute("SELECT digest FROM inputs WHERE inspection = ?", (row["id"],))
        if sorted(digest for (digest,) in own) == digests:
            return row
    return None


def _with_details(database: sqlite3.Connection, row: sqlite3.Row, line: str, options: Options) -> tuple[str, Options]:
    """The stored line, track and date stay where the run gives none, or where they were edited since it gave them."""
    stored = Options.model_validate_json(row["options"])
    edits = decisions.history(database, row["id"], DETAILS)
    edited = bool(edits and options.stated_at and edits[-1].made_at > options.stated_at)
    kept = {name: getattr(stored, name) for name in ("track", "surveyed_on") if edited or not getattr(options, name)}
    return row["line"] if edited or not line else line, options.model_copy(update=kept)


def _record(workspace: Workspace, database: sqlite3.Connection, row: sqlite3.Row) -> Record:
    placing = Placing(workspace, database, row)
    stored = database.execute("SELECT * FROM inputs WHERE inspection = ? ORDER BY position", (row["id"],))
    inputs = tuple(Input(workspace.root / i["path"], i["kind"], i["digest"], i["size_bytes"]) for i in stored)
    results = database.execute("SELECT * FROM results WHERE inspection = ? ORDER BY input", (row["id"],)).fetchall()
    placements, pinned_to = placing.placements([item.digest for item in inputs if item.kind in MOVING])
    return Record(
        id=row["id"],
        name=row["name"],
        line=row["line"],
        options=placing.options,
        anchor=placing.anchor,
        analysed_at=datetime.fromisoformat(row["analysed_at"]),
        inputs=inputs,
        results=tuple(
            Result(Stage(r["stage"], r["version"], r["key"]), r["input"], r["seconds"], bool(r["from_cache"]))
            for r in results
        ),
        placements=tuple(placements.get(item.digest, Placement()) for item in inputs),
        created_at=datetime.fromisoformat(row["created_at"]),
        corrections=placing.corrections,
        pinned=tuple(number for number, item in enumerate(inputs) if pinned_to.get(item.digest) == {row["id"]}),
    )
