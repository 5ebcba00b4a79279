"""`analyze --cluster` on a real Ray cluster of two working nodes."""

import os
import secrets
import subprocess

import psutil
import pytest

from pipelines.store.workspace import WORKSPACE_VARIABLE
from tests.footage import fire_clip
from tests.pipelines.scan.drawn import Drawn, save
from tests.waiting import eventually

LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.fixture
def cluster(monkeypatch):
    # Otherwise Ray listens on the machine's outside address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # Otherwise it writes one into the home folder.
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_health_check_period_ms", "500")
    from ray.cluster_utils import Cluster

    # Ray's own dashboard asks the cloud providers' metadata addresses where it runs, even with statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    small = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
    cluster.add_node(**small)
    try:
        sockets = [own for child in psutil.Process().children(recursive=True) for own in child.net_connections()]
        assert {own.laddr.ip for own in sockets if own.status == psutil.CONN_LISTEN} <= LOOPBACK
        yield cluster
    finally:
        cluster.shutdown()


@pytest.mark.slow
def test_two_nodes_give_the_tables_of_one_process_though_one_is_killed(cluster, command, tunnelscope, tmp_path):
    files = save(tmp_path, *Drawn(length_m=18.0, spacing_m=0.016).points()), fire_clip(tmp_path / "run.mp4")
    alone = tunnelscope("analyze", *files, "--out", tmp_path / "alone")
    assert alone.returncode == 0, alone.stderr

    arguments = [command, "analyze", *files, "--out", tmp_path / "shared", "--cluster", cluster.address]
    environment = os.environ | {WORKSPACE_VARIABLE: str(tmp_path / "workspace")}
    with subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, encoding="utf-8") as shared:
        eventually(lambda: shared.poll() is not None or any(tmp_path.glob("workspace/**/features/0")))
        assert shared.poll() is None, shared.stderr.read()
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        assert shared.wait(600) == 0, shared.stderr.read()

    for name in ("sections.csv", "rings.csv", "dislocations.csv", "frames.jsonl"):
        assert (tmp_path / "shared" / name).read_text("utf-8") == (tmp_path / "alone" / name).read_text("utf-8")
    assert len((tmp_path / "shared" / "rings.csv").read_text("utf-8").splitlines()) == 1 + 16
