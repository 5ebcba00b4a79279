"""LAS 1.0 to 1.4, LAZ and COPC. laspy reads the header and lazrs decompresses; one loop decodes the records."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numba
import numpy as np
from laspy.vlrs.vlrlist import VLRList
from numpy.typing import NDArray

from pipelines.errors import InputError
from pipelines.scan.read import _source
from pipelines.scan.read._faults import damaged, truncated
from pipelines.scan.read._source import METRES, PointChunk, Stored, Triple

# Records pass through a buffer that stays in the processor's cache between the read and the decoding.
_BLOCK_BYTES = 1 << 19
_LIBRARY_FAULTS = (
    laspy.LaspyException,
    lazrs.LazrsError,
    ValueError,
    struct.error,
    EOFError,
    OverflowError,
    LookupError,
)
_VLR_HEADER_BYTES, _EVLR_HEADER_BYTES = 54, 60
# Some writers pad a file or append an index. More than this after the last stated point is taken for further points.
_PADDING_BYTES = 1 << 16
# Chunks hold 50,000 points by default, and a small file may state a chunk size above its own count.
_MAX_SPARE_CHUNK_POINTS = 10_000_000
_KIND = "a LAS or LAZ scan"


def inspect(path: Path) -> Stored:
    with _library_faults(path), path.open("rb") as file:
        _check_record_lists(path, file)
        header = laspy.LasHeader.read_from(file)
        # No offset is useful beyond the size of the Earth in micrometres, and so every coordinate is finite.
        if not ((np.abs([header.scales, header.offsets]) < 1e14).all() and header.scales.all()):
            raise damaged(path, _KIND, "its scale or offset is impossible")
        plain = not header.are_points_compressed
        if plain:
            _check_plain_length(path, header)
        elif header.point_count:
            _check_chunk_table(path, file, header)
        _read_extended_projection(path, file, header)
    x_step, y_step, z_step = np.abs(header.scales)
    return Stored(
        partial(_plain_batches if plain else _compressed_batches, path, header),
        header.point_count,
        grid=(x_step, y_step, z_step),
        unit_m=partial(_unit_m, path, header),
        finite=True,
        simulated=header.system_identifier == "SIMULATED",
        rereads_fast=plain,
    )


@contextmanager
def _library_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except _LIBRARY_FAULTS as error:
        raise damaged(path, _KIND, error) from error


def _check_record_lists(path: Path, file: BinaryIO) -> None:
    """laspy trusts these two numbers, and would spend minutes and gigabytes on damaged ones."""
    signature, points_at, records = struct.unpack("<4s92xII", file.read(104).ljust(104, b"\0"))
    file.seek(0)
    if signature != b"LASF":
        raise damaged(path, _KIND, "it does not begin with LASF")
    if points_at > path.stat().st_size or records * _VLR_HEADER_BYTES > points_at:
        raise damaged(path, _KIND, "its header is incomplete")


def _check_plain_length(path: Path, header: laspy.LasHeader) -> None:
    trailers = [header.start_of_first_evlr * bool(header.number_of_evlrs), header.start_of_waveform_data_packet_record]
    end = min([path.stat().st_size, *(at for at in trailers if at > header.offset_to_point_data)])
    found = (end - header.offset_to_point_data) // header.point_format.size
    if found < header.point_count:
        raise truncated(path, header.point_count, found)
    if (found - header.point_count) * header.point_format.size > _PADDING_BYTES:
        raise InputError(
            f"{path.name}: the header states {header.point_count:,} points but the file holds {found:,}, as when "
            "an export is interrupted. Export it again."
        )


def _check_chunk_table(path: Path, file: BinaryIO, header: laspy.LasHeader) -> None:
    """The table of compressed chunks follows the points, so a cut shows without decompressing any."""
    start, size = header.offset_to_point_data, path.stat().st_size
    file.seek(start)
    (table_at,) = struct.unpack("<q", file.read(8))
    if table_at > size:
        found = header.point_count * (size - start) // (table_at - start)
        raise truncated(path, header.point_count, found, estimate=True)
    if table_at == -1:  # Written as a stream: the position is in the last bytes instead.
        file.seek(size - 8)
        (table_at,) = struct.unpack("<q", file.read(8))
    # lazrs allocates what the table asks for, and ends the whole process if it cannot.
    unusable = damaged(path, _KIND, f"the index to its {header.point_count:,} points is cut or missing")
    if not start < table_at <= size - 8:
        raise unusable
    file.seek(table_at + 4)
    if struct.unpack("<I", file.read(4))[0] > min(header.point_count + 1, size):
        raise unusable
    layout = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    file.seek(start)
    chunks = lazrs.read_chunk_table(file, layout)
    if layout.item_size() != header.point_format.size or sum(length for _, length in chunks) > size:
        raise unusable
    if (found := sum(count for count, _ in chunks)) < header.point_count:
        raise truncated(path, header.point_count, found)
    if max(count for count, _ in chunks) > max(header.point_count, _MAX_SPARE_CHUNK_POINTS):
        raise unusable


def _read_extended_projection(path: Path, file: BinaryIO, header: laspy.LasHeader) -> None:
    """Add a coordinate system kept after the points to `header.vlrs`. laspy would load gigabytes of waveforms too."""
    at, size = header.start_of_first_evlr, path.stat().st_size
    for _ in range(header.number_of_evlrs):
        file.seek(min(at, size))
        user, length = struct.unpack("<2x16s2xQ32x", file.read(_EVLR_HEADER_BYTES).ljust(_EVLR_HEADER_BYTES, b"\0"))
        if at + _EVLR_HEADER_BYTES + length > size:
            raise damaged(path, _KIND, "the records after its points, which may name its units, are cut")
        if user.startswith(b"LASF_Projection"):
            file.seek(at)
            header.vlrs.extend(VLRList.read_from(file, 1, extended=True))
        at += _EVLR_HEADER_BYTES + length


def _unit_m(path: Path, header: laspy.LasHeader) -> Triple:
    if not header.vlrs.get_by_id("LASF_Projection"):
        return METRES
    from pipelines.scan.read._crs import unit_m  # pyproj is slow to load, and most tunnel scans name no system.

    return unit_m(path, header)


def _plain_batches(path: Path, header: laspy.LasHeader) -> Iterator[PointChunk]:
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        yield from _batches(path, header, file.readinto, _BLOCK_BYTES // header.point_format.size)


def _compressed_batches(path: Path, header: laspy.LasHeader) -> Iterator[PointChunk]:
    with _library_faults(path), path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        # Point formats 6 and up compress each field apart, so colour and time need not be decoded.
        selection = laspy.DecompressionSelection.base().decompress_z().decompress_intensity().to_lazrs()
        decompressor = lazrs.ParLasZipDecompressor(file, header.vlrs.get("LasZipVlr")[0].record_data, selection)

        def fill(buffer: memoryview) -> int:
            decompressor.decompress_many(buffer)
            return len(buffer)

        yield from _batches(path, header, fill, _source.CHUNK_POINTS)


def _batches(
    path: Path, header: laspy.LasHeader, fill: Callable[[memoryview], int], block: int
) -> Iterator[PointChunk]:
    """Decode `block` records at a time. `fill` writes the next records into a buffer and returns the bytes written."""
    size, count = header.point_format.size, header.point_count
    block = min(block, count)
    buffer = memoryview(bytearray(block * size))
    # Every point format begins with these four fields.
    layout = [("x", "<i4"), ("y", "<i4"), ("z", "<i4"), ("intensity", "<u2"), ("rest", f"V{size - 14}")]
    records = np.frombuffer(buffer, np.dtype(layout))
    for first in range(0, count, _source.CHUNK_POINTS):
        n = min(_source.CHUNK_POINTS, count - first)
        xyz, intensity = np.empty((n, 3)), np.empty(n, np.float32)
        for at in range(0, n, block):
            wanted = min(block, n - at)
            if (found := fill(buffer[: wanted * size]) // size) < wanted:
                raise truncated(path, count, first + at + found)
            part = records[:wanted]
            fields = part["x"], part["y"], part["z"], part["intensity"]
            _decode(*fields, header.scales, header.offsets, xyz[at:], intensity[at:])
        yield PointChunk(xyz, intensity)


@numba.njit(cache=True, nogil=True)
def _decode(
    x: NDArray[np.int32],
    y: NDArray[np.int32],
    z: NDArray[np.int32],
    raw_intensity: NDArray[np.uint16],
    scale: NDArray[np.float64],
    offset: NDArray[np.float64],
    xyz: NDArray[np.float64],
    intensity: NDArray[np.float32],
) -> None:
    sx, sy, sz = scale[0], scale[1], scale[2]
    ox, oy, oz = offset[0], offset[1], offset[2]
    for i in range(len(x)):
        xyz[i, 0] = x[i] * sx + ox
        xyz[i, 1] = y[i] * sy + oy
        xyz[i, 2] = z[i] * sz + oz
        intensity[i] = raw_intensity[i]
