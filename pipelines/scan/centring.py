"""Placing a joint's centre line among the points of a strip along it, to well under their spacing.

Each point is either on the wall before the joint, in the joint, or on the wall after it, by its depth and its shade.
Sliding the joint's two edges across the points gives a likelihood for its centre, a few centimetres of it at a time.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numba
import numpy as np

from pipelines.scan.robust import median, spread

HALF_STRIP_MM = 60.0
FLANK_FROM_MM = 16.0
# A point this far inside both walls is on a cable in front of them, and says nothing about the wall behind it.
IN_FRONT_MM = 12.0
BIN_MM = 0.5
CENTRES = 50
"""Bins on each side of the trial line in which the centre is sought."""
WIDEST = 36
"""Half the widest joint, in bins."""
CENTRES_MM = np.arange(-CENTRES, CENTRES + 1) * BIN_MM
SWINGS = np.linspace(-1, 1, 41)
# A point that fits nothing is this likely, beside one that fits exactly.
ODD = 0.03
GROOVE_DEPTH_MM = 20.0
# A beam that straddles an edge returns a point behind the wall, beside the groove. So a sunken point is held this
# likely on the wall, against 1 in the groove, and it is mainly the points on the wall that place the edges.
MIXED = 0.7
# Past this many units of log-likelihood a piece of the strip has less and less say: it may be a bracket or a stain.
MOST_SAY = 6.0
POINTS_PER_PART = 70
# In choosing the width: the bins by which a part may sit off a settled line, and the log-likelihood it may give up.
PLAY, WIDENING = 3, 0.2


@dataclass(frozen=True)
class Strip:
    """Points near a trial line: mm across it, metres along it, mm behind the wall on each side, and shade."""

    across_mm: np.ndarray
    along_m: np.ndarray
    behind_before_mm: np.ndarray
    behind_after_mm: np.ndarray
    shade: np.ndarray

    def moved(self, by_mm: np.ndarray) -> "Strip":
        return replace(self, across_mm=(self.across_mm - by_mm).astype(np.float32))


class Look(NamedTuple):
    """What the inside of a joint looks like: how likely its points are to be sunken or flush, the share of flush ones
    that are dark, and by how many standard deviations of the wall's shade. The default allows for any joint."""

    sunken: float = 0.8
    flush: float = 0.9
    dark: float = 0.9
    darkness: float = 2.8
    darkness_spread: float = 1.8


@dataclass(frozen=True)
class Likelihoods:
    """For each part of a strip, at `along_m`, the log-likelihood of each of `CENTRES_MM`, its best being 0."""

    along_m: np.ndarray
    curves: np.ndarray
    width_mm: float
    grooved: bool


class Line(NamedTuple):
    """A straight stretch of joint: mm from the trial line in its middle, and how much more at its far end."""

    offset_mm: float
    swing_mm: float
    sigma_mm: float
    contrast: float
    """The log-likelihood by which this place beats a usual one in the strip."""


