"""The operator's job, in real browsers, with the real server, worker, TorchServe, camera stream and webhook."""

import re
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from pipelines.control.hazards import hazard_states
from pipelines.inspection import read_inspection
from pipelines.request import Request
from pipelines.run import run_inspection
from pipelines.store import inspections
from pipelines.video.stills import still
from tests.builders import snapshot
from tests.cameras import PASSWORD, camera
from tests.footage import corridor, write_clip
from tests.receiver import TOKEN, receiver
from tests.waiting import child_running, eventually, has_ended

AWKWARD_NAME = "<img src=x> **cam**"
AWKWARD_NOTE = "=1+1 <b>now</b> [see](x) :red[it]"
ANA = "<i>Ana</i> *A*"
# Playwright's own scripts count as a click, so the browser's refusal is played: no sound until a real one. Tones are
# counted as they start.
SOUND = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...given) { window.tones++; start.apply(this, given); };
window.AudioContext = class extends AudioContext { constructor() { super(); this.suspend(); } };
"""


@contextmanager
def watching(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def begin(row, verb):
    """Returns the dialog."""
    row.page.wait_for_timeout(700)  # a row that has just moved takes no click
    row.get_by_role("button", name=verb, exact=True).click()
    return row.page.get_by_role("dialog")


def finish(dialog, verb, **fields):
    for label, text in fields.items():
        dialog.get_by_role("textbox", name=label.replace("_", " ")).fill(text)
    dialog.get_by_role("button", name=verb, exact=True).click()


def test_two_operators_take_a_fire_from_its_alarm_to_the_handover(server, visit, command, workspace):
    clips = {"clear": corridor(False), "fire": corridor(True)}
    with receiver() as hook, camera("rtsp", clips, fps=5, simulated=False) as source:
        (workspace.root / "site.toml").write_text(
            f'time_zone = "Asia/Tokyo"\nwebhook_url = "{hook.url}"\nlow_disk_gb = 0.001'
        )
        ana, bo = visit("/live"), visit("/add")
        bo.add_init_script(SOUND)
        bo.reload()
        expect(ana.get_by_text("No camera is being watched")).to_be_visible()
        now, veil, bar = ana.locator(".now"), ana.locator(".veil"), bo.locator(".bar")
        place = "--line", "Line 2", "--start-chainage", "K2+000", "--speed", "0"
        with watching(command, "watch", source.url, "--name", AWKWARD_NAME, "--fps", "3", *place) as watch:
            expect(now).to_contain_text("None detected")
            expect(ana.locator(".camera h2")).to_have_text(AWKWARD_NAME)
            expect(ana.locator(".health")).to_contain_text("Model server: ready")
            watcher = psutil.Process(watch.pid)
            command_lines = [process.cmdline() for process in (watcher, *watcher.children(recursive=True))]

            # The alarm reaches someone on another page, and a webhook that fails at first.
            hook.status, source.showing = 500, "fire"
            expect(bar).to_contain_text("Flame on the left · Line 2, K1+994 to K2+006")
            source.showing = "clear"
            assert bo.evaluate("tones") == 0
            bar.get_by_text("This browser blocks the alarm's sound").click()
            bo.wait_for_function("tones > 0")
            eventually(lambda: hook.refused)
            hook.status = 200
            bar.get_by_role("button", name="Open the control room").click()
            anas, bos = (page.locator(".alarm", has_text="Flame on the left") for page in (ana, bo))
            expect(now).to_contain_text("None detected")
            expect(anas).to_contain_text("Not acknowledged")
            expect(anas.locator("img")).to_have_js_property("naturalWidth", 320)

            # Bo starts to dismiss it, and Ana gets there first.
            dismissing = begin(bos, "Dismiss")
            dismissing.get_by_label("Why").fill("A lamp")
            finish(begin(anas, "Assign"), "Assign", Your_name=ANA, To_whom="Crew 3", Note=AWKWARD_NOTE)
            expect(bos).to_contain_text("Assigned to Crew 3")
            expect(bar).to_be_hidden()
            finish(dismissing, "Dismiss", Your_name="Bo")
            expect(dismissing.get_by_role("alert")).to_contain_text(f"Nothing was changed: {ANA} has assigned it")
            expect(dismissing.get_by_label("Why")).to_have_value("A lamp")
            bo.keyboard.press("Escape")
            expect(bos).to_contain_text(re.compile(rf"{re.escape(ANA)} assigned it .* JST: {re.escape(AWKWARD_NOTE)}"))
            finish(begin(bos, "Resolve"), "Resolve", Why="Put out")
            expect(anas).to_have_count(0)
            bo.close()

            # A stalled camera, a dead worker and a dead watch are alarms, and never an all-clear.
            source.showing = "stall"
            child_running(server.process, "pipelines.worker").kill()
            expect(veil).to_have_text("No picture from the camera")
            expect(now).to_contain_text("Unknown")
            expect(ana.locator(".stale .age")).to_have_text(re.compile(r"\d s"))
            lost = ana.locator(".alarm.high", has_text="No picture from the camera")
            expect(lost).to_contain_text("not yet over")
            finish(begin(ana.locator(".alarm", has_text="The worker has stopped"), "Shelve"), "Shelve", Why="Restarts")
            expect(ana.locator(".alarm.shelved")).to_contain_text("Shelved until")
            begin(lost, "Acknowledge")
            expect(lost.locator(".status")).to_have_text("Acknowledged")
            watch.kill()
            expect(veil).to_have_text("This camera is no longer being watched")
            expect(ana.locator(".bar")).to_contain_text("its watch command has died")
            printed = watch.stdout.read()
        eventually(lambda: any("has died" in message["text"] for message in hook.messages))
        eventually(lambda: hook.refused[0] in hook.messages)
    assert hook.refused[0]["text"] == "High: Flame on the left. Line 2, K1+994 to K2+006."
    assert printed.count("ALARM high: Flame on the left") == 1
    seen = ana.locator(".view", has=ana.locator(".health")).inner_text()

    ana.get_by_text("Handover", exact=True).click()
    ana.get_by_label("Note for the next shift").fill(AWKWARD_NOTE)
    ana.get_by_role("button", name="Leave the note").click()
    expect(ana.locator(".ts-notice").first).to_contain_text(AWKWARD_NOTE + ANA)
    expect(ana.locator(".ts-notice", has_text="High: Flame")).to_contain_text("Bo resolved it")
    with ana.expect_download() as download:
        ana.get_by_role("button", name="Download as text").click()
    assert f"  * {AWKWARD_NOTE}\n" in download.value.path().read_text(encoding="utf-8")

    # The killed run opens like any other inspection, with its recording.
    ana.get_by_text("Closed", exact=True).click()
    anas.get_by_role("button", name="Show").click()
    expect(ana.get_by_text("The live run was interrupted")).to_be_visible()
    expect(ana.locator("video")).to_have_js_property("videoWidth", 320)
    inspection = read_inspection(workspace, inspections.newest_first(workspace)[0], workspace.limits())
    (footage,) = inspection.footage
    assert still(footage.source, footage.events[0].event.start_s).shape == (240, 320, 3)
    assert hazard_states(workspace, inspection)[footage.events[0].id] == "resolved"
    server.process.terminate()
    said = f"{printed} {command_lines} {seen} {hook.messages} {server.process.stdout.read()}"
    assert PASSWORD not in said and TOKEN not in said
    holding = [
        name for name, held in snapshot(workspace.root).items() if PASSWORD.encode() in held or TOKEN.encode() in held
    ]
    assert holding == ["site.toml"]


@pytest.mark.slow
def test_a_recorded_fire_is_closed_without_a_sound_and_replayed_as_a_demo(server, visit, workspace, tmp_path):
    clip = write_clip(tmp_path / "run.mp4", corridor(True) * 60)
    options = {"fps": 0.2, "describe": False}
    stored = run_inspection(workspace, Request(files=(clip,), options=options), lambda *_: None)
    page = visit(f"/live?view=recorded&id={stored}")
    fire = page.locator(".alarm", has_text="Flame on the left")
    expect(fire.locator("img")).to_have_js_property("naturalWidth", 320)
    finish(begin(fire, "Dismiss"), "Dismiss", Your_name="Ana", Why="A drill")
    expect(fire.locator(".status")).to_have_text("Dismissed")
    expect(page.locator(".bar .level")).to_be_empty()

    fire.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Replay as live").click()
    expect(page.locator(".camera .stamp")).to_have_text("Demo")
    expect(fire.locator(".mark")).to_have_text("Demo")
    expect(page.locator(".bar")).to_contain_text("High alarm (Demo)")
    page.get_by_role("button", name="Stop the replay").click()
    expect(page.locator(".veil")).to_have_text("This camera is no longer being watched")
    expect(page.locator(".alarm", has_text="watch command")).to_have_count(0)

    server.process.terminate()
    expect(page.locator(".alarms .lost")).to_contain_text("No answer from Tunnelscope since")
    expect(page.locator(".health")).to_contain_text("Services: unknown")


def test_watch_starts_its_own_model_server_and_ends_cleanly_on_ctrl_c(command, workspace, tmp_path, monkeypatch):
    with camera("http", {"fire": corridor(True)}) as source, receiver() as hook:
        (workspace.root / "site.toml").write_text(f'webhook_url = "{hook.url}"')
        monkeypatch.setenv("TUNNELSCOPE_CAMERA_URL", source.url)
        with watching(command, "watch", "--out", tmp_path) as watch:
            assert any("ALARM high: Flame" in line for line in watch.stdout)
            started = psutil.Process(watch.pid).children(recursive=True)
            assert not any(PASSWORD in str(process.environ()) for process in started)
            watch.send_signal(signal.SIGINT)
            assert watch.wait(60) == 0
    assert "flame" in [message.get("class") for message in hook.messages]
    assert "flame,high" in (tmp_path / "hazards.csv").read_text()
    eventually(lambda: all(map(has_ended, started)))
    (footage,) = read_inspection(workspace, inspections.newest_first(workspace)[0], workspace.limits()).footage
    assert footage.source.notes == ()
