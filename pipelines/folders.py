"""From the files and folders that a user names to the scans, videos, pictures and bags among them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from pipelines.errors import InputError, unreadable
from pipelines.scan.read import SCAN_SUFFIXES
from pipelines.store.inspections import InputKind
from pipelines.store.workspace import Workspace
from pipelines.video.bags.files import BAG_SUFFIXES, METADATA, natural_order, parts_of
from pipelines.video.result import PICTURE_SUFFIXES, VIDEO_SUFFIXES

SUFFIXES: dict[str, frozenset[str]] = {
    "scan": SCAN_SUFFIXES,
    "video": VIDEO_SUFFIXES,
    "picture": PICTURE_SUFFIXES,
    "bag": BAG_SUFFIXES,
}
_KINDS: dict[InputKind, frozenset[str]] = {"scan": SCAN_SUFFIXES, "video": VIDEO_SUFFIXES, "picture": PICTURE_SUFFIXES}
# Five hours of a picture a second. More is a whole disk given by mistake.
MOST_FILES = 20_000
# What systems and archivers leave in folders, besides names that start with a dot.
LITTER = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"})
# Notes, logs and labels have these suffixes too.
PLAIN_TEXT = frozenset({".txt", ".csv", ".tsv", ".asc"})
# A few thousand points.
LEAST_TEXT_SCAN_BYTES = 100_000
LABELLED_CLOUD = ".labelled.laz"
FILES_NAMED = 5


@dataclass(frozen=True)
class Found:
    """`files` are absolute, each once and in order. A ROS 2 bag among them is its folder."""

    files: tuple[Path, ...]
    skipped: tuple[Path, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        # Litter last, so that the names shown are those that someone may miss.
        skipped = sorted(self.skipped, key=_is_litter)
        more = f" and {len(skipped) - FILES_NAMED:,} more" * (len(skipped) > FILES_NAMED)
        names = ", ".join(printable(path.name) for path in skipped[:FILES_NAMED]) + more
        text = " Text beside other files is read as a scan only when it is named."
        may_be_scan = any(map(_is_long_text, skipped))
        return (f"Files skipped: {len(skipped):,} ({names}).{text * may_be_scan}",) * bool(skipped)


def find_files(paths: Sequence[Path]) -> Found:
    files: list[Path] = []
    skipped: list[Path] = []
    for path in (path.absolute() for path in paths):
        if path.is_dir() and not _is_bag(path):
            found = _in_folder(path)
            files, skipped = files + list(found.files), skipped + list(found.skipped)
        elif path.name == METADATA and _is_bag(path.parent):
            files.append(path.parent)
        # A shell's * and a browser's upload bring these along.
        elif len(paths) > 1 and path.is_file() and (_is_litter(path) or path.name == METADATA):
            skipped.append(path)
        else:
            input_kind(path)
            files.append(path)
    unique = dict.fromkeys(files)
    if not unique:
        raise InputError(f"{paths[0].name} is no scan, video, picture or bag. Give {_known()}.")
    if unstorable := [path for path in unique if printable(str(path)) != str(path)]:
        raise InputError(f"{printable(str(unstorable[0]))} has a name that is not UTF-8. Rename it.")
    # A file of a bag that is given whole is not a second bag.
    whole = tuple(path for path in unique if path.parent not in unique or not _is_bag(path))
    return Found(whole, tuple(path for path in skipped if path not in unique))


def input_kind(path: Path) -> InputKind:
    """A bag counts as a video."""
    if not (path.is_file() or _is_bag(path)) or not path.exists():
        raise InputError(f"{path} is not a file. Check the path.")
    if kind := _kind(path):
        return kind
    raise InputError(f"{path.name} is not a known kind of scan, video or picture. Give {_known()}.")


def printable(name: str) -> str:
    """Python keeps the bytes of a name in another encoding as characters that cannot be stored or shown."""
    return name.encode("utf-8", "replace").decode()


def _known() -> str:
    return "; ".join(f"a {kind} as {', '.join(sorted(suffixes))}" for kind, suffixes in SUFFIXES.items())


def _kind(path: Path) -> InputKind | None:
    if _is_bag(path):
        return "video"
    return next((kind for kind, suffixes in _KINDS.items() if path.suffix.lower() in suffixes), None)


def _is_bag(path: Path) -> bool:
    try:
        return bool(parts_of(path))
    except OSError as fault:
        _unreadable(fault)


def _is_litter(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name.lower() in LITTER


def _is_long_text(path: Path) -> bool:
    return path.suffix.lower() in PLAIN_TEXT and path.is_file() and path.stat().st_size >= LEAST_TEXT_SCAN_BYTES


def _in_folder(folder: Path) -> Found:
    entries = sorted(_entries(folder), key=natural_order)
    known = [
        path
        for path in entries
        if not _is_litter(path)
        and not path.name.endswith(LABELLED_CLOUD)
        and (_is_bag(path) if path.is_dir() else path.is_file() and _kind(path))
    ]
    files = [path for path in known if path.suffix.lower() not in PLAIN_TEXT] or list(filter(_is_long_text, known))
    if not files:
        raise InputError(f"{folder} holds no scan, video, picture or bag. Give a folder with {_known()}.")
    taken = set(files)
    return Found(tuple(files), tuple(path for path in entries if path not in taken))


def _entries(folder: Path) -> Iterator[Path]:
    """Every file at any depth, and the folders that are not entered: bags, litter, links and workspaces."""
    count = 0
    for parent, folders, files in os.walk(folder, onerror=_unreadable):
        if (count := count + len(folders) + len(files)) > MOST_FILES:
            raise InputError(f"{folder} holds more than {MOST_FILES:,} files. Give the folder of one inspection.")
        closed = {name for name in folders if _is_closed(Path(parent, name))}
        folders[:] = [name for name in folders if name not in closed]
        yield from (Path(parent, name) for name in (*files, *closed))


def _is_closed(folder: Path) -> bool:
    return _is_litter(folder) or folder.is_symlink() or _is_bag(folder) or Workspace(folder).database.exists()


def _unreadable(fault: OSError) -> NoReturn:
    raise unreadable(fault.filename, fault) from fault
