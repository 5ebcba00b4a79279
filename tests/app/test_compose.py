"""compose.yaml's own commands, as processes. Loopback addresses stand in for the containers'."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import urllib3
import yaml

from pipelines.predictors import workspace_server
from pipelines.request import Request
from pipelines.store import jobs
from pipelines.store.jobs import State
from serving.launcher import HOST_VARIABLE
from tests.builders import write_video
from tests.waiting import eventually, has_ended

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())["services"]


def test_only_the_dashboard_is_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert list(published) == ["dashboard"]
    assert all(port.startswith("127.0.0.1:") for port in published["dashboard"])
    assert not any("network_mode" in service for service in SERVICES.values())


def test_the_services_find_each_other_and_answer_their_health_checks(
    start, command, tunnelscope, workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("TUNNELSCOPE_LANGUAGE_MODEL", "none")
    monkeypatch.setenv("TUNNELSCOPE_SIGN_IN", "1")
    monkeypatch.setenv(HOST_VARIABLE, "127.0.0.2")
    checks = [SERVICES[name]["healthcheck"]["test"][2:] for name in ("worker", "torchserve")]
    checks.append(["doctor", "--running", "dashboard"])
    assert [tunnelscope(*check).returncode for check in checks] == [1, 1, 1]
    with ExitStack() as stack:
        apart = []
        for name in ("torchserve", "worker"):
            apart.append(stack.enter_context(subprocess.Popen([command, *SERVICES[name]["command"]])))
            stack.callback(apart[-1].terminate)
        dashboard = start(*(word.replace("0.0.0.0", "127.0.0.1") for word in SERVICES["dashboard"]["command"]))
        assert "Made the administrator admin" in dashboard.said
        assert urllib3.request("GET", dashboard.url).status == 401

        job = jobs.submit_analysis(workspace, Request(files=(write_video(tmp_path / "run.mp4"),)))
        eventually(lambda: jobs.find(workspace, job).state in (State.DONE, State.FAILED), within_s=300)
        assert jobs.find(workspace, job).state == State.DONE
        assert workspace_server(workspace).address("inference").startswith("http://127.0.0.2:")
        assert [tunnelscope(*check).returncode for check in checks] == [0, 0, 0]
        assert psutil.Process(dashboard.process.pid).children() == []
        started = [child for process in apart for child in psutil.Process(process.pid).children(recursive=True)]
    assert [process.returncode for process in apart] == [0, 0]
    eventually(lambda: all(map(has_ended, started)))
