"""Time the dashboard's pages and selections in Chromium, with 40 km (33,000 rings) in 100 inspections stored.

    .venv/bin/python -m benchmarks.pages FOLDER [--rings 33000] [--inspections 100] [--layouts spread whole]

FOLDER keeps the workspaces between runs, about 1 GB. In `spread`, each inspection has 400 m of scan and of video. In
`whole`, one has all of the scan and the others the video. A time runs from the click to the last change of the page.
WebGL is off, which leaves out the browser's 3D drawing. Charts out of sight are sent but not drawn.
The server starts afresh for each layout, so a page's first time includes whatever it had not read ahead; the median
and slowest are of the times after that. A target is missed if the first time or the median is over it.
"""

import argparse
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.long_line import RINGS_IN_REPEAT, Pattern, detailed, match_surveys, store_line
from pipelines.reports.overview import prepare_overview
from pipelines.store import derived, inspections
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace
from pipelines.synopsis import synopsis_of

PAGE_WITHIN_S, SELECTION_WITHIN_S = 1.0, 0.5
PAGES = ("Control room", "Overview", "Compare", "Inspections", "Add inspection", "Limits", "Line")
ROUNDS = 4
# The page is done once its script has ended and nothing has been added to it for this long.
QUIET_MS = 400
WATCH = """
window.times = { began: 0, ran: 0, changed: 0 };
for (const name of ["pointerup", "keydown"]) addEventListener(name, () => (times.began = performance.now()), true);
const changed = () => (times.changed = performance.now());
new MutationObserver(changed).observe(document, { childList: true, subtree: true });
new MutationObserver(() => (times.ran = performance.now())).observe(document, {
  attributeFilter: ["data-test-script-state"], subtree: true,
});
"""
DONE = f"""() => document.querySelector("[data-test-script-state=notRunning]") && document.querySelector("h1")
  && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
  && [...document.querySelectorAll("[aria-busy=true]")].every((it) => it.getBoundingClientRect().top > innerHeight)
  && times.ran > times.began
  && performance.now() - Math.max(times.changed, times.ran) > {QUIET_MS}
  && {{ ms: Math.max(times.changed, times.ran) - times.began }}"""


class Stopwatch:
    def __init__(self, page: Page) -> None:
        self.page, self.seconds = page, defaultdict(list)

    def settle(self) -> float:
        seconds = self.page.wait_for_function(DONE, polling=50).json_value()["ms"] / 1000
        if faults := self.page.locator(".ts-notice.fault").all_inner_texts():
            sys.exit(f"{self.page.url}: {faults[0]}")
        return seconds

    def time(self, name: str, within_s: float, action: Callable[[], object]) -> None:
        action()
        self.seconds[name, within_s].append(self.settle())

    def select(self, name: str, action: Callable[[], object]) -> None:
        before = self.page.url
        self.time(name, SELECTION_WITHIN_S, action)
        assert self.page.url != before, f"{name} chose nothing"

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True).first


