import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect, sync_playwright

# This only ends a hang. 3D is drawn without a graphics card.
PATIENCE_MS = 90_000


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    url: str
    said: str
    """As far as its address."""

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@contextmanager
def _running(arguments):
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            said = ""
            while not (address := re.search(r"is at (\S+)", said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            yield Server(process, address[1], said)
        finally:
            process.terminate()
            process.wait(60)


@pytest.fixture
def start(command):
    """Starts `serve` or `demo` on a free port, and stops it after the test."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(_running([command, *arguments, "--port", "0"]))


@pytest.fixture
def server(start):
    return start("serve")


@pytest.fixture
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert found, "This test needs Chromium on PATH; ./setup.sh test installs it."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser
        browser.close()


@pytest.fixture
def visit(server, browser):
    """Opens a path as one more person, with cookies of their own. No page may ask anything of another server."""
    asked = []

    def opened(path=""):
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: asked.append(request.url))
        page.goto(server.url + path)
        return page

    yield opened
    assert [url for url in asked if not url.startswith((server.url, "data:", "blob:"))] == []


@pytest.fixture
def page(visit):
    return visit()
