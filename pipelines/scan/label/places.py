"""What the measured rings add to the labels: each wall point's ring and segment, and joints to the millimetre."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from models.classes import WALL_CLASSES, PointClass
from pipelines.scan.grid import Grid
from pipelines.scan.joints import Lined
from pipelines.scan.label.stored import RING_SHIFT, SEGMENT_SHIFT
from pipelines.scan.ring import Edge
from pipelines.scan.robust import wrap
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS

JOINT, LINING = int(PointClass.JOINT), int(PointClass.LINING)
IS_WALL = np.isin(np.arange(len(PointClass)), WALL_CLASSES)
# A joint without a groove has no width of its own, and people draw it about this wide.
NARROWEST_MM = 8.0
# Beyond a groove's edge by less than this, the measured line overrules the network's joint.
OVERRULED_M = 0.02
# The track bed is lining too, but in no ring. No segment stands this far inside its section.
BED_FROM_M = 0.07


@dataclass(frozen=True)
class Lines:
    """The rings' spans (n, 2), and the usual half width of an inter-ring and of an intra-ring joint."""

    rings: Sequence[tuple[Lined, Edge]]
    spans_m: np.ndarray
    half_widths_m: tuple[float, float]

    @classmethod
    def of(cls, rings: Sequence[tuple[Lined, Edge]], joints: bool) -> "Lines":
        """Without `joints`, the labels are left as they are."""
        spans, inter, intra = [], [], []
        for own, edge in rings:
            spans.append(own.ring.span_m)
            inter += [edge.width_mm] * bool(edge.width_mm)
            intra += [seam.width_mm for seam in own.ring.seams if seam.width_mm]
        inter_m, intra_m = (max(float(np.median(widths or [0])), NARROWEST_MM) / 2000 for widths in (inter, intra))
        return cls(rings, np.array(spans).reshape(-1, 2), (inter_m, intra_m) if joints else (-np.inf, -np.inf))

    def mark(self, slab: int, points: np.ndarray, labels: np.ndarray, section_m: np.ndarray, grid: Grid) -> np.ndarray:
        """A code for each point, as `stored` defines it. `section_m` is the wall's radius by column of the grid."""
        codes = labels.astype(np.uint32)
        for k in np.flatnonzero((self.spans_m[:, 1] >= slab) & (self.spans_m[:, 0] <= slab + 1)).tolist():
            own, low = self.rings[k]
            ring = own.ring
            high = self.rings[k + 1][1] if ring.high.is_joint else Edge.rough(ring.high, grid)
            faces = np.array([low.along_m, high.along_m]) - slab
            shown = np.array([np.full(grid.columns, edge.face.seen) for edge in (low, high)])
            seams = np.array(
                [(s.angle, s.lean / grid.radius_m, s.number and (s.seen or s.predicted)) for s in ring.seams]
            )
            nearest = np.abs(wrap(grid.angles()[:, None] - seams[:, 0])).argmin(axis=1)
            numbers = (k + 1) << RING_SHIFT | ring.segment_numbers() << SEGMENT_SHIFT
            around = (faces, shown, seams, nearest, numbers, section_m - BED_FROM_M)
            _mark(points, labels, codes, IS_WALL, *around, ring.middle_m - slab, grid.radius_m, *self.half_widths_m)
        return codes


@numba.njit(cache=True, nogil=True)
def _mark(
    points: np.ndarray,
    labels: np.ndarray,
    codes: np.ndarray,
    is_wall: np.ndarray,
    faces_m: np.ndarray,
    shown: np.ndarray,
    seams: np.ndarray,
    nearest: np.ndarray,
    numbers: np.ndarray,
    bed_m: np.ndarray,
    middle_m: float,
    radius_m: float,
    inter_m: float,
    intra_m: float,
) -> None:
    for i in range(len(points)):
        along, angle, label = points[i, ALONG], points[i, ANGLE], labels[i]
        column = min(int((angle + np.pi) * (len(nearest) / (2 * np.pi))), len(nearest) - 1)
        past, short = along - faces_m[0, column], faces_m[1, column] - along
        if past < 0 or short <= 0 or not is_wall[label] or points[i, RADIUS] < bed_m[column]:
            continue
        seam = nearest[column]
        turn = angle - seams[seam, 0] - seams[seam, 1] * (along - middle_m)
        turn -= 2 * np.pi * np.rint(turn * (1 / (2 * np.pi)))
        outside = abs(turn) * radius_m - intra_m if seams[seam, 2] else np.inf
        if shown[int(short < past), column]:
            outside = min(outside, min(past, short) - inter_m)
        if outside < 0:
            label = JOINT
        elif outside < OVERRULED_M and label == JOINT:
            label = LINING
        codes[i] = numbers[seam - (turn < 0)] | label
