"""The workspace folder: its database, its limits, and scratch space that a killed run cannot leak."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from pipelines.errors import TunnelscopeError
from pipelines.limits import Limits, default_limits, read_limits
from pipelines.store.atomic import write_text
from pipelines.store.schema import APPLICATION_ID, FORMAT_VERSION, MIGRATIONS

WORKSPACE_VARIABLE = "TUNNELSCOPE_WORKSPACE"
# Transactions last milliseconds, so a longer wait than this is a fault.
BUSY_TIMEOUT_S = 30
SCRATCH_PREFIX = "run-"


class WorkspaceError(TunnelscopeError):
    """The workspace cannot be read or written."""


def is_damage(fault: BaseException | None) -> bool:
    return getattr(fault, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Workspace:
    """Nothing is created until something is stored."""

    root: Path

    @classmethod
    def open(cls, root: Path | None = None) -> "Workspace":
        """The workspace at `root`, or else the user's, brought up to this format. A newer one is refused untouched."""
        with (workspace := cls.at(root)).reading():
            return workspace

    @classmethod
    def at(cls, root: Path | None = None) -> "Workspace":
        """The same, without looking inside."""
        root = root or Path(os.environ.get(WORKSPACE_VARIABLE) or user_data_path("tunnelscope", appauthor=False))
        return cls(root.expanduser().resolve())

    @property
    def database(self) -> Path:
        return self.root / "workspace.sqlite"

    @property
    def limits_file(self) -> Path:
        return self.root / "limits.toml"

    def limits(self) -> Limits:
        return read_limits(self.limits_file) if self.limits_file.exists() else default_limits()

    def save_limits(self, limits: Limits) -> None:
        with self.writing():
            write_text(self.limits_file, limits.as_toml())

    def stored_path(self, path: Path) -> str:
        """Undone by `root / text`."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view of the database."""
        with self.faults(), self._connect(self.database if self.database.exists() else ":memory:") as database:
            database.execute("BEGIN")
            yield database

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, during which no other process writes."""
        with self.faults():
            self.root.mkdir(parents=True, exist_ok=True)
            with self._connect(self.database) as database, database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the workspace's disk, removed afterwards; by `sweep` if this process is killed."""
        folder = self.root / "scratch" / f"{SCRATCH_PREFIX}{secrets.token_hex(8)}"
        with self.faults():
            folder.parent.mkdir(parents=True, exist_ok=True)
            # The lock comes before the folder, so a folder whose lock is free has lost its owner.
            with _owning(folder):
                folder.mkdir()
                yield folder

    def sweep(self) -> None:
        """Remove what killed runs left behind."""
        with self.faults():
            for folder in self.root.glob(f"scratch/{SCRATCH_PREFIX}*/"):
                with suppress(Timeout), _owning(folder):
                    pass

    @contextmanager
    def faults(self) -> Iterator[None]:
        """Turns a full disk, a missing permission or a damaged database into a plain message."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as fault:
            if is_damage(fault):
                raise WorkspaceError(
                    f"The database of the workspace {self.root} cannot be used: {fault}. Bring it back with "
                    f"tunnelscope restore --replace, or set {WORKSPACE_VARIABLE} to another folder."
                ) from fault
            raise WorkspaceError(
                f"The workspace {self.root} cannot be used: {fault}. Check that it is a folder that you can write to, "
                f"on a disk with free space, or set {WORKSPACE_VARIABLE} to another."
            ) from fault

    @contextmanager
    def _connect(self, target: Path | str) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(target, timeout=BUSY_TIMEOUT_S, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            if self._format(database) < FORMAT_VERSION:
                with database:
                    database.execute("BEGIN IMMEDIATE")
                    # Asked again under the lock: another process may have just done this.
                    for migration in MIGRATIONS[self._format(database) :]:
                        for statement in migration:
                            database.execute(statement)
                    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield database

    def _format(self, database: sqlite3.Connection) -> int:
        version, owner, tables = database.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise WorkspaceError(f"{self.database} is not Tunnelscope's. Set {WORKSPACE_VARIABLE} to another folder.")
        if version > FORMAT_VERSION:
            raise WorkspaceError(
                f"The workspace {self.root} has format {version}, and this Tunnelscope reads up to {FORMAT_VERSION}. "
                f"It was left untouched. Update Tunnelscope, or set {WORKSPACE_VARIABLE} to another folder."
            )
        return int(version)


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Holds a scratch folder's lock, which the system frees when a process dies, and removes both at the end."""
    lock_file = folder.with_suffix(".lock")
    with FileLock(lock_file, blocking=False):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                lock_file.unlink()
