"""Faults done to a real workspace and its real processes, and the checks that nothing was lost.

Only processes that a trial started are ever signalled. `benchmarks/faults.py` runs all of it, and the tests a part.
"""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from pipelines import correcting
from pipelines.control import handling
from pipelines.control.alarms import current_alarms
from pipelines.inspection import ResultsUnavailableError, read_inspection
from pipelines.predictors import workspace_server
from pipelines.reports.export import output_files
from pipelines.request import Options, Request
from pipelines.scan.settings import ScanSettings
from pipelines.store import cache, decisions, inspections, jobs, removal
from pipelines.store.jobs import State
from pipelines.store.workspace import Workspace, WorkspaceError
from tests.kept import unpack_format_1

ROOT = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("tunnelscope"))
NAME, KEPT = "Under fault", {"Survey", "Robot run", "Night watch"}
# This only ends a hang.
PATIENCE_S = 900
DECIDE_EVERY_S, POLL_S = 0.5, 0.1


def tiny_scan(path):
    from pipelines.scan.designs import RingDesign
    from pipelines.simulate.files import write_scan
    from pipelines.simulate.spec import random_spec

    design = RingDesign("small", 3.0, 1.0, (22.5, *[67.5] * 5), 6.6)
    plain = {"scanner": "trolley", "groove": "square", "intensity": "reflectance", "noise_mm": 0.5, "clutter": 0.0}
    write_scan(random_spec(1, design=design, length_m=7.0, spacing_mm=11.0, people=0, **plain), path)
    return path


