"""Bags and folders, through the command line and through the dashboard's page."""

import json
from datetime import date

import pytest
from PIL import Image
from playwright.sync_api import expect

from pipelines.store import inspections
from tests.bags import driving, filming, write_bag
from tests.footage import corridor


@pytest.fixture
def survey(tmp_path):
    """A bag with a fire ahead and none behind, a picture, and litter."""
    (folder := tmp_path / "North run").mkdir()
    ahead = [(at / 10, "/front", "image", view[..., ::-1], "bgr8", 4) for at, view in enumerate(corridor(True))]
    write_bag(folder / "robot", "mcap", ahead + filming(corridor(False), "/rear") + driving(1, 2))
    Image.fromarray(corridor(False)[0]).save(folder / "1.jpg")
    (folder / "Thumbs.db").touch()
    return folder


def test_a_folder_with_a_bag_is_analysed_and_placed_by_its_odometry(tunnelscope, survey, tmp_path):
    done = tunnelscope("analyze", survey, "--start-chainage", "K1+000", "--no-describe", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(words in done.stdout for words in ("North run", "Files skipped: 1 (Thumbs.db)", "not analysed: /rear"))
    picture, *frames = map(json.loads, (tmp_path / "out" / "frames.jsonl").read_bytes().splitlines())
    assert (picture["source"], picture["chainage_m"]) == ("1.jpg", None)
    assert {(frame["source"], frame["hazard_level"]) for frame in frames} == {("robot", "high")}
    assert [frame["chainage_m"] for frame in frames] == pytest.approx([1000, 1000.4, 1000.8, 1001.2, 1001.6], abs=0.01)


def test_the_page_takes_what_the_command_takes(visit, workspace, survey):
    page = visit("/add")
    page.get_by_label("Or give paths").fill(f'"{survey / "robot"}"')
    for label, text in {
        "Line": "Line 2",
        "Track": " Up ",
        "Bag topics": "/front, rear",
        "Frames a second": "2",
    }.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_text("Write scene reports").click()
    page.get_by_text("Where the videos were taken").click()
    page.get_by_role("textbox", name="Video starts at").fill("K3+100")
    page.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    page.keyboard.type("20260504")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("video")).to_have_js_property("videoWidth", 320, timeout=400_000)
    expect(page.locator(".caption")).to_contain_text("K3+10")
    (record,) = inspections.newest_first(workspace)
    options = record.options
    assert (record.line, options.track, record.names) == ("Line 2", "Up", ("robot /front", "robot /rear"))
    assert (options.fps, options.describe, options.surveyed_on) == (2, False, date(2026, 5, 4))
