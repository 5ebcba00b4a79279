"""The vertices of a PLY file, text or binary of either byte order.

The header is read here because no library fits: Open3D loads the whole cloud and prints its errors, and plyfile is GPL.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipelines.errors import InputError
from pipelines.scan.read._faults import damaged, no_points
from pipelines.scan.read._layout import check_last_line
from pipelines.scan.read._records import binary_records, find_columns, header_lines, text_records
from pipelines.scan.read._rows import MAX_LINE_BYTES
from pipelines.scan.read._source import Stored

_KIND = "a PLY cloud"
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4"},
    **{"int64": "i8", "uint64": "u8", "float": "f4", "float32": "f4", "double": "f8", "float64": "f8"},
}
_LIST = "list"


@dataclass(frozen=True)
class _Element:
    """`properties` pairs each name with a NumPy type code, or with `_LIST`."""

    name: str
    count: int
    properties: list[tuple[str, str]]


def inspect(path: Path) -> Stored:
    with path.open("rb") as file:
        lines = header_lines(path, file, _KIND, "end_header")
        encoding, elements = _parse_header(path, lines)
        position = next((i for i, element in enumerate(elements) if element.name == "vertex"), None)
        if position is None:
            raise no_points(path)
        vertex, before = elements[position], [element for element in elements[:position] if element.count]
        columns = find_columns(path, [name for name, _ in vertex.properties])
        dtype = _dtype(path, vertex, encoding)
        if encoding != "ascii":
            offset = file.tell() + sum(item.count * _dtype(path, item, encoding).itemsize for item in before)
            return binary_records(path, offset, dtype, columns, vertex.count)
        skipped = sum(element.count for element in before)
        if not all(file.readline(MAX_LINE_BYTES) for _ in range(skipped)):
            raise damaged(path, _KIND, "it ends before its vertices")
        if not any(element.count for element in elements[position + 1 :]):
            check_last_line(path)
        return text_records(path, file.tell(), len(lines) + skipped, columns, vertex.count)


def _parse_header(path: Path, lines: list[str]) -> tuple[str, list[_Element]]:
    if lines[0].lower() != "ply":
        raise damaged(path, _KIND, "it does not begin with 'ply'")
    encoding, elements = None, list[_Element]()
    for line in lines[1:-1]:
        match line.split():
            case ["format", name, _] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, count] if count.isdecimal() and len(count) < 20:
                elements.append(_Element(name, int(count), []))
            case ["property", "list", _, _, name] if elements:
                elements[-1].properties.append((name, _LIST))
            case ["property", kind, *words] if elements and kind in _TYPES:
                elements[-1].properties.append((" ".join(words), _TYPES[kind]))
            case ["format" | "element" | "property", *_]:
                raise damaged(path, _KIND, f"its header has the line '{line}'")
    if encoding is None:
        raise damaged(path, _KIND, "its header has no format line")
    return encoding, elements


def _dtype(path: Path, element: _Element, encoding: str) -> np.dtype[np.void]:
    if any(kind == _LIST for _, kind in element.properties):
        raise InputError(
            f"{path.name}: the file has lists of varying length in or before its vertices. "
            "Export it as a point cloud, without faces."
        )
    return np.dtype([(f"f{i}", _BYTE_ORDERS[encoding] + kind) for i, (_, kind) in enumerate(element.properties)])
