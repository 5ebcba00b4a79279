"""Threads for the analysis. Its loops are compiled and release the GIL."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# Beyond this the disk and the Python between the loops set the pace, and each thread costs memory.
MOST_THREADS = 8
# A thread that leaves a compiled loop waits this long for one that is running Python. The usual 5 ms idles a core.
SWITCH_S = 0.0003
# glibc's numbers for the size from which a block is mapped on its own, and the free memory that a heap holds on to.
MALLOC_SETTINGS = {-3: 32 << 20, -1: 256 << 20, -2: 64 << 20}


@contextmanager
def tuned_process() -> Iterator[None]:
    """Set the interpreter and its libraries up for threads that each work through many large, short-lived arrays."""
    if sys.platform == "linux":
        # Otherwise each array is handed back to the system, and the next one's pages are faulted in afresh.
        for setting, size in MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, size)
    before_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_S)
    try:
        # The work is spread over rings and slabs already; a library's own threads would only fight over the cores.
        with threadpool_limits(1, "blas"):
            yield
    finally:
        sys.setswitchinterval(before_s)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, with only a few items taken ahead, so that memory does not grow with their number."""
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
