"""The line view in a real browser, on stored inspections."""

import re

import pytest
from playwright.sync_api import expect

from tests.lines import PLAIN, robot_run, survey

LINE = "**2** <b>号</b> :red[x] :smile: a--b www.example.org &amp;"


@pytest.fixture
def server(start):
    return start("serve", "--only", "dashboard")


def point(strip, chainage_m):
    """On the page, in the lane of steps."""
    low_m, high_m = strip.evaluate("root => [root.view.data.from_m, root.view.data.to_m]")
    box = strip.locator("[data-name=Steps]").bounding_box()
    return box["x"] + box["width"] * (chainage_m - low_m) / (high_m - low_m), box["y"] + 0.8 * box["height"]


def test_a_click_anywhere_shows_that_place_and_what_is_unknown_there(workspace, visit):
    survey(workspace, "Near", PLAIN.moved((5, 1, -13.0)), rings=range(8), line=LINE, track="Up")
    survey(workspace, "Far", rings=range(14, 20), line=LINE, track="Up")
    survey(workspace, "Other bore", rings=range(8), line=LINE, track="Down")
    survey(workspace, LINE, rings=range(8), anchored=False, line=LINE, track="Up")
    robot_run(workspace, "Run", "...ss...", line=LINE, track="Up")
    page = visit()
    expect(page.get_by_role("heading", level=1)).to_have_text(LINE)
    up, down = (page.get_by_role("group", name=re.compile(f"^{name}, K")) for name in ("Up", "Down"))
    expect(up.locator("[data-name=Steps] .gap")).to_have_count(3)
    expect(down.locator("[data-name=Video] .gap")).to_have_count(1)
    expect(down.locator(".mark")).to_have_count(0)
    apart = page.get_by_role("link", name=re.compile("chainage is assumed"))
    assert apart.inner_text().replace("\u2060", "").startswith(f"{LINE}: its scan's")

    page.mouse.click(*point(up, 1006.6))
    place = page.get_by_role("heading", name=re.compile(r"K1\+"))
    expect(place).to_have_text(re.compile(r"Up · K1\+006\.. · Ring 105"))
    expect(page.locator(".ts-badge.exceeds")).to_have_text("◆ Exceeds tolerance")
    expect(page.locator(".object[data-class=seepage]")).to_be_attached()
    expect(page.get_by_text("Scene report at")).to_be_visible()
    expect(page.locator(".st-key-place_cloud .js-plotly-plot")).to_be_attached()
    page.get_by_role("button", name="Next").click()
    expect(place).to_contain_text("Ring 106")

    # Between the surveys, and past what the camera saw.
    page.mouse.click(*point(up, 1015))
    expect(page.locator(".ts-unknown")).to_have_text([re.compile("Not filmed"), *[re.compile("Not scanned")] * 2])

    # The address holds the track, the zoom and the place.
    page.mouse.move(*point(up, 1012))
    page.mouse.down()
    page.mouse.move(*point(up, 1022), steps=3)
    page.mouse.up()
    zoomed = page.get_by_role("group", name=re.compile(r"^Up, K1\+01[12]\.. to K1\+02[12]"))
    expect(zoomed).to_be_visible()
    page.get_by_label("Go to").fill("ring 116")
    page.keyboard.press("Enter")
    expect(place).to_contain_text("Ring 116")
    page.reload()
    expect(place).to_have_text("Up · K1+019.8 · Ring 116")
    expect(zoomed).to_be_visible()

    page.get_by_label("Go to").fill("ring 111")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("No survey of this track has a ring 111.")

    # A page left open takes in a new inspection.
    robot_run(workspace, "Later", ".FF.", line=LINE, track="Down")
    down.get_by_role("button", name=re.compile("Flame")).click()
    expect(place).to_contain_text("Down · K1+004.0")
    expect(page.locator(".object[data-class=flame]")).to_be_attached()

    page.goto(page.url.replace("track=Down", "track=Gone"))
    expect(page.get_by_role("alert")).to_contain_text("not on any of this line's tracks")
