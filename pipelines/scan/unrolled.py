"""The two passes over a survey's files, after which everything works on the slabs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipelines.scan.axis import Axis
from pipelines.scan.locate_tunnel import locate_tunnel, rounding_across
from pipelines.scan.read import ScanSource
from pipelines.scan.sample import take_sample
from pipelines.scan.settings import ScanSettings
from pipelines.scan.slabs import spill


@dataclass(frozen=True)
class Unrolled:
    """`counts` are the slabs'. `points` counts all that were read, `invalid` ones and those outside the tunnel too."""

    axis: Axis
    counts: np.ndarray
    points: int
    invalid: int
    has_intensity: bool
    rounding_m: float | None

    @property
    def outside(self) -> int:
        return self.points - self.invalid - int(self.counts.sum())


def unroll_scan(
    sources: Sequence[ScanSource],
    settings: ScanSettings,
    folder: Path,
    start: Callable[[str], None] = lambda stage: None,
    reach: Callable[[float], None] = lambda share: None,
) -> Unrolled:
    """Writes the slabs into the empty `folder`."""
    start("read")
    stated = sum(source.count or 0 for source in sources) or np.inf
    sample = take_sample(sources, folder, lambda points: reach(points / stated))
    start("axis")
    axis = locate_tunnel(
        sample.xyz, ", ".join(source.path.name for source in sources), settings.reverse, settings.up, sample.points
    )
    rounding_m = rounding_across(sample.xyz, axis, list(sources))
    start("unroll")
    slabs = spill(sample.files, axis, folder, lambda points: reach(points / sample.points))
    return Unrolled(axis, slabs.counts, sample.points, sample.invalid, any(f.shade for f in sample.files), rounding_m)
