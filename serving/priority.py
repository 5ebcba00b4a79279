"""Who gets the processor when there is not enough of it."""

import os

# A tenth of the share of a normal process when both want a core, and all of it otherwise.
BATCH_NICENESS = 10


def yield_to_live_work() -> None:
    """Lower this process, and the threads and children that it starts from now on."""
    if hasattr(os, "nice"):
        os.nice(BATCH_NICENESS)
