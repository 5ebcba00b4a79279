"""The cached stage that measures an inspection's scans."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pipelines.scan.result import VERSION
from pipelines.scan.settings import ScanSettings
from pipelines.store.cache import Stage
from pipelines.store.inspections import Input
from pipelines.work import Progress, Work
from serving.folder import ServerFolder

SCAN_STAGE = "scan"


def scan_work(inputs: Sequence[Input], settings: ScanSettings, server: ServerFolder | None) -> list[Work]:
    """One for all the scans, which are parts of one run; none without a scan."""
    scans = [item for item in inputs if item.kind == "scan"]
    paths = [item.path for item in scans]
    # The suffix chooses the reader, and the order decides which end was recorded first.
    content = [item.digest + item.path.suffix.lower() for item in scans]
    stage = Stage.of(SCAN_STAGE, VERSION, content, asdict(settings))
    return [Work(stage, None, paths, partial(_measure, paths, settings))] if scans else []


def _measure(paths: Sequence[Path], settings: ScanSettings, out: Path, progress: Progress) -> None:
    progress(0, "Starting the scan analysis")
    # Imported on use: it takes seconds to load, and a cached run does without.
    from pipelines.scan.analyse import measure_scan

    measure_scan(paths, settings, out, progress)
