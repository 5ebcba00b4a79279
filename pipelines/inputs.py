"""What each file of a request is, whether it can be read, and the digest of its content."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.errors import InputError
from pipelines.request import Options, Request
from pipelines.scan.read import SCAN_SUFFIXES, open_scan
from pipelines.store import digests
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Input, InputKind
from pipelines.store.workspace import Workspace
from pipelines.video.result import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from pipelines.work import Progress, part_of

SUFFIXES: dict[InputKind, frozenset[str]] = {
    "scan": frozenset(SCAN_SUFFIXES),
    "video": VIDEO_SUFFIXES,
    "picture": PICTURE_SUFFIXES,
}


def gather(
    workspace: Workspace, request: Request, progress: Progress
) -> tuple[Request, list[Input], dict[Path, Stamp]]:
    """The request as it is to be run and stored, its inputs, and each file's stamp from before it was read."""
    stamps = {path.absolute(): Stamp.of(path) for path in request.files}
    _check_placements(list(stamps), request.options)
    return request, _identify(workspace, stamps, request.options, progress), stamps


def input_kind(path: Path) -> InputKind:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the scans, videos and pictures in it.")
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    for kind, suffixes in SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return kind
    known = "; ".join(f"a {kind} as {', '.join(sorted(suffixes))}" for kind, suffixes in SUFFIXES.items())
    raise InputError(f"{path.name} is not a known kind of scan, video or picture. Give {known}.")


def _check_placements(paths: Sequence[Path], options: Options) -> None:
    videos, given = sum(input_kind(path) == "video" for path in paths), len(options.placements)
    if given > 1 and given != videos:
        raise InputError(
            f"Positions were given {given} times, and the number of videos is {videos}. "
            "Give --positions, --speed or --video-start once for all the videos, or once for each."
        )


def _identify(workspace: Workspace, stamps: dict[Path, Stamp], options: Options, progress: Progress) -> list[Input]:
    kinds = {path: input_kind(path) for path in stamps}
    known = {path: digests.recall(workspace, path, stamp) for path, stamp in stamps.items()}
    new = [path for path, digest in known.items() if digest is None]
    # Every header before any digest: a bad last file should not cost a read of all the others.
    for path in new:
        _check(path, kinds[path], options)
    inputs: list[Input] = []
    first_with: dict[str, Path] = {}
    for done, (path, stamp) in enumerate(stamps.items()):
        part = part_of(progress, done / len(stamps), 1 / len(stamps))
        digest = known[path] or _digest(path, stamp, part)
        # A camera's pictures can be the same, black ones above all, and each still gets its row.
        if first_with.setdefault(digest, path) != path and kinds[path] != "picture":
            raise InputError(f"{path.name} is a copy of {first_with[digest].name}. Leave one of them out.")
        inputs.append(Input(path, kinds[path], digest, stamp.size_bytes))
    return inputs


def _digest(path: Path, stamp: Stamp, progress: Progress) -> str:
    return digests.digest_of_file(path, lambda read: progress(read / stamp.size_bytes, f"Checking {path.name}"))


def _check(path: Path, kind: InputKind, options: Options) -> None:
    # Decoders are imported on use: they take long to load, and a cached run needs none.
    if kind == "scan":
        open_scan(path, options.scan.units, options.scan.up)
    elif kind == "video":
        from pipelines.video.read import first_frame

        first_frame(path)
    else:
        from pipelines.video.pictures import read_picture

        read_picture(path)
