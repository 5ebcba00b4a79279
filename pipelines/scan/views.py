"""What is kept of a scan for looking at: the unrolled wall's picture and a thinned cloud."""

from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.scan.grid import ROWS_PER_SLAB, Grid, row_places
from pipelines.scan.result import COLUMNS, UNSEEN, WALL_UNITS
from pipelines.scan.ring import Ring
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS
from pipelines.scan.tables import Frame
from pipelines.scan.wall import COUNT, DEPTH, IS_WALL, LABEL, TONE, Wall
from pipelines.scan.workers import in_parallel

CLOUD_POINTS_PER_M = 5000
CLOUD_TYPES = {"ring": pa.int32(), "segment": pa.uint8(), "label": pa.uint8(), "offset_mm": pa.float32()}
CLOUD_SCHEMA = pa.schema({name: CLOUD_TYPES.get(name, pa.float64()) for name in COLUMNS["cloud"]})


def write_wall_tile(
    folder: Path, slab: int, planes: np.ndarray, sections: Sections, grid: Grid, has_intensity: bool
) -> None:
    """A pixel between points borrows from its neighbours, so that a sparse scan shows as a wall and not as dots."""
    section = sections.depth_image(row_places(slab * ROWS_PER_SLAB, ROWS_PER_SLAB), grid)
    seen = planes[:, COUNT] > 0
    weight = seen.astype(np.float32)
    near = cv2.boxFilter(weight, -1, (3, 3), normalize=False)
    stored = {}
    for (name, unit), values in zip(WALL_UNITS.items(), (planes[:, DEPTH] - section, planes[:, TONE]), strict=True):
        values = values * weight
        filled = np.where(seen, values, cv2.boxFilter(values, -1, (3, 3), normalize=False) / np.maximum(near, 1))
        known = (near > 0) & (has_intensity or name != "intensity")
        stored[name] = np.where(known, np.rint(filled / np.float32(unit)).astype(np.int16), np.int16(UNSEEN)).ravel()
    pq.write_table(pa.table(stored), folder / f"{slab}.parquet", write_statistics=False, compression="lz4")


def write_cloud(folder: Path, wall: Wall, sections: Sections, rings: list[Ring], frame: Frame) -> None:
    spans = np.array([ring.span_m for ring in rings]).reshape(-1, 2)

    def thin(slab: int) -> pa.Table:
        kept = wall.kept(slab + 0.005, slab + 0.995)[1].reshape(-1, 5)
        present = np.flatnonzero(np.isfinite(kept[:, ALONG]))
        points = kept[np.random.default_rng(slab).permutation(present)[:CLOUD_POINTS_PER_M]].astype(float)
        along, angle, radius, label = (
            slab + points[:, ALONG],
            points[:, ANGLE],
            points[:, RADIUS],
            points[:, LABEL].astype(np.uint8),
        )
        numbers, segments = np.full(len(points), -1), np.zeros(len(points), int)
        for k in np.flatnonzero((spans[:, 1] >= slab) & (spans[:, 0] <= slab + 1)):
            ring = rings[k]
            own = (along >= ring.low.at(angle)) & (along < ring.high.at(angle)) & IS_WALL[label]
            numbers[own], segments[own] = k, ring.segment_numbers()[ring.piece_at(along[own], angle[own], wall.grid)]
        offset = 1000 * (radius - sections.radius_at(along, angle))
        columns = {
            "along_m": along,
            "ring": numbers,
            "segment": segments,
            "label": label,
            "offset_mm": offset.astype(np.float32),
        }
        return pa.table(columns | frame.xyz(along, angle, radius), schema=CLOUD_SCHEMA)

    with pq.ParquetWriter(
        folder / "cloud.parquet", CLOUD_SCHEMA, use_dictionary=["ring", "segment", "label"]
    ) as writer:
        for table in in_parallel(thin, range(wall.slabs)):
            writer.write(table)
