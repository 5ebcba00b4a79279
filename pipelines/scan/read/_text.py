"""Delimited text, one point a line. PTS is the same, with a count line before each station."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pipelines.scan.read._faults import truncated
from pipelines.scan.read._layout import Layout, check_last_line, find_layout
from pipelines.scan.read._rows import RowReader
from pipelines.scan.read._source import PointChunk, Stored, mark_origin_invalid


def inspect(path: Path) -> Stored:
    layout = find_layout(path)
    check_last_line(path, layout.table.separator)
    # A count line speaks for one station only, and more may follow.
    return Stored(partial(_batches, path, layout), None, unit_m=partial(layout.columns.unit_m, path))


def _batches(path: Path, layout: Layout) -> Iterator[PointChunk]:
    with path.open("rb") as file:
        file.seek(layout.offset)
        reader = RowReader(path, file, layout.line)
        for batch in reader.batches(layout.table):
            mark_origin_invalid(batch.xyz)
            yield batch
    if reader.rows < (stated := layout.announced + reader.announced):
        raise truncated(path, stated, reader.rows)
