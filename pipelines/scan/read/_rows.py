"""Rows of numbers in text, streamed: the body of a text, PTS, PTX, PLY or PCD file.

pyarrow parses numbers fast and exactly, but only from a strict table. One compiled pass makes that table: it keeps
the wanted cells and removes padding, quotes, comments and blank rows.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numba
import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from pipelines.errors import InputError
from pipelines.scan.read._faults import excerpt, truncated
from pipelines.scan.read._source import PointChunk

# About a million rows of x, y, z and intensity.
BLOCK_BYTES = 32 << 20
# A point with a hundred fields takes 2 kB. A longer line means that the file is something else.
MAX_LINE_BYTES = 1 << 16
MISSING = (*pyarrow.csv.ConvertOptions().null_values, "NAN", "nan(ind)", "-nan(ind)", "None", "-")
# Spreadsheets and printf write far shorter rows; this only sizes a read for a known number of them.
_LONG_ROW_BYTES = 256
_LINE_END = re.compile(rb"\r\n?|\n")
_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _COMMA, _POINT, _SLASH = b'\t\n\r "#,./'


@dataclass(frozen=True)
class Table:
    """Where a row keeps its values, as columns counted from 0. The separator " " means any run of spaces and tabs.

    `heading` holds the header's cells, which recur where files were joined. With `count_lines`, a lone whole number
    announces that many further rows.
    """

    xyz: tuple[int, ...]
    intensity: int | None
    separator: str = " "
    decimal_comma: bool = False
    heading: tuple[str, ...] = ()
    count_lines: bool = False

    @property
    def columns(self) -> list[int]:
        return sorted(self.xyz if self.intensity is None else (*self.xyz, self.intensity))


class RowReader:
    """Reads on from a file's position. `line` is the number of lines before it, `rows` the number of rows read."""

    def __init__(self, path: Path, file: BinaryIO, line: int = 0) -> None:
        self.path, self.file, self.line = path, file, line
        self.rows = 0
        self.announced = 0

    def counted(self, table: Table, count: int) -> Iterator[PointChunk]:
        """Exactly `count` rows, leaving the file just after them."""
        stated = self.rows + count
        yield from self.batches(table, count, cut_ends=True)
        if self.rows < stated:
            raise truncated(self.path, stated, self.rows)

    def batches(self, table: Table, limit: int = sys.maxsize, cut_ends: bool = False) -> Iterator[PointChunk]:
        """Up to `limit` rows, with NaN for missing values. With `cut_ends`, a part row that ends the file is left."""
        while limit > 0:
            start, size = self.file.tell(), min(BLOCK_BYTES, limit * _LONG_ROW_BYTES) + MAX_LINE_BYTES
            block = self.file.read(size)
            if not block:
                return
            unfinished = len(block) < size and block[-1] not in b"\r\n"
            if len(block) < size:
                block += b"\n" * unfinished
                end = len(block)
            else:
                # A carriage return in the last byte may be half of a line end.
                end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
                if size - end > MAX_LINE_BYTES:
                    raise long_line(self.path)
            text, lines, used = self._strict_table(block, end, table, limit, cut_ends and unfinished)
            self.file.seek(start + used)
            if len(lines):
                batch = self._parse(text, lines, table)
                self.rows += len(lines)
                limit -= len(lines)
                yield batch

    def _strict_table(
        self, block: bytes, end: int, table: Table, limit: int, may_be_cut: bool
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64], int]:
        """The wanted cells of `block[:end]` between tabs, each row's line number, and the bytes used."""
        source = np.frombuffer(block, np.uint8, end)
        wanted = np.isin(np.arange(table.columns[-1] + 1), table.columns)
        # No row is shorter than three cells' separators. Pages that are never written cost no memory.
        text, lines = np.empty(end + 1, np.uint8), np.empty(min(limit, end // 3 + 1), np.int64)
        at = written = rows = 0
        while True:
            at, written, rows, self.line = _tidy(
                source, ord(table.separator), table.decimal_comma, wanted, text, lines, at, written, rows, self.line
            )
            if at == end or rows == limit:
                return text[:written], lines[:rows], at
            line_end = _LINE_END.search(block, at)
            assert line_end is not None
            short, at = block[at : line_end.start()], line_end.end()
            self.line += 1
            if table.count_lines and (count := lone_count(short.decode("utf-8-sig", "replace"))) is not None:
                self.announced += count
            elif not (may_be_cut and at == end):
                raise InputError(
                    f"{self.path.name}: line {self.line:,} ({excerpt(short.decode('utf-8', 'replace'))!r}) has fewer "
                    f"than the {len(wanted)} values of a point. Mend or delete that line, or export the scan again."
                )

    def _parse(self, text: NDArray[np.uint8], lines: NDArray[np.int64], table: Table) -> PointChunk:
        names = [str(column) for column in table.columns]
        missing = [*MISSING, *table.heading]
        try:
            values = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(text)),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64()), null_values=missing),
            )
        except pa.ArrowInvalid as error:
            raise self._not_a_number(text, lines, table, set(missing)) from error
        xyz = np.zeros((len(lines), 3))
        for axis, column in enumerate(table.xyz):
            xyz[:, axis] = values[str(column)].to_numpy()
        if table.intensity is None:
            return PointChunk(xyz, None)
        with np.errstate(over="ignore"):
            return PointChunk(xyz, values[str(table.intensity)].to_numpy().astype(np.float32))

    def _not_a_number(
        self, text: NDArray[np.uint8], lines: NDArray[np.int64], table: Table, missing: set[str]
    ) -> InputError:
        where = f"a value in lines {lines[0]:,} to {lines[-1]:,}"
        for line, row in zip(lines, text.tobytes().decode("utf-8", "replace").split("\n"), strict=False):
            if bad := [cell for cell in row.split("\t") if cell not in missing and not _is_float(cell)]:
                cell = bad[0].translate(str.maketrans(",.", ".,")) if table.decimal_comma else bad[0]
                where = f"{excerpt(cell)!r} in line {line:,}"
                break
        return InputError(
            f"{self.path.name}: {where} is not a number. Mend or delete that line, or export the scan again as plain "
            "numbers with one decimal mark and no thousands separators."
        )


