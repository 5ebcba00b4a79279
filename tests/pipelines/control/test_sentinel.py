"""Outages, the webhook and retention."""

import os
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pipelines.control.alarms import current_alarms
from pipelines.control.cameras import watched_cameras
from pipelines.control.handling import State, act
from pipelines.control.health import language_server_check
from pipelines.control.retention import trim_old_recordings
from pipelines.control.sentinel import Sentinel, latest_checks
from pipelines.control.webhook import deliver
from pipelines.errors import InputError
from pipelines.sources import source_of
from pipelines.store import inspections, jobs, outbox
from pipelines.store.live import REMOVED
from pipelines.video.frames import Frame, Unknown, as_line
from pipelines.video.read import open_recording
from pipelines.video.recorder import recording
from pipelines.video.stills import still
from serving.folder import ServerFolder
from tests.alarms import raised, stored_run
from tests.receiver import TOKEN, receiver
from tests.waiting import eventually


def configure(workspace, text=""):
    """With a low-disk mark that this machine's own disk cannot reach, unless `text` gives one."""
    with workspace.writing():
        (workspace.root / "site.toml").write_text(text + "\nlow_disk_gb = 1e-9" * ("low_disk" not in text))


def sentinel(workspace, server=None):
    """Returns what makes it look for that many seconds of its own clock, and gives the alarms."""
    now_s = [0]
    looking = Sentinel(workspace, server, lambda: now_s[0])

    def look(seconds=6):
        for _ in range(seconds):
            now_s[0] += 1
            looking.look()
        return current_alarms(workspace)

    return look


def shows(run, unknown=None, age_s=0):
    run.latest.write_bytes(f"{time.time()}\n".encode() + as_line(Frame(1, None, unknown=unknown)))
    os.utime(run.latest, (time.time() - age_s,) * 2)


def test_a_camera_that_keeps_failing_is_one_alarm_and_only_a_person_closes_it(workspace):
    configure(workspace)
    (_, run), look, other = stored_run(workspace, ended_at=None), sentinel(workspace), sentinel(workspace)

    def lose():
        shows(run, Unknown.NO_SIGNAL)
        (case,) = look()
        return case

    def recover():
        shows(run)
        (case,) = look()
        return case

    with run.lock():
        shows(run, Unknown.NO_SIGNAL)
        assert look(3) == []
        lost = lose()
        assert (lost.what, lost.where, lost.handling.level) == ("No picture from the camera", "Line 2, Robot", "high")
        assert other() == [lost] and outbox.backlog(workspace).count == 1
        with pytest.raises(InputError, match="has not ended"):
            act(workspace, lost.handling, State.RESOLVED, "Ana", "Probably fine")
        act(workspace, lost.handling, State.ACKNOWLEDGED, "Ana")
        assert recover().outage.ended_at

        again = lose()
        assert again.handling.state == State.OPEN
        act(workspace, again.handling, State.SHELVED, "Ana", "Loose plug", shelf=timedelta(hours=1))
        recover()
        assert lose().handling.state == State.SHELVED
        act(workspace, recover().handling, State.RESOLVED, "Ana", "Plug replaced")
        assert look() == []

        shows(run, age_s=60)
        assert "hung" in look()[0].what


@pytest.mark.parametrize("remedy", ["watched again", "dismissed"])
def test_a_dead_watch_is_an_alarm_and_its_camera_stays_in_sight(workspace, remedy):
    configure(workspace)
    (dead, run), look = stored_run(workspace, ended_at=None), sentinel(workspace)
    stored_run(workspace, ended_at=None, demo=True, camera="replay")
    stored_run(workspace, started_at=datetime.now(UTC) - timedelta(seconds=1))  # another channel of that recorder
    shows(run, age_s=0.5)
    (case,) = look()
    assert "no longer watched" in case.what and [it.record.id for it in watched_cameras(workspace)] == [dead]
    if remedy == "dismissed":
        act(workspace, case.handling, State.DISMISSED, "Ana", "The robot is in the shop")
    else:
        stored_run(workspace)
    assert all(it.outage.ended_at for it in look()) and watched_cameras(workspace) == []


def test_services_may_take_time_to_start_but_not_stop(workspace, tmp_path):
    configure(workspace)
    server = ServerFolder(tmp_path)
    look = sentinel(workspace, server)
    assert look() == [] and [it.brief for it in latest_checks(workspace)][:2] == ["starting", "starting"]
    with jobs.worker_lock(workspace):
        assert look() == []
    server.fault_file.write_text("TorchServe needs Java")
    assert {(case.what, case.where) for case in look()} == {
        ("The worker has stopped", "No new inspection is analysed"),
        ("The model server is down", "TorchServe needs Java"),
    }
    # The sentinel of a `watch` knows nothing of these, so it does not end them.
    assert not any(case.outage.ended_at for case in sentinel(workspace)())


