"""A live run's folder, and the alarms that it raised. Unlike a cached result, neither can be made again."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from pipelines.store.atomic import write_text
from pipelines.store.workspace import Workspace


class RunFacts(BaseModel):
    """Stored as JSON, so a new field needs a default and none may be renamed. A killed run has no `ended_at`."""

    model_config = ConfigDict(frozen=True)

    camera: str
    started_at: datetime
    fps: float
    model: str
    simulated: bool
    ended_at: datetime | None = None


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

    def facts(self) -> RunFacts:
        return RunFacts.model_validate_json((self.folder / "run.json").read_bytes())

    def save(self, facts: RunFacts) -> None:
        write_text(self.folder / "run.json", facts.model_dump_json())

    def lock(self) -> FileLock:
        """Held while the run lasts. The system frees it however the run ends."""
        return FileLock(self.folder / "run.lock")

    def is_running(self) -> bool:
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True


@dataclass(frozen=True)
class Alarm:
    """What was announced, under the limits of its day. An event that rises to a higher level raises another.

    `evidence` is the raw frame, taken `time_s` into the run. The hazard lies from `from_m` to `to_m`, if known.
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


def add_alarm(workspace: Workspace, inspection: str, alarm: Alarm) -> None:
    values = vars(alarm) | {"evidence": workspace.stored_path(alarm.evidence), "raised_at": alarm.raised_at.isoformat()}
    with workspace.writing() as database:
        database.execute(
            """INSERT INTO alarms VALUES
            (NULL, :inspection, :event, :kind, :level, :side, :near, :time_s, :from_m, :to_m, :evidence, :raised_at)""",
            values | {"inspection": inspection},
        )


def alarms_of(workspace: Workspace, inspection: str) -> dict[int, Alarm]:
    """By id, newest first."""
    with workspace.reading() as database:
        rows = database.execute("SELECT * FROM alarms WHERE inspection = ? ORDER BY id DESC", (inspection,)).fetchall()
    return {
        row["id"]: Alarm(
            **{name: row[name] for name in ("event", "kind", "level", "side", "near", "time_s", "from_m", "to_m")},
            evidence=workspace.root / row["evidence"],
            raised_at=datetime.fromisoformat(row["raised_at"]),
        )
        for row in rows
    }