@contextmanager
def served(workspace: Workspace) -> Iterator[str]:
    command = [
        Path(sys.executable).with_name("tunnelscope"),
        "serve",
        "--port",
        "0",
        "--only=dashboard",
        "--only=worker",
    ]
    environment = os.environ | {WORKSPACE_VARIABLE: str(workspace.root)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def shown_m(url: str) -> float:
    window = re.search(r"from=([-\d.]+)&to=([\d.]+)", url)
    return float(window[2]) - float(window[1]) if window else math.inf


def walk(watch: Stopwatch, url: str, workspace: Workspace, repeat_m: float, layout: str) -> None:
    page = watch.page
    name = "Whole survey" if layout == "whole" else "Stretch 1"
    record = next(it for it in inspections.newest_first(workspace) if it.name == name)
    repeats = detailed(round(synopsis_of(workspace, record).scan.end_m / repeat_m))[::2]
    page.goto(url)
    print(f"  The first page after the server starts, in a browser with nothing cached: {watch.settle():.2f} s")

    def click_strip(chainage_m: float) -> None:
        field = page.locator(".field").first
        low_m, high_m = field.evaluate("it => ['from_m', 'to_m'].map(end => it.closest('.view').view.data[end])")
        field.click(position={"x": field.bounding_box()["width"] * (chainage_m - low_m) / (high_m - low_m), "y": 30})

    def enter(field: Locator, text: str) -> Callable[[], None]:
        field.fill(text)
        return lambda: field.press("Enter")

    for turn in range(ROUNDS):
        repeat = repeats[turn % len(repeats)]
        at_m, ring = (repeat + 0.3 + 0.1 * turn) * repeat_m, repeat * RINGS_IN_REPEAT + 5 + turn
        for title in PAGES:
            watch.time(title, PAGE_WITHIN_S, page.get_by_role("link", name=title, exact=True).click)
            if title == "Overview":
                watch.select("Overview: a worst place", page.locator(".card").nth(1 + 2 * turn).click)
            elif title == "Compare":
                watch.select("Compare: another joint", page.get_by_role("button", name="Show its").click)
        watch.select("Line: a worst place", page.locator(".card").first.click)
        watch.select("Line: a chainage typed", enter(page.get_by_label("Go to"), f"{at_m:.1f}"))
        watch.select("Line: the next ring", watch.button("Next").click)
        while shown_m(page.url) > 300:
            watch.select("Line: zoom", watch.button("Zoom in").click)
        watch.select("Line: a click on the strip", lambda at_m=at_m: click_strip(at_m + 6))
        watch.time("Inspection", PAGE_WITHIN_S, page.get_by_role("link", name="Points behind this reading").click)
        assert record.id in page.url
        watch.select("Inspection: the next ring", watch.button("Next").click)
        watch.select("Inspection: a ring typed", enter(page.get_by_label("Go to ring"), str(ring)))
        assert page.locator(".st-key-evidence .js-plotly-plot").count() == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rings", type=int, default=33_000)
    parser.add_argument("--inspections", type=int, default=100)
    parser.add_argument("--layouts", nargs="+", choices=["spread", "whole"], default=["spread", "whole"])
    asked = parser.parse_args()
    pattern = Pattern.of(Workspace.open(asked.folder / "demo"))
    for layout in asked.layouts:
        workspace = Workspace.open(asked.folder / f"{layout}-{asked.rings}-{asked.inspections}")
        print(f"{layout}: {asked.rings:,} rings in {asked.inspections:,} inspections", flush=True)
        if not workspace.database.exists():
            store_line(workspace, pattern, asked.rings // RINGS_IN_REPEAT, asked.inspections, layout == "whole")
        shutil.rmtree(workspace.root / derived.FOLDER, ignore_errors=True)
        started = time.perf_counter()
        match_surveys(workspace)
        prepare_overview(workspace)
        print(f"  Grading and comparing everything, as after a change of limits: {time.perf_counter() - started:.1f} s")
        started = time.perf_counter()
        with served(workspace) as url, sync_playwright() as playwright:
            print(f"  The server's start: {time.perf_counter() - started:.1f} s", flush=True)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-3d-apis"])
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.set_default_timeout(120_000)
            page.add_init_script(WATCH)
            walk(watch := Stopwatch(page), url, workspace, pattern.repeat_m, layout)
            browser.close()
        print(f"  {'seconds':<30}{'first':>7}{'median':>8}{'slowest':>9}{'target':>8}")
        for (name, within_s), (first, *later) in watch.seconds.items():
            missed = "  missed" * (max(first, statistics.median(later)) > within_s)
            print(
                f"  {name:<30}{first:>7.2f}{statistics.median(later):>8.2f}{max(later):>9.2f}{within_s:>8.1f}{missed}"
            )


if __name__ == "__main__":
    main()
