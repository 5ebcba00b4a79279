"""What hangs on the wall: cables, pipes, signal lines, boxes, signs and bands. Each function gives groups of solids."""

import numpy as np

from models.classes import PointClass
from pipelines.simulate.site import Site
from pipelines.simulate.solids import boxes, capsules, tube
from pipelines.simulate.track import walkway_deck

ATTACHMENT = PointClass.ATTACHMENT
# Fixings run this far into the wall as drawn, so that they touch it wherever it was built.
EMBEDDED_M = 0.08
BAND_EVERY_RINGS = 10
# Of a rack's tiers, those that carry a closed tray instead of loose cables.
TRAY_SHARE = 0.12


def cable_racks(site: Site) -> list[np.ndarray]:
    """On each side, brackets at a pitch of their own, with cables sagging between them."""
    groups, radius, deck = [], site.lining.radius, walkway_deck(site)
    for side in (-1, 1):
        rng = site.spec.rng(f"rack {side}")
        pitch = rng.uniform(0.75, 1.6)
        s = site.every(pitch, rng.random())
        tiers = max(round(rng.uniform(2, 5.5) * site.spec.clutter * min(radius / 2.75, 1.2)), 1)
        lowest_v = site.floor_v + rng.uniform(0.4, 0.85) * radius
        if deck is not None and side == site.walkway_side:
            lowest_v = max(lowest_v, deck[0] + 0.35 * radius)
        gap, arm = rng.uniform(0.12, 0.22) / radius, rng.uniform(0.12, 0.3)
        half_s, proud, tone = rng.uniform(0.015, 0.035), rng.uniform(0.008, 0.05), rng.uniform(0.2, 0.8)
        knots = s[0] + np.arange(4 * len(s) - 3) * pitch / 4
        for angle in side * (site.angle_at(lowest_v) - gap * np.arange(tiers)):
            turn = site.normal(angle)
            back = site.built(s, angle, (proud - EMBEDDED_M) / 2)
            parts = [boxes(back, (half_s, gap * radius * 0.56, (proud + EMBEDDED_M) / 2), ATTACHMENT, tone, turn)]
            root = site.drawn(s, angle, 0) - np.array([0, side * (arm - EMBEDDED_M) / 2, 0])
            parts.append(boxes(root, (half_s * 0.8, (arm + EMBEDDED_M) / 2, 0.012), ATTACHMENT, tone))
            if rng.random() < TRAY_SHARE:
                half_height = rng.uniform(0.02, 0.04)
                tray = site.drawn(0, angle, 0) + np.array([0, -side * (arm / 2 + 0.02), 0.012 + half_height])
                halves = (site.spec.length_m + 100, arm / 2 - 0.02, half_height)
                groups.append(np.concatenate([*parts, boxes(tray, halves, PointClass.CABLE, rng.uniform(0.3, 0.8))]))
                continue
            out = 0.05
            for _ in range(rng.choice([0, 1, 1, 2, 2, 3])):
                thick, sag, shade = rng.uniform(0.008, 0.03), rng.uniform(0, 0.035), rng.uniform(0.05, 0.3)
                if out + thick > arm:
                    break
                path = site.drawn(knots, angle, 0) + np.array([0, -side * (out + thick), 0.012 + thick])
                slack = 1 + 0.5 * np.sin(knots * rng.uniform(0.5, 2))
                path[:, 2] -= sag * slack * np.abs(np.sin(np.pi * (knots - s[0]) / pitch))
                parts.append(tube(path, thick, PointClass.CABLE, shade))
                out += 2 * thick + rng.uniform(0, 0.03)
            groups.append(np.concatenate(parts))
    return groups


