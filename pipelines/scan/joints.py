"""A ring's joints, moved from where the wall's pixels put them to where its points do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pipelines.scan.centring import Likelihoods, Line, Look, Reader, Strip, fit_line
from pipelines.scan.grid import Grid
from pipelines.scan.prediction import predict_seams
from pipelines.scan.ring import ROUGH_GUARD_M, Edge, Ring, Seam
from pipelines.scan.robust import biweight, harmonics, solve, wrap
from pipelines.scan.slabs import Slabs
from pipelines.scan.strips import gather_strips
from pipelines.scan.surfaces import Shell

ROUGH_MM = 10.0
# A line that the template only predicted must stand out more than one that was already seen.
CONTRAST_IF_SEEN, CONTRAST_IF_PREDICTED = 4.0, 20.0
PLACED_MM = 5.0
# A groove seen from aside still holds this share of the wall's points.
SHADOW_FILLED = 0.4
# Cables beside a joint make it look wider.
CONTRAST_IF_PLAIN, WIDEST_PLAIN_MM, PLAIN_MM = 45.0, 28.0, 3.5
# A stretch this far out of a plane that the others keep to has followed a stain, unless it is in a groove.
ASTRAY_MM = 6.0
# Log-likelihood a metre. A fainter stretch may have followed the wall's own grain, however sure it seems.
CLEAR_PER_M = 70.0
USUAL_MISFIT_MM = 2.5
# Clear of a joint's edge, its chamfer and the pixel that holds them.
CLEARANCE_M = 0.012
# A deformed ring's face is not quite plane, so no stretch of its line is longer than this.
LONGEST_STRETCH = np.radians(36)


@dataclass(frozen=True)
class Lined:
    """A ring with its inner face."""

    ring: Ring
    shell: Shell

    def depth_mm(self, along_m: np.ndarray, angle: np.ndarray, grid: Grid) -> np.ndarray:
        return self.shell.depth_mm(self.ring.piece_at(along_m, angle, grid), along_m, angle)


def place_joints(own: Lined, before: Lined | None, slabs: Slabs, grid: Grid) -> tuple[Ring, Edge]:
    """The ring with its seams placed, and its lower face."""
    ring, edge = own.ring, Edge.rough(own.ring.low, grid)
    strips, unit_m = gather_strips(ring, edge, slabs, grid)
    if before and ring.low.seen:
        edge = _place_face(strips[-1], unit_m, edge, before, own, grid)
    seams = [_place_seam(strips[k], unit_m, own, k, grid) if seam.number else seam for k, seam in enumerate(ring.seams)]
    return predict_seams(replace(ring, seams=tuple(seams)), grid), edge


def _settle(strip: Strip, fit: Callable[[Likelihoods, bool], np.ndarray]) -> tuple[Likelihoods, float]:
    """Call `fit` on ever better likelihoods; it returns how far its line now lies from the first, at each point.

    Returns the last of them, and how full of points the joint is beside the wall.
    """
    reader, across = Reader(strip), strip.across_mm
    for _ in range(2):
        found = reader.likelihoods(across, Look(), settled=False)
        last, across = across, strip.moved(fit(found, False)).across_mm
        # A line that moved far may have stopped only at the edge of the search.
        if np.abs(across - last).max() < ROUGH_MM:
            break
    found = reader.likelihoods(across, reader.look(across, found.width_mm), settled=True)
    return found, reader.filled(strip.moved(fit(found, True)).across_mm, found.width_mm)


def _place_seam(points: np.ndarray, unit_m: float, own: Lined, k: int, grid: Grid) -> Seam:
    ring, seam = own.ring, own.ring.seams[k]
    across, along, depth, shade = points
    if len(across) < 20:
        return replace(seam, seen=False)
    half_m = ring.width_m / 2
    places = np.linspace(-half_m, half_m, 7)
    angles = seam.angle + seam.lean * places / grid.radius_m
    walls = [
        own.shell.depth_mm(np.full(7, piece), ring.middle_m + places, angles + side * ROUGH_GUARD_M / 2 / grid.radius_m)
        for piece, side in ((k - 1, -1), (k, 1))
    ]
    before_mm, after_mm = ((depth - np.interp(along, places, wall)).astype(np.float32) for wall in walls)
    strip = Strip(across, along, before_mm, after_mm, shade)
    lines: list[Line] = []

    def fit(found: Likelihoods, settled: bool) -> np.ndarray:
        lines.append(fit_line(found, -half_m, half_m, ROUGH_MM, 2.0 if settled else ROUGH_MM))
        return sum(line.offset_mm for line in lines) + sum(line.swing_mm for line in lines) * along / half_m

    found, filled = _settle(strip, fit)
    width_mm = found.width_mm
    # A step that hides in a cable's shadow may be anywhere in it.
    shadow_mm = width_mm * max(1 - filled / SHADOW_FILLED, 0)
    sigma_mm = np.hypot(lines[-1].sigma_mm, shadow_mm / np.sqrt(12))
    if lines[-1].contrast < (CONTRAST_IF_SEEN if seam.seen else CONTRAST_IF_PREDICTED) or sigma_mm > PLACED_MM:
        return replace(seam, seen=False)
    offset_m, swing_m = np.sum([(line.offset_mm, line.swing_mm) for line in lines], axis=0) * unit_m
    angle, lean = seam.angle + offset_m / grid.radius_m, seam.lean + swing_m / half_m
    plain = lines[-1].contrast > CONTRAST_IF_PLAIN * (1 if width_mm < WIDEST_PLAIN_MM else 2.5) and sigma_mm < PLAIN_MM
    guard_m = CLEARANCE_M + (width_mm / 2 + 2 * sigma_mm) * unit_m
    return replace(
        seam,
        angle=angle,
        lean=lean,
        seen=True,
        plain=plain,
        guard_m=guard_m,
        width_mm=width_mm * unit_m * 1000,
        grooved=found.grooved,
    )


def _place_face(points: np.ndarray, unit_m: float, edge: Edge, before: Lined, after: Lined, grid: Grid) -> Edge:
    """First a tilted plane, then a straight line for each stretch between the joints of the two rings."""
    across, arc, depth, shade = points
    if len(across) < 20:
        return edge
    angles, columns = grid.angles(), np.clip(grid.column(arc / grid.radius_m), 0, grid.columns - 1)
    walls = [
        lined.depth_mm(edge.along_m + side * ROUGH_GUARD_M / 2, angles, grid)
        for lined, side in ((before, -1), (after, 1))
    ]
    before_mm, after_mm = (depth - wall.astype(np.float32)[columns] for wall in walls)
    strip = Strip(across, arc, before_mm, after_mm, shade)
    bounds = _stretches(np.r_[junctions(before.ring, edge, grid), junctions(after.ring, edge, grid)])
    stretch = np.searchsorted(bounds, angles) - 1
    middles = (bounds[1:] + bounds[:-1]) / 2
    shift, sigma, misfit = np.zeros(grid.columns), np.zeros(grid.columns), [ROUGH_MM]

    def fit(found: Likelihoods, settled: bool) -> np.ndarray:
        prior_mm = misfit[-1] if settled else ROUGH_MM
        lines = [fit_line(found, *ends, prior_mm, prior_mm / 2) for ends in pairwise(grid.radius_m * bounds)]
        offsets, swings, sigmas, contrasts = np.array(lines).T
        clear = contrasts > CLEAR_PER_M * grid.radius_m * np.diff(bounds)
        if settled:
            astray = np.abs(offsets) + np.abs(swings) > np.maximum(ASTRAY_MM, misfit[-1] * np.where(clear, 5, 2.5))
            astray &= ~(clear & found.grooved)
            sigmas = np.where(astray, np.abs(offsets) / 2 + PLACED_MM, sigmas)
            offsets, swings = offsets * ~astray, swings * ~astray
            shift[:] += offsets[stretch] + swings[stretch] * 2 * (angles - middles[stretch]) / np.diff(bounds)[stretch]
            sigma[:] = np.where(contrasts > CONTRAST_IF_SEEN, sigmas, np.hypot(sigmas, PLACED_MM))[stretch]
        else:
            plane, misfit_mm = _plane(middles, offsets, np.where(contrasts > CONTRAST_IF_SEEN, sigmas, 1e3), clear)
            shift[:] += harmonics(angles, 1) @ plane
            misfit.append(misfit_mm)
        return shift[columns]

    found, _ = _settle(strip, fit)
    width_mm = found.width_mm
    along_m = edge.along_m + shift * unit_m
    plane = np.linalg.lstsq(harmonics(angles, 1), along_m)[0]
    face = replace(edge.face, along_m=float(plane[0]), lean_up_m=float(plane[1]), lean_right_m=float(plane[2]))
    guard_m = CLEARANCE_M + (width_mm / 2 + 2 * sigma) * unit_m
    return Edge(face, along_m, guard_m, sigma < PLACED_MM, width_mm * unit_m * 1000, found.grooved)


def junctions(ring: Ring, edge: Edge, grid: Grid) -> np.ndarray:
    """The angles at which a ring's seams meet one of its faces."""
    return wrap(ring.seam_angles(np.array([edge.face.along_m]), grid)[0])


