"""Position logs, as loggers write them and as people type them or save them from a spreadsheet."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from pipelines.chainage import parse_chainage
from pipelines.errors import InputError

# A day of logging at 20 rows a second.
MOST_BYTES = 64 << 20
# Titles end within this many lines.
HEADER_WITHIN = 100
# No video is this long, so a later time is read from a clock.
LATEST_S = 30 * 86_400
REMEDY = "Save it as UTF-8 CSV with the columns time_s and chainage_m, and times from the video's start."

# Names without their spaces, brackets and case. Each has its seconds or metres for one unit.
_TIME_UNITS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "秒": 1, "ms": 0.001, "min": 60}
_LENGTH_UNITS = {"": 1, "m": 1, "metres": 1, "meters": 1, "米": 1, "km": 1000, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_TIMES = {name + unit: size for name in ("time", "videotime", "t", "时间") for unit, size in _TIME_UNITS.items()}
_CHAINAGES = {name + unit: size for name in ("chainage", "ch", "里程", "桩号") for unit, size in _LENGTH_UNITS.items()}
_SEPARATORS = ",;\t| "
_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
# 1,234 or 1.234: a fraction or a thousand, by the file's decimal mark.
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    width: int
    columns: tuple[int, int]
    units: tuple[float, float]


@dataclass(frozen=True)
class _Row:
    line: int
    time: str
    chainage: str


def log_rows(content: bytes, name: str) -> list[tuple[float, float]]:
    """Seconds and metres, in rising time. A row that lacks either value is passed over."""
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is over {MOST_BYTES >> 20} MiB, too long for a position log. Keep two rows a second.")
    if b"\0" in content:
        raise InputError(f"{name} is not a position log: it is not UTF-8 CSV. {REMEDY}")
    # A remark in another encoding does not stop the numbers from being read.
    text = unicodedata.normalize("NFKC", content.decode("utf-8-sig", "replace")).replace("\u2212", "-")
    lines = re.split(r"\r\n?|\n", text)
    try:
        header = _header(lines, name)
        rows = list(_rows(lines, header, name))
    except csv.Error as fault:
        raise InputError(f"{name} is not a position log: it is not UTF-8 CSV. {REMEDY}") from fault
    if len(rows) < 2:
        raise InputError(f"{name} holds fewer than two positions. {REMEDY}")
    mark = _decimal_mark(rows, header, name)
    values = [_values(row, header, mark, name) for row in rows]
    if len(values) > 2 and all(later[0] > earlier[0] for later, earlier in pairwise(values)):
        return values[::-1]
    for row, (before_s, _), (time_s, _) in zip(rows[1:], values, values[1:], strict=False):
        if time_s < before_s:
            raise InputError(f"{name}, line {row.line} goes back in time. Sort the rows by time_s.")
    return values


def _cells(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    source = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _header(lines: list[str], name: str) -> _Header:
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            titled = re.sub(r" +(?=[(\[])|^\s*(#|//) *", "", line)
            names = [_plain(cell) for _, cells in _cells([titled], separator) for cell in cells]
            time, chainage = _column(names, _TIMES, "times"), _column(names, _CHAINAGES, "chainagem")
            if time is not None and chainage is not None:
                units = _TIMES[names[time]], _CHAINAGES[names[chainage]]
                return _with_units_row(_Header(number, separator, len(names), (time, chainage), units), lines)
    raise InputError(f"{name} is not a position log: its header lacks a column. {REMEDY}")


def _with_units_row(header: _Header, lines: list[str]) -> _Header:
    """Loggers often put the units in a row of their own, below the names."""
    below = [_plain(cell) for _, cells in _cells(lines[header.line :][:1], header.separator) for cell in cells]
    time, chainage = (below[column] if column < len(below) else "" for column in header.columns)
    if time and chainage and time in _TIME_UNITS and chainage in _LENGTH_UNITS:
        return replace(header, line=header.line + 1, units=(_TIME_UNITS[time], _LENGTH_UNITS[chainage]))
    return header


def _column(names: list[str], known: dict[str, float], best: str) -> int | None:
    return names.index(best) if best in names else next((at for at, name in enumerate(names) if name in known), None)


def _rows(lines: list[str], header: _Header, name: str) -> Iterator[_Row]:
    for line, cells in _cells(lines[header.line :], header.separator):
        if not any(cells) or re.match(r"//|#(?![\dA-Z])", cells[0]):  # a remark, and not #3 or #N/A
            continue
        where = f"{name}, line {header.line + line}"
        if len(cells) <= max(header.columns):
            raise InputError(f"{where} does not hold a time and a chainage. {REMEDY}")
        if any(cell.isdigit() for cell in cells[header.width :]):
            raise InputError(f"{where} has more values than the header. With decimal commas, separate them with ';'.")
        time, chainage = (cells[column] for column in header.columns)
        # Joined files repeat their header.
        if not {time.casefold(), chainage.casefold()} & _NO_VALUE and _plain(time) not in _TIMES:
            yield _Row(header.line + line, time, chainage)


def _decimal_mark(rows: list[_Row], header: _Header, name: str) -> str:
    """From the first value that can be read only one way."""
    cells = [(row.line, cell) for row in rows for cell in (row.time, row.chainage)]
    for _, cell in cells:
        marks = re.findall(r"[.,]", cell)
        if marks and marks.count(marks[-1]) == 1 and not _EITHER.fullmatch(cell):
            return marks[-1]
    for line, cell in cells:
        if _EITHER.fullmatch(cell) and ("," in cell or header.separator == ";"):
            raise InputError(
                f"{name}, line {line}: {cell} may be a fraction or thousands. Save it without thousands separators, "
                "with decimal points and commas between the columns."
            )
    return "."


def _values(row: _Row, header: _Header, mark: str, name: str) -> tuple[float, float]:
    try:
        time_s = _seconds(_with_point(row.time, mark), header.units[0])
        chainage_m = _metres(_with_point(row.chainage, mark), header.units[1])
    except (ValueError, InputError):
        time_s = chainage_m = math.nan
    where, said = f"{name}, line {row.line}", f"{row.time[:30]!r}, {row.chainage[:30]!r}"
    if not (math.isfinite(time_s) and math.isfinite(chainage_m)):
        raise InputError(f"{where} does not hold a time and a chainage ({said}). {REMEDY}")
    if abs(time_s) > LATEST_S:
        raise InputError(f"{where} has a clock's time ({said}). Subtract the time at which the video starts.")
    return time_s, chainage_m


def _with_point(cell: str, mark: str) -> str:
    """Without thousands separators. The other mark anywhere else is a ValueError."""
    other = "," if mark == "." else "."
    if re.match(rf"[-+]?[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+(?![\d{other}])", cell):
        cell = re.sub(f"[{other} '\u2019]", "", cell)
    if other in cell:
        raise ValueError(cell)
    return cell.replace(",", ".")


def _seconds(cell: str, unit_s: float) -> float:
    if clock := _CLOCK.fullmatch(cell):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    return unit_s * float(cell.removesuffix("s") if unit_s == 1 else cell)


def _metres(cell: str, unit_m: float) -> float:
    try:
        return unit_m * float(cell.removesuffix("m") if unit_m == 1 else cell)
    except ValueError:
        return parse_chainage(cell)
