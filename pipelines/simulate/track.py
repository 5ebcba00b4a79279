"""What stands on the floor: the bed, rails, power track, walkway and people. Each function gives groups of solids."""

import numpy as np

from models.classes import PointClass
from pipelines.simulate.site import Site
from pipelines.simulate.solids import boxes, capsules, places, tube

HALF_GAUGE_M = 0.7525  # to the middle of a rail's head


def beam(site: Site, u: tuple[float, float], v: tuple[float, float], label: PointClass, tone: float) -> np.ndarray:
    """A box between two pairs of bounds, as long as the scene."""
    halves = (site.spec.length_m + 100, abs(u[1] - u[0]) / 2, abs(v[1] - v[0]) / 2)
    return boxes(places(0, sum(u) / 2, sum(v) / 2), halves, label, tone)


def bed(site: Site) -> list[np.ndarray]:
    """A slab with a drain, in the middle or beside the wall."""
    rng, floor, wide = site.spec.rng("bed"), site.floor_v, 4 * site.lining.radius
    tone, half, depth = rng.uniform(0.25, 0.5), rng.uniform(0.1, 0.22), rng.uniform(0.05, 0.2)
    drain = site.track_u if rng.random() < 0.6 else -site.walkway_side * (site.half_width_at(floor) - 0.45)
    slabs = [((-wide, drain - half), floor), ((drain + half, wide), floor), ((-wide, wide), floor - depth)]
    return [np.concatenate([beam(site, u, (top - wide, top), PointClass.LINING, tone) for u, top in slabs])]


def rails(site: Site) -> list[np.ndarray]:
    rng = site.spec.rng("rails")
    s = site.every(rng.uniform(0.55, 0.68), rng.random())
    rise, tone, shine = rng.uniform(0.01, 0.06), rng.uniform(0.12, 0.3), rng.uniform(0.05, 0.7)
    sleeper = (rng.uniform(0.1, 0.15), rng.choice([0.3, HALF_GAUGE_M / 2 + 0.12]), rise)
    foot = site.floor_v + rise + 0.02
    groups = []
    for u in site.track_u + np.array([-HALF_GAUGE_M, HALF_GAUGE_M]):
        parts = [
            boxes(places(s, u, site.floor_v), sleeper, PointClass.LINING, 0.42),
            boxes(places(s, u, foot), (0.06, 0.15, 0.03), PointClass.RAIL, tone),
            beam(site, (u - 0.075, u + 0.075), (foot, foot + 0.02), PointClass.RAIL, tone),
            beam(site, (u - 0.009, u + 0.009), (foot, foot + 0.14), PointClass.RAIL, tone),
            beam(site, (u - 0.036, u + 0.036), (foot + 0.13, foot + 0.176), PointClass.RAIL, shine),
        ]
        groups.append(np.concatenate(parts))
    return groups


def power_track(site: Site) -> list[np.ndarray]:
    """A covered third rail, or a conductor bar hung from the crown."""
    rng, label = site.spec.rng("power"), PointClass.POWER_TRACK
    tone = rng.uniform(0.2, 0.8)
    if rng.random() < 0.45:
        s = site.every(rng.uniform(2.5, 5), rng.random())
        out = min(rng.uniform(1.3, 1.5), site.half_width_at(site.floor_v + 0.2) - 0.2)
        u, top = site.track_u - site.walkway_side * out, site.floor_v + rng.uniform(0.33, 0.48)
        half = rng.uniform(0.05, 0.1)
        post = places(s, u - site.walkway_side * half, (top + site.floor_v) / 2)
        cover = beam(site, (u - half, u + half), (top - rng.uniform(0.08, 0.14), top), label, tone)
        return [np.concatenate([cover, boxes(post, (0.05, 0.04, (top - site.floor_v) / 2 + 0.02), label, 0.35)])]
    s = site.every(rng.uniform(5, 9), rng.random())
    roof = float(site.drawn(0, np.arcsin(site.track_u / site.lining.outline.max()), 0)[0, 2])
    v, arm = roof - rng.uniform(0.35, 0.6), rng.uniform(0.25, 0.45)
    # The bar zigzags so that it wears a pantograph evenly.
    knots = site.every(0.5, 0)
    u = site.track_u + 0.2 * np.sin(knots / rng.uniform(8, 25) + rng.uniform(0, 6))
    parts = [tube(places(knots, u, v + up), radius, label, tone) for up, radius in ((0, 0.025), (0.04, 0.04))]
    hung = places(s, np.interp(s, knots, u), v + 0.05)
    parts.append(capsules(hung, hung + np.array([0, 0, 0.12]), 0.05, label, 0.7))
    parts.append(boxes(places(s, site.track_u, v + 0.22), (0.04, arm + 0.05, 0.025), PointClass.ATTACHMENT, 0.45))
    for rod in (site.track_u - arm, site.track_u + arm):
        parts.append(capsules(places(s, rod, v + 0.2), places(s, rod, roof + 0.6), 0.012, PointClass.ATTACHMENT, 0.45))
    return [np.concatenate(parts)]