class Reader:
    """A strip's points, judged against the wall on its two flanks."""

    def __init__(self, strip: Strip) -> None:
        self.strip = strip
        start = float(strip.along_m.min(initial=np.inf))
        covered_m = 0.1 * np.count_nonzero(np.bincount(((strip.along_m - start) / 0.1).astype(int)))
        part_m = float(np.clip(POINTS_PER_PART * covered_m / max(len(strip.along_m), 1), 0.08, 0.4))
        self._parts = ((strip.along_m - start) / part_m).astype(np.int32)
        counts = np.bincount(self._parts)
        self._along_m = np.bincount(self._parts, strip.along_m) / np.maximum(counts, 1)
        some = np.s_[:: len(self._parts) // 2000 + 1]
        across = strip.across_mm[some]
        flank = np.abs(across) > FLANK_FROM_MM
        behind = np.where(across < 0, strip.behind_before_mm[some], strip.behind_after_mm[some])[flank]
        self._noise_mm = max(1.15 * spread(behind[np.abs(behind) < 10]), 0.3)
        self._on_wall = np.maximum(strip.behind_before_mm, strip.behind_after_mm) > -4 * self._noise_mm
        self._points = (strip.behind_before_mm, strip.behind_after_mm, strip.shade, self._parts)
        self._flanks, shade_noise = _flanks(strip.across_mm, *self._points, len(counts), self._noise_mm)
        self._shade_noise = max(1.15 * shade_noise, 0.004)

    def likelihoods(self, across_mm: np.ndarray, look: Look, settled: bool) -> Likelihoods:
        """`settled` says that the trial line is already within a few millimetres."""
        enter, leave = _edge_gains(
            across_mm, *self._points, self._flanks, self._noise_mm, self._shade_noise, np.array(look)
        )
        gains = _width_gains(enter, leave, PLAY if settled else CENTRES)
        # Seen from aside a groove is mostly shadow, which holds no points to say so: take the widest that fits.
        parts = self._flanks[:, 0, 0].sum()
        half = int(np.flatnonzero(gains >= gains.max() - 1 - (0 if settled else WIDENING * parts))[-1])
        curves = enter[:, WIDEST - half :][:, : 2 * CENTRES + 1] + leave[:, WIDEST + half :][:, : 2 * CENTRES + 1]
        curves = -MOST_SAY * np.log1p((curves.max(axis=1, keepdims=True, initial=-np.inf) - curves) / MOST_SAY)
        return Likelihoods(self._along_m, curves, 2 * half * BIN_MM, look.sunken > 0.5)

    def look(self, across_mm: np.ndarray, width_mm: float) -> Look:
        """Learn the joint's look from the points now in it."""
        core = np.flatnonzero((np.abs(across_mm) < max(0.4 * width_mm, 2.5)) & self._on_wall)
        flanks = self._flanks[self._parts[core]]
        core, flanks = core[flanks[:, 0, 0] > 0], flanks[flanks[:, 0, 0] > 0]
        if len(core) < 12:
            return Look()
        behind = np.c_[self.strip.behind_before_mm[core], self.strip.behind_after_mm[core]] - flanks[:, :, 1]
        sunken = min(np.mean((np.abs(behind).min(axis=1) > 2.5 * self._noise_mm) & (behind.max(axis=1) > 0)), 0.95)
        darkness = (flanks[:, :, 2].mean(axis=1) - self.strip.shade[core]) / self._shade_noise
        dark = 0.9 if abs(darkness.mean()) > 4 * max(darkness.std(), 1) / np.sqrt(len(core)) else 0
        return Look(sunken, 1 - sunken, dark, float(darkness.mean()), max(float(darkness.std()), 1))

    def filled(self, across_mm: np.ndarray, width_mm: float) -> float:
        """The density of points in the joint, as a share of that on the wall just beside it."""
        apart_mm = np.abs(across_mm[self._on_wall])
        beside = np.sum((apart_mm > width_mm / 2) & (apart_mm < width_mm / 2 + 20)) / 40
        return float(np.sum(apart_mm <= width_mm / 2) / max(width_mm * beside, 1))


def fit_line(found: Likelihoods, start_m: float, end_m: float, offset_prior_mm: float, swing_prior_mm: float) -> Line:
    """The posterior mean of a straight line through the parts between two places along the strip."""
    own = (found.along_m >= start_m) & (found.along_m < end_m)
    place = (2 * found.along_m[own] - start_m - end_m) / (end_m - start_m)
    swings = SWINGS * min(4 * swing_prior_mm, 24)
    total = _line_sums(found.curves[own], place, swings / BIN_MM)
    # Heavy tails: most segments sit where their neighbours say, and a few do not.
    weights = total - 2.5 * np.log1p(np.square(CENTRES_MM / offset_prior_mm) / 4)
    weights -= 2.5 * np.log1p(np.square(swings / swing_prior_mm) / 4)[:, None]
    weights = np.exp(np.maximum(weights - weights.max(), -60))
    weights /= weights.sum()
    by_offset = weights.sum(axis=0)
    offset = float(by_offset @ CENTRES_MM)
    sigma = float(np.sqrt(by_offset @ np.square(CENTRES_MM - offset) + BIN_MM**2))
    return Line(offset, float(weights.sum(axis=1) @ swings), sigma, float(np.vdot(weights, total)) - median(total))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _flanks(
    across: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shade: np.ndarray,
    part: np.ndarray,
    parts: int,
    noise: float,
) -> tuple[np.ndarray, float]:
    """(parts, side, 3): whether the part is usable, and its flank's depth and shade. Also the scatter of shade."""
    sums = np.zeros((parts, 2, 5))
    for i in range(len(across)):
        if abs(across[i]) > FLANK_FROM_MM and max(before[i], after[i]) > -IN_FRONT_MM:
            side = int(across[i] > 0)
            behind = after[i] if side else before[i]
            sums[part[i], side, 4] += 1
            if abs(behind) < 3 * noise + 1.5:
                sums[part[i], side, 0] += 1
                sums[part[i], side, 1] += behind
                sums[part[i], side, 2] += shade[i]
                sums[part[i], side, 3] += shade[i] * shade[i]
    flanks, scatter, freedom = np.zeros((parts, 2, 3)), 0.0, 1e-9
    for k in range(parts):
        if (
            min(sums[k, 0, 0], sums[k, 1, 0]) >= 2
            and min(sums[k, 0, 0] / sums[k, 0, 4], sums[k, 1, 0] / sums[k, 1, 4]) > 0.5
        ):
            for side in range(2):
                count, depths, shades, squares, _ = sums[k, side]
                flanks[k, side, 0], flanks[k, side, 1], flanks[k, side, 2] = 1, depths / (count + 4), shades / count
                scatter += (count - 1) * np.sqrt(max(squares - shades * shades / count, 0) / (count - 1))
                freedom += count - 1
    return flanks, scatter / freedom


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _edge_gains(
    across: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shade: np.ndarray,
    part: np.ndarray,
    flanks: np.ndarray,
    noise: float,
    shade_noise: float,
    look: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Log-likelihoods by part of the joint's first and second edge lying at each boundary between bins."""
    sunken, flush, dark, darkness, darkness_spread = look
    bins = 2 * (CENTRES + WIDEST)
    enter, leave = np.zeros((len(flanks), bins + 1)), np.zeros((len(flanks), bins + 1))
    for i in range(len(across)):
        at, k = across[i] / BIN_MM + bins / 2, part[i]
        if not (0 <= at < bins and flanks[k, 0, 0] and max(before[i], after[i]) > -IN_FRONT_MM):
            continue
        low, high = (before[i] - flanks[k, 0, 1]) / noise, (after[i] - flanks[k, 1, 1]) / noise
        on_low, on_high = _bell(low), _bell(high)
        in_groove = 2.5 * noise / GROOVE_DEPTH_MM if max(low, high) > 0 else 0.0
        low, high = (shade[i] - flanks[k, 0, 2]) / shade_noise, (shade[i] - flanks[k, 1, 2]) / shade_noise
        like_low, like_high = _bell(low), _bell(high)
        darker = _bell(((low + high) / 2 + darkness) / darkness_spread) / darkness_spread
        alike = (like_low + like_high) / 2
        any_shade = max(alike, darker) + ODD
        stray = (MIXED * in_groove + ODD / 10) * any_shade
        inside = sunken * in_groove * any_shade + stray
        inside += flush * (on_low + on_high) / 2 * ((1 - dark) * alike + dark * darker + ODD)
        enter[k, int(at) + 1] += np.log(np.float32((on_low * (like_low + ODD) + stray) / inside))
        leave[k, int(at)] += np.log(np.float32((on_high * (like_high + ODD) + stray) / inside))
    for k in range(len(flanks)):
        for at in range(bins):
            enter[k, at + 1] += enter[k, at]
            leave[k, bins - at - 1] += leave[k, bins - at]
    return enter, leave


@numba.njit(cache=True, nogil=True, inline="always", fastmath=True)
def _bell(z: float) -> float:
    """exp(-z^2 / 2), near enough, at a fraction of its cost."""
    root = max(1 - z * z / 32, 0.0)
    root *= root
    root *= root
    root *= root
    return root * root


@numba.njit(cache=True, nogil=True, fastmath=True)
def _width_gains(enter: np.ndarray, leave: np.ndarray, play: int) -> np.ndarray:
    """For each half width, the likelihood when each part may move the centre by `play` bins."""
    gains = np.zeros(WIDEST + 1)
    for half in range(WIDEST + 1):
        for k in range(len(enter)):
            best, first = -1e18, CENTRES + WIDEST - play
            entered, left = enter[k, first - half :], leave[k, first + half :]
            for centre in range(2 * play + 1):
                best = max(best, entered[centre] + left[centre])
            gains[half] += best
    return gains


@numba.njit(cache=True, nogil=True, fastmath=True)
def _line_sums(curves: np.ndarray, place: np.ndarray, swings: np.ndarray) -> np.ndarray:
    """(swings, centres): the parts' curves summed along each line."""
    total = np.zeros((len(swings), curves.shape[1]))
    centres, reach = curves.shape[1], int(np.abs(swings).max()) + 2
    held = np.empty(centres + 2 * reach)
    for k in range(len(curves)):
        for at in range(len(held)):
            held[at] = curves[k, min(max(at - reach, 0), centres - 1)]
        for s in range(len(swings)):
            target, source = total[s], held[reach + round(swings[s] * place[k]) :]
            for centre in range(centres):
                target[centre] += source[centre]
    return total
