"""Choosing the inter-ring joints among the candidates: a chain at a steady pitch, with hidden joints filled in."""

from dataclasses import dataclass

import numba
import numpy as np

from pipelines.scan.faces import without_bands

PITCHES_M = np.exp(np.arange(np.log(0.7), np.log(2.4), 0.02))
# Trolley odometry stretches rings by up to a tenth either way.
PITCH_SPREAD, MOST_STRETCH = 0.06, 0.16
# Gains are in units of a usual joint's score. A candidate pays its way from `BREAK_EVEN`, which a hidden joint costs.
BREAK_EVEN = 0.45
STRETCH_COST = 0.06
# Brackets halfway between joints would make twice as many narrow rings, which are rare: so those must show better.
NARROW_M, NARROW_COST = (0.9, 1.15), 0.17
NEW_PITCH_COST = 2.0
MOST_HIDDEN_IN_A_ROW = 4
# Chance alone reaches about four standard deviations, given all the leans that are tried.
LEAST_SURENESS = 5.0
# Streaks of seepage line up by chance over a third of the wall. The better joints of a real lining show on more.
LEAST_USUAL_SCORE, LEAST_BETTER_SCORE = 0.5, 0.42
LEAST_EVENNESS = 0.22
# Nearer the scan's end than this, a joint has no wall beyond it to measure against.
LEAST_ROOM_M = 0.09
# A faint candidate off the pitch is more likely a bracket beside a hidden joint than the joint.
FAINT = 0.4
# Beyond the last joint seen, the pitch places this many more before its errors add up.
MOST_CARRIED_ON = 2


@dataclass(frozen=True)
class Face:
    """An inter-ring joint's plane, or with `is_joint` False the cut where the rings that were found end."""

    along_m: float
    lean_up_m: float = 0.0
    lean_right_m: float = 0.0
    seen: bool = False
    is_joint: bool = True

    def at(self, angle: np.ndarray) -> np.ndarray:
        return self.along_m + self.lean_up_m * np.cos(angle) + self.lean_right_m * np.sin(angle)


def chain_faces(candidates: np.ndarray, start_m: float, end_m: float, width_m: float | None) -> list[Face]:
    """Both faces of every ring, in order, from cut to cut; none if the wall shows no rings.

    `width_m` is the ring width where the user gave a design.
    """
    room_m = np.minimum(candidates["along_m"] - start_m, end_m - candidates["along_m"])
    candidates = without_bands(candidates[(candidates["sureness"] >= LEAST_SURENESS) & (room_m > LEAST_ROOM_M)])
    if not len(candidates):
        return []
    along = np.ascontiguousarray(candidates["along_m"])
    strength = np.minimum(candidates["score"] / max(_usual_score(candidates), LEAST_USUAL_SCORE), 1.2)
    pitches = PITCHES_M if width_m is None else width_m * np.array([0.96, 0.98, 1, 1.02, 1.04])
    chosen, pitch = _best_chain(along, strength - BREAK_EVEN, pitches)
    if np.quantile(candidates["score"][chosen], 0.75) < LEAST_BETTER_SCORE:
        return []
    # One line alone is a joint only in a scan too short to hold a second.
    if len(chosen) < 3 and max(along[chosen[0]] - start_m, end_m - along[chosen[-1]]) > PITCHES_M[-1] * len(chosen):
        return []
    keep = _on_pitch(along[chosen], pitch, strength[chosen] < FAINT)
    chosen, pitch = chosen[keep], pitch[keep]
    rings = np.maximum(np.rint(np.diff(along[chosen]) / pitch[1:]), 1).astype(int)
    if np.sum(rings == 1) < len(rings) / 2 or not _goes_round(candidates["by_arc"][chosen]):
        return []
    widths = np.diff(along[chosen]) / rings
    faces = [_seen(candidates[chosen[0]])]
    for index, count, width in zip(chosen[1:], rings, widths, strict=True):
        faces += [Face(along[index] - width * k) for k in range(count - 1, 0, -1)]
        faces.append(_seen(candidates[index]))
    first, last = (float(np.median(w)) if len(w) else width_m or PITCHES_M[-1] for w in (widths[:9], widths[-9:]))
    return _carry_on(faces[0].along_m, -first, start_m)[::-1] + faces + _carry_on(faces[-1].along_m, last, end_m)


