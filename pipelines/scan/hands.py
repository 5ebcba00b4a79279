"""Spare processes that take some of a long scan's stretches. Threads gain little on rings, where most work is Python's.

A hand only ever saves time: what it fails to do is done by the process that started it, and any fault shows there.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, TypeVar, cast

import cloudpickle

from pipelines.scan.workers import in_parallel, thread_count, tuned_process

Item = TypeVar("Item")

# Each takes 0.3 GiB, and the whole analysis has 2.
MOST_HANDS = 3
DONE = b"."


class _Hand:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._orders, self._answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self._knows = b""

    def did(self, work: bytes, item: object) -> bool:
        """`work` may hold a whole tunnel's sections, so it is sent only when it changes."""
        with suppress(BrokenPipeError, ValueError):
            pickle.dump((None if work is self._knows else work, item), self._orders)
            self._orders.flush()
            self._knows = work
            return self._answers.read(1) == DONE
        return False


class Hands:
    def __init__(self, hands: Sequence[_Hand]) -> None:
        self._free: SimpleQueue[_Hand | None] = SimpleQueue()
        for hand in [None] * (thread_count() - len(hands)) + list(hands):
            self._free.put(hand)

    def each(self, work: Callable[[Item], object], items: Sequence[Item]) -> Generator[None, None, None]:
        """Yields as each item's `work` ends. This process's threads take their share."""
        packed = cloudpickle.dumps(work)

        def do(item: Item) -> None:
            hand = self._free.get()
            try:
                if hand is None or not hand.did(packed, item):
                    work(item)
            finally:
                self._free.put(hand)

        return in_parallel(do, items)


@contextmanager
def hired() -> Iterator[Hands]:
    """One for each core but this process's. They end with the block, or with this process however that ends."""
    with ExitStack() as stack:
        hands = []
        for _ in range(min(thread_count() - 1, MOST_HANDS)):
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            stack.callback(_dismiss, process)
            hands.append(_Hand(process))
        yield Hands(hands)


def _dismiss(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass


def _serve() -> None:
    """Orders are read while the work goes on, so that their end is noticed at once."""

    def do(work: Callable[[Any], object], item: object) -> None:
        try:
            work(item)
            os.write(sys.stdout.fileno(), DONE)
        except BaseException:
            os._exit(1)

    # First, so that its libraries are there to be tuned.
    import_module("pipelines.scan.analyse")
    with tuned_process(), ThreadPoolExecutor(1) as pool:
        try:
            while True:
                packed, item = pickle.load(sys.stdin.buffer)  # noqa: S301 - only its parent holds this pipe
                if packed:
                    work = pickle.loads(packed)  # noqa: S301
                pool.submit(do, work, item)
        finally:
            os._exit(0)


if __name__ == "__main__":
    _serve()