def _stretches(breaks: np.ndarray) -> np.ndarray:
    """Bounds from -pi to pi that keep these breaks, but for slivers, and leave no stretch too long."""
    breaks = np.sort(np.r_[-np.pi, breaks[np.abs(breaks) < np.pi - 0.05], np.pi])
    breaks = breaks[np.diff(breaks, prepend=-9) > 0.04]
    parts = np.ceil(np.diff(breaks) / LONGEST_STRETCH).astype(int)
    return np.r_[-np.pi, -np.pi + np.cumsum(np.repeat(np.diff(breaks) / parts, parts))]


def _plane(angles: np.ndarray, offsets: np.ndarray, sigmas: np.ndarray, clear: np.ndarray) -> tuple[np.ndarray, float]:
    """The tilted plane through the stretches' offsets, and how far segments usually sit from it, in mm."""
    terms, residual = harmonics(angles, 1), offsets
    weights = 1 / (np.square(sigmas) + np.where(clear, 1, PLACED_MM**2))
    for reach in (30, 18, 10):
        plane, _ = solve(
            terms, offsets, weights * biweight(residual, reach + 2 * sigmas), ROUGH_MM * np.array([1, 0.5, 0.5])
        )
        residual = offsets - terms @ plane
    if clear.sum() < 5:
        return plane, USUAL_MISFIT_MM
    return plane, float(np.clip(1.5 * np.median(np.abs(residual[clear])), 1.0, ROUGH_MM))
