"""The player and the live view, in a real browser, with the real server, worker and TorchServe."""

import re
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from pipelines.inspection import read_inspection
from pipelines.store import inspections
from pipelines.video.stills import still
from tests.builders import snapshot
from tests.cameras import PASSWORD, camera
from tests.footage import corridor, fire_clip
from tests.waiting import eventually, has_ended

AWKWARD_NAME = "<img src=x> **cam**"


def position_s(page):
    return page.locator("video").evaluate("video => video.currentTime")


def test_clicking_an_event_seeks_the_player_and_shows_its_frame(page, tmp_path):
    page.get_by_role("link", name="Add inspection").click()
    page.get_by_label("Or give paths").fill(str(fire_clip(tmp_path / f"{AWKWARD_NAME}.mp4", comment="SIMULATED")))
    page.get_by_role("button", name="Analyse").click()
    event, now = page.locator(".event", has_text="Flame on the left"), page.locator(".now")
    expect(event).to_contain_text("no chainage")
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD_NAME)
    expect(page.locator(".stamp")).to_be_visible()

    # The black second is shown as unknown, and the link keeps the place.
    page.locator(".lane > .unknown").click()
    expect(page.locator(".player .veil")).to_have_text("Unusable picture: black")
    expect(now).to_contain_text("Unknown")
    expect(page).to_have_url(re.compile(r"t=4\.[45]"))
    page.reload()
    expect(now).to_contain_text("Unknown")
    assert position_s(page) == pytest.approx(4.5, abs=0.1)

    for target in (page.locator(".lane > button.high"), event):
        page.locator(".axis").click(position={"x": 5, "y": 5})
        expect(page.locator(".overlay [data-class=flame]")).to_have_count(0)
        assert position_s(page) < 0.2
        target.click()
        expect(now).to_contain_text("High")
        assert 2 <= position_s(page) < 6
    expect(page.locator(".overlay [data-class=flame] rect")).to_be_visible()
    expect(page.locator(".segmented [data-class=flame] path")).to_be_visible()
    for panel in ("original", "enhanced", "segmented"):
        expect(page.locator(f".{panel} img")).to_have_js_property("naturalWidth", 320)

    page.get_by_role("button", name="Set position").click()
    page.get_by_role("textbox", name="Video starts at").fill("K1+000")
    page.get_by_role("spinbutton", name="Speed").fill("2")
    page.get_by_role("button", name="Apply").click()
    expect(event).to_contain_text("K1+004 to K1+018")
    expect(page.get_by_role("alert")).to_have_count(0)


@contextmanager
def watching(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_live_view_shows_alarms_and_never_a_stale_all_clear(page, command, workspace):
    page.get_by_role("link", name="Live").click()
    expect(page.get_by_text("No camera is being watched")).to_be_visible()
    now, veil = page.locator(".now"), page.locator(".veil")
    with (
        camera("rtsp", {"clear": corridor(False), "fire": corridor(True)}) as source,
        watching(
            command, "watch", source.url, "--name", AWKWARD_NAME, "--start-chainage", "K2+000", "--speed", "0"
        ) as watch,
    ):
        expect(now).to_contain_text("None detected")
        expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD_NAME)
        watcher = psutil.Process(watch.pid)
        command_lines = [process.cmdline() for process in (watcher, *watcher.children(recursive=True))]

        source.showing = "fire"
        alarm = page.locator(".alarm.high")
        expect(alarm).to_contain_text("Flame on the left")
        expect(alarm).to_contain_text("K1+994 to K2+006")
        expect(alarm.locator("img")).to_have_js_property("naturalWidth", 320)

        source.showing = "stall"
        expect(veil).to_have_text("No picture from the camera")
        expect(now).to_contain_text("Unknown")
        expect(page.locator(".stale .age")).to_have_text(re.compile(r"\d s"))

        source.showing = "clear"
        expect(now).to_contain_text("None detected")
        watch.kill()
        expect(veil).to_have_text("This camera is no longer being watched")
        expect(now).to_contain_text("Unknown")
        printed = watch.stdout.read()
    assert printed.count("ALARM high: Flame on the left") == 1

    # The killed run opens like any other inspection, with its recording.
    page.get_by_role("button", name="Open the recording").click()
    expect(page.get_by_text("The live run was interrupted")).to_be_visible()
    expect(page.locator(".event", has_text="Flame on the left")).to_be_visible()
    expect(page.locator("video")).to_have_js_property("videoWidth", 320)
    (footage,) = read_inspection(workspace, inspections.newest_first(workspace)[0], workspace.limits()).footage
    assert still(footage.source, footage.events[0].event.start_s).shape == (240, 320, 3)
    assert PASSWORD not in f"{printed} {command_lines} {page.content()}"
    assert [name for name, content in snapshot(workspace.root).items() if PASSWORD.encode() in content] == []


def test_watch_starts_its_own_model_server_and_ends_cleanly_on_ctrl_c(command, workspace, tmp_path, monkeypatch):
    with camera("http", {"fire": corridor(True)}) as source:
        monkeypatch.setenv("TUNNELSCOPE_CAMERA_URL", source.url)
        with watching(command, "watch", "--out", tmp_path) as watch:
            assert any("ALARM high: Flame" in line for line in watch.stdout)
            started = psutil.Process(watch.pid).children(recursive=True)
            assert not any(PASSWORD in str(process.environ()) for process in started)
            watch.send_signal(signal.SIGINT)
            assert watch.wait(60) == 0
    assert "flame,high" in (tmp_path / "hazards.csv").read_text()
    eventually(lambda: all(map(has_ended, started)))
    assert (
        read_inspection(workspace, inspections.newest_first(workspace)[0], workspace.limits()).footage[0].source.notes
        == ()
    )
