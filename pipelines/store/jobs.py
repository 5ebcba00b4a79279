"""The queue between the dashboard and the worker, and the files that come with a job."""

import json
import shutil
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import FileLock

from pipelines.errors import InputError
from pipelines.request import Request
from pipelines.store.atomic import flush
from pipelines.store.workspace import Workspace, now
from serving.locks import is_held

UPLOADS = "uploads"
ANALYSIS, AGAIN = "analysis", "again"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    DISMISSED = "dismissed"


ACTIVE = (State.QUEUED, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)
"""Those that can be retried, and keep their files until they are dismissed."""


@dataclass(frozen=True)
class Job:
    """`task` is JSON whose shape depends on `kind`. `folder` is where its own files go.

    `inspection` is the one that it made, or from the start the one that it analyses again.
    """

    id: int
    kind: str
    task: str
    title: str
    folder: Path
    state: State
    fraction: float
    message: str
    inspection: str | None
    interruptions: int = 0

    @property
    def has_lost_uploads(self) -> bool:
        """A refused upload is not kept, so its job cannot be retried."""
        return self.is_all_uploads and not self.folder.exists()

    @property
    def is_all_uploads(self) -> bool:
        return self.kind == ANALYSIS and not any(Path(file).is_absolute() for file in json.loads(self.task)["files"])


def submit(workspace: Workspace, kind: str, task: str, title: str, files: Path | None = None) -> int:
    """Queue a job. `files` is a folder in the workspace's scratch space, which becomes the job's."""
    with workspace.writing() as database:
        job = database.execute(
            "INSERT INTO jobs (kind, task, title, state, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)",
            (kind, task, title, State.QUEUED, now(), now()),
        ).lastrowid
        assert job is not None
        folder = workspace.root / UPLOADS / str(job)
        database.execute("UPDATE jobs SET folder = ? WHERE id = ?", (workspace.stored_path(folder), job))
        # A submission killed before its commit leaves a folder under the number that is now used again.
        shutil.rmtree(folder, ignore_errors=True)
        if files is not None:
            folder.parent.mkdir(exist_ok=True)
            files.rename(folder)
    return job


def submit_analysis(workspace: Workspace, request: Request, uploads: Mapping[str, IO[bytes]] | None = None) -> int:
    """Queue `request`, whose paths are absolute, with uploaded files added by paths relative to the job's folder."""
    if not request.files and not uploads:
        raise InputError("There is nothing to analyse. Upload a scan, a video or a picture, or give the path of one.")
    with workspace.scratch() as scratch:
        files = list(request.files)
        for number, (name, content) in enumerate((uploads or {}).items()):
            # A folder each, and the name alone: it comes from the browser, and may match another's.
            files.append(Path(str(number), PureWindowsPath(name).name))
            copy = scratch / "files" / files[-1]
            copy.parent.mkdir(parents=True)
            with copy.open("wb") as file:
                shutil.copyfileobj(content, file)
            flush(copy)
        request = request.model_copy(update={"files": tuple(files)})
        folder = scratch / "files" if uploads else None
        return submit(workspace, ANALYSIS, request.model_dump_json(), request.title, folder)


def submit_again(workspace: Workspace, inspection: str, title: str) -> int:
    """Queue an inspection's analysis, with the corrections that it has when its turn comes, unless that is queued."""
    with workspace.writing() as database:
        own = (AGAIN, inspection)
        database.execute(
            "UPDATE jobs SET state = ? WHERE (kind, inspection) = (?, ?) AND state IN (?, ?)",
            (State.DISMISSED, *own, *STOPPED),
        )
        asked = "SELECT id FROM jobs WHERE (kind, inspection, state) = (?, ?, ?)"
        row = database.execute(asked, (*own, State.QUEUED)).fetchone()
        if row is None:
            (row,) = database.execute(
                """INSERT INTO jobs (kind, inspection, task, title, folder, state, created_at, updated_at)
                VALUES (?, ?, '{}', ?, ?, ?, ?, ?) RETURNING id""",
                (*own, title, f"{UPLOADS}/none", State.QUEUED, now(), now()),
            ).fetchall()
    return int(row["id"])


