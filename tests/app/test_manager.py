"""A manager's job in a browser: from what is worst, through its evidence and its change, to a report."""

import re
import zipfile
from datetime import date

import pypdfium2
import pytest
from playwright.sync_api import expect

from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.video.positions import Placement
from tests.footage import corridor, write_clip
from tests.surveys import HOSTILE, lining, stored, three_years


@pytest.fixture
def server(start):
    return start("serve", "--only", "dashboard")


def filmed(workspace, folder, year, fire):
    place = Placement(chainage_m=1010, speed_m_per_s=0)
    options = Options(placements=(place,), surveyed_on=date(year, 6, 1), describe=False)
    folder.mkdir(exist_ok=True)
    clip = write_clip(folder / f"run {year}.mp4", corridor(fire, frames=6))
    return run_inspection(workspace, Request(files=(clip,), line="Line 2", options=options))


def figure(page, label):
    return page.locator(".ts-figure", has_text=label)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def test_from_the_worst_place_to_its_change_and_a_report(workspace, tmp_path, visit):
    three_years(workspace, HOSTILE)
    _, fire = (filmed(workspace, tmp_path, year, year == 2026) for year in (2025, 2026))
    stored(workspace, "Even", lining(lift_mm=0), 2020, line=HOSTILE)
    even = stored(workspace, "Even again", lining(lift_mm=0), 2021, line=HOSTILE, rings=range(4, 20))

    page = visit("/overview")
    expect(figure(page, "Open findings")).to_contain_text("7 of which 1 high")
    expect(figure(page, "New or worse")).to_contain_text("5 of which 3 new")
    expect(page.get_by_text("Even again was not compared with Even")).to_be_visible()
    places = page.get_by_role("group", name="Worst places")
    expect(places.locator("[aria-current=true]")).to_contain_text(re.compile("Flame on the left ?New"))
    expect(page.get_by_test_id("stImage").locator("img")).to_be_visible()

    page.get_by_role("button", name="Report").click()
    pages = list(pypdfium2.PdfDocument(downloaded(page, "PDF")))
    assert "Flame on the left" in pages[0].get_textpage().get_text_range()
    assert any(isinstance(part, pypdfium2.PdfImage) for sheet in pages for part in sheet.get_objects())
    page.keyboard.press("Escape")

    places.get_by_text("New, by 8.5 mm").click()
    expect(page.get_by_text(f"{HOSTILE}, surveyed 2026-01-01")).to_be_visible()
    page.get_by_role("link", name="See its change").click()
    expect(figure(page, "Segments moved")).to_contain_text("2")
    expect(page.get_by_text("Ring 110: segment 2 moved 8.5 mm outwards")).to_be_visible()
    expect(page.get_by_text("Trend over 3 surveys")).to_be_visible()
    assert "changes.csv" in zipfile.ZipFile(downloaded(page, "Download tables")).namelist()

    home = page.url.partition("/compare")[0]
    page.goto(f"{home}/compare?after={fire}")
    expect(figure(page, "New video hazards")).to_contain_text("1")
    expect(page.get_by_text("Earlier: the place was in view, and none was detected.")).to_be_visible()

    page.goto(f"{home}/compare?after={even.record.id}")
    expect(figure(page, "Joints changed")).to_contain_text("Unknown")
    page.get_by_role("button", name="State the match").click()
    for which in ("earlier", "later"):
        page.get_by_label(f"Its number in the {which} scan").fill("106")
    page.get_by_role("textbox", name="Your name").fill("Engineer")
    page.get_by_role("button", name="Match by this ring").click()
    expect(figure(page, "Rings matched")).to_contain_text("16 of 16")
    expect(page.get_by_role("alert")).to_have_count(0)

    # Of two that read alike, the first can be chosen.
    twins = [filmed(workspace, tmp_path / folder, 2027, fire) for folder, fire in (("a", False), ("b", True))]
    page.goto(f"{home}/compare")
    page.get_by_role("combobox", name="Later").click()
    page.get_by_role("option", name="run 2027").first.click()
    expect(page).to_have_url(re.compile(twins[1]))
