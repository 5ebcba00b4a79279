"""Threads for the analysis. Its loops are compiled and release the GIL."""

import ctypes
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from serving.catalogue import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

# Beyond this the disk and the Python between the loops set the pace, and each thread costs memory.
MOST_THREADS = 8
# A thread that leaves a compiled loop waits this long for one that is running Python. The usual 5 ms idles a core.
SWITCH_S = 0.0005
# glibc's settings, in bytes: the size from which a block is mapped on its own, and the free memory that a heap keeps.
M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, M_TOP_PAD = -3, -1, -2
MALLOC_SETTINGS = {M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 256 << 20, M_TOP_PAD: 64 << 20}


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


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, in order, with only a few items taken ahead, so that memory does not grow with their number."""
    threads = min(usable_cores(), MOST_THREADS)
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
