"""One look at each camera and service."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from pipelines.control.cameras import Watched, watcher_service
from pipelines.describe.route import describer, readiness
from pipelines.errors import InputError
from pipelines.site import Site, site_settings
from pipelines.store import jobs, outbox
from pipelines.store.workspace import Workspace
from pipelines.video.recorder import read_latest
from pipelines.video.scenes import Level
from serving import management
from serving.catalogue import ModelError
from serving.folder import ServerFolder
from serving.language.client import Served
from serving.language.launcher import Launched

WEBHOOK = "webhook"
CAMERA = "camera:"
# Shorter than the pause before a child is started again, so that every death is heard of.
DEAD_FOR_S = 2.0
# A reconnect, or TorchServe replacing one worker, takes less than this and is only a gap.
LOST_FOR_S = 5.0
ASK_WITHIN_S = 3.0
# A working watcher writes down a frame or a gap at least this often, beyond the wait between two frames.
HUNG_AFTER_S = 5.0
# The share of the site's low-disk mark under which the alarm is high.
NEARLY_FULL_SHARE = 0.2
# A receiver that is only restarting is back within this.
UNDELIVERED_FOR_S = 60.0


@dataclass(frozen=True)
class Check:
    """`level` is `none` if all is well, and `unknown` if that cannot be told. `brief` goes after `name`.

    Any other level is an alarm that says `what` and `place`, once it has held for `patience_s`.
    """

    service: str
    name: str
    brief: str
    level: Level = Level.NONE
    what: str = ""
    place: str = ""
    patience_s: float = DEAD_FOR_S


def camera_checks(camera: Watched) -> Iterator[Check]:
    """A camera that shows nothing is high: a fire in front of it would raise no alarm."""
    own, name = camera.record.id, camera.record.name
    if not camera.running:
        what = "The camera is no longer watched: its watch command has died"
        yield Check(watcher_service(own), name, "not watched", Level.HIGH, what, camera.label)
        yield Check(CAMERA + own, "", "", Level.UNKNOWN)
        return
    silent_s = (datetime.now(UTC) - camera.run.last_heard_at()).total_seconds()
    latest = read_latest(camera.run)
    if silent_s > HUNG_AFTER_S + 2 / camera.facts.fps:
        yield Check(CAMERA + own, name, "hung", Level.HIGH, "The camera's watch command has hung", camera.label)
    elif latest is None:
        yield Check(CAMERA + own, name, "starting", Level.UNKNOWN)
    elif unknown := latest.frame.unknown:
        yield Check(CAMERA + own, name, "blind", Level.HIGH, unknown.words, camera.label, LOST_FOR_S)
    else:
        yield Check(CAMERA + own, name, "watching")


def worker_check(workspace: Workspace) -> Check:
    if jobs.worker_is_alive(workspace):
        return Check("worker", "Worker", "running")
    return Check("worker", "Worker", "stopped", Level.MEDIUM, "The worker has stopped", "No new inspection is analysed")


def model_server_check(server: ServerFolder) -> Check:
    if management.is_ready(server, ASK_WITHIN_S):
        return Check("models", "Model server", "ready")
    place = server.fault() or "No picture is analysed"
    return Check("models", "Model server", "down", Level.MEDIUM, "The model server is down", place, LOST_FOR_S)


def language_server_check(workspace: Workspace) -> Check | None:
    """None where no server writes the scene reports. It is low, since no alarm depends on one."""
    try:
        if not isinstance(describer(workspace), Served | Launched):
            return None
        ready, _ = readiness(workspace)
    except (InputError, ModelError):
        ready = False
    if ready:
        return Check("language", "Language server", "ready")
    what, place = "The language server is down", "Scene reports are written from the masks alone"
    return Check("language", "Language server", "down", Level.LOW, what, place)


def disk_check(workspace: Workspace, site: Site) -> Check:
    free_gb = shutil.disk_usage(workspace.root).free / 1e9
    free = f"{free_gb:,.{1 if free_gb < 100 else 0}f} GB free"
    if free_gb >= site.low_disk_gb:
        return Check("disk", "Disk", free)
    nearly_full = free_gb < NEARLY_FULL_SHARE * site.low_disk_gb
    level, what = (Level.HIGH, "is nearly full") if nearly_full else (Level.MEDIUM, "is filling")
    return Check("disk", "Disk", free, level, f"The disk {what}", f"The workspace's disk had {free}")


def webhook_check(workspace: Workspace, site: Site) -> Check:
    if not site.webhook_url:
        return Check(WEBHOOK, "Webhook", "not set")
    waiting = outbox.backlog(workspace)
    brief = f"{waiting.count:,} waiting" if waiting.count else "nothing waiting"
    if waiting.since and (datetime.now(UTC) - waiting.since).total_seconds() > UNDELIVERED_FOR_S:
        return Check(WEBHOOK, "Webhook", brief, Level.MEDIUM, "Alarms are not reaching the webhook", waiting.fault)
    return Check(WEBHOOK, "Webhook", brief)


def site_checks(workspace: Workspace) -> list[Check]:
    """A slip in the settings must not stop the disk from being watched."""
    try:
        site = site_settings(workspace)
    except InputError as fault:
        what = "The site's settings cannot be read, so nothing goes to the webhook"
        return [disk_check(workspace, Site()), Check(WEBHOOK, "Settings", "unusable", Level.MEDIUM, what, str(fault))]
    return [disk_check(workspace, site), webhook_check(workspace, site)]
