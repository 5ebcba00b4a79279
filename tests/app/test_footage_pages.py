"""The player, in a real browser, with the real server, worker and TorchServe."""

import re

import pytest
from playwright.sync_api import expect

from tests.footage import fire_clip
from tests.language import answering, configured

AWKWARD_NAME = "<img src=x> **cam**"


@pytest.fixture
def language(monkeypatch):
    with configured(monkeypatch, lambda _: answering(right=["flame"])) as server:
        server.model = "<b>tuned *1*"
        monkeypatch.setenv("TUNNELSCOPE_VLLM_NAME", server.model)
        yield server


def position_s(page):
    return page.locator("video").evaluate("video => video.currentTime")


def test_clicking_an_event_seeks_the_player_and_shows_its_frame_and_report(language, page, tmp_path):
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
    expect(page.locator(".caution")).to_have_text("Since this report: Unusable picture: black")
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

    report = page.get_by_label("Scene report", exact=True)
    expect(report.locator("mark.moved")).to_have_text("a flame")
    expect(report).to_contain_text("Moved flame from the right to the left")
    expect(report).to_contain_text(f"By {language.model}")
    report.get_by_role("button", name="of the frame at 0:02").click()
    expect(page).to_have_url(re.compile(r"t=2\.0"))
    page.get_by_label("Search the 2 scene reports").fill("UNCONFIRMED (flame")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Found in 1 of 2.")).to_be_visible()
    page.get_by_role("link", name="0:00").click()
    expect(report.locator("mark.unconfirmed")).to_have_text("flame on the right")
    expect(now).to_contain_text("None detected")

    page.get_by_role("button", name="Set position").click()
    page.get_by_role("textbox", name="Video starts at").fill("K1+000")
    page.get_by_role("spinbutton", name="Speed").fill("2")
    page.get_by_role("textbox", name="Your name").fill("Surveyor")
    page.get_by_role("button", name="Apply").click()
    expect(event).to_contain_text("K1+004 to K1+018")
    expect(page.get_by_role("alert")).to_have_count(0)
