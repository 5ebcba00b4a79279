"""Which ring of one survey is which ring of another, wherever each starts and whichever way it runs.

A few runs of rings are tried at every place and in both directions. From one that fits in one place only, the two
linings are walked side by side, so that a joint which one survey missed costs two rings and shifts nothing.
"""

from dataclasses import dataclass

import numpy as np

from pipelines.change.likeness import Prints, evidence
from pipelines.change.survey import Survey
from pipelines.errors import InputError, TunnelscopeError

RUN_RINGS, MOST_RUNS = 16, 9
LEAST_RINGS = 3
# A fit needs this much evidence and more for each place tried, and twice its nearest rival's.
LEAST_EVIDENCE, LEAD = 12.0, 2.0
# A walk is cut back to its best place if the rings after that speak this strongly against it.
MOST_DOUBT = 25.0
# Of a ring's width: more than an odometer slips over a few rings.
FACE_SHARE = 0.25


class NoMatchError(TunnelscopeError):
    """The two surveys' rings cannot be paired."""


@dataclass(frozen=True)
class SameRing:
    """A person's word: one ring by its number in each survey."""

    before: int
    after: int
    opposite: bool = False


@dataclass(frozen=True, eq=False)
class Match:
    """`before` is seen in the direction of `after`. `rows` is (n, 2): a row of each for every shared ring, rising."""

    before: Survey
    after: Survey
    opposite: bool
    rows: np.ndarray
    evidence: float


@dataclass(frozen=True)
class _Fit:
    evidence: float
    rival: float
    needed: float
    way: int
    rows: tuple[int, int]

    @property
    def sure(self) -> bool:
        return self.evidence >= max(self.needed, LEAD * self.rival)


def match_rings(before: Survey, after: Survey, stated: SameRing | None = None) -> Match:
    """Raises NoMatchError rather than guess."""
    for survey, which in ((before, "earlier"), (after, "later")):
        if not len(survey):
            raise NoMatchError(f"The {which} scan has no rings, so it has no joints to compare.")
    ways = (before, before.turned())
    prints, later = [Prints.of(way) for way in ways], Prints.of(after)
    if stated:
        way = int(stated.opposite)
        seed = _row_of(ways[way], stated.before, "earlier"), _row_of(after, stated.after, "later")
        rows = _walk(ways[way], after, seed, range(len(before)), range(len(after)))
    else:
        fit = _best_fit(prints, later, range(len(before)), range(len(after)))
        if not fit.sure:
            raise NoMatchError(_why_not(fit, min(len(before), len(after))))
        way, rows = fit.way, _spread(ways[fit.way], after, prints[fit.way], later, fit.rows)
    return Match(ways[way], after, bool(way), rows, float(evidence(prints[way][rows[:, 0]], later[rows[:, 1]]).sum()))


def _row_of(survey: Survey, ring: int, which: str) -> int:
    whole = np.flatnonzero((survey.numbers == ring) & ~survey.rings["partial"].to_numpy(bool))
    if not len(whole):
        raise InputError(f"The {which} scan has no whole ring {ring}. Name one that both scans hold from face to face.")
    return int(whole[0])


def _why_not(fit: _Fit, rings: int) -> str:
    remedy = "If you know a ring that both hold, state it."
    if rings < LEAST_RINGS:
        return f"A scan of fewer than {LEAST_RINGS} rings is too short to be recognised. {remedy}"
    if fit.rival > 0 and fit.evidence < LEAD * fit.rival:
        return f"The match is ambiguous: the rings repeat, and fit about as well in more than one way. {remedy}"
    return (
        "No stretch of one scan is recognised in the other: they are of different tunnels or stretches, "
        f"or share too few rings. {remedy}"
    )


