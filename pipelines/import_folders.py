"""Which of the server's files the dashboard may be asked to read."""

import os
import tempfile
from pathlib import Path

from pipelines.errors import InputError
from pipelines.request import Request
from pipelines.site import SITE_FILE, site_settings
from pipelines.store.jobs import UPLOADS
from pipelines.store.workspace import Workspace

INBOX = "import"
# Where Linux and macOS put a survey's disk when it is plugged in.
DRIVES = ("/media", "/mnt", "/run/media", "/Volumes")


def import_folders(workspace: Workspace, shared: bool) -> tuple[Path, ...]:
    """The configured ones. Without any, a `shared` dashboard gets one folder and a personal one the usual places."""
    folders = site_settings(workspace).import_folders
    if folders is None:
        folders = (workspace.root / INBOX, *(() if shared else _usual_places()))
    return tuple(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))


def confined(path: Path, folders: tuple[Path, ...]) -> Path:
    """`path` with its links followed. The refusal is the same whether or not something is there."""
    target = _within(path, folders, str(path))
    # A folder is read whole, so each link in it counts. Links to folders are followed once, as they may loop.
    pending, seen = [target], {target}
    while pending:
        for parent, inner, files in os.walk(pending.pop()):
            for link in filter(Path.is_symlink, (Path(parent, name) for name in inner + files)):
                if (linked := _within(link, folders, f"The link {link}")) not in seen:
                    seen.add(linked)
                    pending.append(linked)
    return target


def still_confined(workspace: Workspace, request: Request) -> None:
    """A link may have been put in a file's place since it was given, and an analysis can wait for hours."""
    if (folders := request.options.within) is not None:
        for path in request.files:
            if not path.is_relative_to(workspace.root / UPLOADS):
                confined(path, folders)


def _within(path: Path, folders: tuple[Path, ...], called: str) -> Path:
    if "\0" in str(path):
        raise InputError("A path cannot hold a null character. Type it again.")
    target = Path(os.path.realpath(path))
    for folder in filter(target.is_relative_to, folders):
        # Hidden folders are where keys and other programs' data are kept.
        if not any(part.startswith(".") for part in target.relative_to(folder).parts):
            return target
    raise InputError(
        f"{called} is hidden, or outside the folders that the dashboard may read "
        f"({', '.join(map(str, folders)) or 'none'}). Upload it, move it there, "
        f"or add its folder to import_folders in the workspace's {SITE_FILE}."
    )


def _usual_places() -> list[Path]:
    places = (Path.home(), Path.cwd(), Path(tempfile.gettempdir()), *map(Path, DRIVES))
    # A service starts in the root, which would open everything.
    return [place for place in places if place.is_dir() and place != place.parent]
