"""Putting a backup in a workspace's place, while the dashboard and the worker go on running."""

import filecmp
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from pipelines.errors import InputError
from pipelines.store.atomic import flush
from pipelines.store.backup import ACCOUNTS, LISTING, PRIVATE, SETTINGS, holding_files
from pipelines.store.jobs import State
from pipelines.store.live import LiveRun
from pipelines.store.workspace import BUSY_TIMEOUT_S, Workspace, WorkspaceError, is_damage
from pipelines.work import Progress

REPLACED = "replaced"
FOLDERS = ("uploads", "live", "stages")


def restore(workspace: Workspace, backup: Path, replace: bool, progress: Progress = lambda *_: None) -> Path | None:
    """Nothing changes unless the whole backup is sound. Returns the folder that keeps what it took the place of.

    That folder can be given as `backup`, to go back.
    """
    sound = _is_sound(workspace)
    if workspace.database.exists() and not replace:
        raise InputError(
            f"{workspace.root} already holds a workspace. Give --replace to put the backup in its place, or --into "
            "with a new folder."
        )
    with workspace.scratch() as scratch, holding_files(workspace):
        _unpack(backup, scratch, progress)
        copy = _prepared(scratch, backup)
        if any(LiveRun(run).is_running() for run in workspace.root.glob("live/*/")):
            raise InputError(
                "A camera is being watched, and its alarms would drop out of sight. Stop it first, or give --into "
                "with a new folder."
            )
        aside = workspace.root / REPLACED / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        # Files first: until the database follows, they are only extra.
        _move_files(copy, workspace, aside)
        if workspace.database.exists() and sound:
            _swap_database(copy, workspace, aside)
        else:
            for left in workspace.root.glob(f"{workspace.database.name}*"):
                _move(left, aside / left.name)
            _move(copy.database, workspace.database)
    return aside if aside.exists() else None


def _is_sound(workspace: Workspace) -> bool:
    """Raises for a newer format or another program's database, which are not ours to replace."""
    try:
        with workspace.reading() as database:
            return database.execute("PRAGMA quick_check").fetchone()[0] == "ok"
    except WorkspaceError as fault:
        if is_damage(fault.__cause__):
            return False
        raise


def _unpack(backup: Path, folder: Path, progress: Progress) -> None:
    if backup.is_dir() and backup.resolve().parent.name == REPLACED:
        shutil.copytree(backup, folder, dirs_exist_ok=True)
        return
    if not backup.is_file():
        raise InputError(f"{backup} is not a file. Give one that tunnelscope backup wrote.")
    try:
        with zipfile.ZipFile(backup) as archive:
            times_ns = json.loads(archive.read(LISTING))["modified_ns"]
            for done, (name, modified_ns) in enumerate(times_ns.items()):
                progress(done / len(times_ns), "Checking the backup")
                path = Path(archive.extract(name, folder))
                flush(path)
                os.utime(path, ns=(modified_ns, modified_ns))
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, TypeError, NotImplementedError) as fault:
        raise _unusable(backup) from fault


def _unusable(backup: Path) -> InputError:
    return InputError(f"{backup.name} is damaged, or is not a Tunnelscope backup. Nothing was changed. Try another.")


def _prepared(folder: Path, backup: Path) -> Workspace:
    """The unpacked backup in today's format, with nothing in it that was under way."""
    copy = Workspace(folder)
    try:
        if not copy.database.exists() or not _is_sound(copy):
            raise _unusable(backup)
    except WorkspaceError as fault:
        raise InputError(
            f"{backup.name} is from a newer Tunnelscope, or cannot be unpacked here. Nothing was changed. Update "
            "Tunnelscope, and check the room on the workspace's disk."
        ) from fault
    with copy.writing() as database:
        database.execute("UPDATE jobs SET state = ? WHERE state = ?", (State.QUEUED, State.RUNNING))
        database.execute("DELETE FROM outbox")  # old alarms, which must not be sent as new
    return copy


def _move_files(copy: Workspace, workspace: Workspace, aside: Path) -> None:
    found = (path for name in FOLDERS for path in sorted((copy.root / name).rglob("*")) if path.is_file())
    names = [*SETTINGS, *(copy.stored_path(path) for path in found)]
    # Present accounts stay, or a restore would let back in whoever was removed since.
    for name in names + [ACCOUNTS] * (not (workspace.root / ACCOUNTS).exists()):
        new, present = copy.root / name, workspace.root / name
        if present.exists():
            if new.exists() and filecmp.cmp(new, present, shallow=False):
                if name in SETTINGS:  # going back would otherwise take it for one that was not there
                    _move(new, aside / name)
                continue
            _move(present, aside / name)
        if new.exists():
            if name in (ACCOUNTS, *SETTINGS):
                new.chmod(PRIVATE)
            _move(new, present)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _swap_database(copy: Workspace, workspace: Workspace, aside: Path) -> None:
    """In one transaction, under a lock that lets no decision in between the keeping and the replacing."""
    aside.mkdir(parents=True, exist_ok=True)
    with (
        closing(sqlite3.connect(workspace.database, timeout=BUSY_TIMEOUT_S, isolation_level=None)) as present,
        closing(sqlite3.connect(aside / workspace.database.name)) as kept,
        closing(sqlite3.connect(copy.database, isolation_level=None)) as restored,
    ):
        present.execute("BEGIN EXCLUSIVE")
        present.execute("PRAGMA locking_mode = EXCLUSIVE")
        present.execute("COMMIT")
        present.backup(kept)
        # No number is used twice: a job's names its uploads, and an alarm's may have been said aloud.
        for table, last in present.execute("SELECT name, seq FROM sqlite_sequence").fetchall():
            had = restored.execute("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", (table,)).fetchall()
            restored.execute(
                "INSERT INTO sqlite_sequence VALUES (?, ?)", (table, max([last, *(seq for (seq,) in had)]))
            )
        restored.backup(present)
