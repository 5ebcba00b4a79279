"""A person's way through the dashboard, in a real browser, with the real server and worker."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import random_spec
from tests.builders import write_video
from tests.waiting import child_running

# This only ends a hang. A first analysis compiles its loops.
ANALYSIS_MS = 400_000
AWKWARD_NAME = "**North** <b>bore</b> :red[1] $x$"


def add(page, path="", upload=None, **fields):
    page.get_by_role("link", name="Add inspection").click()
    page.get_by_label("Or give paths").fill(str(path))
    if upload:
        with page.expect_response(re.compile("upload_file")):
            page.locator("input[type=file][multiple]").set_input_files(upload)
    for label, text in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)
    page.get_by_role("button", name="Analyse").click()


def heading(page, text):
    return page.get_by_role("heading", name=re.compile(text))


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator("[data-stale=true]")).to_have_count(0)


def drawn_chart(page, chart):
    """A chart is drawn once it is in sight."""
    settle(page)
    plot = page.locator(f".st-key-{chart} .ts-chart")
    # Again at each look, since the page may still be growing.
    in_sight = "plot => (plot.scrollIntoView({block: 'center'}), plot.ariaBusy === 'false')"
    page.wait_for_function(in_sight, arg=plot.element_handle(), polling=200)
    return plot


def traces(page, chart):
    """The name and length of each trace that the browser has drawn."""
    return dict(drawn_chart(page, chart).evaluate("plot => plot._fullData.map(trace => [trace.name, trace.x.length])"))


def click_in_chart(page, chart, x):
    """Click the top plot of a chart at a value of its x axis."""
    area = drawn_chart(page, chart).locator(".nsewdrag").first
    low, high = area.evaluate("area => area.closest('.js-plotly-plot').layout.xaxis.range")
    position = {"x": area.bounding_box()["width"] * (x - low) / (high - low), "y": 10}
    area.hover(position=position, force=True)
    expect(page.locator(f".st-key-{chart} .hovertext")).to_be_visible()
    area.click(position=position, force=True)


def test_from_import_to_a_joints_evidence(page, small_scan, tmp_path):
    expect(page.get_by_text("No inspections yet")).to_be_visible()
    video = write_video(tmp_path / "run.avi", "mpeg4")
    add(page, small_scan, video, Name=AWKWARD_NAME, Start_chainage="K12+345.6", First_ring="301")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD_NAME, timeout=ANALYSIS_MS)
    expect(page.get_by_text("Simulated data").first).to_be_visible()
    page.get_by_role("button", name="Show footage").click()
    expect(page.locator("video")).to_have_js_property("videoWidth", 96)
    page.get_by_role("button", name="Set position").click()
    page.get_by_role("textbox", name="Video starts at").fill("K12+348")
    page.get_by_role("spinbutton", name="Speed").fill("0")
    page.get_by_role("textbox", name="Your name").fill("Tester")
    page.get_by_role("button", name="Apply").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name=re.compile("Show ring 30. in the scan")).click()
    expect(page).to_have_url(re.compile("ring=30"))
    expect(heading(page, "Ring by ring")).to_be_visible()
    page.get_by_role("button", name="Show footage").click()
    expect(page.locator(".caption")).to_have_text("camera: K12+348.0")
    page.get_by_role("button", name="Show scan").click()

    # It opens on the worst step, with the points behind it.
    expect(page.locator(".ts-badge.exceeds", has_text="Exceeds tolerance").last).to_be_visible()
    drawn = traces(page, "evidence")
    assert drawn["Fitted wall"] == 2
    assert any(name.startswith("Used in the fit") and count > 20 for name, count in drawn.items())
    assert {"Lining", "Cable"} <= set(traces(page, "cloud"))

    expect(page.get_by_role("button", name="Share chart")).to_have_count(0)

    # Choosing a ring moves every view.
    ring = 304 if "ring 303" in heading(page, "Points at").inner_text() else 303
    click_in_chart(page, "overview", ring)
    expect(heading(page, f"Joint between rings {ring - 1} and {ring}")).to_be_visible()
    expect(heading(page, f"Points at ring {ring},")).to_be_visible()
    expect(drawn_chart(page, "wall").locator(".annotation-text")).to_have_text([f"Ring {ring}"])
    page.get_by_role("radio", name="Ring", exact=True).click()
    expect(page.locator(".st-key-cloud .legendtext", has_text=f"Ring {ring}")).to_be_visible()
    expect(page.get_by_text(f"ring {ring}: horizontal")).to_be_visible()

    # The track bed hides the invert: that reading is shown as unknown, and its link reopens it.
    click_in_chart(page, "round", 175)
    unknown = page.locator(".ts-badge", has_text="Not measured")
    expect(unknown).to_be_visible()
    shown = heading(page, "Points at").inner_text()
    page.reload()
    expect(heading(page, "Points at")).to_have_text(shown)
    expect(unknown).to_be_visible()

    page.get_by_role("button", name="Set chainage").click()
    page.get_by_label("First ring", exact=True).fill("901")
    page.get_by_role("textbox", name="Your name").fill("Tester")
    page.get_by_role("button", name="Apply").click()
    expect(heading(page, "Points at ring 90")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download tables").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert json.loads(archive.read("summary.json"))["chainage"]["first_ring"] == 901

    page.get_by_role("link", name="Limits").click()
    page.get_by_label("Inter-ring, between rings").fill("90")
    page.get_by_label("Intra-ring, between segments").fill("90")
    page.get_by_role("button", name="Save limits").click()
    expect(page.get_by_text("Limits saved.")).to_be_visible()
    page.get_by_role("link", name="Inspections").click()
    expect(page.get_by_text("No measured step exceeds tolerance")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_a_tunnel_without_rings_shows_sections_and_no_all_clear(page, tmp_path):
    path = tmp_path / "arch.las"
    write_scan(random_spec(2, section="horseshoe", scanner="trolley", length_m=8.0, spacing_mm=20.0), path)
    add(page, path)
    expect(heading(page, "Sections")).to_be_visible(timeout=ANALYSIS_MS)
    expect(page.locator(".ts-figure.not_measured")).to_contain_text("no rings were found")
    click_in_chart(page, "sections", 1.5)
    expect(page).to_have_url(re.compile("section=1"))
    expect(heading(page, "Scan and method")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_faults_are_shown_plainly(page, server, tmp_path):
    add(page, tmp_path / "*absent*.las")
    expect(page.get_by_role("alert")).to_contain_text("*absent*.las is not a file")
    (tmp_path / "empty.las").touch()
    add(page, upload=tmp_path / "empty.las")
    expect(page.get_by_role("alert")).to_contain_text("empty.las: the file is empty")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)

    child_running(server.process, "pipelines.worker").kill()
    expect(page.get_by_role("alert")).to_contain_text("The worker is not running")