def test_a_filling_disk_breaks_its_shelf_when_it_is_nearly_full(workspace):
    status, look = os.statvfs(workspace.root), sentinel(workspace)
    free_gb = status.f_bavail * status.f_frsize / 1e9
    configure(workspace, f"low_disk_gb = {2 * free_gb}")
    (case,) = look()
    assert (case.what, case.handling.level) == ("The disk is filling", "medium")
    act(workspace, case.handling, State.SHELVED, "Ana", "A new one is ordered", shelf=timedelta(days=1))
    configure(workspace, f"low_disk_gb = {20 * free_gb}")
    (case,) = look()
    assert (case.handling.level, case.handling.state) == ("high", State.OPEN)


@pytest.mark.parametrize("status", [503, 307])
def test_a_message_is_tried_until_it_is_accepted_and_a_failing_webhook_is_an_alarm(workspace, monkeypatch, status):
    monkeypatch.setattr("pipelines.control.health.UNDELIVERED_FOR_S", 0)
    with receiver() as hook:
        hook.status = status
        configure(workspace, f'webhook_url = "{hook.url.replace("//", "//user:p%40ss@")}"')
        raised(workspace, stored_run(workspace)[0], message={"text": "Seepage"})
        deliver(workspace)
        failing = sentinel(workspace)()[0]
        assert (failing.where, outbox.backlog(workspace).count) == (f"It answers with status {status}", 1)
        hook.status = 200
        eventually(lambda: deliver(workspace) or hook.messages)
    assert hook.messages == hook.refused and hook.headers["Authorization"] == "Basic dXNlcjpwQHNz"
    assert outbox.backlog(workspace).count == 0 and TOKEN.encode() not in workspace.database.read_bytes()


def test_a_message_outlasts_a_killed_sender_broken_settings_and_a_receiver_that_is_down(workspace):
    raised(workspace, stored_run(workspace)[0], message={"text": "Seepage"})
    assert outbox.claim(workspace, for_s=0.2) and not outbox.claim(workspace, for_s=0.2)
    with receiver() as hook:
        pass
    configure(workspace, f"webhook_url = {hook.url}")
    deliver(workspace)
    assert TOKEN not in repr(broken := sentinel(workspace)()) and "settings cannot be read" in broken[0].what
    configure(workspace, f'webhook_url = "{hook.url}"')
    eventually(lambda: deliver(workspace) or outbox.backlog(workspace).fault)
    assert outbox.backlog(workspace).fault == "It cannot be reached, or does not answer in time"


def test_a_webhook_that_is_set_later_gets_no_old_alarms(workspace):
    raised(workspace, stored_run(workspace)[0], message={"text": "Seepage"})
    deliver(workspace)
    assert outbox.backlog(workspace).count == 0


def test_a_language_server_that_cannot_be_used_is_a_low_alarm(workspace, monkeypatch):
    configure(workspace)
    monkeypatch.delenv("TUNNELSCOPE_LANGUAGE_MODEL", raising=False)
    with receiver() as no_such_server:
        monkeypatch.setenv("TUNNELSCOPE_VLLM_URL", no_such_server.url)
        assert language_server_check(workspace).level == "low"
    monkeypatch.setenv("TUNNELSCOPE_LANGUAGE_MODEL", "none")
    assert language_server_check(workspace) is None


def test_retention_frees_only_old_recordings_and_keeps_all_that_shows_a_hazard(workspace):
    runs = {name: stored_run(workspace) for name in ("quiet", "open", "running", "recent")}
    raised(workspace, runs["open"][0])
    # Two minutes in which the picture's brightness tells the time, with seepage from 60 to 70 s.
    closed, run = runs["closed"] = stored_run(workspace, "." * 300 + "s" * 50 + "." * 250)
    with recording(run, (32, 32)) as recorder:
        for time_s in range(120):
            recorder.add(Frame(time_s, None), np.full((32, 32, 3), 2 * time_s, np.uint8), 0)
    evidence = raised(workspace, closed, time_s=60.2).evidence
    act(workspace, current_alarms(workspace)[0].handling, State.RESOLVED, "Ana", "Sealed")
    for name, (_, own) in runs.items():
        shows(own, age_s=86_400 * (29 if name == "recent" else 31))

    def freed():
        with runs["running"][1].lock():
            trim_old_recordings(workspace)
        return [name for name, (_, own) in runs.items() if REMOVED in own.notes()]

    assert freed() == []
    configure(workspace, "keep_recordings_days = 30")
    assert freed() == ["quiet", "closed"]
    assert [name for name, (_, own) in runs.items() if not own.video.exists()] == ["quiet"] and evidence.exists()
    with open_recording(run.video) as trimmed:
        times_s = {round(frame.time) for frame in trimmed.frames()}
    assert {0, *range(50, 80)} <= times_s and not times_s & {*range(20, 30), *range(100, 120)}
    source = source_of(workspace, inspections.find(workspace, closed), 0)
    assert still(source, 65).mean() == pytest.approx(130, abs=3)
