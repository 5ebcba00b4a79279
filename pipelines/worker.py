"""The worker: takes the dashboard's jobs one at a time, and reports progress through the workspace."""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from pipelines.child import run_child
from pipelines.errors import InputError
from pipelines.faults import explain
from pipelines.store import drafts, jobs
from pipelines.store.drafts import Cancelled
from pipelines.store.jobs import Job, State
from pipelines.store.workspace import Workspace
from serving.folder import ServerFolder
from serving.priority import yield_to_live_work

POLL_S = 0.3
# Progress is a write to disk, and the page looks once a second.
REPORT_EVERY_S = 0.5
# A job that was in hand at so many deaths is probably their cause.
MOST_INTERRUPTIONS = 5
INTERRUPTED = (
    f"The worker died {MOST_INTERRUPTIONS} times during this job, perhaps for lack of memory. Retry to go on from "
    "where it stopped."
)


def work(workspace: Workspace, server: ServerFolder) -> NoReturn:
    """Serve the queue for ever. A second worker on a workspace waits until the first has gone."""
    with workspace.faults(), jobs.worker_lock(workspace):
        recover(workspace)
        while True:
            if not run_next(workspace, server):
                time.sleep(POLL_S)
            elif not jobs.in_states(workspace, State.QUEUED):
                _prepare_overview(workspace)


def recover(workspace: Workspace) -> None:
    """Clear up after the last worker, and queue its job again."""
    workspace.sweep()
    drafts.sweep(workspace)
    jobs.requeue_interrupted(workspace, MOST_INTERRUPTIONS, INTERRUPTED)
    jobs.drop_unused_files(workspace)


def run_next(workspace: Workspace, server: ServerFolder | None = None) -> bool:
    """Run the oldest queued job to its end. False if there was none."""
    queued = jobs.in_states(workspace, State.QUEUED)
    if not queued:
        return False
    job = queued[0]
    if not jobs.update(workspace, job.id, State.RUNNING, "Starting", only_from=[State.QUEUED]):
        return True
    try:
        inspection = _run(workspace, job, server)
    except Cancelled:
        pass
    except Exception as fault:
        if isinstance(fault, InputError) and job.is_all_uploads:
            shutil.rmtree(job.folder, ignore_errors=True)
        jobs.update(workspace, job.id, State.FAILED, explain(fault), only_from=[State.RUNNING])
    except BaseException:
        # Told to stop, which is no fault of the job's.
        jobs.update(workspace, job.id, State.QUEUED, only_from=[State.RUNNING])
        raise
    else:
        # Even if it was cancelled too late: its inspection is there.
        jobs.update(workspace, job.id, State.DONE, fraction=1, inspection=inspection)
    jobs.drop_unused_files(workspace)
    return True


def _run(workspace: Workspace, job: Job, server: ServerFolder | None) -> str:
    # Imported late, so that the lock which says "alive" is taken as soon as the process starts.
    from pipelines import line, samples
    from pipelines.import_folders import still_confined
    from pipelines.request import Request
    from pipelines.run import run_inspection
    from pipelines.store import inspections, removal

    reported_s = 0.0

    def progress(fraction: float, message: str) -> None:
        nonlocal reported_s
        if fraction >= 1 or time.monotonic() - reported_s >= REPORT_EVERY_S:
            if not jobs.update(workspace, job.id, State.RUNNING, message, fraction, only_from=[State.RUNNING]):
                raise Cancelled
            reported_s = time.monotonic()

    def analyse(request: Request) -> str:
        still_confined(workspace, request)
        return run_inspection(workspace, request, progress, server)

    if job.kind == samples.JOB_KIND:
        inspection = samples.make_sample(workspace, job, progress, server)
    elif job.kind == jobs.AGAIN:
        inspection = analyse(inspections.find(workspace, str(job.inspection)).request())
        removal.free_former_scans(workspace, inspection)
    else:
        request = Request.model_validate_json(job.task)
        files = tuple(job.folder / path for path in request.files)  # absolute paths stay as they are
        inspection = analyse(request.model_copy(update={"files": files}))
    line.prepare(workspace, inspection)
    return inspection


def _prepare_overview(workspace: Workspace) -> None:
    """So that no page has to compare surveys."""
    with suppress(Exception):  # the page that needs it meets the same fault, and shows it
        from pipelines.reports.overview import prepare_overview

        prepare_overview(workspace)


def main() -> None:
    """`python -m pipelines.worker WORKSPACE MODEL_SERVER_FOLDER`."""
    yield_to_live_work()
    work(Workspace.open(Path(sys.argv[1])), ServerFolder(Path(sys.argv[2])))


if __name__ == "__main__":
    run_child(main)