def _seen(candidate: np.void) -> Face:
    return Face(candidate["along_m"], candidate["lean_up_m"], candidate["lean_right_m"], seen=True)


def _usual_score(candidates: np.ndarray) -> float:
    """The median of the best score in each stretch long enough to hold a joint."""
    stretch = (candidates["along_m"] // PITCHES_M[-1]).astype(int)
    best = np.zeros(stretch.max() + 1)
    np.maximum.at(best, stretch, candidates["score"])
    return float(np.quantile(best[best > 0], 0.6))


def _goes_round(by_arc: np.ndarray) -> bool:
    """Whether the lines, taken together, show on most of the wall. Rows of brackets show on the same arcs only."""
    views = np.isfinite(by_arc).sum(axis=0)
    usual = (np.nansum(by_arc, axis=0) / np.maximum(views, 1))[views >= views.max() / 2]
    return bool(np.quantile(usual, 0.25) > max(LEAST_EVENNESS * np.quantile(usual, 0.85), 0.1))


def _on_pitch(along: np.ndarray, pitch: np.ndarray, faint: np.ndarray) -> np.ndarray:
    """Which joints to keep: the clear ones, and faint ones as near the pitch as the clear ones are."""
    gaps = np.diff(along)
    widths = gaps / np.maximum(np.rint(gaps / pitch[1:]), 1)
    clear = ~faint[1:] & ~faint[:-1]
    if clear.sum() < 2:
        return np.ones(len(along), bool)
    usual = np.median(widths[clear])
    fits = np.abs(widths - usual) < 0.03 + 3 * np.quantile(np.abs(widths[clear] - usual), 0.8)
    return ~faint | np.r_[False, fits] | np.r_[fits, False]


def _carry_on(last_m: float, width_m: float, end_m: float) -> list[Face]:
    """The faces from the last joint seen to the scan's end. A joint just at the end cannot be told from none."""
    room = (end_m - last_m) / width_m
    hidden = int(max(room - 0.25, 0))
    if hidden > MOST_CARRIED_ON:
        return [Face(last_m + width_m, is_joint=False)]
    return [Face(last_m + k * width_m) for k in range(1, hidden + 1)] + [Face(end_m, is_joint=False)]


@numba.njit(cache=True, nogil=True)
def _best_chain(along: np.ndarray, gain: np.ndarray, pitches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The candidates on the chain of highest gain, and the pitch at each. Dynamic programming over both."""
    total = np.empty((len(along), len(pitches)))
    source = np.full((len(along), len(pitches)), -1)
    # The best chain that ends at or before each candidate, as an index into `total`. A new one may follow on from it.
    leader = np.empty(len(along), np.int64)
    settled = -1
    for i in range(len(along)):
        while along[i] - along[settled + 1] > pitches[0]:
            settled += 1
        for p in range(len(pitches)):
            best = 0.0
            if settled >= 0 and total.flat[leader[settled]] > NEW_PITCH_COST:
                best, source[i, p] = total.flat[leader[settled]] - NEW_PITCH_COST, leader[settled]
            for j in range(i - 1, -1, -1):
                span = (along[i] - along[j]) / pitches[p]
                rings = max(round(span), 1)
                if rings > MOST_HIDDEN_IN_A_ROW + 1:
                    break
                stretch = abs(span - rings) / np.sqrt(rings)
                value = total[j, p] - BREAK_EVEN * (rings - 1) - STRETCH_COST * (stretch / PITCH_SPREAD) ** 2
                if stretch < MOST_STRETCH and value > best:
                    best, source[i, p] = value, j * len(pitches) + p
            narrowness = min(max((NARROW_M[1] - pitches[p]) / (NARROW_M[1] - NARROW_M[0]), 0), 1)
            total[i, p] = best + gain[i] - NARROW_COST * narrowness
        leader[i] = i * len(pitches) + np.argmax(total[i])
        if i and total.flat[leader[i - 1]] > total.flat[leader[i]]:
            leader[i] = leader[i - 1]
    path = [leader[-1]]
    while source.flat[path[-1]] >= 0:
        path.append(source.flat[path[-1]])
    states = np.array(path[::-1])
    return states // len(pitches), pitches[states % len(pitches)]