def walkway_deck(site: Site) -> tuple[float, float, float] | None:
    """The deck's height, its edge's distance from the axis and the wall's, or None where there is no walkway."""
    rng = site.spec.rng("deck")
    top = site.floor_v + min(rng.uniform(0.6, 1.25), 0.42 * site.lining.radius)
    wall = site.half_width_at(top)
    width = min(rng.uniform(0.6, 1.1), 0.33 * site.lining.radius)
    return (top, wall - width, wall) if rng.random() < 0.75 else None


def walkway(site: Site) -> list[np.ndarray]:
    deck = walkway_deck(site)
    if deck is None:
        return []
    (top, edge, wall), side = deck, site.walkway_side
    rng, label = site.spec.rng("walkway"), PointClass.WALKWAY
    tone, s = rng.uniform(0.25, 0.65), site.every(rng.uniform(1.0, 2.0), rng.random())
    parts = [beam(site, (side * edge, side * (wall + 0.3)), (top - rng.uniform(0.04, 0.12), top), label, tone)]
    parts.append(boxes(places(s, side * (edge + wall) / 2, top - 0.12), (0.03, (wall - edge) / 2, 0.05), label, tone))
    foot = places(s, side * site.half_width_at(top - 0.6), top - 0.65)
    parts.append(capsules(places(s, side * (edge + 0.1), top - 0.12), foot, 0.025, label, tone))
    groups = [np.concatenate(parts)]
    if rng.random() < 0.6:
        angle = side * site.angle_at(top + rng.uniform(0.85, 1.05))
        rail = site.drawn(s, angle, site.lining.reach + 0.06)
        stays = capsules(rail, site.drawn(s, angle, -0.08), 0.008, label, tone)
        groups.append(np.concatenate([tube(rail, rng.uniform(0.016, 0.025), label, tone), stays]))
    return groups


def people(site: Site) -> list[np.ndarray]:
    """Standing figures, on the walkway or beside the rails, clear of where a scanner goes."""
    rng, deck, groups = site.spec.rng("people"), walkway_deck(site), []
    for start in np.arange(0, site.spec.length_m, 50.0):
        for _ in range(site.spec.people):
            s, height, heading = start + rng.uniform(0.5, 9.5), rng.uniform(1.55, 1.9), rng.uniform(0, np.pi)
            u, v = site.track_u + rng.choice([-1, 1]) * rng.uniform(0.95, 1.1), site.floor_v
            if rng.random() < 0.5 and deck is not None:
                u, v = site.walkway_side * (deck[1] + 0.22), deck[0]
            groups.append(_figure(rng, np.array([s, u, v]), height, heading))
    return groups


def _figure(rng: np.random.Generator, feet: np.ndarray, height: float, heading: float) -> np.ndarray:
    stride, swing = rng.uniform(-0.15, 0.15), rng.uniform(-0.15, 0.2)
    # Each limb: two ends as (forward, sideways, up) and a radius, all in body heights.
    limbs: list[tuple[float, ...]] = [(0, 0, 0.91, 0, 0, 0.94, 0.06)]
    for side in (-1, 1):
        limbs += [
            (side * stride, side * 0.06, 0.04, 0, side * 0.05, 0.5, 0.045),
            (0, side * 0.04, 0.53, 0, side * 0.05, 0.77, 0.068),
            (0, side * 0.125, 0.8, swing, side * 0.15, 0.5, 0.028),
        ]
    table = np.array(limbs) * height
    turn = np.array([[np.cos(heading), np.sin(heading), 0], [-np.sin(heading), np.cos(heading), 0], [0, 0, 1]])
    starts, ends = feet + table[:, :3] @ turn, feet + table[:, 3:6] @ turn
    figure = capsules(starts, ends, table[:, 6], PointClass.PERSON, rng.uniform(0.15, 0.5))
    figure["tone"][[2, 5]] = rng.uniform(0.5, 1.0)  # a reflective vest
    return figure
