import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pipelines.limits import default_limits
from pipelines.store import atomic
from pipelines.store.schema import FORMAT_VERSION
from pipelines.store.workspace import Workspace, WorkspaceError
from tests.builders import snapshot

HOLD_SCRATCH = """
import sys
from pipelines.store.workspace import Workspace
with Workspace.open().scratch() as folder:
    (folder / "spill").write_bytes(b"points")
    print("ready", flush=True)
    sys.stdin.read()
"""


def test_reading_creates_nothing(tmp_path):
    workspace = Workspace.open(tmp_path / "new")
    assert workspace.limits() == default_limits()
    assert not workspace.root.exists()


def test_a_newer_format_is_refused_untouched(workspace):
    with workspace.writing() as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = snapshot(workspace.root)
    with pytest.raises(WorkspaceError, match="Update Tunnelscope"):
        Workspace.open(workspace.root)
    assert snapshot(workspace.root) == before


def test_another_programs_database_is_refused_untouched(workspace):
    with closing(sqlite3.connect(workspace.database)) as database:
        database.execute("CREATE TABLE theirs (a)")
    before = snapshot(workspace.root)
    with pytest.raises(WorkspaceError, match="not Tunnelscope's"):
        Workspace.open(workspace.root)
    assert snapshot(workspace.root) == before


def test_a_damaged_database_gets_a_plain_message(workspace):
    workspace.database.write_bytes(b"not a database" * 100)
    with pytest.raises(WorkspaceError, match="cannot be used"):
        Workspace.open(workspace.root)


def test_a_failed_transaction_stores_nothing(workspace):
    with pytest.raises(ZeroDivisionError), workspace.writing() as database:
        database.execute("INSERT INTO digests VALUES ('a', 1, 1, 1, 'd')")
        raise ZeroDivisionError
    with workspace.reading() as database:
        assert database.execute("SELECT * FROM digests").fetchall() == []


@pytest.mark.parametrize("statement", ["DELETE FROM decisions", "UPDATE decisions SET value = ''"])
def test_decisions_are_append_only(workspace, statement):
    with workspace.writing() as database:
        database.execute("INSERT INTO decisions (inspection, kind, value, made_at) VALUES ('a', 'anchor', '{}', '')")
    with pytest.raises(WorkspaceError, match="append-only"), workspace.writing() as database:
        database.execute(statement)


def test_scratch_is_swept_once_its_owner_is_killed_and_not_before(workspace):
    with subprocess.Popen([sys.executable, "-c", HOLD_SCRATCH], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline().strip() == b"ready"
        workspace.sweep()
        assert b"points" in snapshot(workspace.root).values()
        run.kill()
        run.wait()
    workspace.sweep()
    assert list((workspace.root / "scratch").iterdir()) == []


def test_a_failed_write_keeps_the_old_file(tmp_path):
    atomic.write_text(tmp_path / "table.csv", "old")
    with pytest.raises(ZeroDivisionError), atomic.replacing(tmp_path / "table.csv") as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert snapshot(tmp_path) == {"table.csv": b"old"}


def test_saved_limits_are_read_back(workspace):
    limits = default_limits().model_copy(update={"intra_ring_mm": 7.5})
    workspace.save_limits(limits)
    assert Workspace.open(workspace.root).limits() == limits
