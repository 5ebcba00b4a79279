"""The faults other than kills, each done to `analyze`."""

import os
import signal
from contextlib import suppress

import psutil

from pipelines.inspection import ResultsUnavailableError
from pipelines.store import cache, decisions
from pipelines.store.workspace import WorkspaceError
from tests.faults.processes import alive, family, until
from tests.faults.trial import NAME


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
