import io
import shutil
import sys

import pytest

from pipelines import samples, worker
from pipelines.request import Request
from pipelines.store import cache, inspections, jobs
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


def test_a_dead_workers_job_is_taken_up_again_but_not_for_ever(workspace, tmp_path):
    with write_video(tmp_path / "run.mp4").open("rb") as content:
        job = jobs.submit_analysis(workspace, NO_PATHS, {"run.mp4": content})
    states = []
    for _ in range(worker.MOST_INTERRUPTIONS):
        jobs.update(workspace, job, State.RUNNING)
        worker.recover(workspace)
        states.append(jobs.find(workspace, job).state)
    assert states == [State.QUEUED] * (worker.MOST_INTERRUPTIONS - 1) + [State.FAILED]
    assert jobs.find(workspace, job).message == worker.INTERRUPTED
    jobs.retry(workspace, job)
    worker.run_next(workspace)
    assert jobs.find(workspace, job).state == State.DONE


def test_a_cancelled_job_stores_nothing_and_keeps_its_upload_until_it_is_dismissed(workspace, tmp_path, monkeypatch):
    with write_video(tmp_path / "run.mp4").open("rb") as content:
        job = jobs.submit_analysis(workspace, NO_PATHS, {"run.mp4": content})
    build = cache.build
    monkeypatch.setattr(worker, "REPORT_EVERY_S", 0)
    monkeypatch.setattr(cache, "build", lambda *given: (jobs.cancel(workspace, job, "Tester"), build(*given)))
    worker.run_next(workspace)
    cancelled = jobs.find(workspace, job)
    assert (cancelled.state, cancelled.message) == (State.CANCELLED, "Cancelled by Tester.")
    assert (inspections.newest_first(workspace), cancelled.has_lost_uploads) == ([], False)
    jobs.dismiss(workspace, job)
    assert list(snapshot(workspace.root)) == ["workspace.sqlite"]


def test_a_worker_that_is_told_to_stop_leaves_its_job_for_the_next(workspace, tmp_path, monkeypatch):
    job = jobs.submit_analysis(workspace, Request(files=(write_video(tmp_path / "run.mp4"),)))
    monkeypatch.setattr(cache, "build", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        worker.run_next(workspace)
    worker.recover(workspace)
    assert (jobs.find(workspace, job).state, jobs.find(workspace, job).interruptions) == (State.QUEUED, 0)


def test_a_job_whose_input_was_moved_fails_plainly_and_can_be_retried(workspace, tmp_path):
    video = write_video(tmp_path / "run.mp4")
    job = jobs.submit_analysis(workspace, Request(files=(video,)))
    moved = video.rename(tmp_path / "elsewhere.mp4")
    worker.run_next(workspace)
    assert "run.mp4" in jobs.find(workspace, job).message
    moved.rename(video)
    jobs.retry(workspace, job)
    worker.run_next(workspace)
    assert jobs.find(workspace, job).state == State.DONE


def test_the_worker_is_alive_while_it_holds_its_lock(workspace):
    with jobs.worker_lock(workspace):
        assert jobs.worker_is_alive(workspace)
    assert not jobs.worker_is_alive(workspace)


def test_samples_are_queued_once_and_again_if_they_failed(workspace):
    samples.queue_samples(workspace)
    samples.queue_samples(workspace)
    first, *others = jobs.in_states(workspace, State.QUEUED)
    assert len(others) == len(samples.SAMPLES) - 1
    jobs.update(workspace, first.id, State.FAILED)
    samples.queue_samples(workspace)
    assert [job.task for job in jobs.in_states(workspace, State.QUEUED, State.RUNNING)].count(first.task) == 1
    assert jobs.find(workspace, first.id).state == State.DISMISSED
