"""How a text scan is laid out, from a sample of its lines: where the points start, the separator, the columns."""

import codecs
import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pipelines.errors import InputError
from pipelines.scan.read._columns import Columns, by_name, by_value, named_axes, stated_unit
from pipelines.scan.read._faults import excerpt
from pipelines.scan.read._rows import MAX_LINE_BYTES, MISSING, Table, lone_count, long_line

# Titles and the header must end within the first of these. The probes see past a first profile or a first ring, in
# which a coordinate or a label can be constant.
_HEAD_BYTES = 2 * MAX_LINE_BYTES
_PROBES, _PROBE_BYTES = 8, 8192
# A comma may be a decimal mark, and a space may be padding, so those come last.
_SEPARATORS = ";\t|, "
# Grouped digits, (1.5) and 1.5- match too, so that they are refused by line and value, and not passed over.
_NUMBER = re.compile(r"\(?[-+\u2212]?([.,]?\d+([.,'\u00a0\u202f]\d+)*\.?([eE][-+]?\d+)?|inf|Inf)[-)]?")
_NO_VALUE = frozenset(MISSING)


@dataclass(frozen=True)
class Layout:
    """The points start at byte `offset`, after `line` lines. `announced` is from a count line before them, else 0."""

    table: Table
    columns: Columns
    offset: int
    line: int
    announced: int


def find_layout(path: Path) -> Layout:
    with path.open("rb") as file:
        raw = _head(path, file)
        head = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in raw]
        lines = [line for line in head + _probes(path, file) if line.strip() and not _is_comment(line)]
    separator, numeric = _separator_and_numeric_columns(path, lines)
    start = next((i for i, line in enumerate(head) if _is_point(line, separator, numeric)), None)
    if start is None:
        raise _not_a_scan(path)
    rows = [_split(line, separator) for line in lines if _is_point(line, separator, numeric)]
    columns, heading = _columns(path, head[:start], rows, separator, numeric)
    marks = Counter(mark for row in rows for column in columns.xyz for mark in _cell(row, column) if mark in ".,")
    if not marks and columns.intensity is not None:
        marks = Counter(mark for row in rows for mark in _cell(row, columns.intensity) if mark in ".,")
    counts = [count for line in head[:start] if (count := lone_count(line)) is not None]
    table = Table(columns.xyz, columns.intensity, separator, marks[","] > marks["."], heading, bool(counts))
    offset = sum(map(len, raw[:start])) or len(codecs.BOM_UTF8) * raw[0].startswith(codecs.BOM_UTF8)
    return Layout(table, columns, offset, start, counts[-1] if counts else 0)


