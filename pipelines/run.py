"""Running an inspection: check the files, make each stage that is not cached, and store the outcome."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from pipelines.errors import InputError
from pipelines.predictors import predictor
from pipelines.request import Options, Request
from pipelines.scan import result as scan_result
from pipelines.scan.read import SCAN_SUFFIXES, open_scan
from pipelines.scan.settings import ScanSettings
from pipelines.store import cache, digests, inspections
from pipelines.store.cache import Stage
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Input, InputKind, Result
from pipelines.store.workspace import Workspace
from pipelines.video.result import HAZARDS_VERSION, PICTURE_SUFFIXES, PLAYBACK_VERSION, VIDEO_SUFFIXES, Analysis
from serving.catalogue import SEGMENTER
from serving.folder import ServerFolder

Progress = Callable[[float, str], None]

SCAN_STAGE = "scan"
PLAYBACK_STAGE = "playback"
HAZARDS_STAGE = "hazards"
SUFFIXES: dict[InputKind, frozenset[str]] = {
    "scan": frozenset(SCAN_SUFFIXES),
    "video": VIDEO_SUFFIXES,
    "picture": PICTURE_SUFFIXES,
}
# The part of the progress bar that reading the files for their digests takes.
DIGEST_SHARE = 0.05


@dataclass(frozen=True)
class _Work:
    stage: Stage
    input: int | None
    paths: Sequence[Path]
    make: Callable[[Path, Progress], None]


def run_inspection(
    workspace: Workspace, request: Request, progress: Progress = lambda *_: None, server: ServerFolder | None = None
) -> str:
    """Returns the inspection's id. A file that cannot be used raises InputError, and nothing is stored for it.

    Models run on `server`, or in this process without one.
    """
    stamps = {path.absolute(): Stamp.of(path) for path in request.files}
    _check_placements(list(stamps), request.options)
    inputs = _identify(workspace, stamps, request.options.scan, progress)
    workspace.sweep()
    plan = _plan(inputs, request.options, server)
    share = (1 - DIGEST_SHARE) / len(plan)
    results = [
        _obtain(workspace, work, stamps, part_of(progress, DIGEST_SHARE + done * share, share))
        for done, work in enumerate(plan)
    ]
    with workspace.writing() as database:
        for item in inputs:
            digests.remember(database, item.path, stamps[item.path], item.digest)
        return inspections.save(workspace, database, request, inputs, results)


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


def _identify(
    workspace: Workspace, stamps: dict[Path, Stamp], settings: ScanSettings, progress: Progress
) -> list[Input]:
    kinds = {path: input_kind(path) for path in stamps}
    known = {path: digests.recall(workspace, path, stamp) for path, stamp in stamps.items()}
    new = [path for path, digest in known.items() if digest is None]
    # Every header before any digest: a bad last file should not cost a read of all the others.
    for path in new:
        _check(path, kinds[path], settings)
    inputs: list[Input] = []
    first_with: dict[str, Path] = {}
    for done, (path, stamp) in enumerate(stamps.items()):
        part = part_of(progress, DIGEST_SHARE * done / len(stamps), DIGEST_SHARE / len(stamps))
        digest = known[path] or _digest(path, stamp, part)
        # A camera's pictures can be the same, black ones above all, and each still gets its row.
        if first_with.setdefault(digest, path) != path and kinds[path] != "picture":
            raise InputError(f"{path.name} is a copy of {first_with[digest].name}. Leave one of them out.")
        inputs.append(Input(path, kinds[path], digest, stamp.size_bytes))
    return inputs


def _digest(path: Path, stamp: Stamp, progress: Progress) -> str:
    return digests.digest_of_file(path, lambda read: progress(read / stamp.size_bytes, f"Checking {path.name}"))


def _plan(inputs: Sequence[Input], options: Options, server: ServerFolder | None) -> list[_Work]:
    plan, settings = [], options.scan
    if scans := [item for item in inputs if item.kind == "scan"]:
        paths = [item.path for item in scans]
        # The suffix chooses the reader, and the order decides which end was recorded first.
        content = [item.digest + item.path.suffix.lower() for item in scans]
        stage = Stage.of(SCAN_STAGE, scan_result.VERSION, content, asdict(settings))
        plan.append(_Work(stage, None, paths, partial(_measure, paths, settings)))
    for position, item in enumerate(inputs):
        if item.kind == "video":
            stage = Stage.of(PLAYBACK_STAGE, PLAYBACK_VERSION, [item.digest])
            plan.append(_Work(stage, position, [item.path], partial(_prepare, item.path)))
        if item.kind != "scan":
            # Limits and positions are in no key: they are applied on reading.
            analysis = Analysis(model=SEGMENTER.version(), fps=options.fps if item.kind == "video" else 0)
            stage = Stage.of(HAZARDS_STAGE, HAZARDS_VERSION, [item.digest], analysis.fps, analysis.model)
            plan.append(_Work(stage, position, [item.path], partial(_detect, item, analysis, server)))
    return plan


def _obtain(workspace: Workspace, work: _Work, stamps: dict[Path, Stamp], progress: Progress) -> Result:
    def make(out: Path) -> None:
        work.make(out, progress)
        # Otherwise the result would be filed under the digest of content that it was not made from.
        if changed := [path for path in work.paths if Stamp.of(path) != stamps[path]]:
            raise InputError(f"{changed[0].name} changed while it was read. Wait for its copy to end and try again.")

    started_s = time.perf_counter()
    from_cache = cache.is_cached(workspace, work.stage)
    if not from_cache:
        cache.build(workspace, work.stage, make)
    return Result(work.stage, work.input, time.perf_counter() - started_s, from_cache)


def part_of(progress: Progress, start: float, share: float) -> Progress:
    return lambda fraction, message: progress(start + share * min(max(fraction, 0), 1), message)


# The decoder and the analysis are imported on use: they take seconds to load, and a cached run needs neither.


def _check(path: Path, kind: InputKind, settings: ScanSettings) -> None:
    if kind == "scan":
        open_scan(path, settings.units, settings.up)
    elif kind == "video":
        from pipelines.video.read import first_frame

        first_frame(path)
    else:
        from pipelines.video.pictures import read_picture

        read_picture(path)


def _measure(paths: Sequence[Path], settings: ScanSettings, out: Path, progress: Progress) -> None:
    progress(0, "Starting the scan analysis")
    from pipelines.scan.analyse import measure_scan

    measure_scan(paths, settings, out, progress)


def _prepare(path: Path, out: Path, progress: Progress) -> None:
    from pipelines.video.playback import prepare_playback

    prepare_playback(path, out, progress)


def _detect(item: Input, analysis: Analysis, server: ServerFolder | None, out: Path, progress: Progress) -> None:
    progress(0, f"Looking for hazards in {item.path.name}")
    from pipelines.video.analyse import analyse_picture, analyse_video

    if item.kind == "video":
        analyse_video(item.path, analysis.fps, predictor(SEGMENTER, server), out, progress)
    else:
        analyse_picture(item.path, predictor(SEGMENTER, server), out)
    analysis.write(out)
