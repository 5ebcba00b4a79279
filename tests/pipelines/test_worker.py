import io
import shutil

from pipelines import samples, worker
from pipelines.request import Request
from pipelines.store import inspections, jobs
from pipelines.store.jobs import State
from pipelines.store.workspace import Workspace
from tests.builders import snapshot, write_video

NO_PATHS = Request(files=())


def test_an_upload_is_kept_in_the_workspace_whatever_it_is_called(workspace, tmp_path):
    with write_video(tmp_path / "run.mp4").open("rb") as content:
        job = jobs.submit_analysis(workspace, NO_PATHS, {"../../run.mp4": content})
    assert worker.run_next(workspace)
    assert not worker.run_next(workspace)
    moved = Workspace.open(shutil.move(workspace.root, tmp_path / "moved"))
    (stored,) = inspections.find(moved, jobs.find(moved, job).inspection).inputs
    assert stored.path.is_relative_to(moved.root / "uploads")
    assert stored.path.read_bytes() == (tmp_path / "run.mp4").read_bytes()


def test_a_bad_upload_fails_plainly_and_is_removed(workspace):
    job = jobs.submit_analysis(workspace, NO_PATHS, {"empty.las": io.BytesIO()})
    worker.run_next(workspace)
    failed = jobs.find(workspace, job)
    assert (failed.state, failed.message[:9]) == (State.FAILED, "empty.las")
    assert list(snapshot(workspace.root)) == ["workspace.sqlite"]
    assert inspections.newest_first(workspace) == []


def test_a_dead_workers_job_is_failed_by_the_next(workspace):
    running, waiting = (jobs.submit_analysis(workspace, NO_PATHS, {"a.las": io.BytesIO(b"a")}) for _ in range(2))
    jobs.update(workspace, running, State.RUNNING)
    worker.recover(workspace)
    assert jobs.find(workspace, running).message == worker.INTERRUPTED
    assert not jobs.find(workspace, running).folder.exists()
    assert jobs.find(workspace, waiting).folder.exists()


def test_the_worker_is_alive_while_it_holds_its_lock(workspace):
    with jobs.worker_lock(workspace):
        assert jobs.worker_is_alive(workspace)
    assert not jobs.worker_is_alive(workspace)


def test_samples_are_queued_once_and_again_if_interrupted(workspace):
    samples.queue_samples(workspace)
    samples.queue_samples(workspace)
    first, *others = jobs.in_states(workspace, State.QUEUED)
    assert len(others) == len(samples.SAMPLES) - 1
    jobs.update(workspace, first.id, State.RUNNING)
    samples.queue_samples(workspace)
    assert [job.task for job in jobs.in_states(workspace, State.QUEUED, State.RUNNING)].count(first.task) == 1
    assert jobs.find(workspace, first.id).state == State.DISMISSED
