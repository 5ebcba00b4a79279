"""Running an inspection: check the files, make each stage that is not cached, and store the outcome."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from pipelines.errors import InputError
from pipelines.request import Request
from pipelines.scan import result as scan_result
from pipelines.scan.read import SCAN_SUFFIXES, open_scan
from pipelines.scan.settings import ScanSettings
from pipelines.store import cache, digests, inspections
from pipelines.store.cache import Stage
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Input, InputKind, Result
from pipelines.store.workspace import Workspace
from pipelines.video import result as video_result
from pipelines.video.result import VIDEO_SUFFIXES

Progress = Callable[[float, str], None]

SCAN_STAGE = "scan"
PLAYBACK_STAGE = "playback"
# The part of the progress bar that reading the files for their digests takes.
DIGEST_SHARE = 0.05


@dataclass(frozen=True)
class _Work:
    stage: Stage
    input: int | None
    make: Callable[[Path, Progress], None]


def run_inspection(workspace: Workspace, request: Request, progress: Progress = lambda *_: None) -> str:
    """Returns the inspection's id. A file that cannot be used raises InputError, and nothing is stored for it."""
    stamps = {path.absolute(): Stamp.of(path) for path in request.files}
    inputs = _identify(workspace, stamps, request.options.scan, progress)
    workspace.sweep()
    plan = _plan(inputs, request.options.scan)
    share = (1 - DIGEST_SHARE) / len(plan)
    results = [
        _obtain(workspace, work, stamps, _part(progress, DIGEST_SHARE + done * share, share))
        for done, work in enumerate(plan)
    ]
    with workspace.writing() as database:
        for item in inputs:
            digests.remember(database, item.path, stamps[item.path], item.digest)
        return inspections.save(workspace, database, request, inputs, results)


def input_kind(path: Path) -> InputKind:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the scans and videos in it.")
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if path.suffix.lower() in SCAN_SUFFIXES:
        return "scan"
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "video"
    raise InputError(
        f"{path.name} is not a known kind of scan or video. Give a scan as {', '.join(sorted(SCAN_SUFFIXES))}, "
        f"or a video as {', '.join(sorted(VIDEO_SUFFIXES))}."
    )


def _identify(
    workspace: Workspace, stamps: dict[Path, Stamp], settings: ScanSettings, progress: Progress
) -> list[Input]:
    kinds = {path: input_kind(path) for path in stamps}
    known = {path: digests.recall(workspace, path, stamp) for path, stamp in stamps.items()}
    new = [path for path, digest in known.items() if digest is None]
    # Every header before any digest: a bad last file should not cost a read of all the others.
    for path in new:
        _check(path, kinds[path], settings)
    inputs: dict[str, Input] = {}
    for done, (path, stamp) in enumerate(stamps.items()):
        part = _part(progress, DIGEST_SHARE * done / len(stamps), DIGEST_SHARE / len(stamps))
        digest = known[path] or _digest(path, stamp, part)
        if digest in inputs:
            raise InputError(f"{path.name} is a copy of {inputs[digest].path.name}. Leave one of them out.")
        inputs[digest] = Input(path, kinds[path], digest, stamp.size_bytes)
    return list(inputs.values())


def _digest(path: Path, stamp: Stamp, progress: Progress) -> str:
    return digests.digest_of_file(path, lambda read: progress(read / stamp.size_bytes, f"Checking {path.name}"))


def _plan(inputs: Sequence[Input], settings: ScanSettings) -> list[_Work]:
    plan = []
    if scans := [item for item in inputs if item.kind == "scan"]:
        # The suffix chooses the reader, and the order decides which end was recorded first.
        content = [item.digest + item.path.suffix.lower() for item in scans]
        stage = Stage.of(SCAN_STAGE, scan_result.VERSION, content, asdict(settings))
        plan.append(_Work(stage, None, partial(_measure, [item.path for item in scans], settings)))
    for position, item in enumerate(inputs):
        if item.kind == "video":
            stage = Stage.of(PLAYBACK_STAGE, video_result.VERSION, [item.digest])
            plan.append(_Work(stage, position, partial(_prepare, item.path)))
    return plan


def _obtain(workspace: Workspace, work: _Work, stamps: dict[Path, Stamp], progress: Progress) -> Result:
    def make(out: Path) -> None:
        work.make(out, progress)
        # Otherwise the result would be filed under the digest of content that it was not made from.
        if changed := [path for path, stamp in stamps.items() if Stamp.of(path) != stamp]:
            raise InputError(f"{changed[0].name} changed while it was read. Wait for its copy to end and try again.")

    started_s = time.perf_counter()
    from_cache = cache.is_cached(workspace, work.stage)
    if not from_cache:
        cache.build(workspace, work.stage, make)
    return Result(work.stage, work.input, time.perf_counter() - started_s, from_cache)


def _part(progress: Progress, start: float, share: float) -> Progress:
    return lambda fraction, message: progress(start + share * min(max(fraction, 0), 1), message)


# The decoder and the analysis are imported on use: they take seconds to load, and a cached run needs neither.


def _check(path: Path, kind: InputKind, settings: ScanSettings) -> None:
    if kind == "scan":
        open_scan(path, settings.units, settings.up)
    else:
        from pipelines.video.read import first_frame

        first_frame(path)


def _measure(paths: Sequence[Path], settings: ScanSettings, out: Path, progress: Progress) -> None:
    progress(0, "Starting the scan analysis")
    from pipelines.scan.analyse import measure_scan

    measure_scan(paths, settings, out, progress)


def _prepare(path: Path, out: Path, progress: Progress) -> None:
    from pipelines.video.playback import prepare_playback

    prepare_playback(path, out, progress)
