"""Keeps watch beside `serve` and `watch`. Several may run on one workspace, and none repeats another's work."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pipelines.control import health, webhook
from pipelines.control.cameras import watched_cameras
from pipelines.control.health import Check
from pipelines.control.retention import trim_old_recordings
from pipelines.faults import explain
from pipelines.store import outages, outbox
from pipelines.store.workspace import Workspace
from pipelines.video.scenes import Level
from serving.folder import ServerFolder
from serving.launcher import READY_WITHIN_S

CHECK_EVERY_S = 1.0
DELIVER_EVERY_S = 0.25
LANGUAGE_EVERY_S = 10.0
TRIM_EVERY_S = 600.0
# Older checks than this say nothing about now.
STALE_AFTER_S = 15.0
# So that one lucky frame does not end an outage.
WELL_FOR_S = 2.0

_latest: dict[Path, tuple[float, list[Check]]] = {}


def latest_checks(workspace: Workspace) -> list[Check]:
    """This process's, or none if they are stale. Kept in memory, so that they still show when the disk is full."""
    checked_s, checks = _latest.get(workspace.root, (0.0, []))
    return checks if time.monotonic() - checked_s < STALE_AFTER_S else []


def keep_watch(
    workspace: Workspace, server: ServerFolder | None, leaving: threading.Event, complain: Callable[[str], None]
) -> None:
    """Until `leaving` is set. With `server` it also answers for that and for the worker, as `serve` does."""

    def repeat(duty: Callable[[], object], every_s: float) -> None:
        failing = False
        while not leaving.is_set():
            try:
                duty()
                failing = False
            except Exception as fault:
                if not failing:
                    complain(explain(fault))
                failing = True
            leaving.wait(every_s)

    def beside(duty: Callable[[], object], every_s: float) -> threading.Thread:
        thread = threading.Thread(target=repeat, args=(duty, every_s), daemon=True)
        thread.start()
        return thread

    # A thread each, so that nothing slow holds up a camera's check.
    sentinel = Sentinel(workspace, server)
    courier = beside(lambda: webhook.deliver(workspace), DELIVER_EVERY_S)
    beside(lambda: trim_old_recordings(workspace), TRIM_EVERY_S)
    if server:
        beside(sentinel.ask_language_server, LANGUAGE_EVERY_S)
    repeat(sentinel.look, CHECK_EVERY_S)
    courier.join()
    try:
        webhook.deliver(workspace)  # an alarm of the last moment
    except Exception as fault:
        complain(explain(fault))


class Sentinel:
    """Turns checks that keep failing into outages, and ends those that are over."""

    def __init__(
        self, workspace: Workspace, server: ServerFolder | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._workspace, self._server, self._clock = workspace, server, clock
        self._started_s = clock()
        self._has_worked: set[str] = set()
        self._since_s: dict[tuple[str, Level], float] = {}
        self._language: Check | None = None

    def ask_language_server(self) -> None:
        self._language = health.language_server_check(self._workspace)

    def look(self) -> None:
        workspace = self._workspace
        cameras = (camera for camera in watched_cameras(workspace) if not camera.facts.demo)
        checks = [check for camera in cameras for check in health.camera_checks(camera)]
        if self._server:
            checks.append(self._once_started(health.model_server_check(self._server), bool(self._server.fault())))
            checks.append(self._once_started(health.worker_check(workspace)))
        if language := self._language:
            checks.append(self._once_started(language))
        checks += health.site_checks(workspace)
        _latest[workspace.root] = time.monotonic(), checks
        self._record(checks)

    def _once_started(self, check: Check, failed_to: bool = False) -> Check:
        if check.level == Level.NONE:
            self._has_worked.add(check.service)
        if failed_to or check.service in self._has_worked or self._clock() - self._started_s > READY_WITHIN_S:
            return check
        return replace(check, level=Level.UNKNOWN, brief="starting")

    def _record(self, checks: Sequence[Check]) -> None:
        with self._workspace.reading() as database:
            lasting = outages.lasting(database)
        # A camera's service is gone once nobody answers for it. Another process may answer for the others.
        gone = {service for service in lasting if ":" in service} - {check.service for check in checks}
        checks, now_s = [*checks, *(Check(service, "", "") for service in gone)], self._clock()
        self._since_s = {key: self._since_s.get(key, now_s) for key in ((it.service, it.level) for it in checks)}
        for check in checks:
            patience_s = WELL_FOR_S if check.level == Level.NONE else check.patience_s
            if now_s - self._since_s[check.service, check.level] >= patience_s and _is_news(check, lasting):
                self._store(check)

    def _store(self, check: Check) -> None:
        with self._workspace.writing() as database:
            # Asked again under the lock: another process may have just done this.
            if not _is_news(check, outages.lasting(database)):
                return
            if check.level == Level.NONE:
                outage = outages.end(database, check.service)
            else:
                outage = outages.begin(database, check.service, check.level, check.what, check.place)
            if check.service != health.WEBHOOK:
                outbox.queue(database, webhook.outage_message(outage))


def _is_news(check: Check, lasting: dict[str, outages.Outage]) -> bool:
    if check.level in (Level.NONE, Level.UNKNOWN):
        return check.level == Level.NONE and check.service in lasting
    return check.service not in lasting or check.level.rank > Level(lasting[check.service].level).rank
