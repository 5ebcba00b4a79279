"""Who works through a scan's slabs and rings, a stretch at a time: this machine's threads, or a cluster.

Each finished stretch is a file. So memory does not grow with the tunnel, a stopped run carries on where it was, and a
lost node costs only its stretch.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from pipelines.cluster import Cluster
from pipelines.scan.packing import pack, unpack
from pipelines.scan.workers import MOST_THREADS, in_parallel

Result = TypeVar("Result")

STRETCH = 8
"""Slabs or rings in a stretch: some tenths of a second of work, which hides what a task or a file costs."""


class Finished(Sequence[Result], Generic[Result]):
    """One step's results, read from their files as they are asked for. Only its address travels to a cluster."""

    def __init__(self, folder: Path, count: int, stretch: int) -> None:
        self._folder, self._count, self._stretch = folder, count, stretch
        self._read = lru_cache(MOST_THREADS // 2)(lambda number: unpack((folder / str(number)).read_bytes()))

    def __reduce__(self) -> tuple:
        return Finished, (self._folder, self._count, self._stretch)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, k: int) -> Result:  # type: ignore[override]
        number, place = divmod(range(self._count)[k], self._stretch)
        return self._read(number)[place]


@dataclass(frozen=True)
class Crew:
    """`reached` is told the share done of the step under way."""

    folder: Path
    cluster: Cluster | None = None
    reached: Callable[[float], None] = lambda share: None

    def each(self, step: str, work: Callable[[int], Result], count: int, stretch: int = STRETCH) -> Finished[Result]:
        """`work` for each number below `count`. It may be called twice for one, and must then do the same."""
        folder = self.folder / step
        folder.mkdir(parents=True, exist_ok=True)
        stretches = {
            folder / str(k): range(first, min(first + stretch, count))
            for k, first in enumerate(range(0, count, stretch))
        }
        left = [(path, numbers) for path, numbers in stretches.items() if not path.exists()]
        ended = self.cluster.each(partial(_finish, work), left) if self.cluster else _in_threads(work, left)
        # So that no work is still under way once a stop has been passed on.
        with closing(ended):
            for done, _ in enumerate(ended, len(stretches) - len(left) + 1):
                self.reached(done / len(stretches))
        return Finished(folder, count, stretch)

    def share(self, start: float, share: float) -> "Crew":
        """The same, for a step that is this part of the one under way."""
        return replace(self, reached=lambda done: self.reached(start + share * done))

    def once(self, step: str, work: Callable[[], Result]) -> Result:
        """Work that cannot be shared out, and so is done in this thread."""
        if not (path := self.folder / step).exists():
            _keep(path, work())
        return unpack(path.read_bytes())


def _in_threads(work: Callable[[int], Any], stretches: list[tuple[Path, range]]) -> Generator[None, None, None]:
    results = in_parallel(work, (k for _, numbers in stretches for k in numbers))
    for path, numbers in stretches:
        _keep(path, list(islice(results, len(numbers))))
        yield


def _finish(work: Callable[[int], Any], stretch: tuple[Path, range]) -> None:
    _keep(stretch[0], list(map(work, stretch[1])))


def _keep(path: Path, value: Any) -> None:
    """Not flushed: that would wait for the points' files too. Work from before a restart is not trusted instead."""
    draft = path.with_suffix(".draft")
    draft.write_bytes(pack(value))
    draft.replace(path)