def lone_count(line: str) -> int | None:
    """The number on a line that holds one whole number alone, which a spreadsheet may have padded."""
    match = re.fullmatch(r'[\s"]*([0-9]{1,15})[\s",;|]*', line)
    return int(match[1]) if match else None


def long_line(path: Path) -> InputError:
    return InputError(
        f"{path.name}: a line is longer than {MAX_LINE_BYTES:,} bytes, so this is damaged or is not a scan. "
        "Export it again with one point a line."
    )


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return cell.isascii() and "_" not in cell


@numba.njit(cache=True, nogil=True)
def _tidy(
    source: NDArray[np.uint8],
    separator: int,
    decimal_comma: bool,
    wanted: NDArray[np.bool_],
    text: NDArray[np.uint8],
    lines: NDArray[np.int64],
    at: int,
    written: int,
    rows: int,
    line: int,
) -> tuple[int, int, int, int]:
    """Append the rows of `source[at:]`, which ends with a line end, to `text`, and their numbers to `lines`.

    Stops at the end, when `lines` is full, or before a row with too few cells. Returns the last four arguments anew.
    """
    spaced = separator == _SPACE
    while at < len(source) and rows < len(lines):
        i, end = at, written
        column, blank, first = 0, True, True
        while column < len(wanted):
            while (source[i] == _SPACE or source[i] == _TAB) and (spaced or source[i] != separator):
                i += 1
            byte = source[i]
            if spaced and byte in (_LF, _CR):
                break
            if first and (byte == _HASH or (byte == _SLASH and source[i + 1] == _SLASH)):
                break
            keep, quoted, cell, first = wanted[column], False, end, False
            while True:
                byte = source[i]
                if byte > _COMMA and byte != separator:
                    if keep:
                        text[end] = _COMMA if decimal_comma and byte == _POINT else byte
                        end += 1
                    blank = False
                elif byte in (_LF, _CR) or (not quoted and (byte == separator or (spaced and byte == _TAB))):
                    break
                elif byte == _QUOTE:
                    quoted = not quoted
                elif keep:
                    # The marks change places, so that a stray point among decimal commas is refused, not misread.
                    text[end] = _POINT if decimal_comma and byte == _COMMA else _SPACE if byte == _TAB else byte
                    end += 1
                    blank = blank and byte in (_SPACE, _TAB)
                i += 1
            if keep:
                while end > cell and text[end - 1] == _SPACE:
                    end -= 1
                text[end] = _TAB
                end += 1
            column += 1
            if byte in (_LF, _CR):
                break
            i += 1
        if not blank:
            if column < len(wanted):
                break
            text[end - 1] = _LF
            written, lines[rows] = end, line + 1
            rows += 1
        while source[i] != _LF and source[i] != _CR:
            i += 1
        at = i + 2 if source[i] == _CR and i + 1 < len(source) and source[i + 1] == _LF else i + 1
        line += 1
    return at, written, rows, line
