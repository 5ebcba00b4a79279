"""Bolt pockets, by the paper's distance and normal constraints and density clustering, done on the wall's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from pipelines.scan.grid import PIXEL_M, Grid, row_of
from pipelines.scan.robust import wrap
from pipelines.scan.wall import Patch

POCKET = np.dtype([(name, float) for name in ("along_m", "angle", "length_m", "width_m")])
# A pocket's sloping side counts from this tilt, once it is nearly past the wall's level.
LEAST_TILT = np.tan(np.radians(20))
NEARLY_MM = 3.0
# The clustering's neighbourhood, and the share of its points that makes a core. A groove fills under half of it.
NEIGHBOURHOOD, CORE_SHARE = (5, 5), 0.6
# Anything narrower or longer for its width is a stretch of groove.
SMALLEST_M, LARGEST_M, MOST_ELONGATED = 0.045, 0.6, 3.2
LEAST_PIXELS = 5
# The two pockets of one bolt face each other across the joint, this far apart and this well in line.
PAIR_M, IN_LINE_M = (0.18, 0.62), 0.1
RIM_PIXELS = 2


@dataclass(frozen=True)
class Pairs:
    """The midpoints of pockets that face each other across a joint."""

    along_m: np.ndarray
    angle: np.ndarray


def find_pockets(patch: Patch, grid: Grid) -> np.ndarray:
    """`POCKET` records, in order along the tunnel."""
    seen = patch.count > 0
    sunken = (patch.relief_mm > 0) | (seen & (patch.relief_mm > -NEARLY_MM) & _tilted(patch.depth_mm, seen))
    near_sunken, near_seen = (
        cv2.boxFilter(m.view(np.uint8), -1, NEIGHBOURHOOD, normalize=False) for m in (sunken, seen)
    )
    core = near_sunken > np.float32(CORE_SHARE) * near_seen
    _, clusters, boxes, _ = cv2.connectedComponentsWithStats(core.view(np.uint8))
    pockets = []
    sizes = boxes[:, 2:4] * PIXEL_M
    for cluster in np.flatnonzero((sizes.min(axis=1) > SMALLEST_M) & (sizes.max(axis=1) < LARGEST_M)):
        left, top, width, length, _ = boxes[cluster]
        box = np.s_[top : top + length, left : left + width]
        inside = (clusters[box] == cluster) & sunken[box]
        _, _, across, along = cv2.boundingRect(inside.view(np.uint8))
        narrow = min(across, along) * PIXEL_M
        if narrow > max(SMALLEST_M, max(across, along) * PIXEL_M / MOST_ELONGATED) and inside.sum() >= LEAST_PIXELS:
            middle = (patch.first_row + top + length / 2) * PIXEL_M, (left + width / 2) * grid.pitch - np.pi
            pockets.append((*middle, length * PIXEL_M, width * PIXEL_M))
    return np.sort(np.array(pockets, POCKET), order="along_m")


def between(pockets: np.ndarray, start_m: float, end_m: float) -> np.ndarray:
    first, last = np.searchsorted(pockets["along_m"], [start_m, end_m])
    return pockets[first:last]


def blank_pockets(patch: Patch, pockets: np.ndarray, grid: Grid) -> None:
    """Empty the patch's pixels in and just round each pocket."""
    along = patch.along_m
    for middle_m, angle, length_m, width_m in between(pockets, along[0] - LARGEST_M, along[-1] + LARGEST_M).tolist():
        top, left = (
            row_of(middle_m - length_m / 2) - patch.first_row,
            int((angle + np.pi) / grid.pitch - width_m / PIXEL_M / 2),
        )
        bottom, right = top + round(length_m / PIXEL_M) + RIM_PIXELS, left + round(width_m / PIXEL_M) + RIM_PIXELS
        patch.count[max(top - RIM_PIXELS, 0) : max(bottom, 0), max(left - RIM_PIXELS, 0) : right] = 0


def facing_pairs(pockets: np.ndarray, grid: Grid, across_rings: bool) -> Pairs:
    """Pockets of like size that face each other along the tunnel if `across_rings`, else round it."""
    places = np.c_[pockets["along_m"], pockets["angle"] * grid.radius_m]
    a, b = KDTree(places).query_pairs(PAIR_M[1], output_type="ndarray").T
    along, over = np.abs(places[a] - places[b]).T
    area = pockets["length_m"] * pockets["width_m"]
    alike = (np.maximum(along, over) > PAIR_M[0]) & (np.abs(np.log(area[a] / area[b])) < np.log(1.7))

    def best_in_line(askew_m: np.ndarray, eligible: np.ndarray) -> np.ndarray:
        """A pocket has one bolt, so one partner."""
        askew_m, least_m = np.where(eligible, askew_m, np.inf), np.full(len(pockets), IN_LINE_M)
        np.minimum.at(least_m, np.r_[a, b], np.r_[askew_m, askew_m])
        return askew_m < np.minimum(np.minimum(least_m[a], least_m[b]) + 2 * PIXEL_M, IN_LINE_M)

    facing = best_in_line(along, alike)
    if across_rings:
        # The two bolts of an intra-ring joint would otherwise pair up across the ring's middle.
        taken = np.r_[a[facing], b[facing]]
        facing = best_in_line(over, alike & ~(np.isin(a, taken) & np.isin(b, taken)))
    middle = (places[a] + places[b])[facing] / 2
    return Pairs(middle[:, 0], wrap(middle[:, 1] / grid.radius_m))


def _tilted(depth_mm: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Where the surface's normal leans from the wall's, among pixels whose neighbours were seen."""
    down, across = (cv2.Sobel(depth_mm, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (0, 1))
    whole = cv2.erode(seen.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).view(bool)
    return whole & (cv2.magnitude(down, across) > LEAST_TILT * 2000 * PIXEL_M)
