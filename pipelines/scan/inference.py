"""Which ring design a tunnel was built to: a shipped one where it fits, else one worked out from the joints seen."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import find_peaks

from pipelines.scan.designs import RingDesign, shipped_designs
from pipelines.scan.robust import wrap
from pipelines.scan.seams import SeamCandidates
from pipelines.scan.template import LEAST_VALUE, TOLERANCE_M, match

INFERRED = "inferred"
MOST_RINGS = 40
DIAMETER_TOLERANCE, WIDTH_TOLERANCE = 0.025, 0.1
# An inferred design is fitted to the very lines that it is scored on, so a shipped one may fall a little short.
SHIPPED_SUFFICES = 0.87
KEY_SIZES = np.radians(np.arange(6, 75, 0.1))
KEY_TRIALS = 4
CLEAR_SCORE = 0.45
LEAST_SUPPORT = 0.4
NARROWEST_SEGMENT = np.radians(22)
TURN = np.radians(np.arange(0, 360, 0.1))


def choose_design(rings: Sequence[SeamCandidates], diameter_m: float, width_m: float) -> RingDesign | None:
    """None where the intra-ring joints show no pattern."""
    richest = sorted(rings, key=lambda found: -found.score[:4].sum())[: max(len(rings) * 2 // 3, 4)]
    rings = richest[:: len(richest) // MOST_RINGS + 1]
    shipped = [
        design
        for design in shipped_designs()
        if abs(diameter_m / design.diameter_m - 1) < DIAMETER_TOLERANCE
        and abs(width_m / design.width_m - 1) < WIDTH_TOLERANCE
    ]
    keys = _key_pairs(rings)
    inferred = [
        design for size in _key_sizes(keys, diameter_m) if (design := _design(rings, keys, size, diameter_m, width_m))
    ]
    values = [np.mean([match(found, design).value for found in rings]) for design in shipped + inferred]
    if max(values, default=0) < LEAST_VALUE:
        return None
    return (shipped + inferred)[
        int(np.argmax(np.r_[values[: len(shipped)], SHIPPED_SUFFICES * np.array(values[len(shipped) :])]))
    ]


def _key_pairs(rings: Sequence[SeamCandidates]) -> np.ndarray:
    """Rows of (ring, size, middle angle, lean, weight) for every two lines that might be a key's sides."""
    rows = [np.empty((0, 5))]
    for ring, found in enumerate(rings):
        clear = found.score >= CLEAR_SCORE
        angle, lean, score = found.angle[clear], found.lean[clear], found.score[clear]
        size = (angle[None] - angle[:, None]) % (2 * np.pi)
        a, b = np.nonzero((size > KEY_SIZES[0]) & (size < KEY_SIZES[-1]))
        skew = np.abs(lean[a] - lean[b]) / 2
        mirrored = np.exp(-np.square((lean[a] + lean[b]) / 0.05) / 2)
        weight = score[a] * score[b] * mirrored * np.where(skew > 0.025, 6, 1 - size[a, b] / np.pi * 2)
        rows.append(np.c_[np.full(len(a), ring), size[a, b], angle[a] + size[a, b] / 2, skew, weight])
    return np.concatenate(rows)


def _key_sizes(keys: np.ndarray, diameter_m: float) -> np.ndarray:
    votes = keys[:, 4] @ _closeness(keys[:, [1]] - KEY_SIZES, diameter_m)
    peaks = find_peaks(votes, distance=15, height=0.1)[0]
    return KEY_SIZES[peaks[np.argsort(-votes[peaks])][:KEY_TRIALS]]


def _closeness(miss: np.ndarray, diameter_m: float) -> np.ndarray:
    return np.exp(-np.square(miss * diameter_m / 2 / TOLERANCE_M) / 2)


def _design(
    rings: Sequence[SeamCandidates], keys: np.ndarray, key_size: float, diameter_m: float, width_m: float
) -> RingDesign | None:
    """Lay the rings that show a key of this size over one another, key on key, and see which other lines agree."""
    fitness = keys[:, 4] * _closeness(keys[:, 1] - key_size, diameter_m)
    votes, views, leans = np.zeros(len(TURN)), np.zeros(len(TURN)), []
    for ring, found in enumerate(rings):
        own = fitness * (keys[:, 0] == ring)
        if own.max() > 0.15 * fitness.max():
            _, _, middle, lean, _ = keys[own.argmax()]
            vote = (found.score[:, None] * _closeness(wrap(found.angle[:, None] - middle - TURN), diameter_m)).max(
                axis=0
            )
            votes += vote
            views += np.maximum(found.view_at(middle + TURN), vote)
            leans.append(lean)
    joints = _agreed_joints(votes, views, key_size)
    if len(joints) < 3:
        return None
    sizes = np.diff(joints)
    # The track bed hides the same joints of every ring when the key keeps near the crown.
    standard = min(float(np.median(sizes)), max(sizes[0], sizes[-1]), np.radians(85))
    parts = np.maximum(np.rint(sizes / standard - 0.1), 1).astype(int)
    angles = np.degrees(np.r_[key_size, np.repeat(sizes / parts, parts)]).round(2)
    taper = min(np.degrees(4 * np.median(leans) * width_m / diameter_m), angles[0])
    return RingDesign(INFERRED, round(diameter_m, 2), round(width_m, 2), tuple(angles.tolist()), round(float(taper), 1))


def _agreed_joints(votes: np.ndarray, views: np.ndarray, key_size: float) -> np.ndarray:
    """Joints' angles from the key's middle, rising. Rings mirror about their key, so each side speaks for the other."""
    mirror = -np.arange(len(TURN))
    support = 0.5 * votes / (views + 0.5) + 0.5 * (votes + votes[mirror]) / (views + views[mirror] + 0.5)
    support = np.where(views < 0.5, np.maximum(support, 0.99 * support[mirror]), support)
    joints = [key_size / 2, 2 * np.pi - key_size / 2]
    peaks = find_peaks(support, height=LEAST_SUPPORT)[0]
    for angle in TURN[peaks[np.argsort(-support[peaks])]]:
        if joints[0] < angle < joints[1] and np.abs(np.array(joints) - angle).min() > max(
            NARROWEST_SEGMENT, 0.9 * key_size
        ):
            joints.append(angle)
    return np.sort(joints)