def until(condition, what):
    end_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < end_s, f"Gave up waiting for {what}."
        time.sleep(POLL_S)
    return found


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def family(process):
    with suppress(psutil.NoSuchProcess):
        own = psutil.Process(process.pid)
        return [own, *own.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    until(lambda: not alive(processes), "killed processes to go")


class Trial:
    """A copy of the kept workspace, in which `files` are analysed again and again while someone makes decisions."""

    def __init__(self, folder, files, log, labels="both"):
        self.labels = labels
        self.workspace, self.files, self.log = Workspace.open(unpack_format_1(folder)), tuple(files), log
        self.environment = os.environ | {"TUNNELSCOPE_WORKSPACE": str(folder), "TUNNELSCOPE_LANGUAGE_MODEL": "none"}
        # Or every process that is started again compiles its libraries again.
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.counts, self.decided, self.started, self.truth = Counter(), set(), [], None
        self.decider = self.hearing = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        kill([member for process in self.started if process.poll() is None for member in family(process)])
        for process in self.started:
            process.wait()

    def start(self, *arguments, **options):
        options = {"stdout": self.log, "stderr": self.log, "stdin": subprocess.DEVNULL} | options
        self.started.append(
            subprocess.Popen([*map(str, arguments)], env=self.environment, cwd=ROOT, start_new_session=True, **options)
        )
        return self.started[-1]

    def analyze(self, name=NAME, files=None, **options):
        arguments = (COMMAND, "analyze", *(files or self.files), "--name", name, "--labels", self.labels)
        return self.start(*arguments, stderr=subprocess.PIPE, encoding="utf-8", **options)

    def analyze_to_the_end(self, files=None):
        _, said = (run := self.analyze(files=files)).communicate()
        assert run.returncode == 0, said
        self.check_and_delete()

    def start_deciding(self):
        """In a process of its own, so that it can be killed in the middle of a write."""
        self.decider = decider = self.start(sys.executable, "-m", __name__, stdout=subprocess.PIPE, encoding="utf-8")
        self.hearing = threading.Thread(target=lambda: [self.decided.add(line.strip()) for line in decider.stdout])
        self.hearing.start()

    def made(self):
        return [record for record in inspections.newest_first(self.workspace) if record.name not in KEPT]

    def outputs(self, record):
        files = output_files(read_inspection(self.workspace, record, self.workspace.limits()))
        return {name: text for name, text in files.items() if name != "summary.json"}

    def differs(self, record):
        """Only in reports that say that no language model wrote them. Any other difference fails."""
        found = self.outputs(record)
        self.truth = self.truth or found
        differing = [name for name in self.truth | found if found.get(name) != self.truth.get(name)]
        assert differing in ([], ["scenes.jsonl"]), f"{differing} differ from an unbroken run's."
        if differing:
            pairs = zip(found["scenes.jsonl"].splitlines(), self.truth["scenes.jsonl"].splitlines(), strict=True)
            assert all(row == true or json.loads(row)["model"] is None for row, true in pairs)
        return bool(differing)

    def check(self):
        """The workspace opens, every decision that was confirmed is in it, and all that shows is whole."""
        confirmed, workspace = set(self.decided), Workspace.open(self.workspace.root)
        with workspace.reading() as database:
            assert database.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            stored = {who for (who,) in database.execute("SELECT who FROM decisions")}
        assert confirmed <= stored, f"Lost decisions: {confirmed - stored}"
        for folder in workspace.root.glob("stages/*/*"):
            assert cache.is_cached(workspace, cache.Stage(folder.parent.name, 0, folder.name)), folder
        assert {record.name for record in inspections.newest_first(workspace)} >= KEPT
        for record in self.made():
            self.differs(record)

    def check_and_delete(self):
        """Deleting frees the cache, so that the next round does all the work again."""
        self.check()
        made = self.made()
        assert made
        for record in made:
            assert not self.differs(record)
            removal.delete(self.workspace, record, "Trial")
            self.counts["results equal to an unbroken run's"] += 1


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


def refused(run, *words):
    _, said = run.communicate()
    assert run.returncode == 1 and "Traceback" not in said and "fault of its own" not in said, said
    assert any(word in said for word in words), said


def await_work(trial, run):
    until(lambda: run.poll() is not None or any(trial.workspace.root.glob("drafts/*/out")), "the analysis to start")


def damage_the_cache(trial):
    """Each kind of file in turn, at the same size. The page must say so, and the next analysis mend it."""
    assert trial.analyze().wait() == 0
    (record,) = trial.made()
    trial.check()
    folders = [result.stage.folder(trial.workspace) for result in record.results]
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        whole, times = path.read_bytes(), path.stat()
        if whole and path.name not in (cache.MANIFEST, "answers.jsonl"):
            path.write_bytes(
                whole[: len(whole) // 2] + bytes([whole[len(whole) // 2] ^ 1]) + whole[len(whole) // 2 + 1 :]
            )
            with suppress(ResultsUnavailableError):
                trial.outputs(record)
                raise AssertionError(f"Damage to {path} went unnoticed.")
            path.write_bytes(whole)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
            trial.counts["damaged files noticed"] += 1
    # As a disk does it: with no change of size or time.
    tile = next(folders[0].glob("*/*"))
    times = tile.stat()
    tile.write_bytes(bytes(times.st_size))
    os.utime(tile, ns=(times.st_atime_ns, times.st_mtime_ns))
    trial.analyze_to_the_end()


def move_an_input(trial):
    """While it is being read. It is then analysed from where it went."""
    first, *others = trial.files
    moved = first.parent / "moved" / first.name
    moved.parent.mkdir(exist_ok=True)
    await_work(trial, run := trial.analyze())
    first.rename(moved)
    try:
        refused(run, first.name)
        assert not trial.made()
        trial.analyze_to_the_end([moved, *others])
    finally:
        moved.rename(first)


def analyse_twice_at_once(trial):
    runs = [trial.analyze(name) for name in (NAME, "The other")]
    assert [(run.communicate()[1], run.returncode)[1] for run in runs] == [0, 0]
    assert len(trial.made()) == 2
    trial.check_and_delete()


def press_ctrl_c(trial):
    await_work(trial, run := trial.analyze())
    members = family(run)
    os.killpg(run.pid, signal.SIGINT)
    refused(run, "Aborted")
    assert not alive(members) and not trial.made()
    trial.analyze_to_the_end()


def limit_file_size(trial):
    """What a test can do in place of filling a disk: every large write fails."""
    import resource

    refused(trial.analyze(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)), "free space")
    assert not trial.made()
    trial.check()


def fill_the_disk(trial, leaving_mb):
    """For a workspace on a small disk of its own. Returns whether the room was too little."""
    workspace, filler = trial.workspace, trial.workspace.root.parent / "filler"
    filler.write_bytes(bytes(max(psutil.disk_usage(str(workspace.root)).free - int(leaving_mb * 2**20), 0)))
    run = trial.analyze()
    if full := run.wait() != 0:
        refused(run, "free space")
        assert not trial.made()
    who = f"With {leaving_mb} MB"
    try:
        decisions.decide(workspace, "trial", "note", {"text": "x" * 9000}, who)
        trial.decided.add(who)
    except WorkspaceError:
        assert leaving_mb < 1, "The failed analysis left no room for a decision."
    trial.check()
    filler.unlink()
    trial.analyze_to_the_end()
    return full


def _decide_for_ever():
    """Acknowledges and reopens the kept alarm, and renumbers the kept survey. Prints each name once it is stored."""
    workspace = Workspace.open()
    record = next(record for record in inspections.newest_first(workspace) if record.name == "Survey")
    scan = read_inspection(workspace, record, workspace.limits()).scan
    for number in range(sys.maxsize):
        who = f"Decider {os.getpid()}.{number}"
        if number % 2:
            correcting.mark(workspace, record, scan, 1.0, number, None, who)
        else:
            seen = next(case.handling for case in current_alarms(workspace) if case.alarm)
            state = handling.State.ACKNOWLEDGED if seen.state == handling.State.OPEN else handling.State.OPEN
            handling.act(workspace, seen, state, who, "A trial")
        os.write(1, f"{who}\n".encode())
        time.sleep(DECIDE_EVERY_S)


if __name__ == "__main__":
    _decide_for_ever()
