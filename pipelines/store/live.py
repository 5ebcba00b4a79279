"""A live run's folder, and the alarms that it raised. Unlike a cached result, neither can be made again."""

import secrets
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from pipelines.store import outbox
from pipelines.store.atomic import write_text
from pipelines.store.workspace import Workspace
from serving.locks import is_held

INTERRUPTED = "The live run was interrupted. Nothing was watched after its last frame."
REPLAYED = "This is a demo: a stored video replayed as if it were live."
REMOVED = "Under the retention setting, the video is kept only around hazards. Elsewhere it is missing or stands still."
UNRECORDED = "The disk was nearly full, so part of the run was watched and not recorded. The video stands still there."


class RunFacts(BaseModel):
    """Stored as JSON, so a new field needs a default and none may be renamed. A killed run has no `ended_at`."""

    model_config = ConfigDict(frozen=True)

    camera: str
    started_at: datetime
    fps: float
    model: str
    simulated: bool
    ended_at: datetime | None = None
    demo: bool = False
    partly_recorded: bool = False


@dataclass(frozen=True)
class LiveRun:
    folder: Path

    @classmethod
    def create(cls, workspace: Workspace) -> "LiveRun":
        folder = workspace.root / "live" / secrets.token_hex(8)
        folder.mkdir(parents=True)
        return cls(folder)

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def latest(self) -> Path:
        return self.folder / "latest"

    @property
    def facts_file(self) -> Path:
        return self.folder / "run.json"

    def facts(self) -> RunFacts:
        return RunFacts.model_validate_json(self.facts_file.read_bytes())

    def save(self, facts: RunFacts) -> None:
        write_text(self.facts_file, facts.model_dump_json())

    def amend(self, **changes: object) -> None:
        self.save(self.facts().model_copy(update=changes))

    @property
    def removal_mark(self) -> Path:
        """There once retention has trimmed or removed the recording, to tell that from a loss."""
        return self.folder / "video.removed"

    def notes(self) -> tuple[str, ...]:
        """Plain sentences on what is missing from it."""
        # Asked first: a run that ends in between has then already said so in its facts.
        running, facts = self.is_running(), self.facts()
        notes = {
            REPLAYED: facts.demo,
            INTERRUPTED: not (running or facts.ended_at),
            UNRECORDED: facts.partly_recorded,
            REMOVED: self.removal_mark.exists(),
        }
        return tuple(note for note, applies in notes.items() if applies)

    def last_heard_at(self) -> datetime:
        """When it last wrote down a frame or a gap."""
        with suppress(FileNotFoundError):
            return datetime.fromtimestamp(self.latest.stat().st_mtime, UTC)
        return self.facts().started_at

    def lock(self) -> FileLock:
        """Held while the run lasts."""
        return FileLock(self.folder / "run.lock")

    def is_running(self) -> bool:
        return is_held(self.lock().lock_file)


@dataclass(frozen=True)
class Alarm:
    """What was announced, under the limits of its day. An event that rises in level, or grows, raises another.

    `evidence` is the raw frame, taken `time_s` into the run. The hazard lies from `from_m` to `to_m`, if known.
    `side` is as seen along `heading`: 1 towards rising chainage, -1 towards falling, 0 if that is not known.
    """

    event: str
    kind: str
    level: str
    side: str
    near: str | None
    time_s: float
    from_m: float | None
    to_m: float | None
    evidence: Path
    raised_at: datetime
    heading: int = 0

    @classmethod
    def of(cls, workspace: Workspace, row: sqlite3.Row) -> "Alarm":
        plain = ("event", "kind", "level", "side", "near", "time_s", "from_m", "to_m", "heading")
        return cls(
            **{name: row[name] for name in plain},
            evidence=workspace.root / row["evidence"],
            raised_at=datetime.fromisoformat(row["raised_at"]),
        )


def add_alarm(workspace: Workspace, inspection: str, alarm: Alarm, message: dict[str, Any] | None = None) -> None:
    """`message` is for the webhook. It is stored with the alarm, so that no kill leaves one without the other."""
    values = vars(alarm) | {"evidence": workspace.stored_path(alarm.evidence), "raised_at": alarm.raised_at.isoformat()}
    with workspace.writing() as database:
        database.execute(
            """INSERT INTO alarms VALUES (NULL, :inspection, :event, :kind, :level, :side, :near, :time_s,
            :from_m, :to_m, :evidence, :raised_at, :heading)""",
            values | {"inspection": inspection},
        )
        if message:
            outbox.queue(database, message)


def alarms_of(workspace: Workspace, inspection: str) -> dict[int, Alarm]:
    """By id, newest first."""
    with workspace.reading() as database:
        rows = database.execute("SELECT * FROM alarms WHERE inspection = ? ORDER BY id DESC", (inspection,)).fetchall()
    return {row["id"]: Alarm.of(workspace, row) for row in rows}


def live_runs(workspace: Workspace) -> dict[str, LiveRun]:
    """By inspection, newest first."""
    with workspace.reading() as database:
        rows = database.execute(
            """SELECT id, path FROM inspections JOIN inputs ON inspection = id WHERE kind = 'live'
            ORDER BY created_at DESC"""
        )
        return {row["id"]: LiveRun(workspace.root / row["path"]) for row in rows}


def replay_stop_file(workspace: Workspace) -> Path:
    """Creating it ends the replay that is playing."""
    return workspace.root / "replay.stop"


def replays(workspace: Workspace) -> set[str]:
    """The inspections that are demo replays. They repeat another's footage, so no count should hold them."""
    found = set()
    for inspection, run in live_runs(workspace).items():
        with suppress(OSError, ValueError):
            if run.facts().demo:
                found.add(inspection)
    return found
