"""The wall on one side of a joint, carried to its centre line: the segment's face, corrected by the points nearby."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from pipelines.scan.grid import PIXEL_M, Grid
from pipelines.scan.robust import spread
from pipelines.scan.surfaces import Shell
from pipelines.scan.wall import Patch

# Blocks of wall beside a reading: narrow by the joint, where they say most.
ACROSS_M = np.array([0, 0.05, 0.09, 0.15, 0.24])
ALONG_BLOCKS, HALF_ALONG_M = 4, 0.15
# A reading needs wall this near, or it would only repeat the segment's fit.
NEAR_ACROSS_M, NEAR_ALONG_M, LEAST_NEAR_POINTS = 0.15, 0.11, 4
# A cast face's ripples are about this long.
RIPPLE_M = 0.22
# Grout, paint and cable ties within this of the face cannot be told from it.
LEAST_TOLERANCE_MM = 0.7
SLOPE_SPAN_M = 0.1
# Where nearly all of the wall straight out from a reading is off its segment's face, it may be another segment's.
AHEAD_M, MOST_OFF_AHEAD = 0.02, 0.85


@dataclass(frozen=True)
class Places:
    """Places on joints' centre lines, each seen from one `piece`, which lies `side` (-1 before, 1 after) of the joint.

    `lean` is NaN on an inter-ring joint, and the seam's on an intra-ring one.
    """

    along_m: np.ndarray
    angle: np.ndarray
    piece: np.ndarray
    side: np.ndarray
    lean: np.ndarray
    piece_is_sure: np.ndarray
    """False where a joint that was missed, or seen only faintly, may lie between the place and its wall."""

    def aside(self, across_m: float, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        inter = np.isnan(self.lean)
        return self.along_m + inter * self.side * across_m, self.angle + ~inter * self.side * across_m / grid.radius_m


@dataclass(frozen=True)
class Sides:
    """Per place: the wall's depth at the joint, its variance, its slope across in mm a mm, the face's unevenness, and
    the clean points near enough to count."""

    depth_mm: np.ndarray
    variance: np.ndarray
    slope: np.ndarray
    unevenness_mm: np.ndarray
    near_clean: np.ndarray
    trusted: np.ndarray


@dataclass(frozen=True)
class CleanWall:
    """A ring's pixels that lie on its segments' faces: `pieces` is -1 for all others."""

    pieces: np.ndarray
    off: np.ndarray
    """The pixels that were left out."""
    residual_mm: np.ndarray
    noise_mm: float


def clean_wall(patch: Patch, pieces: np.ndarray, shell: Shell, grid: Grid) -> CleanWall:
    """Leave out what stands off its segment's face, down to thin signs and grouted pockets, and its rim."""
    weight = patch.count * (pieces >= 0)
    residual = patch.depth_mm - shell.image(patch, pieces, grid)
    some = np.s_[::3, ::5]
    noise = spread((residual[some] * np.sqrt(weight[some]))[weight[some] > 0]) or shell.noise_mm
    noise = float(np.clip(noise, 0.5 * shell.noise_mm, 2 * shell.noise_mm))
    tolerance = np.array([max(3 * s.unevenness_mm, LEAST_TOLERANCE_MM) for s in shell.surfaces], np.float32)
    capped = _capped(residual, weight, pieces, tolerance, noise)
    off = np.zeros(pieces.shape, np.uint8)
    for size in (3, 7):
        sums, counts = (cv2.boxFilter(plane, -1, (size, size), normalize=False) for plane in (capped, weight))
        _mark_off(sums, counts, pieces, tolerance, noise, off)
    cv2.dilate(off, np.ones((5, 5), np.uint8), dst=off)
    _mark_off(residual * weight, weight, pieces, tolerance, noise, off)
    return CleanWall(np.where(off, np.int8(-1), pieces), off.view(bool) & (pieces >= 0), residual, noise)


