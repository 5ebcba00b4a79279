"""Finding, awaiting and killing the processes that a trial started."""

from contextlib import suppress

import psutil

from tests.waiting import eventually

# This only ends a hang.
PATIENCE_S = 900


def until(condition, what):
    return eventually(condition, PATIENCE_S, what)


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def family(process):
    with suppress(psutil.NoSuchProcess):
        own = psutil.Process(process.pid)
        return [own, *own.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    until(lambda: not alive(processes), "killed processes to go")
