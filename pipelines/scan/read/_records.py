"""What PLY and PCD share: a text header that names the fields, then that many records in binary or as text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from pipelines.errors import InputError
from pipelines.scan.read import _source
from pipelines.scan.read._columns import Columns, by_name
from pipelines.scan.read._faults import damaged, excerpt, no_points, truncated
from pipelines.scan.read._rows import MAX_LINE_BYTES, RowReader, Table
from pipelines.scan.read._source import PointChunk, Stored, Triple, mark_origin_invalid, storage_step

# Real headers have a few dozen lines.
_MAX_HEADER_LINES = 1000
# Enough records, spread through the file, to know the magnitude of its coordinates.
GRID_SAMPLES = 256
# Records with many fields are read in smaller batches.
_MAX_BATCH_BYTES = 64 << 20
# These formats also hold made shapes, in which one point may truly lie at the origin. Missed returns come in numbers.
_MISSED_AT_ORIGIN = 2


def header_lines(path: Path, file: BinaryIO, kind: str, last_word: str) -> list[str]:
    """The lines up to the one that starts with `last_word`, leaving the file after it."""
    lines: list[str] = []
    while len(lines) < _MAX_HEADER_LINES and (line := file.readline(MAX_LINE_BYTES)):
        lines.append(line.decode("utf-8-sig", "replace").strip())
        if lines[-1].startswith(last_word):
            return lines
    raise damaged(path, kind, f"its header has no {last_word} line")


def find_columns(path: Path, names: Sequence[str]) -> Columns:
    columns = by_name(names, may_be_flat=True)
    if columns is None:
        raise InputError(
            f"{path.name}: the points do not have all of x, y and z; their fields are {excerpt(', '.join(names))}. "
            "Export the scan again with its coordinates."
        )
    return columns


def text_records(path: Path, offset: int, line: int, columns: Columns, count: int) -> Stored:
    """Text is parsed as float64 whatever type the header declares, since the digits may hold more."""

    def batches() -> Iterator[PointChunk]:
        with path.open("rb") as file:
            file.seek(offset)
            for batch in RowReader(path, file, line).counted(Table(columns.xyz, columns.intensity), count):
                mark_origin_invalid(batch.xyz, _MISSED_AT_ORIGIN)
                yield batch

    return Stored(batches, count, unit_m=lambda: columns.unit_m(path))


def binary_records(path: Path, offset: int, dtype: np.dtype[np.void], columns: Columns, count: int) -> Stored:
    if count == 0:
        raise no_points(path)
    if (found := max(0, path.stat().st_size - offset) // dtype.itemsize) < count:
        raise truncated(path, count, found)
    step = min(_source.CHUNK_POINTS, _MAX_BATCH_BYTES // dtype.itemsize + 1)

    def fields(file: BinaryIO, first: int, n: int) -> list[NDArray[np.generic]]:
        file.seek(offset + first * dtype.itemsize)
        records = np.fromfile(file, dtype, n)
        if len(records) < n:
            raise truncated(path, count, first + len(records))
        return [records[name] for name in dtype.names or ()]

    def batches() -> Iterator[PointChunk]:
        with path.open("rb") as file:
            for first in range(0, count, step):
                yield batch_of(fields(file, first, min(step, count - first)), columns)

    with path.open("rb") as file:
        samples = [fields(file, first, 1) for first in range(0, count, count // GRID_SAMPLES + 1)]
    grid = grid_of([np.concatenate(field) for field in zip(*samples, strict=True)], columns)
    return Stored(batches, count, grid, lambda: columns.unit_m(path))


def batch_of(fields: Sequence[NDArray[np.generic]], columns: Columns) -> PointChunk:
    with np.errstate(over="ignore", invalid="ignore"):
        axes = [fields[column] for column in columns.xyz]
        xyz = np.stack(axes + [np.zeros(len(axes[0]))] * (len(axes) == 2), axis=1, dtype=np.float64)
        intensity = None if columns.intensity is None else fields[columns.intensity].astype(np.float32)
    mark_origin_invalid(xyz, _MISSED_AT_ORIGIN)
    return PointChunk(xyz, intensity)


def grid_of(samples: Sequence[NDArray[np.generic]], columns: Columns) -> Triple:
    x, y, z, *_ = *(storage_step(samples[column]) for column in columns.xyz), 0.0
    return x, y, z
