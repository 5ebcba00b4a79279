"""The queue between the dashboard and the worker, and the files that come with a job."""

import shutil
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import FileLock, Timeout

from pipelines.errors import InputError
from pipelines.request import Request
from pipelines.store.atomic import flush
from pipelines.store.workspace import Workspace, now

UPLOADS = "uploads"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Job:
    """`task` is JSON whose shape depends on `kind`. `folder` is where its own files go."""

    id: int
    kind: str
    task: str
    title: str
    folder: Path
    state: State
    fraction: float
    message: str
    inspection: str | None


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
        return submit(workspace, "analysis", request.model_dump_json(), request.title, folder)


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
    workspace: Workspace, job: int, state: State, message: str = "", fraction: float = 0, inspection: str | None = None
) -> None:
    with workspace.writing() as database:
        database.execute(
            "UPDATE jobs SET state = ?, message = ?, fraction = ?, inspection = ?, updated_at = ? WHERE id = ?",
            (state, message, fraction, inspection, now(), job),
        )


def drop_unused_files(workspace: Workspace) -> None:
    """Remove the folders of ended jobs that no inspection has as an input."""
    with workspace.reading() as database:
        unused = database.execute(
            """SELECT folder FROM jobs WHERE state NOT IN (?, ?)
            AND NOT EXISTS (SELECT 1 FROM inputs WHERE path LIKE folder || '/%')""",
            (State.QUEUED, State.RUNNING),
        ).fetchall()
    for row in unused:
        shutil.rmtree(workspace.root / row["folder"], ignore_errors=True)


def worker_lock(workspace: Workspace) -> FileLock:
    """Held by the one worker for as long as it lives. The system frees it however the worker ends."""
    return FileLock(workspace.root / "worker.lock")


def worker_is_alive(workspace: Workspace) -> bool:
    try:
        with worker_lock(workspace).acquire(blocking=False):
            return False
    except Timeout:
        return True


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
    )
