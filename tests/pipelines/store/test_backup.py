import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.store import backup, decisions, inspections, jobs, removal
from pipelines.store.backup import back_up
from pipelines.store.live import LiveRun, alarms_of
from pipelines.store.restore import restore
from pipelines.store.workspace import Workspace, WorkspaceError
from tests.builders import snapshot
from tests.kept import unpack_format_1

NAMES = ["Night watch", "Robot run", "Survey"]


@pytest.fixture
def workspace(workspace):
    return Workspace.open(unpack_format_1(workspace.root))


@pytest.fixture
def file(workspace, tmp_path):
    back_up(workspace, tmp_path / "备份 1.zip")
    return tmp_path / "备份 1.zip"


def readable(workspace):
    records = inspections.newest_first(workspace)
    assert all(alarm.evidence.is_file() for record in records for alarm in alarms_of(workspace, record.id).values())
    return [read_inspection(workspace, record, workspace.limits()).record.name for record in records]


def named(workspace, name):
    return next(record for record in inspections.newest_first(workspace) if record.name == name)


def notes(workspace):
    with workspace.reading() as database:
        return [made.value["n"] for made in decisions.history(database, "any", "note")]


def lasting(workspace):
    return {name: content for name, content in snapshot(workspace.root).items() if not name.endswith(".lock")}


def test_a_backup_made_while_decisions_are_written_restores_elsewhere(workspace, tunnelscope, tmp_path):
    done, stored = threading.Event(), []

    def write():
        while not done.wait(0.01):
            decisions.decide(workspace, "any", "note", {"n": len(stored)})
            stored.append(len(stored))

    decisions.decide(workspace, "any", "note", {"n": -1})
    (writer := threading.Thread(target=write)).start()
    made = tunnelscope("backup", tmp_path / "b.zip")
    done.set()
    writer.join()
    assert "3 inspections" in made.stdout, made.stderr
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0
    assert notes(workspace) == [-1, *stored]
    assert tunnelscope("restore", tmp_path / "b.zip", "--into", tmp_path / "new").returncode == 0
    new = Workspace.open(tmp_path / "new")
    assert (readable(new), new.limits()) == (NAMES, workspace.limits())
    assert notes(new) == [-1, *stored][: max(len(notes(new)), 1)]
    assert named(new, "Robot run").inputs[0].path.is_file()


def test_a_restore_under_a_running_worker_keeps_what_it_replaces(workspace, file):
    removal.delete(workspace, named(workspace, "Night watch"), "Tester")
    decisions.decide(workspace, "any", "note", {"n": 1})
    job = jobs.submit(workspace, "analysis", "{}", "Later")
    with pytest.raises(InputError, match="--replace"):
        restore(workspace, file, replace=False)
    with jobs.worker_lock(workspace), closing(sqlite3.connect(workspace.database)) as other:
        aside = restore(workspace, file, replace=True)
        assert other.execute("SELECT count(*) FROM inspections").fetchone() == (3,)
    assert (readable(workspace), notes(workspace)) == (NAMES, [])
    assert jobs.submit(workspace, "analysis", "{}", "Next") > job
    restore(workspace, aside, replace=True)
    assert (readable(workspace), notes(workspace), workspace.limits().inter_ring_mm) == (NAMES[1:], [1], 8)


def test_a_restore_mends_a_ruined_workspace(workspace, file):
    next(workspace.root.glob("stages/scan/*/rings.parquet")).write_text("ruined")
    shutil.rmtree(workspace.root / "live")
    workspace.database.write_bytes(b"ruined" * 1000)
    with pytest.raises(WorkspaceError, match="tunnelscope restore"):
        Workspace.open(workspace.root)
    restore(workspace, file, replace=True)
    assert readable(workspace) == NAMES


def newer(file):
    with zipfile.ZipFile(file) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    content["workspace.sqlite"] = content["workspace.sqlite"][:63] + b"\x7f" + content["workspace.sqlite"][64:]
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-500]), "damaged"),
        (
            lambda file: file.write_bytes((whole := file.read_bytes())[: 10**6] + b"bad!" + whole[10**6 + 4 :]),
            "damaged",
        ),
        (lambda file: zipfile.ZipFile(file, "w").close(), "not a Tunnelscope backup"),
        (newer, "newer Tunnelscope"),
    ],
    ids=["cut", "same size", "another zip", "newer"],
)
def test_a_bad_backup_changes_nothing(workspace, file, spoil, words):
    spoil(file)
    before = lasting(workspace)
    with pytest.raises(InputError, match=words):
        restore(workspace, file, replace=True)
    assert lasting(workspace) == before


def test_a_watched_camera_is_backed_up_and_is_neither_replaced_nor_deleted(workspace, tmp_path):
    record = named(workspace, "Night watch")
    with LiveRun(record.inputs[0].path).lock():
        back_up(workspace, tmp_path / "b.zip", results=False)
        with pytest.raises(InputError, match="being watched"):
            restore(workspace, tmp_path / "b.zip", replace=True)
        with pytest.raises(InputError, match="being watched"):
            removal.delete(workspace, record, "Tester")
    restore(new := Workspace.at(tmp_path / "new"), tmp_path / "b.zip", replace=False)
    assert len(read_inspection(new, named(new, "Night watch"), new.limits()).footage[0].frames) == 25
    assert not (new.root / "stages").exists()


def test_nothing_is_deleted_under_a_backup_and_no_file_is_overwritten(workspace, file, monkeypatch):
    monkeypatch.setattr(backup, "WAIT_S", 0)
    with backup.holding_files(workspace), pytest.raises(WorkspaceError, match="being backed up"):
        removal.delete(workspace, named(workspace, "Survey"), "Tester")
    with pytest.raises(InputError, match="already exists"):
        back_up(workspace, file)