def pipes(site: Site) -> list[np.ndarray]:
    """Low on the wall, with couplings and supports."""
    rng, groups = site.spec.rng("pipes"), []
    for index in range(max(round(rng.uniform(0.8, 2.3) * site.spec.clutter), 1)):
        side = site.walkway_side * (-1) ** (index + 1)
        radius, tone = rng.uniform(0.03, 0.1), rng.uniform(0.15, 0.8)
        angle = side * site.angle_at(site.floor_v + rng.uniform(0.3, 0.65) + 0.35 * (index // 2))
        clear = radius + rng.uniform(0.02, 0.12)
        joints = site.drawn(site.every(rng.uniform(3, 6), rng.random()), angle, clear)
        s = site.every(rng.uniform(1.5, 3.5), rng.random())
        stand = (0.025, radius * 0.8, (clear + EMBEDDED_M) / 2)
        parts = [
            tube(joints, radius, PointClass.PIPE, tone),
            capsules(joints, joints + np.array([0.06, 0, 0]), radius + 0.018, PointClass.PIPE, tone * 0.8),
            boxes(site.drawn(s, angle, (clear - EMBEDDED_M) / 2), stand, ATTACHMENT, 0.35, site.normal(angle)),
        ]
        groups.append(np.concatenate(parts))
    return groups


def signal_lines(site: Site) -> list[np.ndarray]:
    """Leaky feeders on stand-offs high on the wall, and thin lines clipped flat to it."""
    rng, groups = site.spec.rng("signal lines"), []
    for _ in range(max(round(rng.uniform(1, 3.2) * site.spec.clutter), 1)):
        angle = rng.choice([-1, 1]) * np.radians(rng.uniform(20, 68))
        s, tone = site.every(rng.uniform(0.7, 1.3), rng.random()), rng.uniform(0.05, 0.35)
        if rng.random() < 0.6:
            radius, clear = rng.uniform(0.012, 0.025), rng.uniform(0.07, 0.16)
        else:
            radius = rng.uniform(0.005, 0.012)
            clear = radius + rng.uniform(0.001, 0.012)
        angles = angle + 0.003 * np.sin(s * rng.uniform(0.5, 3))
        path = site.built(s, angles, clear)
        clips = capsules(path, site.built(s, angles, -0.02), min(radius * 1.3, 0.012), ATTACHMENT, 0.4)
        groups.append(np.concatenate([tube(path, radius, PointClass.SIGNAL_LINE, tone), clips]))
    return groups


def _mounted(site: Site, s: float, angle: float, size: tuple[float, float, float], tone: float) -> np.ndarray:
    """A box of a length, height and thickness whose back rests on the wall's innermost point behind it."""
    length, height, thick = size
    turn = site.normal(angle)
    outwards = np.array([0, np.sin(turn[0]), np.cos(turn[0])])
    spread = np.array([-0.5, 0, 0.5])
    behind = site.built(s + length * spread[:, None], angle + height / site.lining.radius * spread, 0)
    middle = site.drawn(s, angle, 0)
    centre = middle + outwards * (((behind - middle) @ outwards).min() - thick / 2)
    return boxes(centre, (length / 2, height / 2, thick / 2), ATTACHMENT, tone, turn)


def equipment(site: Site) -> list[np.ndarray]:
    """Boxes, thin signs, small plates and conduits, half of them beside or across an inter-ring joint."""
    rng, groups, radius = site.spec.rng("equipment"), [], site.lining.radius
    faces, lowest = site.lining.rings["start"], site.angle_at(site.floor_v + 0.5)
    s = -2.0
    while (s := s + rng.exponential(0.9 / site.spec.clutter)) < site.spec.length_m + 2:
        kind = rng.choice(["box", "sign", "plate"], p=[0.35, 0.3, 0.35])
        low, high = {
            "box": ((0.15, 0.15, 0.06), (0.7, 0.6, 0.28)),
            "sign": ((0.18, 0.12, 0.002), (0.6, 0.35, 0.008)),
            "plate": ((0.04, 0.04, 0.005), (0.16, 0.2, 0.06)),
        }[kind]
        length, height, thick = rng.uniform(low, high)
        angle = rng.choice([-1, 1]) * rng.uniform(0.0 if kind == "plate" else 0.6, lowest)
        beside = rng.choice([-1, 1]) * (length / 2 + rng.uniform(0.01, 0.08))
        at = rng.choice([s, faces[np.abs(faces - s).argmin()] + rng.choice([beside, beside * rng.random()])])
        tone = rng.uniform(0.5, 1.0) if kind == "sign" else rng.uniform(0.15, 0.85)
        groups.append(_mounted(site, at, angle, (length, height, thick), tone))
        if kind == "box" and rng.random() < 0.5:
            # Its feed runs round the wall, where it mimics a joint.
            feed, thin = angle + rng.choice([-1, 1]) * np.arange(0, rng.uniform(0.6, 2.5), 0.15) / radius, 0.011
            groups.append(tube(site.built(at, feed, thin + 0.002), thin, PointClass.CABLE, rng.uniform(0.08, 0.5)))
    return groups


def lamps(site: Site) -> list[np.ndarray]:
    rng = site.spec.rng("lamps")
    angle, s = site.walkway_side * np.radians(rng.uniform(40, 62)), site.every(rng.uniform(6, 12), rng.random())
    length, radius = rng.uniform(0.25, 1.1), rng.uniform(0.04, 0.08)
    return [capsules(site.built(s, angle, radius), site.built(s + length, angle, radius), radius, ATTACHMENT, 0.8)]


def banded_rings(site: Site) -> np.ndarray:
    """The rows of `Lining.rings` whose lower joint is under a band."""
    if not (site.spec.hidden_joint and site.spec.segmented):
        return np.zeros(0, int)
    first = site.lining.first_ring + int(site.spec.rng("banded rings").integers(2, 5))
    rows = np.arange(first, len(site.lining.rings), BAND_EVERY_RINGS)
    return rows[site.lining.rings["start"][rows] < site.spec.length_m]


def bands(site: Site) -> list[np.ndarray]:
    """Steel plates bolted all round a weak joint."""
    rng, groups = site.spec.rng("bands"), []
    half_width, proud, tone = rng.uniform(0.16, 0.28), rng.uniform(0.015, 0.04), rng.uniform(0.2, 0.6)
    edges = np.linspace(-np.pi, np.pi, 121)
    angles = (edges[1:] + edges[:-1]) / 2
    half_arc = np.linalg.norm(np.diff(site.drawn(0, edges, 0), axis=0), axis=1) * 0.51
    for s in site.lining.rings["start"][banded_rings(site)]:
        wall = site.built(s + np.array([[-half_width], [half_width]]), angles, 0)
        inside = np.hypot(*site.drawn(0, angles, 0)[:, 1:].T) - np.hypot(*wall[:, 1:].T).reshape(2, -1)
        centres = site.drawn(s, angles, inside.max() + proud - EMBEDDED_M)
        halves = np.column_stack([np.full_like(angles, half_width), half_arc, np.full_like(angles, EMBEDDED_M)])
        groups += np.split(boxes(centres, halves, ATTACHMENT, tone, site.normal(angles)), 12)
    return groups
