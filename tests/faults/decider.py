"""A process that makes decisions until it is killed."""

import os
import sys
import time

from pipelines import correcting
from pipelines.control import handling
from pipelines.control.alarms import current_alarms
from pipelines.inspection import read_inspection
from pipelines.store import inspections
from pipelines.store.workspace import Workspace

DECIDE_EVERY_S = 0.5


def _decide_for_ever():
    """Acknowledges and reopens the kept alarm, and renumbers the kept survey. Prints each name once it is stored."""
    workspace = Workspace.open()
    record = next(record for record in inspections.newest_first(workspace) if record.name == "Survey")
    scan = read_inspection(workspace, record, workspace.limits()).scan
    for number in range(sys.maxsize):
        who = f"Decider {os.getpid()}.{number}"
        if number % 2:
            correcting.mark(workspace, record, scan, 1.0, number, None, who)
        else:
            seen = next(case.handling for case in current_alarms(workspace) if case.alarm)
            state = handling.State.ACKNOWLEDGED if seen.state == handling.State.OPEN else handling.State.OPEN
            handling.act(workspace, seen, state, who, "A trial")
        os.write(1, f"{who}\n".encode())
        time.sleep(DECIDE_EVERY_S)


if __name__ == "__main__":
    _decide_for_ever()