def find(workspace: Workspace, job: int) -> Job:
    with workspace.reading() as database:
        return _job(workspace, database.execute("SELECT * FROM jobs WHERE id = ?", (job,)).fetchone())


def in_states(workspace: Workspace, *states: State) -> list[Job]:
    """Oldest first."""
    with workspace.reading() as database:
        rows = database.execute(
            f"SELECT * FROM jobs WHERE state IN ({','.join('?' * len(states))}) ORDER BY id", states
        )
        return [_job(workspace, row) for row in rows]


def update(
    workspace: Workspace,
    job: int,
    state: State,
    message: str = "",
    fraction: float | None = None,
    inspection: str | None = None,
    only_from: Collection[State] = tuple(State),
) -> bool:
    """False, with nothing changed, if someone has meanwhile put it in a state outside `only_from`."""
    with workspace.writing() as database:
        return bool(
            database.execute(
                f"""UPDATE jobs SET state = ?, message = ?, fraction = coalesce(?, fraction),
                inspection = coalesce(?, inspection), updated_at = ?
                WHERE id = ? AND state IN ({",".join("?" * len(only_from))})""",
                (state, message, fraction, inspection, now(), job, *only_from),
            ).rowcount
        )


def cancel(workspace: Workspace, job: int, who: str = "") -> None:
    """A running job stops when it next reports its progress."""
    update(workspace, job, State.CANCELLED, f"Cancelled by {who}." if who else "Cancelled.", only_from=ACTIVE)


def retry(workspace: Workspace, job: int) -> None:
    with workspace.writing() as database:
        database.execute(
            """UPDATE jobs SET state = ?, message = '', interruptions = 0, updated_at = ?
            WHERE id = ? AND state IN (?, ?)""",
            (State.QUEUED, now(), job, *STOPPED),
        )


def dismiss(workspace: Workspace, job: int) -> None:
    update(workspace, job, State.DISMISSED, find(workspace, job).message, only_from=STOPPED)
    drop_unused_files(workspace)


def call_off(database: sqlite3.Connection, inspection: str) -> None:
    """End the jobs that would bring back an inspection which is being deleted."""
    database.execute(
        "UPDATE jobs SET state = ? WHERE inspection = ? AND state != ?", (State.DISMISSED, inspection, State.DONE)
    )


def requeue_interrupted(workspace: Workspace, most: int, given_up: str) -> None:
    """Queue again the jobs that a dead worker left running. One that it died on `most` times fails instead."""
    with workspace.writing() as database:
        database.execute(
            """UPDATE jobs SET interruptions = interruptions + 1, updated_at = :now,
            state = iif(interruptions + 1 < :most, :queued, :failed), message = iif(interruptions + 1 < :most, '', :why)
            WHERE state = :running""",
            {"most": most, "why": given_up, "now": now()} | {state.value: state for state in State},
        )


def drop_unused_files(workspace: Workspace) -> None:
    """Remove the folders of finished and dismissed jobs that no inspection has as an input, and no job waits for."""
    with workspace.reading() as database:
        unused = database.execute(
            """SELECT folder FROM jobs AS ended WHERE state IN (?, ?)
            AND NOT EXISTS (SELECT 1 FROM inputs WHERE path LIKE ended.folder || '/%')
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE state NOT IN (?, ?) AND instr(task, ended.folder || '/'))""",
            (State.DONE, State.DISMISSED) * 2,
        ).fetchall()
    for row in unused:
        shutil.rmtree(workspace.root / row["folder"], ignore_errors=True)


def worker_lock(workspace: Workspace) -> FileLock:
    """Held by the one worker for as long as it lives."""
    return FileLock(workspace.root / "worker.lock")


def worker_is_alive(workspace: Workspace) -> bool:
    return is_held(worker_lock(workspace).lock_file)


def _job(workspace: Workspace, row: sqlite3.Row) -> Job:
    return Job(
        id=row["id"],
        kind=row["kind"],
        task=row["task"],
        title=row["title"],
        folder=workspace.root / row["folder"],
        state=State(row["state"]),
        fraction=row["fraction"],
        message=row["message"],
        inspection=row["inspection"],
        interruptions=row["interruptions"],
    )
