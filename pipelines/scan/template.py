"""The paper's moving template: turn a ring design round the wall until its joints meet the candidates."""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.scan.designs import RingDesign
from pipelines.scan.ring import Ring, Seam, with_cuts
from pipelines.scan.robust import wrap
from pipelines.scan.seams import SeamCandidates

# Gaps between segments differ, and an ovalised ring moves its joints round, by about this much.
TOLERANCE_M = 0.022
DESIGN_KEPT_M = 0.01
USUAL_KEY_LEAN = 0.1
# What chance scores, and what it costs when a joint that should be in plain view is not there.
CHANCE, ABSENT = 0.25, 0.2
LEAST_VALUE = 0.55
# The key's place is known when no other comes within this of the best, by the length of ring in view. In a short piece
# a pocket's edge is as long as a joint, so more is asked.
LEAST_LEAD_BY_WIDTH_M = (0.25, 0.6), (1.0, 0.25)
# Without a design, only a line that shows along nearly its whole length is taken for a joint.
SURE_ALONE = 0.72
# No segment is narrower, so of two lines this close one is something else.
NARROWEST = np.radians(8)


@dataclass(frozen=True)
class Match:
    """`angles` are joints 1 to n about the ring's centre, and `candidates` the one met by each, or -1."""

    value: float
    lead: float
    key_angle: float
    angles: np.ndarray
    candidates: np.ndarray


NO_MATCH = Match(0, 0, 0, np.empty(0), np.empty(0, int))


def match(found: SeamCandidates, design: RingDesign) -> Match:
    """Coarse: every turn that puts some joint on some candidate. Fine: the turn that best fits all that were met."""
    if not len(found.angle):
        return NO_MATCH
    sizes = np.radians(design.segment_angles_deg)
    # A design that is not its own mirror image runs the other way round when seen from the other end.
    ways = np.unique([np.cumsum(order) - sizes[0] / 2 for order in (sizes, np.r_[sizes[0], sizes[:0:-1]])], axis=0)
    keys = (found.angle[None, :12, None] - ways[:, None, :]).ravel()
    offsets = np.repeat(ways, len(keys) // len(ways), axis=0)
    tolerance = np.full((len(sizes), 1), TOLERANCE_M / found.radius_m)
    # In a ring cut short the wedge is not at its mid-width.
    tolerance[[0, -1]] += _key_lean(design) * max(0.9 * design.width_m - found.width_m, 0) / 2 / found.radius_m
    worth = ((found.score - CHANCE) * _lean_agreement(found.lean, design)).astype(np.float32)
    falloff = (-0.5 / np.square(tolerance)).astype(np.float32)
    for turn in range(2):
        miss = wrap(found.angle.astype(np.float32) - (keys[:, None] + offsets).astype(np.float32)[..., None])
        values = worth * np.exp(np.maximum(np.square(miss) * falloff, -20))
        met, value = values.argmax(axis=2), values.max(axis=2)
        if turn == 0:
            miss = np.take_along_axis(miss, met[..., None], 2)[..., 0]
            say = np.maximum(value, 0) * np.square(tolerance.min() / tolerance.T)
            keys = keys + np.sum(miss * say, axis=1) / (say.sum(axis=1) + 1e-9)
    is_met = value > 0.15 * worth[np.arange(len(sizes)), met]
    total = np.where(is_met, value, -ABSENT * found.view_at(keys[:, None] + offsets)).sum(axis=1)
    best = int(total.argmax())
    rival = total[np.abs(wrap(keys - keys[best])) > 4 * tolerance.max()].max(initial=0)
    angles, candidates = wrap(keys[best] + offsets[best]), np.where(is_met[best], met[best], -1)
    return Match(float(total[best]), float(total[best] - rival), float(wrap(keys[best])), angles, candidates)


def lay_out(ring: Ring, found: SeamCandidates, design: RingDesign | None) -> Ring:
    """The ring with its seams: all of the design's where it fits, else those that are plain to see."""
    fit = match(found, design) if design else NO_MATCH
    if fit.value < LEAST_VALUE:
        return _without_design(ring, found, np.flatnonzero(found.score >= SURE_ALONE))
    if fit.lead < np.interp(ring.width_m, *LEAST_LEAD_BY_WIDTH_M):
        return _without_design(ring, found, np.sort(fit.candidates[fit.candidates >= 0]))
    met = fit.candidates >= 0
    angles = found.about_axis(np.where(met, found.angle[fit.candidates], fit.angles))
    leans = np.where(met, found.lean[fit.candidates], 0)
    drawn = found.about_axis(fit.angles)
    paired = met & found.paired[fit.candidates] & (np.abs(wrap(angles - drawn)) * found.radius_m < DESIGN_KEPT_M)
    seams = [
        Seam(k + 1, float(angles[k]), float(leans[k]), bool(met[k]), drawn_angle=drawn[k], predicted=bool(paired[k]))
        for k in range(len(met))
    ]
    for side, other in ((0, -1), (-1, 0)):
        if not met[side]:
            # The key's sides mirror each other. With neither seen, the wedge may point either way.
            doubt_m = 0 if met[other] else _key_lean(design) * ring.width_m / 2
            seams[side] = replace(seams[side], lean=-float(leans[other]), guard_m=seams[side].guard_m + doubt_m)
    return replace(ring, seams=with_cuts(seams), key_angle=fit.key_angle)


def _without_design(ring: Ring, found: SeamCandidates, best_first: np.ndarray) -> Ring:
    chosen: list[int] = []
    for candidate in best_first:
        if np.all(np.abs(wrap(found.angle[chosen] - found.angle[candidate])) > NARROWEST):
            chosen.append(candidate)
    lines = sorted(zip(found.about_axis(found.angle[chosen]).tolist(), found.lean[chosen].tolist(), strict=True))
    return replace(ring, seams=with_cuts([Seam(k + 1, angle, lean, True) for k, (angle, lean) in enumerate(lines)]))


def _key_lean(design: RingDesign | None) -> float:
    if design is None or design.key_taper_deg is None:
        return USUAL_KEY_LEAN
    return float(np.radians(design.key_taper_deg) * design.diameter_m / 4 / design.width_m)


def _lean_agreement(leans: np.ndarray, design: RingDesign) -> np.ndarray:
    """(joints, candidates). Not every maker draws the joints as the design's table does, so it never falls to 0."""
    expected = np.zeros((len(design.segment_angles_deg), 1))
    expected[[0, -1]] = _key_lean(design)
    return 0.4 + 0.6 * np.exp(-np.square((np.abs(leans) - expected) / (0.035 + 0.3 * expected)) / 2)
