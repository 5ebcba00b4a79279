"""Deleting an inspection, and freeing the cached results that nothing shows any more."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pipelines.errors import InputError
from pipelines.store import decisions, jobs
from pipelines.store.backup import holding_files
from pipelines.store.cache import Stage
from pipelines.store.inspections import Record, row_of
from pipelines.store.live import LiveRun
from pipelines.store.placing import DELETED, Placing
from pipelines.store.workspace import Workspace, WorkspaceError

# So that undoing a correction, or going back to an earlier setting, is usually instant.
FORMER_SCANS_KEPT = 2


def delete(workspace: Workspace, record: Record, who: str) -> None:
    """Its results, its uploaded copies, and a live run's recording and alarms go. Files given by path are not touched.

    Its decisions stay, with one more that says who deleted it.
    """
    from pipelines.store.derived import forget

    runs = [item.path for item in record.inputs if item.kind == "live" and item.path.is_dir()]
    if any(LiveRun(run).is_running() for run in runs):
        raise InputError("This camera is still being watched. Stop it before you delete its run.")
    with workspace.scratch() as rubbish, holding_files(workspace):
        with workspace.writing() as database:
            pins = Placing(workspace, database, row_of(database, record.id)).pinned_places()
            stages = database.execute(
                """SELECT stage, key FROM results WHERE inspection = :id
                UNION SELECT stage, key FROM former_results WHERE inspection = :id""",
                {"id": record.id},
            ).fetchall()
            for table in ("alarms", "results", "former_results", "inputs"):
                database.execute(f"DELETE FROM {table} WHERE inspection = ?", (record.id,))
            database.execute("DELETE FROM inspections WHERE id = ?", (record.id,))
            jobs.call_off(database, record.id)
            decisions.append(database, record.id, DELETED, {"name": record.name, "pins": pins}, who)
        # Only once that is stored: a kill then leaves files too many, never an inspection without its recording.
        for run in runs:
            if run.parent == workspace.root / "live":
                run.rename(rubbish / run.name)
        _free(workspace, stages, rubbish)
        jobs.drop_unused_files(workspace)
    forget(workspace, record.id)


def free_former_scans(workspace: Workspace, inspection: str) -> None:
    """Each round of corrections makes a whole new result, and the older ones would fill the disk."""
    # During a backup they are left for the next time.
    with suppress(WorkspaceError), workspace.scratch() as rubbish, holding_files(workspace):
        with workspace.writing() as database:
            stages = database.execute(
                """DELETE FROM former_results WHERE rowid IN (
                    SELECT rowid FROM former_results WHERE inspection = ? AND stage = 'scan'
                    ORDER BY rowid DESC LIMIT -1 OFFSET ?
                ) RETURNING stage, key""",
                (inspection, FORMER_SCANS_KEPT),
            ).fetchall()
        _free(workspace, stages, rubbish)


def _free(workspace: Workspace, stages: Iterable[sqlite3.Row], rubbish: Path) -> None:
    """Under the database's lock, so that no run stores an inspection on a result that is on its way out."""
    with workspace.writing() as database:
        used = database.execute("SELECT stage, key FROM results UNION SELECT stage, key FROM former_results")
        for name, key in set(map(tuple, stages)) - set(map(tuple, used)):
            if (folder := Stage(name, 0, key).folder(workspace)).is_dir():
                folder.rename(rubbish / f"{name}-{key}")
