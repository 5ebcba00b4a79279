"""Keeps child processes running for as long as a command does."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from pipelines.child import GRACE_S
from pipelines.predictors import configured_server, workspace_server
from pipelines.store.workspace import Workspace
from serving.folder import ServerFolder

WATCH_EVERY_S = 0.2
# Long enough that a child which cannot start does not spin, and that the dashboard shows the gap.
RESTART_AFTER_S = 5.0


@contextmanager
def model_server(workspace: Workspace, port: int) -> Iterator[ServerFolder]:
    """The configured server, or else the workspace's. If another command runs that, this one stands by to take over."""
    if configured := configured_server():
        yield configured
        return
    folder = workspace_server(workspace)
    with workspace.faults():
        folder.fault_file.unlink(missing_ok=True)  # an earlier command's, and perhaps mended since
    with supervised("model server", "pipelines.model_server", workspace.root, port):
        yield folder


@contextmanager
def supervised(name: str, module: str, *arguments: object) -> Iterator[None]:
    """Runs `module`, again whenever it ends, and stops it on leaving. Its input closes if this process is killed."""
    command = _command(module, arguments)
    leaving = threading.Event()
    watcher = threading.Thread(target=_keep_running, args=(name, command, leaving), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()


def start_once(module: str, *arguments: object) -> None:
    """Runs `module` in the background until it ends, or this process does."""

    def run() -> None:
        with subprocess.Popen(_command(module, arguments), stdin=subprocess.PIPE) as child:
            child.wait()

    threading.Thread(target=run, daemon=True).start()


@contextmanager
def keeping_watch(workspace: Workspace, server: ServerFolder | None = None) -> Iterator[None]:
    """Raises alarms for failed cameras and services, feeds the webhook, and removes recordings that are due."""
    leaving = threading.Event()

    def run() -> None:
        # Imported here, so that it does not hold up the first page.
        from pipelines.control.sentinel import keep_watch

        keep_watch(workspace, server, leaving, lambda fault: click.echo(fault, err=True))

    watcher = threading.Thread(target=run, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join(GRACE_S)


def _command(module: str, arguments: Sequence[object]) -> list[str]:
    # -P: a folder called pipelines in the user's working directory must not be taken for ours.
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def _keep_running(name: str, command: Sequence[str], leaving: threading.Event) -> None:
    while not leaving.is_set():
        # A session of its own, so that Ctrl-C reaches only this process, which stops the child in order.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
            while child.poll() is None and not leaving.wait(WATCH_EVERY_S):
                pass
            _stop(child)
        if not leaving.is_set():
            click.echo(f"The {name} stopped (status {child.returncode}). Starting it again.", err=True)
            leaving.wait(RESTART_AFTER_S)


def _stop(child: subprocess.Popen) -> None:
    child.terminate()
    try:
        child.wait(GRACE_S)
    except subprocess.TimeoutExpired:
        child.kill()
    if hasattr(os, "killpg"):
        # What it started, and could not stop because it was killed.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
