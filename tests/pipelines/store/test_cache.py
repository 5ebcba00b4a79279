import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.store import cache
from pipelines.store.cache import Stage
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


def test_runs_that_make_the_same_result_at_once_all_succeed(workspace):
    together = threading.Barrier(4)

    def run(_):
        cache.build(workspace, STAGE, lambda out: (make(out), workspace.sweep(), together.wait(60)))

    with ThreadPoolExecutor(together.parties) as pool:
        list(pool.map(run, range(together.parties)))
    assert cache.is_cached(workspace, STAGE)
    assert list((workspace.root / "scratch").iterdir()) == []
