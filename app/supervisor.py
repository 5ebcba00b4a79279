"""Keeps a child process running for as long as the dashboard does."""

import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

WATCH_EVERY_S = 0.2
# Long enough that a child which cannot start does not spin, and that the dashboard shows the gap.
RESTART_AFTER_S = 5.0
# Compiled loops do not hear a signal until they return.
GRACE_S = 3.0


@contextmanager
def supervised(name: str, command: Sequence[str]) -> Iterator[None]:
    """Runs `command`, again whenever it ends, and stops it on leaving. Its input closes if this process is killed."""
    leaving = threading.Event()
    watcher = threading.Thread(target=_keep_running, args=(name, command, leaving), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()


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
