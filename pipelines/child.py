"""The life of a process that `serve` or `watch` starts: it never outlives them."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from pipelines.faults import explain

# Compiled loops do not hear a signal until they return.
GRACE_S = 3.0


def run_child(work: Callable[[], object]) -> None:
    """Ends on SIGTERM or with standard input, clearing up on the way. A fault leaves as one plain message."""
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_end_with_input, daemon=True).start()
    try:
        work()
    except Exception as fault:
        sys.exit(explain(fault))


def _leave(*_: object) -> None:
    # A second signal would break into the clearing up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def _end_with_input() -> None:
    # Not sys.stdin, whose lock a daemon thread must not hold while the interpreter shuts down.
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_S)
    os._exit(0)
