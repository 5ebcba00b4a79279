"""The cameras that the control room answers for."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from pipelines.control.handling import NO_INSPECTION, entries_of
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun, RunFacts, live_runs
from pipelines.store.workspace import Workspace


@dataclass(frozen=True)
class Watched:
    record: Record
    run: LiveRun
    facts: RunFacts
    running: bool

    @property
    def label(self) -> str:
        return on_line(self.record, self.record.name)


def on_line(record: Record, place: str) -> str:
    """A place means nothing without its line and track."""
    return ", ".join(filter(None, (record.line, record.options.track, place)))


def watched_cameras(workspace: Workspace) -> list[Watched]:
    """Runs that are going, newest first, and those that were cut off.

    One that was cut off stays until its camera is watched again or its alarm is closed, so it cannot just vanish.
    """
    found = []
    restarted_at: dict[str, datetime] = {}
    for inspection, run in live_runs(workspace).items():
        with suppress(OSError, ValueError):  # its folder was removed, which the list of inspections reports
            running = facts_of(run).ended_at is None and run.is_running()
            facts = facts_of(run)  # again: a run that has just ended said so before it let go of its lock
            if running or (facts.ended_at is None and not facts.demo):
                # A run that began while this one was alive is another channel of the same recorder.
                replaced = restarted_at.get(facts.camera, facts.started_at) > run.last_heard_at()
                if running or not (replaced or _given_up(workspace, inspection)):
                    found.append(Watched(inspections.find(workspace, inspection), run, facts, running))
            restarted_at.setdefault(facts.camera, facts.started_at)
    return found


def watcher_service(inspection: str) -> str:
    return f"watch:{inspection}"


def facts_of(run: LiveRun) -> RunFacts:
    """Every run is looked at each second, and nearly all have long ended."""
    status = run.facts_file.stat()
    return _facts(run, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1 << 14)
def _facts(run: LiveRun, modified_ns: int, size_bytes: int) -> RunFacts:
    return run.facts()


def _given_up(workspace: Workspace, inspection: str) -> bool:
    with workspace.reading() as database:
        entries = entries_of(database, NO_INSPECTION, watcher_service(inspection))
    return bool(entries) and entries[-1].action.state.closed
