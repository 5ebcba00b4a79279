"""The cached stage that measures an inspection's scans."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from pipelines.cluster import Cluster
from pipelines.scan.result import GEOMETRY, VERSION
from pipelines.scan.settings import ScanSettings
from pipelines.store.cache import Stage, work_folder
from pipelines.store.inspections import Input
from pipelines.work import Progress, Work
from serving.catalogue import FILTER, MFPNET, ModelError
from serving.folder import ServerFolder

SCAN_STAGE = "scan"


def scan_work(
    inputs: Sequence[Input], settings: ScanSettings, server: ServerFolder | None, cluster: Cluster | None = None
) -> list[Work]:
    """One for all the scans, which are parts of one run; none without a scan."""
    scans = [item for item in inputs if item.kind == "scan"]
    paths = [item.path for item in scans]
    # The suffix chooses the reader, and the order decides which end was recorded first.
    content = [item.digest + item.path.suffix.lower() for item in scans]

    def work(settings: ScanSettings, weights: str | None, *remarks: str) -> Work:
        def make(out: Path, progress: Progress) -> None:
            progress(0, "Starting the scan analysis")
            # Imported on use: it takes seconds to load, and a cached run does without.
            from pipelines.scan.analyse import measure_scan

            measure_scan(
                paths, settings, out, progress, work=work_folder(out), server=server, cluster=cluster, remarks=remarks
            )

        return Work(Stage.of(SCAN_STAGE, VERSION, content, [asdict(settings), remarks], weights), None, paths, make)

    def by_geometry(fault: ModelError) -> Work:
        """Under a key of its own, so that the next run asks the networks again."""
        remark = f"The point networks failed, so labels come from geometry alone. Analyse it again. The fault: {fault}"
        return work(replace(settings, labels=GEOMETRY), None, remark)

    if not scans or settings.labels == GEOMETRY:
        return [work(settings, None)] if scans else []
    try:
        return [replace(work(settings, MFPNET.version() + FILTER.version()), instead=by_geometry)]
    except ModelError as fault:
        return [by_geometry(fault)]
