"""Small tables worked out from stored results, kept so that a page need not read a whole survey again."""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import pandas as pd

from pipelines.store.atomic import replacing
from pipelines.store.workspace import Workspace

FOLDER = "derived"
HEADER = "facts.json"


@dataclass(frozen=True, eq=False)
class Tables:
    """`facts` is anything that JSON can hold. A frame's index is not kept."""

    facts: dict[str, Any]
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)


def derived(workspace: Workspace, slot: str, key: str, make: Callable[[], Tables]) -> Tables:
    """What `slot` holds if it was made for `key`; else `make`'s result, which takes its place.

    A slot is a kind, a slash and the ids of the inspections behind it, as in `change/ID-ID`.
    """
    if (found := recall(workspace, slot, key)) is not None:
        return found
    tables, path = make(), workspace.root / FOLDER / f"{slot}.zip"
    # A workspace that is full or read-only can still be looked at, only more slowly.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(HEADER, json.dumps({"key": key, "facts": tables.facts}))
            for name, frame in tables.frames.items():
                frame.reset_index(drop=True).to_feather(buffer := BytesIO())
                archive.writestr(name, buffer.getvalue())
    return tables


def recall(workspace: Workspace, slot: str, key: str) -> Tables | None:
    """None if the slot is empty, damaged or made for another key."""
    try:
        with zipfile.ZipFile(workspace.root / FOLDER / f"{slot}.zip") as archive:
            header = json.loads(archive.read(HEADER))
            if header["key"] != key:
                return None
            names = (name for name in archive.namelist() if name != HEADER)
            return Tables(header["facts"], {name: pd.read_feather(BytesIO(archive.read(name))) for name in names})
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return None


def forget(workspace: Workspace, inspection: str) -> None:
    """Remove all that was worked out from an inspection."""
    for path in (workspace.root / FOLDER).glob(f"*/*{inspection}*.zip"):
        path.unlink(missing_ok=True)
