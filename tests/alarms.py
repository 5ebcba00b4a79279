"""Live runs and their alarms, stored as `watch` stores them but with no camera."""

from datetime import UTC, datetime

from pipelines.request import Request
from pipelines.store import inspections
from pipelines.store.inspections import Input
from pipelines.store.live import Alarm, LiveRun, RunFacts, add_alarm, live_runs
from pipelines.video.frames import FRAMES_FILE, as_line
from tests.footage import frames


def stored_run(workspace, pattern=".", **facts):
    """Returns the inspection's id and the run, which has ended unless `ended_at` is None."""
    run, now = LiveRun.create(workspace), datetime.now(UTC)
    usual = {"camera": "rtsp://cam.invalid", "started_at": now, "ended_at": now}
    run.save(RunFacts(**usual | facts, fps=5, model="model", simulated=False))
    (run.folder / FRAMES_FILE).write_bytes(b"".join(map(as_line, frames(pattern))))
    run.video.write_bytes(b"video")
    request = Request(files=(run.folder,), name="Robot", line="Line 2")
    with workspace.writing() as database:
        return inspections.save(workspace, database, request, [Input(run.folder, "live", run.folder.name, 0)], []), run


def raised(workspace, inspection, event="seepage-1-0", level="low", time_s=0.2, message=None):
    evidence = live_runs(workspace)[inspection].folder / f"{event}-{level}.jpg"
    evidence.write_bytes(b"frame")
    alarm = Alarm(
        event, event.split("-")[0], level, "left", None, time_s, 12915.2, 12921.6, evidence, datetime.now(UTC), 1
    )
    add_alarm(workspace, inspection, alarm, message)
    return alarm
