"""The worker: takes the dashboard's jobs one at a time, and reports progress through the workspace."""

import sys
import time
from pathlib import Path
from typing import NoReturn

from pipelines.child import run_child
from pipelines.faults import explain
from pipelines.store import jobs
from pipelines.store.jobs import Job, State
from pipelines.store.workspace import Workspace
from serving.folder import ServerFolder
from serving.priority import yield_to_live_work

POLL_S = 0.3
# Progress is a write to disk, and the page looks once a second.
REPORT_EVERY_S = 0.5
INTERRUPTED = (
    "The worker stopped before it had finished: it was shut down, or ran out of memory. Nothing was stored. "
    "Add the inspection again."
)


def work(workspace: Workspace, server: ServerFolder) -> NoReturn:
    """Serve the queue for ever. A second worker on a workspace waits until the first has gone."""
    with workspace.faults(), jobs.worker_lock(workspace):
        recover(workspace)
        while True:
            if not run_next(workspace, server):
                time.sleep(POLL_S)


def recover(workspace: Workspace) -> None:
    """Clear up after the last worker. Its job is not retried: it may be what killed it."""
    for job in jobs.in_states(workspace, State.RUNNING):
        jobs.update(workspace, job.id, State.FAILED, INTERRUPTED)
    jobs.drop_unused_files(workspace)
    workspace.sweep()


def run_next(workspace: Workspace, server: ServerFolder | None = None) -> bool:
    """Run the oldest queued job to its end. False if there was none."""
    queued = jobs.in_states(workspace, State.QUEUED)
    if not queued:
        return False
    job = queued[0]
    jobs.update(workspace, job.id, State.RUNNING, "Starting")
    try:
        jobs.update(workspace, job.id, State.DONE, fraction=1, inspection=_run(workspace, job, server))
    except Exception as fault:
        jobs.update(workspace, job.id, State.FAILED, explain(fault))
    jobs.drop_unused_files(workspace)
    return True


def _run(workspace: Workspace, job: Job, server: ServerFolder | None) -> str:
    # Imported late, so that the lock which says "alive" is taken as soon as the process starts.
    from pipelines import samples
    from pipelines.request import Request
    from pipelines.run import run_inspection

    reported_s = 0.0

    def progress(fraction: float, message: str) -> None:
        nonlocal reported_s
        if time.monotonic() - reported_s >= REPORT_EVERY_S:
            jobs.update(workspace, job.id, State.RUNNING, message, fraction)
            reported_s = time.monotonic()

    if job.kind == samples.JOB_KIND:
        return samples.make_sample(workspace, job, progress, server)
    request = Request.model_validate_json(job.task)
    files = tuple(job.folder / path for path in request.files)  # absolute paths stay as they are
    return run_inspection(workspace, request.model_copy(update={"files": files}), progress, server)


def main() -> None:
    """`python -m pipelines.worker WORKSPACE MODEL_SERVER_FOLDER`."""
    yield_to_live_work()
    work(Workspace.open(Path(sys.argv[1])), ServerFolder(Path(sys.argv[2])))


if __name__ == "__main__":
    run_child(main)
