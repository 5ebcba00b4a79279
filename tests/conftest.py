import os
import subprocess
import sys
from pathlib import Path

import pytest

from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace

# Reports from the masks alone: only the tests that unset this download and run the language model.
os.environ["TUNNELSCOPE_LANGUAGE_MODEL"] = "none"


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    """An empty workspace for every test, so that none touches the user's own."""
    root = tmp_path_factory.mktemp("workspace")
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(root))
    return Workspace.open(root)


@pytest.fixture(scope="session")
def command():
    """The installed `tunnelscope`."""
    return str(Path(sys.executable).with_name("tunnelscope"))


@pytest.fixture
def tunnelscope(command):
    def run(*arguments):
        return subprocess.run([command, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=600)

    return run


@pytest.fixture(scope="session")
def small_scan(tmp_path_factory):
    """Six simulated rings of the demo's metro tunnel, with steps over tolerance."""
    from pipelines.simulate.files import write_scan
    from pipelines.simulate.spec import random_spec
    from tests.builders import METRO

    path = tmp_path_factory.mktemp("scan") / "隧道 one.las"
    write_scan(random_spec(1, **METRO), path)
    return path
