"""The Point Cloud Library's PCD: text, binary or compressed. pypcd4 reads the header; the points are streamed.

As in PCL, VIEWPOINT says where the sensor stood and does not move the points.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import lzf
import numpy as np
from numpy.typing import NDArray
from pypcd4 import Encoding, MetaData

from pipelines.scan.read import _source
from pipelines.scan.read._columns import Columns
from pipelines.scan.read._faults import damaged, no_points, truncated
from pipelines.scan.read._layout import check_last_line
from pipelines.scan.read._records import (
    GRID_SAMPLES,
    batch_of,
    binary_records,
    find_columns,
    grid_of,
    header_lines,
    text_records,
)
from pipelines.scan.read._source import PointChunk, Stored

_KIND = "a PCD cloud"
# PCL's largest descriptor has under 2,000 values a point.
_MAX_VALUES = 10_000


def inspect(path: Path) -> Stored:
    with path.open("rb") as file:
        lines = header_lines(path, file, _KIND, "DATA")
        offset = file.tell()
    header, dtype = _parse_header(path, lines)
    if header.points == 0:
        raise no_points(path)
    columns = find_columns(path, dtype.names or ())
    if header.data == Encoding.ASCII:
        check_last_line(path)
        return text_records(path, offset, len(lines), columns, header.points)
    if header.data == Encoding.BINARY:
        return binary_records(path, offset, dtype, columns, header.points)
    return _compressed(path, offset, header, dtype, columns)


def _parse_header(path: Path, lines: list[str]) -> tuple[MetaData, np.dtype[np.void]]:
    # Versions before 0.7 differ only in lacking lines, and COUNT is optional in all.
    fields = next((line.split()[1:] for line in lines if line.startswith("FIELDS")), [])
    defaults = ["COUNT" + " 1" * len(fields), "WIDTH 0"]
    try:
        header = MetaData.parse_header(defaults + [line for line in lines if not line.startswith("VERSION")])
        if sum(header.count) > _MAX_VALUES:
            raise ValueError("too many values a point")
        return header, header.build_dtype()
    except (ValueError, LookupError) as error:
        raise damaged(path, _KIND, "its header's FIELDS, SIZE, TYPE, COUNT, POINTS or DATA is wrong") from error


def _compressed(path: Path, offset: int, header: MetaData, dtype: np.dtype[np.void], columns: Columns) -> Stored:
    """The format is one block, field after field, so it cannot stream. Its own limit is 4 GiB."""
    count = header.points

    def fields() -> list[NDArray[np.generic]]:
        with path.open("rb") as file:
            file.seek(offset)
            packed, unpacked = struct.unpack("<II", file.read(8).ljust(8, b"\xff"))
            if (present := max(0, path.stat().st_size - offset - 8)) < packed:
                raise truncated(path, count, count * present // packed, estimate=True)
            if unpacked != count * dtype.itemsize:
                raise damaged(path, _KIND, f"its compressed block does not hold the {count:,} points stated")
            try:
                block = lzf.decompress(file.read(packed), unpacked)
            except ValueError as error:
                raise damaged(path, _KIND, error) from error
        if block is None or len(block) != unpacked:
            raise damaged(path, _KIND, "its compressed block has the wrong length")
        return [np.frombuffer(block, kind, count, at * count) for kind, at, *_ in (dtype.fields or {}).values()]

    def batches() -> Iterator[PointChunk]:
        whole = fields()
        for first in range(0, count, _source.CHUNK_POINTS):
            yield batch_of([field[first : first + _source.CHUNK_POINTS] for field in whole], columns)

    grid = grid_of([field[:: count // GRID_SAMPLES + 1] for field in fields()], columns)
    return Stored(batches, count, grid, lambda: columns.unit_m(path))
