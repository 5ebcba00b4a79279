"""Digests of input files, remembered by path, size and time so that a survey is read for its digest once."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import xxhash

from pipelines.errors import InputError
from pipelines.store.workspace import Workspace

# Small enough to be still in the processor's cache when it is digested.
BLOCK_BYTES = 1 << 19


@dataclass(frozen=True)
class Stamp:
    """`changed_ns` catches a file replaced by a copy that kept its modification time."""

    size_bytes: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        try:
            status = path.stat()
        except OSError as fault:
            raise _unreadable(path, fault) from fault
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def digest_of_values(*values: object) -> str:
    """A digest of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())


def digest_of_file(path: Path, progress: Callable[[int], None] = lambda _: None) -> str:
    """`progress` is told the bytes read so far."""
    digest = xxhash.xxh3_128()
    try:
        with path.open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
                progress(file.tell())
    except OSError as fault:
        raise _unreadable(path, fault) from fault
    return digest.hexdigest()


def recall(workspace: Workspace, path: Path, stamp: Stamp) -> str | None:
    with workspace.reading() as database:
        row = database.execute(
            "SELECT digest FROM digests WHERE (path, size_bytes, modified_ns, changed_ns) = (?, ?, ?, ?)",
            (str(path), *astuple(stamp)),
        ).fetchone()
    return row["digest"] if row else None


def remember(database: sqlite3.Connection, path: Path, stamp: Stamp, digest: str) -> None:
    database.execute("INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?)", (str(path), *astuple(stamp), digest))


def _unreadable(path: Path, fault: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {fault.strerror}. Check the path and its permissions.")
