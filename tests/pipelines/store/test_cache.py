import errno
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.errors import InputError
from pipelines.store import cache, drafts
from pipelines.store.cache import Stage
from pipelines.store.workspace import WorkspaceError
from tests.builders import snapshot

STAGE = Stage.of("scan", 1, ["a"], {"reverse": False})


def make(out):
    (out / "table").write_text("whole")


@pytest.mark.parametrize(
    "other",
    [
        Stage.of("scan", 2, ["a"], {"reverse": False}),
        Stage.of("scan", 1, ["b"], {"reverse": False}),
        Stage.of("scan", 1, ["a"], {"reverse": True}),
        Stage.of("scan", 1, ["a"], {"reverse": False}, weights="w"),
    ],
)
def test_version_content_settings_and_weights_are_all_in_the_key(workspace, other):
    cache.build(workspace, STAGE, make)
    assert cache.is_cached(workspace, STAGE)
    assert not cache.is_cached(workspace, other)


def test_a_failed_stage_leaves_nothing(workspace):
    with pytest.raises(ZeroDivisionError):
        cache.build(workspace, STAGE, lambda out: (make(out), 1 / 0))
    assert snapshot(workspace.root) == {}


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "table").unlink(),
        lambda folder: (folder / "table").write_text("wh"),
        lambda folder: (folder / "table").write_text("wrong"),
        lambda folder: (folder / cache.MANIFEST).write_text("{"),
    ],
    ids=["missing", "cut", "same size", "manifest"],
)
def test_a_damaged_result_is_made_again(workspace, damage):
    cache.build(workspace, STAGE, make)
    damage(STAGE.folder(workspace))
    assert not cache.is_cached(workspace, STAGE)
    cache.build(workspace, STAGE, make)
    assert cache.is_cached(workspace, STAGE)


def test_damage_to_a_tile_is_found_whatever_its_size_and_time(workspace):
    cache.build(workspace, STAGE, lambda out: ((out / "wall").mkdir(), make(out / "wall")))
    tile = STAGE.folder(workspace) / "wall" / "table"
    written_ns = tile.stat().st_mtime_ns
    tile.write_text("wrong")
    os.utime(tile, ns=(0, written_ns + 10**9))
    assert not cache.is_cached(workspace, STAGE, quick=True)
    os.utime(tile, ns=(0, written_ns))
    assert not cache.is_cached(workspace, STAGE)


def test_of_runs_that_want_the_same_result_at_once_one_makes_it(workspace):
    made, waiters, all_waiting = [], set(), threading.Event()

    def waiting():
        waiters.add(threading.get_ident())
        drafts.sweep(workspace)
        if len(waiters) == 3:
            all_waiting.set()

    def run(_):
        cache.build(workspace, STAGE, lambda out: (make(out), made.append(all_waiting.wait(60))), waiting)
        return cache.is_cached(workspace, STAGE)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(4)))
    assert made == [True]
    assert list((workspace.root / drafts.FOLDER).iterdir()) == []


def stopped_by(workspace, fault):
    def half(out):
        make(cache.work_folder(out))
        (out / "half").touch()
        raise fault

    with pytest.raises((type(fault), WorkspaceError)):
        cache.build(workspace, STAGE, half)
    assert not cache.is_cached(workspace, STAGE)


def found_by_the_next_run(workspace):
    found = []
    drafts.sweep(workspace)
    cache.build(workspace, STAGE, lambda out: found.extend([*out.iterdir(), *cache.work_folder(out).iterdir()]))
    assert list((workspace.root / drafts.FOLDER).iterdir()) == []
    return [path.name for path in found]


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        (KeyboardInterrupt(), ["table"]),
        (MemoryError(), ["table"]),
        (OSError(errno.ENOSPC, "full"), ["table"]),
        (InputError("cut short"), []),
        (drafts.Cancelled(), []),
        (ZeroDivisionError(), []),
    ],
    ids=repr,
)
def test_finished_work_outlasts_an_interruption_and_nothing_else(workspace, fault, kept):
    stopped_by(workspace, fault)
    assert found_by_the_next_run(workspace) == kept


def test_work_that_nobody_took_up_is_removed(workspace, monkeypatch):
    stopped_by(workspace, KeyboardInterrupt())
    later_s = time.time() + drafts.STALE_AFTER_S + 1
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert found_by_the_next_run(workspace) == []


def test_a_run_that_cannot_use_the_kept_work_starts_afresh(workspace):
    stopped_by(workspace, KeyboardInterrupt())
    cache.build(workspace, STAGE, lambda out: [int(piece.read_text()) for piece in cache.work_folder(out).iterdir()])
    assert cache.is_cached(workspace, STAGE)