def measure_sides(places: Places, patch: Patch, clean: CleanWall, shell: Shell, grid: Grid) -> Sides:
    """Kriging: nearby blocks correct the face as far as their noise allows, and the rest of the error is stated."""
    rows, columns = places.along_m / PIXEL_M - patch.first_row, (places.angle + np.pi) / grid.pitch
    blocks, near, ahead = _sum_blocks(
        patch.count, clean.residual_mm, clean.pieces, clean.off, rows, columns, places.piece, places.lean
    )
    count, (on, off) = blocks[..., 0], ahead.T
    own = np.where(places.piece_is_sure, off <= 2 + MOST_OFF_AHEAD * (on + off), on > off)
    across, along, residual = np.moveaxis(blocks[..., 1:] / np.maximum(count, 1)[..., None], -1, 0)

    surfaces = [shell.surfaces[piece] for piece in places.piece]
    unevenness = np.array([surface.unevenness_mm for surface in surfaces])
    at_joint = shell.terms(places.piece, places.along_m, places.angle)
    covariance = np.array([surface.covariance for surface in surfaces])
    # The fit took its cells as independent, which ripples are not.
    doubt = np.square(unevenness) + 2 * np.einsum("ni,nij,nj->n", at_joint, covariance, at_joint)

    def alike(across_m: np.ndarray, along_m: np.ndarray) -> np.ndarray:
        return np.exp(-(np.square(across_m) + np.square(along_m)) / (2 * RIPPLE_M**2))

    grain = np.square(0.4 * unevenness)
    system = doubt[:, None, None] * alike(across[:, None] - across[..., None], along[:, None] - along[..., None])
    diagonal = np.arange(count.shape[1])
    system[:, diagonal, diagonal] += clean.noise_mm**2 / np.maximum(count, 1e-9) + grain[:, None]
    links = doubt[:, None, None] * np.stack([alike(across, along), alike(across - SLOPE_SPAN_M, along)], axis=-1)
    solved = np.linalg.solve(system, np.concatenate([links, residual[..., None]], axis=2))
    weights = solved[..., :2]
    corrections = np.einsum("nbk,nb->kn", weights, residual)
    depth, beside = corrections + [shell.depth_mm(places.piece, *places.aside(m, grid)) for m in (0, SLOPE_SPAN_M)]
    variance = doubt - np.einsum("nb,nb->n", weights[..., 0], links[..., 0]) + grain / 2
    # Blocks that disagree more than ripples and noise allow hide something else, such as grout or an unseen joint.
    variance *= np.maximum(
        np.einsum("nb,nb->n", solved[..., 2], residual) / np.maximum(np.sum(count > 0, axis=1), 1), 1
    )
    slope = places.side * (beside - depth) / (1000 * SLOPE_SPAN_M)
    return Sides(depth, variance, slope, unevenness, near, own & [surface.trusted for surface in surfaces])


@numba.njit(cache=True, nogil=True)
def _capped(
    residual: np.ndarray, weight: np.ndarray, pieces: np.ndarray, tolerance: np.ndarray, noise: float
) -> np.ndarray:
    """Weighted residuals, cut off so that one stray return does not condemn its neighbours."""
    capped = np.empty_like(residual)
    for row in range(residual.shape[0]):
        for column in range(residual.shape[1]):
            most = 3 * (tolerance[pieces[row, column]] + noise)
            capped[row, column] = min(max(residual[row, column], -most), most) * weight[row, column]
    return capped


@numba.njit(cache=True, nogil=True)
def _mark_off(
    sums: np.ndarray, counts: np.ndarray, pieces: np.ndarray, tolerance: np.ndarray, noise: float, off: np.ndarray
) -> None:
    """Mark where the mean residual is beyond both the face's tolerance and what noise explains."""
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            piece, count = pieces[row, column], counts[row, column]
            if piece >= 0 and sums[row, column] ** 2 > (tolerance[piece] * count) ** 2 + 16 * noise * noise * count:
                off[row, column] = 1


@numba.njit(cache=True, nogil=True)
def _sum_blocks(
    count: np.ndarray,
    residual: np.ndarray,
    pieces: np.ndarray,
    off: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    piece: np.ndarray,
    lean: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(places, blocks, 4): points, and sums of their metres across, metres along and residuals.

    Also the count of near points, and of the pixels straight out from the place that are on and off its face.
    """
    blocks = np.zeros((len(rows), (len(ACROSS_M) - 1) * ALONG_BLOCKS, 4))
    near, ahead = np.zeros(len(rows)), np.zeros((len(rows), 2))
    for n in range(len(rows)):
        inter = np.isnan(lean[n])
        wide, long = int(ACROSS_M[-1] / PIXEL_M) + 1, int(HALF_ALONG_M / PIXEL_M) + 1
        tall, broad = (wide, long) if inter else (long, wide + 5)
        for row in range(max(int(rows[n]) - tall, 0), min(int(rows[n]) + tall + 1, len(count))):
            down = (row + 0.5 - rows[n]) * PIXEL_M
            for turned in range(int(columns[n]) - broad, int(columns[n]) + broad + 1):
                column = turned if 0 <= turned < count.shape[1] else turned % count.shape[1]
                if pieces[row, column] != piece[n] and not off[row, column]:
                    continue
                over = (turned + 0.5 - columns[n]) * PIXEL_M
                across, along = (abs(down), over) if inter else (abs(over - lean[n] * down), down)
                if across < ACROSS_M[-1] and abs(along) < AHEAD_M:
                    ahead[n, int(off[row, column])] += 1
                if across < ACROSS_M[-1] and abs(along) < HALF_ALONG_M and not off[row, column]:
                    band = (across > ACROSS_M[1]) + (across > ACROSS_M[2]) + (across > ACROSS_M[3])
                    block = band * ALONG_BLOCKS + int((along / HALF_ALONG_M + 1) / 2 * ALONG_BLOCKS)
                    weight = count[row, column]
                    blocks[n, block, 0] += weight
                    blocks[n, block, 1] += weight * across
                    blocks[n, block, 2] += weight * along
                    blocks[n, block, 3] += weight * residual[row, column]
                    near[n] += weight * (across < NEAR_ACROSS_M and abs(along) < NEAR_ALONG_M)
    return blocks, near, ahead
