"""Backing a workspace up into one ZIP file while it is in use."""

import json
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pipelines.errors import InputError
from pipelines.store.atomic import replacing
from pipelines.store.workspace import Workspace, WorkspaceError, now
from pipelines.work import Progress

LISTING = "backup.json"
ACCOUNTS = "accounts.sqlite"
SETTINGS = ("limits.toml", "site.toml")
PRIVATE = 0o600
# Deleting takes a moment, and a backup minutes.
WAIT_S = 5


@contextmanager
def holding_files(workspace: Workspace) -> Iterator[None]:
    """Held to back up, to restore or to delete, so that none of them sees another half done."""
    try:
        held = FileLock(workspace.root / "files.lock").acquire(WAIT_S)
    except Timeout as fault:
        raise WorkspaceError("The workspace is being backed up or restored. Try again when that has ended.") from fault
    with held:
        yield


def back_up(workspace: Workspace, file: Path, results: bool = True, progress: Progress = lambda *_: None) -> int:
    """The workspace as it is at this moment, with or without its cached `results`. Returns its inspections' count."""
    if not workspace.database.exists():
        raise InputError(f"The workspace {workspace.root} holds nothing to back up.")
    if file.exists():
        raise InputError(f"{file} already exists. Give a new file's name.")
    with workspace.scratch() as scratch, holding_files(workspace):
        # The database first: every file is written before the row that names it.
        databases = [path for path in (workspace.database, workspace.root / ACCOUNTS) if path.exists()]
        for path in databases:
            with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(scratch / path.name)) as copy:
                source.backup(copy)
        files = {path.name: scratch / path.name for path in databases}
        with Workspace(scratch).reading() as database:
            if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise WorkspaceError(f"{workspace.database} is damaged, so no backup was made. Restore an earlier one.")
            (count,) = database.execute("SELECT count(*) FROM inspections").fetchone()
            files |= {workspace.stored_path(path): path for path in _files(workspace, database, results)}
        try:
            _write(file, files, progress)
        except OSError as fault:
            raise InputError(
                f"The backup {file} was not made: {fault}. Check its folder, and the room on its disk."
            ) from fault
    return int(count)


def _files(workspace: Workspace, database: sqlite3.Connection, results: bool) -> Iterator[Path]:
    folders = ["uploads", *(path for (path,) in database.execute("SELECT path FROM inputs WHERE kind = 'live'"))]
    if results:
        folders += [f"stages/{name}/{key}" for name, key in database.execute("SELECT DISTINCT stage, key FROM results")]
    yield from (workspace.root / name for name in SETTINGS)
    for folder in folders:
        found = sorted((workspace.root / folder).rglob("*"))
        yield from (path for path in found if path.is_file() and path.suffix not in (".lock", ".draft"))


def _write(file: Path, files: dict[str, Path], progress: Progress) -> None:
    times_ns = {}
    with replacing(file) as draft:
        draft.touch(PRIVATE)  # it holds password hashes, and perhaps a webhook's secret
        # Not compressed: nearly all of it is already.
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for done, (name, path) in enumerate(files.items()):
                progress(done / len(files), "Backing up")
                # Settings that were never saved, or a recording that has just passed its time.
                with suppress(FileNotFoundError):
                    modified_ns = path.stat().st_mtime_ns
                    archive.write(path, name)
                    times_ns[name] = modified_ns
            archive.writestr(LISTING, json.dumps({"made_at": now(), "modified_ns": times_ns}))
