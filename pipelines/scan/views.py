"""What is kept of a scan for looking at: the unrolled wall's picture, a thinned cloud and all labels."""

from pathlib import Path

import cv2
import numba
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.scan.crew import Crew
from pipelines.scan.grid import ROWS_PER_SLAB, Grid, row_places
from pipelines.scan.label.places import Lines
from pipelines.scan.label.stored import FOLDER, decode, write_codes
from pipelines.scan.result import CLOUD_PART_M, COLUMNS, UNSEEN, WALL_UNITS
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS, Slabs
from pipelines.scan.tables import Frame
from pipelines.scan.wall import COUNT, DEPTH, TONE

VIEWS = ("wall", "cloud", FOLDER)
"""The result's folders that are filled stretch by stretch."""
CODED = ["ring", "segment", "label"]
CLOUD_POINTS_PER_M = 12_000
CLOUD_TYPES = {"ring": pa.int32(), "segment": pa.uint8(), "label": pa.uint8(), "offset_mm": pa.float32()}
CLOUD_SCHEMA = pa.schema({name: CLOUD_TYPES.get(name, pa.float64()) for name in COLUMNS["cloud"]})


def write_wall_tile(
    folder: Path, slab: int, planes: np.ndarray, sections: Sections, grid: Grid, has_intensity: bool
) -> None:
    section = sections.depth_image(row_places(slab * ROWS_PER_SLAB, ROWS_PER_SLAB), grid)
    weight = (planes[:, COUNT] > 0).astype(np.float32)
    near, stored = _near(weight), {}
    for (name, unit), values in zip(WALL_UNITS.items(), (planes[:, DEPTH] - section, planes[:, TONE]), strict=True):
        values = values * weight
        stored[name] = _filled(values.ravel(), weight.ravel(), _near(values).ravel(), near.ravel(), np.float32(unit))
    if not has_intensity:
        stored["intensity"][:] = UNSEEN
    packing = {"use_dictionary": False, "use_byte_stream_split": True, "compression": "lz4"}
    pq.write_table(pa.table(stored), folder / f"{slab}.parquet", write_statistics=False, **packing)


def _near(image: np.ndarray) -> np.ndarray:
    return cv2.boxFilter(image, -1, (3, 3), normalize=False)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _filled(values: np.ndarray, weight: np.ndarray, sums: np.ndarray, near: np.ndarray, unit: np.float32) -> np.ndarray:
    """A pixel between points borrows from its neighbours, so that a sparse scan shows as a wall and not as dots."""
    stored = np.empty(len(values), np.int16)
    for i in range(len(values)):
        own, borrowed = values[i], sums[i] / max(near[i], np.float32(1))
        stored[i] = np.int32(np.rint((own if weight[i] > 0 else borrowed) / unit)) if near[i] > 0 else UNSEEN
    return stored


def write_points(views: Path, slabs: Slabs, sections: Sections, lines: Lines, frame: Frame, crew: Crew) -> None:
    """Every point's final label, and the thinned cloud."""

    def finish(slab: int) -> pa.Table:
        labels, rng = np.fromfile(slabs.labels_file(slab), np.uint8), np.random.default_rng(slab)
        section_m = sections.radius_at(np.array(slab + 0.5), frame.grid.angles())
        chosen = rng.choice(len(labels), min(len(labels), CLOUD_POINTS_PER_M), replace=False)
        points, codes, first = np.empty((len(chosen), 4)), np.empty(len(labels), np.uint32), 0
        for block in slabs.blocks(slab):
            own = np.s_[first : first + len(block)]
            codes[own] = lines.mark(slab, block, labels[own], section_m, frame.grid)
            here = (chosen >= first) & (chosen < own.stop)
            points[here], first = block[chosen[here] - first], own.stop
        write_codes(views, slab, codes)
        along, angle, radius = slab + points[:, ALONG], points[:, ANGLE], points[:, RADIUS]
        offset = (1000 * (radius - sections.radius_at(along, angle))).astype(np.float32)
        columns = {"along_m": along, "offset_mm": offset} | decode(codes[chosen]) | frame.xyz(along, angle, radius)
        return pa.table(columns, schema=CLOUD_SCHEMA)

    def write_part(part: int) -> None:
        with pq.ParquetWriter(views / "cloud" / f"{part}.parquet", CLOUD_SCHEMA, use_dictionary=CODED) as writer:
            for slab in range(part * CLOUD_PART_M, min((part + 1) * CLOUD_PART_M, len(slabs))):
                writer.write(finish(slab))

    crew.each("points", write_part, -(-len(slabs) // CLOUD_PART_M), stretch=2)
