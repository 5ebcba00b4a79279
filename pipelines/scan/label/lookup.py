"""Finding the stored label of each point again, as the scan's files are read once more."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import numba
import numpy as np

from pipelines.errors import TunnelscopeError
from pipelines.scan.label.stored import Guide, decode, read_codes

NOT_LABELLED = 255
"""The label of a point outside the tunnel."""


class Lookup:
    """Must be given every point of the scan, in the order in which the analysis read them."""

    def __init__(self, guide: Guide, codes: np.ndarray, counts: np.ndarray) -> None:
        self._guide, self._codes = guide, codes
        self._ends = np.cumsum(counts)
        self._next = self._ends - counts

    def labels(self, xyz: np.ndarray) -> dict[str, np.ndarray]:
        """`label`, `ring`, `segment` and `offset_mm` of the next points, which are in metres with z up."""
        along, angle, radius = self._guide.axis.unroll(xyz)
        inside = along >= 0
        found = decode(_take(along, self._codes, self._next, self._ends))
        found["label"][~inside] = NOT_LABELLED
        offset = np.full(len(xyz), np.nan, np.float32)
        offset[inside] = 1000 * (radius[inside] - self._guide.sections.radius_at(along[inside], angle[inside]))
        return found | {"offset_mm": offset}

    def check_spent(self) -> None:
        if (self._next != self._ends).any():
            raise TunnelscopeError("The scan's points are not those that were analysed. Analyse it again.")


@contextmanager
def looking_up(result: Path, scratch: Path) -> Iterator[Lookup]:
    """`scratch` needs four bytes a point, since the points may come in any order."""
    guide = Guide.read(result)
    with TemporaryFile(dir=scratch) as file:
        counts = np.array(
            [file.write(read_codes(result, slab).data) // 4 for slab in range(len(guide.sections.outlines))]
        )
        file.flush()
        lookup = Lookup(guide, np.asarray(np.memmap(file, np.uint32, "r")), counts)
        yield lookup
        lookup.check_spent()


@numba.njit(cache=True, nogil=True)
def _take(along: np.ndarray, codes: np.ndarray, following: np.ndarray, ends: np.ndarray) -> np.ndarray:
    taken = np.zeros(len(along), np.uint32)
    for i in range(len(along)):
        if along[i] >= 0:
            slab = int(along[i])
            if following[slab] < ends[slab]:
                taken[i] = codes[following[slab]]
            following[slab] += 1
    return taken