def check_last_line(path: Path, separator: str = " ") -> None:
    """Refuse a file that stops within its last row, as far as the rows before it can show."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _PROBE_BYTES))
        tail = file.read().decode("utf-8", "replace")
    lines = tail.splitlines()
    if tail[-1] in "\r\n" or not lines[-1].strip(' \t",;|') or _is_comment(lines[-1]):
        return
    *before, last = (_split(line, separator) for line in lines)
    before = [row for row in before[1:] if sum(map(_is_number, row)) >= 3]
    if not before:
        return
    ends = [row[-1] for row in before]
    decimals = {_decimals(cell) for cell in ends}
    # A closing zero shows that the writer pads to a fixed length, so that a shorter number is a cut one.
    padded = len(decimals) == 1 and any(cell.endswith("0") for cell in ends)
    shortened = padded and last[-1] not in _NO_VALUE and _decimals(last[-1]) < min(decimals)
    if shortened or len(last) < min(map(len, before)) or (last[-1] in ("", "-") and all(map(_is_number, ends))):
        raise InputError(
            f"{path.name}: the file is truncated: its last line ({excerpt(lines[-1])!r}) stops part of the way. "
            "Copy or export it again or, to analyse the part that is there, delete that line."
        )


def _head(path: Path, file: BinaryIO) -> list[bytes]:
    head = file.read(_HEAD_BYTES)
    if b"\0" in head:
        raise InputError(
            f"{path.name}: the file is not UTF-8 text; it is binary or UTF-16. Save it as UTF-8, or give it the "
            "suffix of its real format."
        )
    lines = head.splitlines(keepends=True)
    if max(map(len, lines)) > MAX_LINE_BYTES:
        raise long_line(path)
    return lines if len(head) < _HEAD_BYTES else lines[:-1]


def _probes(path: Path, file: BinaryIO) -> list[str]:
    lines: list[str] = []
    rest = path.stat().st_size - _HEAD_BYTES
    for at in range(0, rest, max(_PROBE_BYTES, rest // _PROBES)):
        file.seek(_HEAD_BYTES + at)
        lines += file.read(_PROBE_BYTES).decode("utf-8", "replace").splitlines()[1:-1]
    return lines


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|[^ \t]+', line)] if '"' in line else line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(separator)]


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _decimals(cell: str) -> int:
    return len(cell.replace(",", ".").partition(".")[2])


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_point(line: str, separator: str, numeric: list[int]) -> bool:
    row = _split(line, separator)
    cells = [row[column] for column in numeric if column < len(row)]
    if len(cells) < 3 or _is_comment(line) or lone_count(line) is not None:
        return False
    words = [cell for cell in cells if not (_is_number(cell) or cell in _NO_VALUE)]
    if not words:
        return any(cell.strip("-") for cell in cells)
    # A point with one spoilt value must be refused by its line, not passed over as a title such as "Origin: 1.5 2.5".
    fractions = sum(_is_number(cell) and _decimals(cell) > 0 for cell in cells)
    return len(words) == 1 and fractions >= 2 and len(cells) == len(numeric) and not words[0].endswith((":", "="))


def _separator_and_numeric_columns(path: Path, lines: list[str]) -> tuple[str, list[int]]:
    """The first separator that gives three numbers in most rows, and the columns that hold numbers in most of those."""
    # Titles and rows of NaN have no say.
    candidates = [line for line in lines if len(re.findall(r"\d+", line)) >= 3]
    for separator in _SEPARATORS:
        found = [[i for i, cell in enumerate(_split(line, separator)) if _is_number(cell)] for line in candidates]
        found = [columns for columns in found if len(columns) >= 3]
        votes = Counter(column for columns in found for column in columns)
        numeric = sorted(column for column, count in votes.items() if 2 * count > len(found))
        if 2 * len(found) >= len(candidates) and len(numeric) >= 3:
            return separator, numeric
    raise _not_a_scan(path)


def _columns(
    path: Path, preamble: list[str], rows: list[list[str]], separator: str, numeric: list[int]
) -> tuple[Columns, tuple[str, ...]]:
    """The columns' roles, and the header's cells if there is one."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    sample = np.array([[_value(_cell(row, column)) for column in range(numeric[-1] + 1)] for row in rows])
    for index in reversed(range(len(preamble))):
        names = _names(preamble[index], separator, width)
        named = by_name(names)
        if named is None:
            if len(names) == width and named_axes(names) == 2:
                raise _unclear_header(path, preamble[index], "does not name all of x, y and z")
            continue
        if index + 1 < len(preamble) and not any(named.units):
            below = _split(preamble[index + 1].lstrip("#/ "), separator)
            units = (stated_unit(_cell(below, column)) for column in named.xyz)
            named = replace(named, units=tuple(a if b is None else b for a, b in zip(named.units, units, strict=True)))
        # With a separator, names beyond the last value belong to empty cells. Between spaces they may be two words.
        fits = numeric[-1] < len(names) and (separator != " " or len(names) <= width)
        if fits and set(named.xyz) <= set(numeric):
            return (named if named.intensity in numeric else replace(named, intensity=None)), tuple(names)
        split_decimals = separator == "," and not np.nansum(sample % 1)
        # Where the names fit, a coordinate holds few numbers, and the next column must not be taken for it.
        if fits or split_decimals or named.xyz != tuple(range(named.xyz[0], named.xyz[0] + 3)):
            fault = f"does not fit the rows below it, which have {len(numeric)} numbers in {width} columns"
            raise _unclear_header(path, preamble[index], fault)
        return replace(by_value(path, sample, numeric), units=named.units), tuple(names)
    columns = by_value(path, sample, numeric)
    # Leica's own order, which needs no judging.
    if path.suffix.lower() == ".pts" and width == 7 and columns.xyz == (0, 1, 2) and any(map(lone_count, preamble)):
        columns = replace(columns, intensity=3)
    return columns, ()


def _names(line: str, separator: str, width: int) -> list[str]:
    """A header's cells. One written as a comment need not share the rows' separator."""
    line = re.sub(r"^[\s#/%]*(?:(?:columns|fields)\s*:)?", "", line, flags=re.IGNORECASE) if line[:1] != "\t" else line
    line = re.sub(r" +(?=[(\[])", "", line)
    used = next((mark for mark in (separator.strip(" "), *_SEPARATORS) if mark and mark in line), " ")
    if used == " " and len(line.split()) > width:
        line = re.sub(r"\b(point|scalar|coord\.?) ", r"\1_", line, flags=re.IGNORECASE)
    return _split(line, used)


def _value(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _not_a_scan(path: Path) -> InputError:
    return InputError(
        f"{path.name}: no rows of x, y and z were found, so this is not a scan. Export it with one point a line, "
        "the numbers separated by spaces, tabs, commas or semicolons."
    )


def _unclear_header(path: Path, line: str, fault: str) -> InputError:
    return InputError(
        f"{path.name}: the header ({excerpt(line)!r}) {fault}. Give each column one name, with x, y and z among "
        "them, and use semicolons between numbers that have decimal commas."
    )
