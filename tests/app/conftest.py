import re
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    url: str

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@contextmanager
def _running(arguments):
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            line = process.stdout.readline()
            address = re.search(r"http://\S+", line)
            assert address, line
            yield Server(process, address[0])
        finally:
            process.terminate()
            process.wait(60)


@pytest.fixture
def start(command):
    """Starts `serve` or `demo` on a free port, and stops it after the test."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(_running([command, *arguments, "--port", "0"]))
