"""`python -m pipelines.describe.live WORKSPACE`: reports for live runs.

It runs apart, at low priority on one thread, and only reads what a run has written. So no alarm waits for it.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock
from pydantic import ValidationError

from pipelines.child import run_child
from pipelines.describe.ask import BATCH, ask, unanswered
from pipelines.describe.journal import JOURNAL_FILE
from pipelines.describe.moments import period_of
from pipelines.describe.route import describer
from pipelines.errors import InputError
from pipelines.limits import Limits
from pipelines.store.live import LiveRun, live_runs
from pipelines.store.workspace import Workspace
from pipelines.video.events import Tracker
from pipelines.video.frames import FRAMES_FILE, from_line
from pipelines.video.result import Source
from pipelines.video.scenes import grade
from serving.catalogue import ModelError
from serving.language.reply import Describer
from serving.priority import yield_to_live_work

POLL_S = 2.0
# The recording is written in fragments of a second, each when the next one starts.
RECORDED_AFTER_S = 3.0
# There once an ended run has all its answers, so that it is not read again at every start.
DONE_FILE = "answers.done"


class Follower:
    """Reads each of a run's frames once, however long the run grows."""

    def __init__(self, run: LiveRun, limits: Limits) -> None:
        self._run, self._limits, self._tracker = run, limits, Tracker(limits)
        self._source = Source(0, "", "live", run.folder, run.video, "", 0)
        self._read_bytes, self._period, self._pictured_s = 0, -1, 0.0
        self._due_s: set[float] = set()
        self._asked_s: set[float] = set()
        self._ended = False

    @property
    def finished(self) -> bool:
        return self._ended and self._due_s <= self._asked_s

    def step(self, chosen: Describer, most: int = BATCH) -> None:
        """The newest first: on a slow machine the present matters more than the backlog."""
        self._ended = not self._run.is_running()
        self._read()
        ready_s = {it for it in self._due_s - self._asked_s if self._ended or it + RECORDED_AFTER_S <= self._pictured_s}
        if ready_s:
            questions = unanswered(self._source, sorted(ready_s, reverse=True), chosen.model)
            ask(chosen, questions[:most], lambda *_: None)
            self._asked_s |= ready_s - {left.time_s for left in questions[most:]}
        if self.finished and (
            self._run.removal_mark.exists() or not unanswered(self._source, self._due_s, chosen.model)
        ):
            (self._run.folder / DONE_FILE).touch()

    def _read(self) -> None:
        with (self._run.folder / FRAMES_FILE).open("rb") as file:
            file.seek(self._read_bytes)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._read_bytes += len(line)
                with suppress(ValidationError):
                    frame = from_line(line)
                    previous, self._period = self._period, period_of(frame.time_s)
                    if self._period > previous and not frame.unknown:
                        self._due_s.add(frame.time_s)
                    self._due_s.update(event.start_s for event in self._tracker.feed(grade(frame, self._limits)))
                    self._pictured_s = frame.time_s if frame.size else self._pictured_s


def finish_reports(workspace: Workspace, inspection: str) -> None:
    """Writes what an ended run still lacks, here and now. A wrong setting was told when the run began."""
    try:
        chosen = describer(workspace)
    except (InputError, ModelError):
        return
    if chosen:
        with workspace.faults():
            Follower(live_runs(workspace)[inspection], workspace.limits()).step(chosen, most=sys.maxsize)


def follow(workspace: Workspace) -> NoReturn:
    """Takes up runs as they start, and at its own start those that it left unfinished. Faults are retried then."""
    followers: dict[str, Follower | None] = {}
    while True:
        for inspection, run in live_runs(workspace).items():
            # A run may be deleted at any moment.
            with suppress(OSError):
                if inspection not in followers:
                    followers[inspection] = Follower(run, workspace.limits()) if _take_up(run) else None
                if (follower := followers[inspection]) and not follower.finished and (chosen := describer(workspace)):
                    follower.step(chosen)
        time.sleep(POLL_S)


def _take_up(run: LiveRun) -> bool:
    if run.is_running():
        (run.folder / JOURNAL_FILE).touch()
    return (run.folder / JOURNAL_FILE).exists() and not (run.folder / DONE_FILE).exists()


def main() -> None:
    yield_to_live_work()
    os.environ["OMP_NUM_THREADS"] = "1"
    workspace = Workspace.open(Path(sys.argv[1]))
    # One for the workspace, however many cameras are watched. The others stand by.
    with workspace.faults(), FileLock(workspace.root / "describer.lock"):
        follow(workspace)


if __name__ == "__main__":
    run_child(main)
