"""A survey engineer's job in the browser, from anchoring a ring to deleting an inspection."""

import pytest
from playwright.sync_api import expect

from pipelines import worker
from pipelines.inspection import read_inspection
from pipelines.rejections import REJECTED
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.scan.settings import ScanSettings
from pipelines.store import designs, inspections, jobs
from pipelines.store.workspace import Workspace
from tests.faults.trial import tiny_scan
from tests.kept import unpack_format_1

WHO, NAME = "<b>E</b> *ng*", "<i>Up</i> **line** =1+1"
ON_SCREEN = """(svg, [along, angle]) => {
    const { x, y } = new DOMPoint(angle, -along).matrixTransform(svg.getScreenCTM());
    return [x, y];
}"""
# The cloud plays no part here, and is slow to draw without a graphics card.
NO_3D = """const context = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.includes("webgl") ? null : context.call(this, kind, ...rest);
};"""


@pytest.fixture
def workspace(workspace):
    return Workspace.open(unpack_format_1(workspace.root))


@pytest.fixture
def server(start, workspace):
    """The test is the worker, so that a job waits for as long as it is looked at."""
    with jobs.worker_lock(workspace):
        yield start("serve", "--only", "dashboard")


def test_an_engineer_corrects_a_survey(workspace, server, browser, tmp_path):
    file = tiny_scan(tmp_path / "scan.las")
    options = Options(scan=ScanSettings(labels="geometry"))
    survey = run_inspection(workspace, Request(files=(file,), name="New survey", line="Line 1", options=options))
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(90_000)
    page.add_init_script(NO_3D)
    dialog, wall = page.get_by_role("dialog"), page.locator("svg.wall")

    def scan():
        return read_inspection(workspace, inspections.find(workspace, survey), workspace.limits()).scan

    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).first.click()

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()

    def send(button, fields):
        for label, text in fields.items():
            dialog.get_by_label(label, exact=True).fill(text)
        press(button, dialog)

    def sign(fields):
        return fields | {"Your name": WHO}

    def work():
        shows("Waiting for the worker")
        assert worker.run_next(workspace)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)

    first = scan()
    page.goto(f"{server.url}/inspection?id={survey}&ring=3")
    press("Anchor ring")
    send("Anchor", sign({"This is ring": "312", "Its middle is at": "K12+345.6"}))
    expect(dialog).to_have_count(0)
    assert scan().rings.iloc[2][["ring", "chainage_m"]].tolist() == [312, pytest.approx(12_345.6, abs=1e-3)]
    press("Reject reading")
    send("Reject", {"Why": "A bracket"})
    expect(dialog).to_have_count(0)
    shows(REJECTED)

    press("Correct joints")
    shows("Ring 3 is ring 312 at K12+345.600")
    shows(WHO)
    joint = first.readings.query("ring == 5 and joint == 0").dropna(subset="step_mm")
    place = joint.iloc[len(joint) // 2][["along_m", "angle_deg"]].tolist()
    expect(wall.locator("[data-joint='314,0']")).to_have_count(1)
    page.mouse.click(*wall.evaluate(ON_SCREEN, place))
    shows("rings 313 and 314")
    press("Remove joint")
    press("Measure again")
    shows("Waiting for the worker")
    press("Cancel")
    shows(f"Cancelled by {WHO}")
    press("Retry")
    work()
    assert len(scan().rings) == len(first.rings) - 1
    expect(wall.locator(f"[data-joint='{309 + len(first.rings)},0']")).to_have_count(0)

    page.mouse.click(*wall.evaluate(ON_SCREEN, place))
    press("Add inter-ring joint")
    shows("Inter-ring joint added at")
    along_m, angle_deg = first.readings.query("ring == 2 and joint == 2").iloc[1][["along_m", "angle_deg"]]
    page.mouse.move(*wall.evaluate(ON_SCREEN, [along_m, angle_deg]))
    page.mouse.down()
    page.mouse.move(*wall.evaluate(ON_SCREEN, [along_m, angle_deg + 10]), steps=3)
    page.mouse.up()
    shows("Move joint")
    press("Move joint")
    shows("Intra-ring joint of ring 311 moved")
    press("Measure again")
    work()
    again = scan().readings
    steps_mm = again.query("ring == 314 and joint == 0")["step_mm"]
    assert steps_mm.abs().max() == pytest.approx(joint["step_mm"].abs().max(), abs=0.3)
    assert again.query("ring == 311 and joint == 2")["angle_deg"].iloc[1] == pytest.approx(angle_deg + 10, abs=1)

    press("Undo")
    shows(f"Undone by {WHO}")
    press("Reverse direction")
    press("Reverse and measure again", dialog)
    work()
    turned = scan().rings.iloc[-3]
    assert [turned["ring"], turned["chainage_m"]] == [312, pytest.approx(12_345.6, abs=0.01)]

    press("Back to the inspection")
    press("More")
    press("Rename")
    send("Save", {"Name": NAME})
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)

    page.get_by_role("link", name="Limits").click()
    page.get_by_label("Name", exact=True).fill("Lot 4")
    page.get_by_role("textbox", name="Segment angles").fill("20, 4 x 85")
    press("Save design")
    shows("Design saved")
    assert designs.own_designs(workspace)["Lot 4"].segment_angles_deg == (20, 85, 85, 85, 85)
    page.get_by_label("Inter-ring, between rings (mm)").fill("5")
    press("Save limits")
    shows(f"Last saved here by {WHO}")
    assert workspace.limits().inter_ring_mm == 5

    run = next(record for record in inspections.newest_first(workspace) if record.name == "Robot run")
    page.goto(f"{server.url}/inspection?id={run.id}&t=1")
    press("Pin to a ring")
    send("Pin", sign({"At ring": "312"}))
    expect(dialog).to_have_count(0)
    route = inspections.find(workspace, run.id).placements[0].route(2)
    assert route.at([0, 1]) == pytest.approx([12_345.1, 12_345.6], abs=0.01)

    press("More")
    press("Delete")
    press("Delete inspection", dialog)
    shows("Nothing was deleted")
    dialog.get_by_text("Yes, delete it for good").click()
    press("Delete inspection", dialog)
    page.wait_for_url("**/inspections")
    assert {record.name for record in inspections.newest_first(workspace)} == {NAME, "Survey", "Night watch"}
