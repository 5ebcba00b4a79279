import http.client
import signal
from contextlib import closing

import psutil
import pytest

from pipelines.predictors import workspace_server
from pipelines.request import Request
from pipelines.sources import source_of
from pipelines.store import inspections, jobs
from pipelines.store.jobs import State
from tests.builders import write_video
from tests.waiting import child_running, eventually, has_ended

SITES = {"same-origin": 200, "none": 200, "same-site": 403, "cross-site": 403}


def worker_of(server, workspace):
    eventually(lambda: jobs.worker_is_alive(workspace))
    return child_running(server.process, "pipelines.worker")


def get(server, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_a_signal_stops_everything_quietly(start, workspace, sent, status):
    server = start("serve")
    eventually(lambda: workspace_server(workspace).addresses_file.exists())
    started = psutil.Process(server.process.pid).children(recursive=True)
    assert "java" in {process.name() for process in started}
    server.process.send_signal(sent)
    assert server.process.wait(60) == status
    eventually(lambda: all(map(has_ended, started)))
    assert not workspace_server(workspace).keys_file.exists()
    assert "Traceback" not in server.process.stdout.read()


def test_a_killed_worker_and_model_server_are_replaced_and_the_video_is_served(start, workspace, tmp_path):
    server = start("serve")
    eventually(lambda: workspace_server(workspace).addresses_file.exists())
    killed = [worker_of(server, workspace), child_running(server.process, "pipelines.model_server")]
    orphans = killed[1].children(recursive=True)
    for process in killed:
        process.kill()
    eventually(lambda: all(map(has_ended, killed + orphans)))
    job = jobs.submit_analysis(workspace, Request(files=(write_video(tmp_path / "run.mp4"),)))
    eventually(lambda: jobs.find(workspace, job).state in (State.DONE, State.FAILED))
    record = inspections.find(workspace, jobs.find(workspace, job).inspection)

    address, stored = f"/footage/{record.id}/0", source_of(workspace, record, 0).media
    assert get(server, f"{address}/video", Range="bytes=10-19") == (206, stored.read_bytes()[10:20])
    asking = {site: get(server, f"{address}/video", **{"Sec-Fetch-Site": site})[0] for site in SITES}
    assert asking == SITES
    assert get(server, f"{address}/video", Host="elsewhere.invalid")[0] == 400
    absent = ("/footage/absent/0/video", f"/footage/{record.id}/1/video", f"{address}/still?time_s=nan", f"{address}/x")
    assert [get(server, path)[0] for path in absent] == [404] * len(absent)
    stored.unlink()
    stored.symlink_to(tmp_path / "run.mp4")
    assert get(server, f"{address}/video")[0] == 404
