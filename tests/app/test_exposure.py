import os
import pickle
from pathlib import Path

import psutil
import pytest
import urllib3
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pipelines.predictors import workspace_server
from pipelines.store import jobs
from serving.catalogue import MODELS, WEIGHTS_VARIABLE, ModelError
from tests.waiting import eventually

# Every Python process of the product loads this. It notes each address asked for, and lets only loopback through.
WITNESS = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with open(os.environ["ASKED"], "a") as asked:
        print(host, file=asked)
    if host != "127.0.0.1":
        raise OSError("not loopback")

sys.addaudithook(note)
"""


class Marking:
    """Unpickled, it makes a file."""

    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


def test_by_default_nothing_leaves_this_machine_and_no_key_shows(start, tunnelscope, workspace, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("ASKED", str(tmp_path / "asked"))
    server, models = start("serve"), workspace_server(workspace)
    eventually(lambda: models.addresses_file.exists() and jobs.worker_is_alive(workspace))
    parent = psutil.Process(server.process.pid)
    family = [parent, *parent.children(recursive=True)]

    sockets = [socket for process in family for socket in process.net_connections("inet")]
    assert {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets} == {"127.0.0.1"}
    assert len([socket for socket in sockets if socket.status == psutil.CONN_LISTEN]) == 5  # TorchServe has four
    paths = {Path(socket.laddr) for process in family for socket in process.net_connections("unix") if socket.laddr}
    assert paths and all(path.parent.stat().st_mode & 0o077 == 0 for path in paths)

    pages = [urllib3.request("GET", server.url + path) for path in ("/", "/control/board")]
    assert [page.status for page in pages] == [200, 200]
    assert urllib3.request("GET", server.url, headers={"Host": "elsewhere.invalid"}).status == 400
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", origin=origin, proxy=None)

    headers = models.key("inference").header() | {"Content-Type": "application/octet-stream"}
    for name in MODELS:
        address, payload = f"{models.address('inference')}/predictions/{name}", pickle.dumps(Marking(tmp_path / "mark"))
        assert urllib3.request("POST", address, body=payload, headers=headers).status == 422
    assert not (tmp_path / "mark").exists()

    second = tunnelscope("serve", "--port", server.port)
    assert second.returncode == 1
    assert second.stderr == f"Error: Port {server.port} is already in use. Choose another with --port.\n"

    keys = [models.key(api).secret for api in ("inference", "management", "API")]
    assert models.keys_file.stat().st_mode & 0o077 == models.path.stat().st_mode & 0o077 == 0
    seen = [repr((process.cmdline(), process.environ())) for process in family] + [page.data.decode() for page in pages]
    server.process.terminate()
    seen += [server.process.stdout.read(), *(log.read_text() for log in workspace.root.rglob("*.log"))]
    assert not any(key in text for key in keys for text in seen)
    assert set((tmp_path / "asked").read_text().split()) == {"127.0.0.1"}


@pytest.mark.parametrize("name", MODELS)
def test_pickled_weights_are_refused_unopened(name, tmp_path, monkeypatch):
    (tmp_path / f"{name}.safetensors").write_bytes(pickle.dumps(Marking(tmp_path / "mark")))
    monkeypatch.setenv(WEIGHTS_VARIABLE, os.fspath(tmp_path))
    with pytest.raises(ModelError, match=f"{name}.safetensors"):
        MODELS[name].load()
    assert not (tmp_path / "mark").exists()
