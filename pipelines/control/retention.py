"""Removes old live recordings, if the site asks for that. Findings and each alarm's raw frame always stay."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pipelines.control.alarms import current_alarms
from pipelines.errors import InputError
from pipelines.site import site_settings
from pipelines.store.live import live_runs
from pipelines.store.workspace import Workspace


def remove_old_recordings(workspace: Workspace) -> None:
    """A recording with an alarm that nobody has closed stays too, however old it is."""
    try:
        days = site_settings(workspace).keep_recordings_days
    except InputError:
        return
    if days is None:
        return
    needed = {case.handling.inspection for case in current_alarms(workspace)}
    for inspection, run in live_runs(workspace).items():
        with suppress(FileNotFoundError):  # deleted meanwhile
            due = run.video.exists() and (datetime.now(UTC) - run.last_heard_at()) / timedelta(days=1) > days
            if due and inspection not in needed and not run.is_running():
                # The recording first: on a full disk there is no room for the mark before that.
                run.video.unlink()
                run.removal_mark.touch()
