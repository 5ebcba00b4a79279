"""Other ways to fit a tunnel out, so that the point networks learn classes and not one metro's habits."""

import numpy as np

from models.classes import PointClass
from pipelines.simulate.site import Site
from pipelines.simulate.solids import boxes, places, tube
from pipelines.simulate.track import HALF_GAUGE_M, beam, walkway_deck

ATTACHMENT = PointClass.ATTACHMENT


def flat_bed(site: Site) -> list[np.ndarray]:
    wide, tone = 4 * site.lining.radius, site.spec.rng("flat bed").uniform(0.15, 0.6)
    return [beam(site, (-wide, wide), (site.floor_v - wide, site.floor_v), PointClass.LINING, tone)]


def bar_rails(site: Site) -> list[np.ndarray]:
    """Straight on the bed, square or round, of any gauge, and sometimes for two tracks."""
    rng, floor = site.spec.rng("bar rails"), site.floor_v
    half, height, tone = rng.uniform(0.025, 0.045), rng.uniform(0.08, 0.2), rng.uniform(0.1, 0.9)
    tracks = [site.track_u, -site.track_u] if abs(site.track_u) > 1.1 else [site.track_u]
    round_head, footed, groups = rng.random() < 0.25, rng.random() < 0.3, []
    for u in np.add.outer(tracks, np.array([-1, 1]) * HALF_GAUGE_M * rng.uniform(0.7, 1.1)).ravel():
        if round_head:
            groups.append(tube(places(site.every(5, 0), u, floor + height - half), half * 1.1, PointClass.RAIL, tone))
        else:
            groups.append(beam(site, (u - half, u + half), (floor - 0.1, floor + height), PointClass.RAIL, tone))
        if footed:
            groups.append(beam(site, (u - 0.075, u + 0.075), (floor - 0.1, floor + 0.02), PointClass.RAIL, tone))
    return groups


def bare_power_track(site: Site) -> list[np.ndarray]:
    """A bar or a tube beside the rails or under the crown, or none."""
    rng, label = site.spec.rng("bare power"), PointClass.POWER_TRACK
    half, tall, tone = rng.uniform(0.025, 0.08), rng.uniform(0.05, 0.16), rng.uniform(0.1, 0.9)
    if rng.random() < 0.5:
        out = min(rng.uniform(1.05, 1.6), site.half_width_at(site.floor_v + 0.2) - 0.15)
        u, top = site.track_u - site.walkway_side * out, site.floor_v + rng.uniform(0.15, 0.45)
        tall = rng.choice([tall, 0.5])
    else:
        u = site.track_u + rng.uniform(-0.2, 0.2)
        top = float(site.drawn(0, np.arcsin(u / site.lining.outline.max()), rng.uniform(0.12, 0.7))[0, 2])
    if rng.random() < 0.15:
        return []
    if rng.random() < 0.35:
        return [tube(places(site.every(5, 0), u, top - half), half * rng.uniform(0.4, 0.8), label, tone)]
    return [beam(site, (u - half, u + half), (top - tall, top), label, tone)]


def ledge(site: Site) -> list[np.ndarray]:
    """A walkway that is a bare slab, or solid down to the bed."""
    if (deck := walkway_deck(site)) is None:
        return []
    (top, edge, wall), side, rng = deck, site.walkway_side, site.spec.rng("ledge")
    top -= rng.choice([0, rng.uniform(0, 0.6 * (top - site.floor_v))])
    bottom = rng.choice([site.floor_v - 0.1, top - rng.uniform(0.02, 0.2)])
    return [beam(site, (side * edge, side * (wall + 0.3)), (bottom, top), PointClass.WALKWAY, rng.uniform(0.1, 0.8))]


def _line(site: Site, angle: float, clear_m: float, radius_m: float, label: PointClass, tone: float) -> np.ndarray:
    return tube(site.drawn(site.every(2, 0), angle, clear_m + radius_m), radius_m, label, tone)


def _anywhere(site: Site, rng: np.random.Generator, highest_deg: float) -> float:
    return float(rng.choice([-1, 1]) * rng.uniform(np.radians(highest_deg), site.angle_at(site.floor_v + 0.25)))


def loose_cables(site: Site) -> list[np.ndarray]:
    """Bundles at any height, close to the wall, with brackets or without."""
    rng, groups, radius = site.spec.rng("loose cables"), [], site.lining.radius
    for _ in range(rng.integers(1, 5)):
        thick, clear, tone = rng.uniform(0.011, 0.032), rng.uniform(0.005, 0.16), rng.uniform(0.05, 0.7)
        pitch = (2 * thick + rng.uniform(0, 0.12)) / radius
        angles = _anywhere(site, rng, 35) + pitch * np.arange(rng.integers(1, 7))
        groups += [_line(site, angle, clear, thick, PointClass.CABLE, tone) for angle in angles]
        if rng.random() < 0.6:
            proud = rng.choice([clear, clear + 2 * thick + 0.02])
            halves = (rng.uniform(0.012, 0.04), np.ptp(angles) * radius / 2 + rng.uniform(0.04, 0.2), proud / 2 + 0.03)
            centres = site.drawn(site.every(rng.uniform(0.6, 1.6), rng.random()), angles.mean(), proud / 2 - 0.03)
            groups.append(boxes(centres, halves, ATTACHMENT, rng.uniform(0.1, 0.9), site.normal(angles.mean())))
    return groups


def loose_pipes(site: Site) -> list[np.ndarray]:
    rng = site.spec.rng("loose pipes")
    return [
        _line(
            site,
            _anywhere(site, rng, 35),
            rng.uniform(0.01, 0.2),
            rng.uniform(0.045, 0.16),
            PointClass.PIPE,
            rng.random(),
        )
        for _ in range(rng.integers(0, 4))
    ]


def loose_signal_lines(site: Site) -> list[np.ndarray]:
    """Thin, and without clips."""
    rng = site.spec.rng("loose signal lines")
    return [
        _line(
            site,
            angle,
            rng.uniform(0.004, 0.14),
            rng.uniform(0.004, 0.012),
            PointClass.SIGNAL_LINE,
            rng.uniform(0.05, 0.7),
        )
        for angle in rng.choice([-1, 1], 3)[: rng.integers(1, 4)] * np.radians(rng.uniform(12, 95))
    ]
