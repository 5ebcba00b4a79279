"""What the measured rings add to the labels: each wall point's ring and segment, and joints to the millimetre."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from models.classes import PointClass
from pipelines.scan.grid import Grid
from pipelines.scan.joints import Lined
from pipelines.scan.label.stored import RING_SHIFT, SEGMENT_SHIFT
from pipelines.scan.label.verdicts import IS_FITTING
from pipelines.scan.ring import ROUGH_GUARD_M, Edge
from pipelines.scan.robust import wrap
from pipelines.scan.slabs import ALONG, ANGLE, RADIUS

JOINT, LINING = int(PointClass.JOINT), int(PointClass.LINING)
INTER, INTRA = 0, 1
# A joint without a groove has no width of its own, and people draw it about this wide.
NARROWEST_MM = 8.0
# Within this of a joint's edge, the measured line has a say.
NEAR_M = 0.012
# A chamfer fades out, so a groove is measured narrower than it is. Depth tells which points there are in it.
GROOVE_SLACK_M = 0.002
# In sigmas of noise: how far behind its segment's face a point is in a groove, and deep in one.
SUNK, DEEP = 1.5, 8.0
# The track bed is lining too, but in no ring. No segment stands this far inside its section.
BED_FROM_M = 0.07
PLACES_ALONG_SEAM = 16


class _Drawn(NamedTuple):
    """One ring as the compiled loop takes it. Places along are from the slab's start, and depths are radii."""

    faces_m: np.ndarray
    """(2, columns): the lower face, then the upper."""
    face_seen: np.ndarray
    face_radius_m: np.ndarray
    """(2, columns): of this ring's wall beside each face."""
    seams: np.ndarray
    """(n, 3): angle, its change in a metre along, and whether the joint's place is known."""
    seam_radius_m: np.ndarray
    """(n, 2, PLACES_ALONG_SEAM): of the wall before and after each seam."""
    nearest_seam: np.ndarray
    codes: np.ndarray
    middle_m: float
    width_m: float
    noise_m: float


@dataclass(frozen=True)
class Lines:
    """The rings' spans (n, 2). For each kind of joint, its usual half width and whether it is a groove."""

    rings: Sequence[tuple[Lined, Edge]]
    spans_m: np.ndarray
    half_widths_m: np.ndarray
    grooved: np.ndarray

    @classmethod
    def of(cls, rings: Sequence[tuple[Lined, Edge]], joints: bool) -> "Lines":
        """Without `joints`, the labels are left as they are."""
        spans, inter, intra = [], [], []
        for own, edge in rings:
            spans.append(own.ring.span_m)
            inter += [(edge.width_mm, edge.grooved)] * bool(edge.width_mm)
            intra += [(seam.width_mm, seam.grooved) for seam in own.ring.seams if seam.width_mm]
        widths_mm, grooved = np.array([np.median(measured or [(0, False)], axis=0) for measured in (inter, intra)]).T
        halves_m = np.maximum(widths_mm, NARROWEST_MM) / 2000 if joints else np.full(2, -np.inf)
        return cls(rings, np.array(spans).reshape(-1, 2), halves_m, grooved > 0.5)

    def mark(self, slab: int, points: np.ndarray, labels: np.ndarray, section_m: np.ndarray, grid: Grid) -> np.ndarray:
        """A code for each point, as `stored` defines it. `section_m` is the wall's radius by column of the grid."""
        codes, bed_m = labels.astype(np.uint32), section_m - BED_FROM_M
        for k in np.flatnonzero((self.spans_m[:, 1] >= slab) & (self.spans_m[:, 0] <= slab + 1)).tolist():
            ring = self._drawn(k, slab, grid)
            _mark(points, labels, codes, ring, bed_m, grid.radius_m, self.half_widths_m, self.grooved)
        return codes

    def _drawn(self, k: int, slab: int, grid: Grid) -> _Drawn:
        own, low = self.rings[k]
        ring, angles = own.ring, grid.angles()
        high = self.rings[k + 1][1] if ring.high.is_joint else Edge.rough(ring.high, grid)
        faces_m, aside_m = np.array([low.along_m, high.along_m]), np.array([[0.5], [-0.5]]) * ROUGH_GUARD_M
        seams = np.array([(s.angle, s.lean / grid.radius_m, s.number and (s.seen or s.predicted)) for s in ring.seams])
        along_m = ring.low.along_m + ring.width_m * (np.arange(PLACES_ALONG_SEAM) + 0.5) / PLACES_ALONG_SEAM

        def radius_m(along_m: np.ndarray, angle: np.ndarray) -> np.ndarray:
            along_m, angle = np.broadcast_arrays(along_m, angle)
            return grid.radius_m + own.depth_mm(along_m.ravel(), angle.ravel(), grid).reshape(angle.shape) / 1000

        return _Drawn(
            faces_m=faces_m - slab,
            face_seen=np.array([low.face.seen, high.face.seen]),
            face_radius_m=radius_m(faces_m + aside_m, angles),
            seams=seams,
            seam_radius_m=radius_m(along_m, ring.seam_angles(along_m, grid).T[:, None] - aside_m / grid.radius_m),
            nearest_seam=np.abs(wrap(angles[:, None] - seams[:, 0])).argmin(axis=1),
            codes=(k + 1) << RING_SHIFT | ring.segment_numbers() << SEGMENT_SHIFT,
            middle_m=float(ring.middle_m - slab),
            width_m=float(ring.width_m),
            noise_m=own.shell.noise_mm / 1000,
        )


@numba.njit(cache=True, nogil=True)
def _mark(
    points: np.ndarray,
    labels: np.ndarray,
    codes: np.ndarray,
    ring: _Drawn,
    bed_m: np.ndarray,
    radius_m: float,
    half_widths_m: np.ndarray,
    grooved: np.ndarray,
) -> None:
    faces_m, seams, middle_m = ring.faces_m, ring.seams, ring.middle_m
    for i in range(len(points)):
        along, angle, label = points[i, ALONG], points[i, ANGLE], labels[i]
        column = min(int((angle + np.pi) * (len(bed_m) / (2 * np.pi))), len(bed_m) - 1)
        past, short = along - faces_m[0, column], faces_m[1, column] - along
        if past < 0 or short <= 0 or IS_FITTING[label] or points[i, RADIUS] < bed_m[column]:
            continue
        seam, face = ring.nearest_seam[column], 1 if short < past else 0
        turn = angle - seams[seam, 0] - seams[seam, 1] * (along - middle_m)
        turn -= 2 * np.pi * np.rint(turn * (1 / (2 * np.pi)))
        off_seam = abs(turn) * radius_m - half_widths_m[INTRA] if seams[seam, 2] else np.inf
        off_face = min(past, short) - half_widths_m[INTER] if ring.face_seen[face] else np.inf
        outside = min(off_face, off_seam)
        if outside < NEAR_M:
            if off_face < off_seam:
                kind, wall_m = INTER, ring.face_radius_m[face, column]
            else:
                place = min(
                    max(int(((along - middle_m) / ring.width_m + 0.5) * PLACES_ALONG_SEAM), 0), PLACES_ALONG_SEAM - 1
                )
                kind, wall_m = INTRA, ring.seam_radius_m[seam, 1 if turn >= 0 else 0, place]
            sunk = (points[i, RADIUS] - wall_m) / ring.noise_m
            in_groove = (outside < GROOVE_SLACK_M and sunk > SUNK) or (label == JOINT and sunk > DEEP)
            if in_groove if grooved[kind] else outside < 0:
                label = JOINT
            elif label == JOINT:
                label = LINING
        codes[i] = ring.codes[seam - (turn < 0)] | label
