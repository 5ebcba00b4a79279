"""LAS 1.0 to 1.4, LAZ and COPC. laspy reads the header and lazrs decompresses; one loop decodes the records."""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import laspy
import lazrs
import numba
import numpy as np
from numpy.typing import NDArray

from pipelines.scan.read import _source
from pipelines.scan.read._faults import damaged, truncated
from pipelines.scan.read._source import PointChunk, Stored

# Records pass through a buffer that stays in the processor's cache between the read and the decoding.
_BLOCK_BYTES = 1 << 19
_LIBRARY_FAULTS = (laspy.LaspyException, lazrs.LazrsError, ValueError, struct.error, EOFError, OverflowError)
_KIND = "a LAS or LAZ scan"


def inspect(path: Path) -> Stored:
    try:
        with path.open("rb") as file:
            header = laspy.LasHeader.read_from(file)
    except _LIBRARY_FAULTS as error:
        raise damaged(path, _KIND, error) from error
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise damaged(path, _KIND, "its scale or offset is zero or not a number")
    plain = not header.are_points_compressed
    if plain:
        found = max(0, path.stat().st_size - header.offset_to_point_data) // header.point_format.size
        if found < header.point_count:
            raise truncated(path, header.point_count, found)
    x_step, y_step, z_step = np.abs(header.scales)
    return Stored(
        partial(_plain_batches if plain else _compressed_batches, path, header),
        header.point_count,
        grid=(x_step, y_step, z_step),
        finite=True,
        simulated=header.system_identifier == "SIMULATED",
        rereads_fast=plain,
    )


def _plain_batches(path: Path, header: laspy.LasHeader) -> Iterator[PointChunk]:
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        yield from _batches(path, header, file.readinto, _BLOCK_BYTES // header.point_format.size)


def _compressed_batches(path: Path, header: laspy.LasHeader) -> Iterator[PointChunk]:
    try:
        with path.open("rb") as file:
            file.seek(header.offset_to_point_data)
            decompressor = lazrs.ParLasZipDecompressor(file, header.vlrs.get("LasZipVlr")[0].record_data)

            def fill(buffer: memoryview) -> int:
                decompressor.decompress_many(buffer)
                return len(buffer)

            yield from _batches(path, header, fill, _source.CHUNK_POINTS)
    except _LIBRARY_FAULTS as error:
        raise damaged(path, _KIND, error) from error


def _batches(
    path: Path, header: laspy.LasHeader, fill: Callable[[memoryview], int], block: int
) -> Iterator[PointChunk]:
    """Decode `block` records at a time. `fill` writes the next records into a buffer and returns the bytes written."""
    size, count = header.point_format.size, header.point_count
    block = min(block, count)
    buffer = memoryview(bytearray(block * size))
    # Every point format begins with these four fields.
    layout = {"names": ["x", "y", "z", "intensity"], "formats": ["<i4", "<i4", "<i4", "<u2"], "itemsize": size}
    records = np.frombuffer(buffer, np.dtype(layout))  # type: ignore[call-overload]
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
