"""Which files make a bag. Importing this loads no reader."""

import re
from pathlib import Path

BAG_SUFFIXES = frozenset({".bag", ".db3", ".mcap"})
METADATA = "metadata.yaml"
# ROS 2 may pack each file once it is written, and ROS 1 renames its file when the recording ends well.
PACKED, UNFINISHED = ".zstd", ".active"


def storage_suffix(path: Path) -> str | None:
    """One of BAG_SUFFIXES, or None for a file that is no bag."""
    suffix = Path(path.name.lower().removesuffix(PACKED).removesuffix(UNFINISHED)).suffix
    return suffix if suffix in BAG_SUFFIXES else None


def parts_of(path: Path) -> list[Path]:
    """The files of one bag, in order: a ROS 2 bag is a folder of them. Empty for anything that is no bag."""
    if not path.is_dir():
        return [path] if storage_suffix(path) else []
    parts = [file for file in path.iterdir() if storage_suffix(file) in (".db3", ".mcap") and file.name[0] != "."]
    # A packed file that was unpacked beside itself counts once.
    parts = [file for file in parts if not (file.suffix == PACKED and file.with_suffix("") in parts)]
    # A recorder that is killed writes no metadata.
    numbered = all(re.match(rf"{re.escape(path.name)}_\d+\.", file.name) for file in parts)
    return sorted(parts, key=natural_order) if numbered or (path / METADATA).is_file() else []


def natural_order(path: Path) -> list[str | int]:
    """A key that puts frame9 before frame10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", str(path).casefold()))]
