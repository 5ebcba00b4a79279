import time

import psutil


def eventually(found, within_s=120, what="it"):
    """The deadline only ends a hang; it is no measure of speed."""
    deadline = time.monotonic() + within_s
    while not (value := found()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return value


def child_running(parent, module):
    children = psutil.Process(parent.pid).children
    return eventually(lambda: next((child for child in children() if module in child.cmdline()), None))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
