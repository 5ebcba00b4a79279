"""Obtaining an inspection's stages: from the cache, by making them here, or by handing footage to a cluster."""

import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from pipelines.cluster import Cluster
from pipelines.errors import InputError
from pipelines.store import cache
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Input, Result
from pipelines.store.workspace import Workspace
from pipelines.work import Progress, Work, part_of
from serving.catalogue import ModelError

MOST_VIDEOS_AT_ONCE = 64


def obtain_all(
    workspace: Workspace,
    plan: Sequence[Work],
    inputs: Sequence[Input],
    stamps: dict[Path, Stamp],
    progress: Progress,
    cluster: Cluster | None = None,
) -> list[Result]:
    """In the plan's order. On a cluster a scan shares out its own stretches, and each video goes to a node whole."""
    pool, sent = ThreadPoolExecutor(MOST_VIDEOS_AT_ONCE), {}
    try:
        if cluster:
            videos = {k: w for k, w in enumerate(plan) if w.input is not None and inputs[w.input].kind == "video"}
            with workspace.writing():
                pass  # so that there is a database to look for
            cluster.check_sees([workspace.database, *{path for work in videos.values() for path in work.paths}])
            sent = {
                k: pool.submit(obtain, workspace, _on(cluster, work), stamps, _silent) for k, work in videos.items()
            }
        share = 1 / len(plan)
        return [
            sent[k].result() if k in sent else obtain(workspace, work, stamps, part_of(progress, k * share, share))
            for k, work in enumerate(plan)
        ]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def obtain(workspace: Workspace, work: Work, stamps: dict[Path, Stamp], progress: Progress) -> Result:
    def make(out: Path) -> None:
        work.make(out, progress)
        # Otherwise the result would be filed under the digest of content that it was not made from.
        if changed := [path for path in work.paths if Stamp.of(path) != stamps[path]]:
            raise InputError(f"{changed[0].name} changed while it was read. Wait for its copy to end and try again.")

    started_s = time.perf_counter()
    from_cache = cache.is_cached(workspace, work.stage)
    try:
        if not from_cache:
            cache.build(
                workspace, work.stage, make, lambda: progress(0, "Waiting for another analysis of the same files")
            )
    except ModelError as fault:
        if work.instead is None:
            raise
        return obtain(workspace, work.instead(fault), stamps, progress)
    return Result(work.stage, work.input, time.perf_counter() - started_s, from_cache)


def _on(cluster: Cluster, work: Work) -> Work:
    def afresh(out: Path) -> None:
        # A lost node may have left part of its result.
        shutil.rmtree(out)
        out.mkdir()
        work.make(out, _silent)

    return replace(work, make=lambda out, progress: next(cluster.each(afresh, [out])))


def _silent(share: float, message: str) -> None:
    pass
