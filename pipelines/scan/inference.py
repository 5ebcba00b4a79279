"""Which ring design a tunnel was built to: a shipped one where it fits, else one worked out from the joints seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from pipelines.scan.designs import RingDesign, shipped_designs
from pipelines.scan.lines import peaks
from pipelines.scan.robust import wrap
from pipelines.scan.seams import SeamCandidates
from pipelines.scan.template import CHANCE, LEAST_VALUE, TOLERANCE_M, match

INFERRED = "inferred"
MOST_RINGS = 30
DIAMETER_TOLERANCE, WIDTH_TOLERANCE = 0.025, 0.1
# The freer a design was to fit the very lines that it is scored on, the more it must beat a shipped one by.
REGULAR_SUFFICES, TRACED_SUFFICES = 0.87, 0.8
# Each joint of a design must earn this share of what a plain one does. Rows of grout holes and cables earn a little.
JOINT_COST = 0.25
MOST_SEGMENTS = 13
SKEWED = 0.025
SIZES = np.radians(np.arange(6, 100, 0.1))
KEY_TRIALS, GAP_TRIALS, FINALISTS = 3, 5, 3
CLEAR_SCORE, PLAIN_SCORE = 0.45, 0.65
LEAST_SUPPORT = 0.45
# One erector lifts all the segments, so they are much of a size. A cable taken for a joint halves one.
MOST_UNEVEN = 1.6
NARROWEST_SEGMENT = np.radians(22)
TURN = np.radians(np.arange(0, 360, 0.1))


def choose_design(rings: Sequence[SeamCandidates], diameter_m: float, width_m: float) -> RingDesign | None:
    """None where the intra-ring joints show no pattern."""
    # A ring cut short shows its key wider or narrower than at mid-width.
    rings = [found for found in rings if found.width_m > 0.85 * width_m] or rings
    richest = sorted(rings, key=lambda found: -found.score[:4].sum())[: max(len(rings) * 2 // 3, 4)]
    rings = richest[:: len(richest) // MOST_RINGS + 1]
    shipped = [
        design
        for design in shipped_designs()
        if abs(diameter_m / design.diameter_m - 1) < DIAMETER_TOLERANCE
        and abs(width_m / design.width_m - 1) < WIDTH_TOLERANCE
    ]
    cost = JOINT_COST * (np.median([found.score[:3].mean() for found in rings if len(found.score)] or [0]) - CHANCE)
    keys = _key_pairs(rings)
    drawn = partial(_drawn, diameter_m=diameter_m, width_m=width_m, lean=_key_lean(rings))
    regular = [drawn(sizes) for sizes in _regular_rings(_gap_sizes(rings, diameter_m), _key_sizes(keys, diameter_m))]
    few = rings[:: len(rings) // 5 + 1]
    regular.sort(key=lambda design: cost * len(design.segment_angles_deg) - _value(few, design))
    traced = [_traced_ring(rings, keys, size, diameter_m) for size in _key_sizes(keys, diameter_m)]
    rivals = [
        *((design, 1.0) for design in shipped),
        *((_refined(rings, design), REGULAR_SUFFICES) for design in regular[:FINALISTS]),
        *((drawn(sizes), TRACED_SUFFICES) for sizes in traced if len(sizes)),
    ]
    values = [_value(rings, design) for design, _ in rivals]
    merits = [
        value * share - cost * len(design.segment_angles_deg)
        for value, (design, share) in zip(values, rivals, strict=True)
    ]
    return rivals[np.argmax(merits)][0] if rivals and values[np.argmax(merits)] >= LEAST_VALUE else None


def _value(rings: Sequence[SeamCandidates], design: RingDesign) -> float:
    return float(np.mean([match(found, design).value for found in rings]))


def _drawn(sizes: np.ndarray, diameter_m: float, width_m: float, lean: float) -> RingDesign:
    angles = np.degrees(sizes).round(2)
    taper = min(float(np.degrees(4 * lean * width_m / diameter_m)), angles[0])
    return RingDesign(INFERRED, round(diameter_m, 2), round(width_m, 2), tuple(angles.tolist()), round(taper, 1))


def _key_lean(rings: Sequence[SeamCandidates]) -> float:
    """How far the plainest skewed lines lean; 0 where there are hardly any."""
    leans = np.abs(np.concatenate([found.lean[found.score >= PLAIN_SCORE] for found in rings]))
    return float(np.median(leans[leans > SKEWED])) if np.sum(leans > SKEWED) > len(rings) / 4 else 0.0


def _gap_sizes(rings: Sequence[SeamCandidates], diameter_m: float) -> np.ndarray:
    """The commonest angles between two clear lines of a ring."""
    votes = np.zeros(len(SIZES))
    for found in rings:
        angle, score = found.angle[found.score >= CLEAR_SCORE], found.score[found.score >= CLEAR_SCORE]
        gaps = (angle[:, None] - angle).ravel() % (2 * np.pi)
        weights = np.square(np.outer(score, score)).ravel()[gaps < SIZES[-1]]
        votes += weights @ _closeness(gaps[gaps < SIZES[-1], None] - SIZES, diameter_m)
    return _commonest(votes, GAP_TRIALS)


def _commonest(votes: np.ndarray, count: int) -> np.ndarray:
    return SIZES[peaks(votes, 0.1, 8)[:count]]


def _regular_rings(gaps: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    """Rings of a key, two like segments beside it, and standard ones. Two of the three sizes give the third."""
    rings = {}
    for standards, first, second in product(range(1, MOST_SEGMENTS - 2), np.r_[keys, gaps], gaps):
        for key, beside, standard in (
            (first, (2 * np.pi - first - standards * second) / 2, second),
            (first, second, (2 * np.pi - first - 2 * second) / standards),
            (2 * np.pi - 2 * first - standards * second, first, second),
        ):
            if SIZES[0] < key < 1.02 * standard and 0.8 < beside / standard < 1.2:
                sizes = np.array([key, beside, *[standard] * standards, beside])
                rings[standards, *np.rint(np.degrees([key, beside]) * 1.5)] = sizes
    return list(rings.values())


def _refined(rings: Sequence[SeamCandidates], design: RingDesign) -> RingDesign:
    """A regular ring with its key and standard angles fitted to all the lines that it meets."""
    count = len(design.segment_angles_deg)
    # How each joint moves with the key's angle and the standard one; the segments beside the key take up the rest.
    moves = np.c_[np.r_[0.5, np.zeros(count - 2), -0.5], np.r_[0, np.arange(count - 2) - (count - 3) / 2, 0]]
    terms, misses = [np.eye(2) * 0.1], [np.zeros(2)]
    for found in rings:
        fit = match(found, design)
        if (met := fit.candidates >= 0).sum() > 1:
            terms.append(moves[met] - moves[met].mean(axis=0))
            misses.append(wrap(found.angle[fit.candidates[met]] - fit.angles[met]))
    key, standard = (
        np.degrees(np.linalg.lstsq(np.concatenate(terms), np.concatenate(misses))[0]) + design.segment_angles_deg[:3:2]
    )
    beside = (360 - key - (count - 3) * standard) / 2
    return replace(
        design, segment_angles_deg=tuple(np.round([key, beside, *[standard] * (count - 3), beside], 2).tolist())
    )


def _key_pairs(rings: Sequence[SeamCandidates]) -> np.ndarray:
    """Rows of (ring, size, middle angle, lean, weight) for every two lines that might be a key's sides."""
    rows = [np.empty((0, 5))]
    for ring, found in enumerate(rings):
        clear = found.score >= CLEAR_SCORE
        angle, lean, score = found.angle[clear], found.lean[clear], found.score[clear]
        size = (angle[None] - angle[:, None]) % (2 * np.pi)
        a, b = np.nonzero((size > SIZES[0]) & (size < SIZES[-1]))
        skew = np.abs(lean[a] - lean[b]) / 2
        mirrored = np.exp(-np.square((lean[a] + lean[b]) / 0.05) / 2)
        weight = score[a] * score[b] * mirrored * np.where(skew > SKEWED, 6, 1 - size[a, b] / SIZES[-1])
        rows.append(np.c_[np.full(len(a), ring), size[a, b], angle[a] + size[a, b] / 2, skew, weight])
    return np.concatenate(rows)


