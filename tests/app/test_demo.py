"""The demo from its first page to its evidence, with the real simulators, pipeline and model server."""

import re

import pytest
from playwright.sync_api import expect

from pipelines import samples
from pipelines.store import jobs
from pipelines.store.jobs import State
from tests.waiting import eventually


@pytest.fixture
def server(start):
    return start("demo", "--no-browser")


@pytest.mark.slow
def test_a_stakeholder_follows_the_story_in_three_clicks(page, workspace):
    expect(page.get_by_role("progressbar")).to_be_visible()
    eventually(lambda: not jobs.in_states(workspace, *jobs.ACTIVE), within_s=600)
    assert jobs.in_states(workspace, State.FAILED) == []
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).to_have_text(samples.LINE)
    expect(page.get_by_text("Simulated data")).to_be_visible()
    worst = page.get_by_role("group", name="Worst places").get_by_role("button")
    place = page.get_by_role("heading", name=re.compile(r"^K12\+"))
    moved_ring = samples.FIRST_RING + samples.MOVING_RING

    worst.filter(has_text="Growing step").click()
    expect(place).to_contain_text(f"Ring {moved_ring}")
    # The simulator moved the segment by 7.5 mm between the surveys.
    expect(page.get_by_text(re.compile(r"got worse by 7\.[3-7] mm"))).to_be_visible()
    expect(page.locator(".st-key-place .ts-badge")).to_contain_text("Seepage on the right")

    worst.filter(has_text="Seepage").click()
    expect(page).to_have_url(re.compile("hazard=.*seepage"))
    expect(place).to_contain_text(re.compile(f"Ring ({'|'.join(str(moved_ring + by) for by in range(-2, 3))})"))
    expect(page.locator(".object[data-class=seepage]").first).to_be_attached()

    worst.filter(has_text=re.compile("High.*Flame.*near a worker")).click()
    expect(page.locator(".object[data-class=flame]").first).to_be_attached()
    expect(page.locator(".object[data-class=worker]").first).to_be_attached()
    expect(page.locator(".ts-report").first).to_contain_text("flame")
    expect(page.locator(".stamp:visible")).to_have_text("SIMULATED")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_role("button", name="Replay as live").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Control room")
