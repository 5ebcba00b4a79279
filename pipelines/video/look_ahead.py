"""Working on the next few pictures while the stage of one is being stored."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

Made = TypeVar("Made")


class LookAhead(Generic[Made]):
    """Gives `make(path)` for paths that are asked for in their order, of which any may be passed over.

    Its threads end when it is dropped.
    """

    def __init__(self, paths: Sequence[Path], make: Callable[[Path], Made], threads: int) -> None:
        self._paths, self._make, self._threads = paths, make, threads
        self._places = {path: place for place, path in enumerate(paths)}
        self._pool = ThreadPoolExecutor(threads)
        self._started: dict[Path, Future[Made]] = {}

    def take(self, path: Path) -> Made:
        place = self._places[path]
        self._started = {
            own: self._started.get(own) or self._pool.submit(self._make, own)
            for own in self._paths[place : place + 1 + self._threads]
        }
        return self._started.pop(path).result()
