"""The stage cache: one folder for each result, named by everything that the result depends on."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError
from pipelines.store import drafts
from pipelines.store.atomic import flush, write_text
from pipelines.store.digests import digest_of_file, digest_of_values
from pipelines.store.drafts import work_folder
from pipelines.store.workspace import Workspace

__all__ = ["MANIFEST", "Stage", "build", "is_cached", "work_folder"]

MANIFEST = "stage.json"
# A quick check reads a larger file, or one of the many in subfolders, only if it was written to since.
ALWAYS_READ_BYTES = 16 << 20
# Archives round a file's time.
SAME_TIME_NS = 2000


@dataclass(frozen=True)
class Stage:
    name: str
    version: int
    key: str

    @classmethod
    def of(
        cls, name: str, version: int, inputs: Sequence[str], settings: object = None, weights: str | None = None
    ) -> "Stage":
        """`inputs` and `weights` are digests of content; `settings` is anything that JSON can hold."""
        return cls(name, version, digest_of_values(name, version, list(inputs), settings, weights))

    def folder(self, workspace: Workspace) -> Path:
        return workspace.root / "stages" / self.name / self.key


def is_cached(workspace: Workspace, stage: Stage, quick: bool = False) -> bool:
    """Whether the stage's files are all there, as they were written. Unless `quick`, every byte is read."""
    folder = stage.folder(workspace)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return all(_is_intact(folder, name, quick, **written) for name, written in manifest["files"].items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        return False


def build(
    workspace: Workspace, stage: Stage, make: Callable[[Path], object], waiting: Callable[[], object] = lambda: None
) -> None:
    """Let `make` fill an empty folder, then publish it in one step. See `work_folder` for a `make` that can resume.

    If another run is making the same stage, this one calls `waiting` until that has ended, and uses its result.
    """
    resumed = False
    try:
        with drafts.drafting(workspace, f"{stage.name}-{stage.key}", waiting) as out:
            resumed = drafts.has_work(out)
            if not is_cached(workspace, stage):
                make(out)
                _publish(workspace, stage, out)
    except Exception as fault:
        if not resumed or drafts.has_work(out) or isinstance(fault, InputError):
            raise
        # The kept work may have been damaged, and has been dropped.
        build(workspace, stage, make, waiting)


def _publish(workspace: Workspace, stage: Stage, out: Path) -> None:
    files = sorted(path for path in out.rglob("*") if path.is_file())
    for path in files:
        flush(path)
    listing = {path.relative_to(out).as_posix(): _describe(path) for path in files}
    write_text(out / MANIFEST, json.dumps({"stage": stage.name, "version": stage.version, "files": listing}))
    folder = stage.folder(workspace)
    # Under the database's lock, as is the removal of unused results.
    with workspace.writing():
        folder.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists():
            folder.rename(out.with_name("damaged"))
        out.rename(folder)


def _describe(path: Path) -> dict[str, int | str]:
    status = path.stat()
    return {"size_bytes": status.st_size, "digest": digest_of_file(path), "modified_ns": status.st_mtime_ns}


def _is_intact(folder: Path, name: str, quick: bool, size_bytes: int, digest: str | None, modified_ns: int = 0) -> bool:
    """Format 1 kept no time, and no digest of a large file or one in a subfolder."""
    status = os.stat(f"{folder}/{name}")  # noqa: PTH116 - a Path for each of 40,000 tiles costs more than the call
    trusted = quick and abs(status.st_mtime_ns - modified_ns) < SAME_TIME_NS
    if digest is None or (trusted and ("/" in name or size_bytes > ALWAYS_READ_BYTES)):
        return status.st_size == size_bytes
    return digest_of_file(folder / name) == digest