def _key_sizes(keys: np.ndarray, diameter_m: float) -> np.ndarray:
    return _commonest(keys[:, 4] @ _closeness(keys[:, [1]] - SIZES, diameter_m), KEY_TRIALS)


def _closeness(miss: np.ndarray, diameter_m: float) -> np.ndarray:
    return np.exp(-np.square(miss * diameter_m / 2 / TOLERANCE_M) / 2)


def _traced_ring(rings: Sequence[SeamCandidates], keys: np.ndarray, key_size: float, diameter_m: float) -> np.ndarray:
    """Segment sizes of any pattern, or none: lay the rings over one another, key on key, and see which lines agree."""
    fitness = keys[:, 4] * _closeness(keys[:, 1] - key_size, diameter_m)
    votes, views = np.zeros((2, len(TURN)))
    for ring, found in enumerate(rings):
        own = fitness * (keys[:, 0] == ring)
        if own.max() > 0.15 * fitness.max():
            middle = keys[own.argmax(), 2]
            vote = (found.score[:, None] * _closeness(wrap(found.angle[:, None] - middle - TURN), diameter_m)).max(
                axis=0
            )
            votes += vote
            views += np.maximum(found.view_at(middle + TURN), vote)
    joints = _agreed_joints(votes, views, key_size)
    if len(joints) < 3:
        return np.empty(0)
    sizes = np.diff(joints)
    # The track bed hides the same joints of every ring when the key keeps near the crown.
    standard = min(float(np.median(sizes)), max(sizes[0], sizes[-1]), np.radians(85))
    parts = np.maximum(np.rint(sizes / standard - 0.1), 1).astype(int)
    sizes = np.repeat(sizes / parts, parts)
    return np.r_[key_size, sizes] if sizes.max() < MOST_UNEVEN * sizes.min() else np.empty(0)


def _agreed_joints(votes: np.ndarray, views: np.ndarray, key_size: float) -> np.ndarray:
    """Joints' angles from the key's middle, rising. Rings mirror about their key, so each side speaks for the other."""
    mirror = -np.arange(len(TURN))
    support = 0.5 * votes / (views + 0.5) + 0.5 * (votes + votes[mirror]) / (views + views[mirror] + 0.5)
    support = np.where(views < 0.5, np.maximum(support, 0.99 * support[mirror]), support)
    joints = [key_size / 2, 2 * np.pi - key_size / 2]
    for angle in TURN[peaks(support, LEAST_SUPPORT, 8)]:
        if joints[0] < angle < joints[1] and np.abs(np.array(joints) - angle).min() > max(
            NARROWEST_SEGMENT, 0.9 * key_size
        ):
            joints.append(angle)
    return np.sort(joints)
