"""What a back end delivers, and its conversion to the one frame that the analysis works in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipelines.scan.read._faults import no_points, os_faults
from pipelines.scan.settings import Units, UpAxis

# Large enough that per-chunk work in Python vanishes, small enough (28 MB) to keep several in flight.
CHUNK_POINTS = 1_000_000
METRES_PER_UNIT: dict[Units, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
# In place of metres per unit, for an angle.
DEGREES = 0.0

Triple = tuple[float, float, float]
METRES: Triple = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class PointChunk:
    """Consecutive points of a file. The arrays belong to the caller.

    `xyz` is float64 (n, 3), C-contiguous and finite: metres, z up, right-handed. `intensity` is float32 (n,), finite
    and unscaled, or None for every chunk of a file. `dropped` counts the NaN rows and invalid returns left out.
    """

    xyz: NDArray[np.float64]
    intensity: NDArray[np.float32] | None
    dropped: int = 0


@dataclass(frozen=True)
class Stored:
    """A file as its back end sees it: `batches` and `grid` are in the file's own units and axes.

    A batch marks an invalid return with NaN, unless `finite` promises that there are none. `unit_m` is called only
    where the user names no units, so that naming them also overrules a wrong coordinate system.
    """

    batches: Callable[[], Iterator[PointChunk]]
    count: int | None
    grid: Triple = (0.0, 0.0, 0.0)
    unit_m: Callable[[], Triple] = lambda: METRES
    finite: bool = False
    simulated: bool = False
    rereads_fast: bool = False


@dataclass(frozen=True)
class ScanSource:
    """An opened scan. It holds no file open.

    `count` is as the header states it, invalid returns included. `rereads_fast` says that reading again costs about
    as little as reading a raw spool. `grid_m` is the coarsest step to which coordinates are stored, 0.0 if unknown.
    `unit_m` is metres per unit of the file's x, y and z.
    """

    path: Path
    count: int | None
    simulated: bool
    rereads_fast: bool
    grid_m: float
    unit_m: Triple
    up: UpAxis
    _stored: Stored = field(repr=False, compare=False)

    @classmethod
    def of(cls, path: Path, stored: Stored, units: Units | None, up: UpAxis) -> Self:
        unit_m = stored.unit_m() if units is None else (METRES_PER_UNIT[units],) * 3
        grid_m = max(step * unit for step, unit in zip(stored.grid, unit_m, strict=True))
        return cls(path, stored.count, stored.simulated, stored.rereads_fast, float(grid_m), unit_m, up, stored)

    def chunks(self) -> Iterator[PointChunk]:
        """The points in file order, from the start at each call. No chunk is empty.

        Raises InputError on reaching a cut or damaged part, or at the end if no point was valid.
        """
        # One chunk is held back, so that a run of invalid returns at the very end is still counted.
        held: PointChunk | None = None
        dropped = 0
        with os_faults(self.path):
            for batch in self._stored.batches():
                chunk = batch if self._stored.finite else _finite_part(batch)
                dropped += chunk.dropped
                if len(chunk.xyz) == 0:
                    continue
                if held is not None:
                    yield held
                held, dropped = PointChunk(self._from_input(chunk.xyz), chunk.intensity, dropped), 0
        if held is None:
            raise no_points(self.path)
        yield PointChunk(held.xyz, held.intensity, held.dropped + dropped)

    def to_input(self, xyz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Points (..., 3) in metres, z up, as a new array in the file's own units and axes."""
        points = np.asarray(xyz, dtype=np.float64)
        if self.up == "y":
            points = points[..., [0, 2, 1]] * (1.0, 1.0, -1.0)
        return points / self.unit_m

    def _from_input(self, xyz: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.unit_m != METRES:
            xyz *= self.unit_m
        if self.up == "y":
            # A quarter turn about x. Swapping y and z would mirror the tunnel, and with it every angle.
            xyz[:, 1], xyz[:, 2] = -xyz[:, 2], xyz[:, 1].copy()
        return xyz


def mark_origin_invalid(xyz: NDArray[np.float64], at_least: int = 1) -> None:
    """Scanners leave a missed return at (0, 0, 0). Set those to NaN in place, if there are `at_least` that many."""
    candidates = np.flatnonzero(xyz[:, 0] == 0)
    missed = candidates[~xyz[candidates].any(axis=1)]
    if len(missed) >= at_least:
        xyz[missed] = np.nan


def storage_step(sample: NDArray[np.generic]) -> float:
    """The step between the values that a sample's type can hold, at the sample's magnitude."""
    if sample.dtype.kind != "f":
        return 1.0
    sizes = np.abs(sample[np.isfinite(sample)])
    # A percentile, since one stray point far away says nothing about the precision of the rest.
    return float(np.spacing(np.percentile(sizes, 95, method="lower"))) if len(sizes) else 0.0


def _finite_part(batch: PointChunk) -> PointChunk:
    xyz, intensity = batch.xyz, batch.intensity
    if not np.isfinite(xyz).all():
        keep = np.isfinite(xyz).all(axis=1)
        xyz, intensity = xyz[keep], None if intensity is None else intensity[keep]
    if intensity is not None and not (known := np.isfinite(intensity)).all():
        # The position is still good. A typical value draws no false dark line, as zero would.
        intensity = np.where(known, intensity, np.median(intensity[known]) if known.any() else np.float32(0))
    return PointChunk(xyz, intensity, len(batch.xyz) - len(xyz))
