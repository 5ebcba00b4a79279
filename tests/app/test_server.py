import http.client
import signal
import time
from contextlib import closing

import psutil
import pytest

from pipelines.inspection import playable_file, read_inspection
from pipelines.request import Request
from pipelines.store import inspections, jobs
from pipelines.store.jobs import State
from tests.builders import write_video


def eventually(found):
    """The deadline only ends a hang; it is no measure of speed."""
    deadline = time.monotonic() + 400
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def worker_of(server, workspace):
    eventually(lambda: jobs.worker_is_alive(workspace))
    (worker,) = psutil.Process(server.process.pid).children()
    return worker


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def get(server, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_a_signal_stops_everything_quietly(start, workspace, sent, status):
    server = start("serve")
    worker = worker_of(server, workspace)
    server.process.send_signal(sent)
    assert server.process.wait(60) == status
    eventually(lambda: has_ended(worker))
    assert "Traceback" not in server.process.stdout.read()


def test_it_serves_this_machine_only_and_a_taken_port_is_a_plain_message(start, tunnelscope):
    server = start("serve")
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert get(server, "/")[0] == 200
    assert get(server, "/", Host="elsewhere.invalid")[0] == 400
    second = tunnelscope("serve", "--port", server.port)
    assert second.returncode == 1
    assert second.stderr == f"Error: Port {server.port} is already in use. Choose another with --port.\n"


def test_a_killed_worker_is_replaced_and_its_video_is_served_by_ranges(start, workspace, tmp_path):
    server = start("serve")
    worker = worker_of(server, workspace)
    worker.kill()
    eventually(lambda: has_ended(worker))
    job = jobs.submit_analysis(workspace, Request(files=(write_video(tmp_path / "run.mp4"),)))
    key = inspections.find(workspace, eventually(lambda: jobs.find(workspace, job).inspection)).results[0].stage.key
    assert get(server, f"/video/{key}", Range="bytes=10-19") == (206, playable_file(workspace, key).read_bytes()[10:20])
    assert get(server, "/video/absent")[0] == 404


def test_the_demo_analyses_its_samples_and_they_are_labelled_as_simulated(start, workspace):
    start("demo", "--no-browser")
    eventually(lambda: not jobs.in_states(workspace, State.QUEUED, State.RUNNING))
    assert jobs.in_states(workspace, State.FAILED) == []
    arch, metro = (read_inspection(workspace, r, workspace.limits()) for r in inspections.newest_first(workspace))
    assert metro.simulated and arch.simulated
    assert 0 < len(metro.scan.events) < len(metro.scan.rings)
    assert arch.scan.rings.empty and len(arch.scan.sections) > 10
