"""The stage cache: one folder for each result, named by everything that the result depends on."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.store.atomic import flush, write_text
from pipelines.store.digests import digest_of_file, digest_of_values
from pipelines.store.workspace import Workspace

MANIFEST = "stage.json"
# Larger files, and the many tiles in subfolders, are checked by size alone so that reopening stays quick.
DIGESTED_UP_TO_BYTES = 16 << 20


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


def is_cached(workspace: Workspace, stage: Stage) -> bool:
    """Whether the stage's files are all there, as they were written."""
    folder = stage.folder(workspace)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return all(_is_intact(folder / name, **written) for name, written in manifest["files"].items())
    except (OSError, ValueError, KeyError, TypeError):
        return False


def build(workspace: Workspace, stage: Stage, make: Callable[[Path], object]) -> None:
    """Let `make` fill an empty folder, then publish it in one step. If it raises, nothing is kept."""
    with workspace.scratch() as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        make(draft)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        for path in files:
            flush(path)
        listing = {path.relative_to(draft).as_posix(): _describe(path, draft) for path in files}
        write_text(draft / MANIFEST, json.dumps({"stage": stage.name, "version": stage.version, "files": listing}))
        # The database's lock decides between two runs that made the same result: the first one's stays.
        with workspace.writing():
            if is_cached(workspace, stage):
                return
            folder = stage.folder(workspace)
            folder.parent.mkdir(parents=True, exist_ok=True)
            if folder.exists():
                folder.rename(scratch / "damaged")
            draft.rename(folder)


def _describe(path: Path, folder: Path) -> dict[str, int | str | None]:
    size_bytes = path.stat().st_size
    digested = path.parent == folder and size_bytes <= DIGESTED_UP_TO_BYTES
    return {"size_bytes": size_bytes, "digest": digest_of_file(path) if digested else None}


def _is_intact(path: Path, size_bytes: int, digest: str | None) -> bool:
    return path.stat().st_size == size_bytes and (digest is None or digest_of_file(path) == digest)
