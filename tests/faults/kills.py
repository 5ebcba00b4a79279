"""Killing `serve` and its parts while they work."""

import os
import random
import signal
import socket
import sys
import time
from contextlib import suppress

import psutil

from pipelines import correcting
from pipelines.predictors import workspace_server
from pipelines.request import Options, Request
from pipelines.scan.settings import ScanSettings
from pipelines.store import inspections, jobs
from pipelines.store.jobs import State
from tests.faults.processes import PATIENCE_S, alive, family, kill, until
from tests.faults.trial import COMMAND, NAME


class Kills:
    """`serve`, with the tests' stand-in for the language server, killed in parts and whole at seeded moments."""

    def __init__(self, trial, seed, services=()):
        self.trial, self.random = trial, random.Random(seed)
        self.options = [word for name in services for word in ("--only", name)]
        self.serve = self.language = self.job = None
        self.language_due_s = 0.0 if not services else float("inf")
        if not services:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                self.port = listener.getsockname()[1]
            del trial.environment["TUNNELSCOPE_LANGUAGE_MODEL"]
            trial.environment |= {"TUNNELSCOPE_VLLM_URL": f"http://127.0.0.1:{self.port}"}
            trial.environment |= dict.fromkeys(("TUNNELSCOPE_VLLM_KEY", "VLLM_API_KEY"), "trial")

    def run(self, victims, told=lambda _: None):
        trial = self.trial
        self.start_all()
        if trial.truth is None:
            self.finish()
        for number, victim in enumerate(victims, 1):
            self.await_moment(victim)
            state = jobs.find(trial.workspace, self.job)
            kill(self.find(victim) if victim != "everything" else self.everything())
            trial.counts[f"kills of {victim}"] += 1
            trial.counts["kills during a running job"] += state.state == State.RUNNING
            if victim == "everything":
                trial.hearing.join()
                self.start_all()
            elif victim == "the language server":
                self.language, self.language_due_s = None, time.monotonic() + self.random.uniform(0, 5)
            trial.check()
            told(f"{number}: {victim}, with the job {state.state} at {state.fraction:.0%}")
        self.finish()
        trial.counts["decisions confirmed, and found"] = len(trial.decided)

    def kill_torchserve_as_it_starts(self):
        """The job that waits for it must not need Retry. Two deaths in a row while it starts would count as a fault."""
        until(workspace_server(self.trial.workspace).addresses_file.exists, "TorchServe to be ready")
        before = self.trial.counts.copy()
        self.await_moment("TorchServe")
        for _ in range(2):
            kill(until(lambda: self.find("TorchServe"), "TorchServe to be started"))
        self.finish()
        assert not any("Retry" in what for what in self.trial.counts - before)

    def ctrl_c(self):
        """In the middle of a job, which the next start must finish."""
        self.await_moment("the worker")
        members = family(self.serve)
        os.killpg(self.serve.pid, signal.SIGINT)
        assert self.serve.wait(PATIENCE_S) == 0
        assert not alive(members), [process.cmdline() for process in alive(members)]
        self.trial.counts["processes ended by Ctrl-C, with none left"] += len(members)
        self.serve = self.trial.start(COMMAND, "serve", "--port", "0", *self.options)
        self.finish()

    def start_all(self):
        self.serve = self.trial.start(COMMAND, "serve", "--port", "0", *self.options)
        self.language = None
        self.trial.start_deciding()

    def everything(self):
        return [member for own in (self.serve, self.trial.decider, self.language) if own for member in family(own)]

    def find(self, victim):
        if victim == "the language server":
            return family(self.language) if self.language else []
        word = {"the worker": "pipelines.worker", "TorchServe": "ModelServer"}.get(victim, "model_service_worker")
        found = []
        for member in alive(family(self.serve)):
            with suppress(psutil.NoSuchProcess):
                found += [member] * any(word in part for part in member.cmdline())
        return found

    def await_moment(self, victim):
        """A random time after the job passes a random point, or now and then whatever the job is doing."""
        point, any_time = self.random.uniform(0, 0.9), self.random.random() < 0.2
        first, began = self.tend().id, time.time()

        def reached():
            job = self.tend()
            # A fraction that a dead worker left says nothing about the new one.
            running = job.state == State.RUNNING and self._reported_since(began)
            passed = running and (job.fraction >= point or job.id != first)
            return (any_time or passed) and (victim == "everything" or self.find(victim))

        until(reached, f"a moment to kill {victim}")
        time.sleep(self.random.uniform(0, 0.5))

    def finish(self):
        first = self.tend().id
        until(lambda: self.tend(more=False) is None or self.job != first, "the job's end")

    def tend(self, more=True):
        """Keeps one job going, and checks each that ends."""
        trial, workspace = self.trial, self.trial.workspace
        assert self.serve.poll() is None and trial.decider.poll() is None
        if self.language is None and time.monotonic() >= self.language_due_s:
            self.language = trial.start(
                sys.executable, "tests/language.py", "serve", "tunnelscope", "--port", self.port
            )
        job = self.job and jobs.find(workspace, self.job)
        if job and job.state == State.FAILED:
            assert any(words in job.message for words in ("worker died", "model server", "TorchServe")), job.message
            trial.counts[f"jobs that needed Retry: {job.message.split('.')[0]}"] += 1
            jobs.retry(workspace, job.id)
        elif job and job.state == State.DONE:
            record = inspections.find(workspace, job.inspection)
            if trial.differs(record):
                trial.counts["runs whose reports came from the masks, said so, and were asked again"] += 1
                more, self.job = True, correcting.measure_again(workspace, record)
            else:
                trial.check_and_delete()
                self.job = None
        if self.job is None and more:
            options = Options(scan=ScanSettings(labels=trial.labels))
            self.job = jobs.submit_analysis(workspace, Request(files=trial.files, name=NAME, options=options))
        return self.job and jobs.find(workspace, self.job)

    def _reported_since(self, began):
        with self.trial.workspace.reading() as database:
            asked = "SELECT unixepoch(updated_at) + 1 FROM jobs WHERE id = ?"
            return database.execute(asked, (self.job,)).fetchone()[0] > began + 1
