"""The points across each reading's joint, kept so that every number can be checked without the scan."""

import numba
import numpy as np

from pipelines.scan.grid import PIXEL_M, ROWS_PER_SLAB, Grid
from pipelines.scan.ring import Edge
from pipelines.scan.sides import CleanWall, Places
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS
from pipelines.scan.wall import KEPT, ON_WALL, Patch

ACROSS_M, ALONG_M = 0.2, 0.09
EVIDENCE = np.dtype([("spot", np.int32), ("across_mm", np.float32), ("depth_mm", np.float32), ("used", bool)])


def gather_evidence(
    places: Places, line: Edge | None, kept: tuple[int, np.ndarray], patch: Patch, clean: CleanWall, grid: Grid
) -> np.ndarray:
    """`EVIDENCE` records on the places' own side. `line` is their face, or None on intra-ring joints."""
    records = np.empty(
        len(places.angle) * (int(ACROSS_M / KEPT / PIXEL_M) + 4) * (int(2 * ALONG_M / KEPT / PIXEL_M) + 4), EVIDENCE
    )
    spots = np.c_[places.along_m, places.angle, places.side, places.lean]
    face = np.zeros(grid.columns) if line is None else line.along_m
    count = _gather(spots, places.piece, face, *kept, patch.first_row, clean.pieces, grid.radius_m, records)
    return records[:count]


@numba.njit(cache=True, nogil=True)
def _gather(
    spots: np.ndarray,
    piece: np.ndarray,
    face_m: np.ndarray,
    first_kept: int,
    kept: np.ndarray,
    first_row: int,
    pieces: np.ndarray,
    radius_m: float,
    records: np.ndarray,
) -> int:
    count, square_m, columns = 0, KEPT * PIXEL_M, kept.shape[1]
    for n in range(len(spots)):
        along_m, angle, side, lean = spots[n]
        inter = np.isnan(lean)
        row, column = int(along_m / square_m) - first_kept, int((angle + np.pi) / (2 * np.pi) * columns)
        wide, long = int(ACROSS_M / square_m) + 2, int(ALONG_M / square_m) + 1
        tall, broad = (wide, long) if inter else (long, wide)
        for r in range(max(row - tall, 0), min(row + tall + 1, len(kept))):
            slab = (first_kept + r) * KEPT // ROWS_PER_SLAB
            for turned in range(column - broad, column + broad + 1):
                point = kept[r, turned % columns]
                if np.isnan(point[ALONG]):
                    continue
                place = slab + point[ALONG]
                pixel = min(int((point[ANGLE] + np.pi) / (2 * np.pi) * len(face_m)), len(face_m) - 1)
                over = ((point[ANGLE] - angle + np.pi) % (2 * np.pi) - np.pi) * radius_m
                across = place - face_m[pixel] if inter else over - lean * (place - along_m)
                if (
                    0 < across * side < ACROSS_M
                    and abs(over if inter else place - along_m) < ALONG_M
                    and count < len(records)
                ):
                    at = int(place / PIXEL_M) - first_row
                    record = records[count]
                    record.spot, record.across_mm, record.depth_mm = n, across * 1000, (point[RADIUS] - radius_m) * 1000
                    record.used = point[ON_WALL] > 0 and 0 <= at < len(pieces) and pieces[at, pixel] == piece[n]
                    count += 1
    return count
