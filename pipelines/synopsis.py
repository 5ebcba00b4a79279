"""An inspection in a few kilobytes, kept on disk: what a list, a line or an overview needs without reading it whole."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

from pipelines.errors import TunnelscopeError
from pipelines.facts import Facts, FootageFacts, Hazard, ScanFacts, Watched, facts_of, live_facts
from pipelines.grading import Tally
from pipelines.inspection import GradedScan, Inspection, limits_for, read_inspection
from pipelines.limits import Limits
from pipelines.scan.stage import SCAN_STAGE
from pipelines.store.cache import Stage
from pipelines.store.derived import Tables, derived
from pipelines.store.digests import digest_of_values
from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun
from pipelines.store.workspace import Workspace
from serving.catalogue import SEGMENTER

VERSION = 2
"""Part of the key: raise it whenever the same inspection would give another synopsis or tally."""
RELEASE = version("tunnelscope")
TALLY_TABLES = ("rings", "events", "largest")


@dataclass(frozen=True, eq=False)
class Synopsis:
    """`key` digests all that it depends on. With a `fault`, the results cannot be read and nothing else is known."""

    workspace: Workspace
    record: Record
    limits: Limits
    key: str
    simulated: bool
    notes: tuple[str, ...]
    outdated: bool
    scan: ScanFacts | None
    footage: FootageFacts | None
    hazards: tuple[Hazard, ...]
    watched: tuple[Watched, ...]
    fault: str | None = None

    @cached_property
    def tally(self) -> Tally:
        """For one with a scan."""

        def make() -> Tables:
            scan = read_inspection(self.workspace, self.record, self.limits).scan
            assert scan
            return _tally_tables(scan)

        tables = derived(self.workspace, f"tally/{self.record.id}", self.key, make)
        rings, events, largest = (tables.frames[name] for name in TALLY_TABLES)
        return Tally(rings, events, largest, **tables.facts)

    def inspection(self) -> Inspection:
        """The whole of it, whose readings are read only when they are asked for."""
        return read_inspection(self.workspace, self.record, self.limits, self.tally if self.scan else None)


def key_of(workspace: Workspace, record: Record, limits: Limits) -> str:
    # Results deleted or damaged since are to be reported as lost, and new weights make stored ones outdated.
    present = [_stamps(workspace, result.stage) for result in record.results]
    live = [(item.path.is_dir(), is_running(record)) for item in record.inputs if item.kind == "live"]
    return digest_of_values(VERSION, RELEASE, SEGMENTER.version(), repr(record), repr(limits), present, live)


def latest_change(workspace: Workspace) -> str:
    """Another value once anything was analysed, decided, deleted or announced, or the limits were changed."""
    with workspace.reading() as database:
        row = database.execute(
            """SELECT count(*), max(analysed_at), (SELECT max(id) FROM decisions), (SELECT max(id) FROM alarms)
            FROM inspections"""
        ).fetchone()
    return repr((*row, workspace.limits()))


def is_running(record: Record) -> bool:
    first = record.inputs[0]
    return first.kind == "live" and first.path.is_dir() and LiveRun(first.path).is_running()


def synopsis_of(workspace: Workspace, record: Record, limits: Limits | None = None) -> Synopsis:
    """Made the first time and after any change, which takes as long as reading the inspection does."""
    limits = limits or limits_for(workspace, record)
    key = key_of(workspace, record, limits)

    def make() -> Tables:
        inspection = read_inspection(workspace, record, limits)
        if scan := inspection.scan:
            derived(workspace, f"tally/{record.id}", key, lambda: _tally_tables(scan))
        return Tables(facts_of(inspection).model_dump(mode="json"))

    try:
        if is_running(record):
            facts = live_facts(workspace, record)
        else:
            facts = Facts.model_validate(derived(workspace, f"synopsis/{record.id}", key, make).facts)
    except TunnelscopeError as fault:
        return Synopsis(workspace, record, limits, key, **dict(Facts()), fault=str(fault))
    return Synopsis(workspace, record, limits, key, **dict(facts))


def _stamps(workspace: Workspace, stage: Stage) -> list[tuple[str, int, int]] | None:
    """None if the stage's folder is gone. Footage gains reports as time passes, so only a scan's files are listed."""
    try:
        with os.scandir(stage.folder(workspace)) as entries:
            listed = [(entry.name, entry.stat()) for entry in entries if stage.name == SCAN_STAGE]
    except OSError:
        return None
    return sorted((name, status.st_size, status.st_mtime_ns) for name, status in listed)


def _tally_tables(scan: GradedScan) -> Tables:
    tally = scan.tally
    facts = {"counts": tally.counts, "reasons": tally.reasons}
    return Tables(facts, {name: getattr(tally, name) for name in TALLY_TABLES})
