"""Every point's label as a result keeps it: a file for each metre, in the order in which the points were read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipelines.scan.axis import Axis
from pipelines.scan.packing import pack, unpack
from pipelines.scan.sections import Sections

SEGMENT_SHIFT, RING_SHIFT = 4, 10
"""A point's code is a uint32: its class, above that its segment, and above that its ring counted from 1."""
FOLDER, GUIDE = "labels", "labels.guide"


@dataclass(frozen=True)
class Guide:
    """What finds a point's code again, and gives its offset."""

    axis: Axis
    sections: Sections

    def write(self, folder: Path) -> None:
        (folder / GUIDE).write_bytes(pack(self))

    @staticmethod
    def read(folder: Path) -> "Guide":
        return unpack((folder / GUIDE).read_bytes())


def write_codes(folder: Path, slab: int, codes: np.ndarray) -> None:
    with pa.output_stream(folder / FOLDER / str(slab), compression="zstd") as file:
        file.write(codes.data)


def read_codes(folder: Path, slab: int) -> np.ndarray:
    with pa.input_stream(folder / FOLDER / str(slab), compression="zstd") as file:
        return np.frombuffer(file.read(), np.uint32)


def decode(codes: np.ndarray) -> dict[str, np.ndarray]:
    """`ring` counts from 0 and is -1 in none, where `segment` is 0."""
    return {
        "label": (codes % (1 << SEGMENT_SHIFT)).astype(np.uint8),
        "ring": (codes >> RING_SHIFT).astype(np.int32) - 1,
        "segment": (codes % (1 << RING_SHIFT) >> SEGMENT_SHIFT).astype(np.uint8),
    }
