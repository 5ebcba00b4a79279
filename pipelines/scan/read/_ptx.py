"""Leica PTX: per station, a grid's size, a pose, and one row for each cell in the scanner's own frame."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.scan.read._faults import damaged
from pipelines.scan.read._layout import check_last_line
from pipelines.scan.read._rows import MAX_LINE_BYTES, RowReader, Table
from pipelines.scan.read._source import PointChunk, Stored, mark_origin_invalid

_KIND = "a PTX scan"
# Columns, rows, the scanner's position, its three axes, and a 4 x 4 matrix.
_HEADER_WIDTHS = (1, 1, 3, 3, 3, 3, 4, 4, 4, 4)


def inspect(path: Path) -> Stored:
    with path.open("rb") as file:
        reader = RowReader(path, file)
        _station(reader)
        first = _next_cells(reader)
    check_last_line(path)
    table = Table((0, 1, 2), 3 if len(first) in (4, 7) else None, decimal_comma="," in "".join(first))
    # The header speaks for the first station only.
    return Stored(partial(_batches, path, table), None)


def _batches(path: Path, table: Table) -> Iterator[PointChunk]:
    with path.open("rb") as file:
        reader = RowReader(path, file)
        while station := _station(reader):
            count, matrix = station
            for batch in reader.counted(table, count):
                mark_origin_invalid(batch.xyz)
                yield PointChunk(batch.xyz @ matrix[:3, :3] + matrix[3, :3], batch.intensity)


def _station(reader: RowReader) -> tuple[int, NDArray[np.float64]] | None:
    """The next station's number of rows and its matrix, which acts on row vectors. None at the end of the file.

    The position and axes repeat what the matrix says, so only the matrix is applied.
    """
    header: list[list[float]] = []
    for width in _HEADER_WIDTHS:
        cells = _next_cells(reader)
        if not cells and not header:
            return None
        try:
            values = [float(cell.replace(",", ".")) for cell in cells]
        except ValueError:
            values = []
        counts = width > 1 or all(value >= 0 and value.is_integer() for value in values)
        if len(values) != width or not counts or not np.isfinite(values).all():
            raise damaged(reader.path, _KIND, f"line {reader.line:,} does not fit a station's header")
        header.append(values)
    matrix = np.array(header[6:])
    if matrix[:3, 3].any() or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise damaged(reader.path, _KIND, f"the matrix ending in line {reader.line:,} is not a pose")
    return int(header[0][0]) * int(header[1][0]), matrix


def _next_cells(reader: RowReader) -> list[str]:
    while line := reader.file.readline(MAX_LINE_BYTES):
        reader.line += 1
        if cells := line.decode("utf-8-sig", "replace").split():
            return cells
    return []
