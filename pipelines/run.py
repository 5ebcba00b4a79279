"""Running an inspection: check the files, make each stage that is not cached, and store the outcome."""

import time
from pathlib import Path

from pipelines.errors import InputError
from pipelines.inputs import gather
from pipelines.request import Request
from pipelines.scan.stage import scan_work
from pipelines.store import cache, digests, drafts, inspections
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Result
from pipelines.store.workspace import Workspace
from pipelines.video.stages import footage_work
from pipelines.work import Progress, Work, part_of
from serving.folder import ServerFolder

# The part of the progress bar that reading the files for their digests takes.
DIGEST_SHARE = 0.05


def run_inspection(
    workspace: Workspace, request: Request, progress: Progress = lambda *_: None, server: ServerFolder | None = None
) -> str:
    """Returns the inspection's id. A file that cannot be used raises InputError, and nothing is stored for it.

    Models run on `server`, or in this process without one.
    """
    request, inputs, stamps = gather(workspace, request, part_of(progress, 0, DIGEST_SHARE))
    request = inspections.corrected(workspace, request, inputs)
    workspace.sweep()
    drafts.sweep(workspace)
    plan = scan_work(inputs, request.options.scan, server) + footage_work(inputs, request.options, server)
    share = (1 - DIGEST_SHARE) / len(plan)
    results = [
        _obtain(workspace, work, stamps, part_of(progress, DIGEST_SHARE + done * share, share))
        for done, work in enumerate(plan)
    ]
    with workspace.writing() as database:
        for item in inputs:
            digests.remember(database, item.path, stamps[item.path], item.digest)
        return inspections.save(workspace, database, request, inputs, results)


def _obtain(workspace: Workspace, work: Work, stamps: dict[Path, Stamp], progress: Progress) -> Result:
    def make(out: Path) -> None:
        work.make(out, progress)
        # Otherwise the result would be filed under the digest of content that it was not made from.
        if changed := [path for path in work.paths if Stamp.of(path) != stamps[path]]:
            raise InputError(f"{changed[0].name} changed while it was read. Wait for its copy to end and try again.")

    started_s = time.perf_counter()
    from_cache = cache.is_cached(workspace, work.stage)
    if not from_cache:
        cache.build(workspace, work.stage, make, lambda: progress(0, "Waiting for another analysis of the same files"))
    return Result(work.stage, work.input, time.perf_counter() - started_s, from_cache)