def _best_fit(ways: list[Prints], after: Prints, before_rows: range, after_rows: range) -> _Fit:
    """Runs come from the shorter stretch, since any overlap holds one of its ends or all of it."""
    swapped = len(before_rows) < len(after_rows)
    short, long = (before_rows, after_rows) if swapped else (after_rows, before_rows)
    size = min(RUN_RINGS, len(short))
    starts = np.linspace(short.start, short.stop - size, min(-(-len(short) // size), MOST_RUNS)).round().astype(int)
    searched = np.s_[long.start : long.stop]
    # Shift k puts the run's last ring on ring k of the longer stretch.
    overlap = np.convolve(np.ones(size, int), np.ones(len(long), int))
    fits = []
    for start in starts:
        scores, totals = [], np.zeros((len(ways), len(overlap)))
        for way, before in enumerate(ways):
            run, whole = (before, after) if swapped else (after, before)
            scores.append(evidence(run[start : start + size], whole[searched], crossed=True))
            for ring, score in enumerate(scores[way]):
                totals[way, size - 1 - ring :][: len(long)] += score
        totals[:, overlap < LEAST_RINGS] = -np.inf
        way, shift = map(int, np.unravel_index(totals.argmax(), totals.shape))
        offset, best = shift - size + 1, float(totals[way, shift])
        ring = int(np.diagonal(scores[way], offset).argmax()) + max(-offset, 0)
        rows = int(start) + ring, long.start + ring + offset
        rival = _rival(totals, scores[way], way, shift)
        fits.append(_Fit(best, rival, LEAST_EVIDENCE + np.log(totals.size), way, rows if swapped else rows[::-1]))
    return max(fits, key=lambda fit: (fit.sure, fit.evidence))


def _rival(totals: np.ndarray, scores: np.ndarray, way: int, shift: int) -> float:
    """The best other fit. One that is a ring or two aside counts only for the rings that it contests.

    A joint missed within the run splits the true fit between two neighbouring shifts, which are no rivals.
    """
    size, others = len(scores), totals.copy()
    padded = np.pad(scores, ((0, 0), (size - 1, size - 1)), constant_values=np.nan)

    def along(k: int) -> np.ndarray:
        return np.diagonal(padded, k)

    for near in range(max(shift - 2, 0), min(shift + 3, totals.shape[1])):
        if np.isfinite(others[way, near]):
            others[way, near] = np.nansum(np.where(along(shift) < 0, 0, along(near)))
    others[way, shift] = -np.inf
    return float(others.max())


def _spread(before: Survey, after: Survey, earlier: Prints, later: Prints, seed: tuple[int, int]) -> np.ndarray:
    """Walk from a ring for as long as the linings agree, then search what is left on both sides."""
    found, pending = [], [(seed, range(len(before)), range(len(after)))]
    while pending:
        seed, before_rows, after_rows = pending.pop()
        rows = _walk(before, after, seed, before_rows, after_rows)
        support, at = evidence(earlier[rows[:, 0]], later[rows[:, 1]]), int(np.searchsorted(rows[:, 0], seed[0]))
        rows = rows[at + 1 - _borne_out(support[at::-1]) : at + _borne_out(support[at:])]
        found.append(rows)
        (first, first_after), (last, last_after) = rows[0], rows[-1]
        for left in (
            (range(before_rows.start, first), range(after_rows.start, first_after)),
            (range(last + 1, before_rows.stop), range(last_after + 1, after_rows.stop)),
        ):
            if min(map(len, left)) >= LEAST_RINGS and (fit := _best_fit([earlier], later, *left)).sure:
                pending.append((fit.rows, *left))
    return np.concatenate(sorted(found, key=lambda rows: rows[0, 0]))


def _borne_out(support: np.ndarray) -> int:
    """How many rings of a walk to keep. A stretch that has moved out of recognition stays if the rings beyond agree."""
    total = np.cumsum(support)
    return len(total) if total.max() - total[-1] < MOST_DOUBT else int(total.argmax()) + 1


def _walk(before: Survey, after: Survey, seed: tuple[int, int], before_rows: range, after_rows: range) -> np.ndarray:
    """The rings whose faces line up, both ways from the seed."""
    tolerance_m = FACE_SHARE * float((after.rings["end_m"] - after.rings["start_m"]).median())
    found = {seed}
    for sign, faces in ((1, ["start_m", "end_m"]), (-1, ["end_m", "start_m"])):
        sides = []
        for survey, start, rows in ((before, seed[0], before_rows), (after, seed[1], after_rows)):
            ahead = survey.rings.iloc[np.arange(start, rows.stop if sign > 0 else rows.start - 1, sign)]
            sides.append(np.column_stack([sign * ahead[faces].to_numpy(float), ahead["partial"].to_numpy(float)]))
        found |= {(seed[0] + sign * i, seed[1] + sign * j) for i, j in _in_step(sides[0], sides[1], tolerance_m)}
    return np.array(sorted(found))


def _in_step(one: np.ndarray, other: np.ndarray, tolerance_m: float) -> list[tuple[int, int]]:
    """Each is rows of near face, far face and whether the ring is cut short. Their first rings are the same."""
    ours, theirs, pairs = one.tolist(), other.tolist(), []
    i, j, shift_m = 1, 1, ours[0][1] - theirs[0][1]
    while i < len(ours) and j < len(theirs):
        (near, far, cut), (other_near, other_far, other_cut) = ours[i], theirs[j]
        beyond_m = far - other_far - shift_m
        agree = abs(near - other_near - shift_m) < tolerance_m, abs(beyond_m) < tolerance_m
        overlap_m = min(far, other_far + shift_m) - max(near, other_near + shift_m)
        shorter_is_cut = cut if far - near < other_far - other_near else other_cut
        if overlap_m > 0 and (all(agree) or (any(agree) and shorter_is_cut)):
            pairs.append((i, j))
            shift_m += beyond_m * (all(agree) and not (cut or other_cut))
            i, j = i + 1, j + 1
        elif beyond_m < 0:
            i += 1
        else:
            j += 1
    return pairs
