"""A jointed figure who stands, walks, climbs a ladder or puts out a fire."""

import math
from typing import NamedTuple

from models.classes import PictureClass
from pipelines.simulate.corridor import motifs
from pipelines.simulate.corridor.parts import Paint, Parts, Rng, paint, pick, towards
from pipelines.simulate.corridor.props import extinguisher, ladder
from pipelines.simulate.corridor.spec import Activity
from pipelines.simulate.solids import Vector

WALK_M_PER_S = 0.9
STRIDE_M = 1.25
POWDER_PUFFS = 45
Limb = tuple[float, float, float]
"""Radians: the upper and the lower bone's swing forwards from hanging down, and the spread sideways."""


class Pose(NamedTuple):
    legs: tuple[Limb, Limb]
    arms: tuple[Limb, Limb]
    stoop: float
    lift_m: float = 0.0


def _pose(rng: Rng, activity: Activity, time_s: float) -> Pose:
    phase = rng.uniform(0, math.tau) + time_s * math.tau * WALK_M_PER_S / STRIDE_M
    sin, cos = math.sin(phase), math.cos(phase)
    if activity == Activity.WALKING:
        left, right = ((0.48 * k * sin, 0.48 * k * sin - 0.15 - 0.7 * max(k * cos, 0), 0.03) for k in (1, -1))
        return Pose((left, right), ((-0.5 * sin, 0.4 - 0.5 * sin, 0.12), (0.5 * sin, 0.4 + 0.5 * sin, 0.12)), 0.07)
    if activity == Activity.CLIMBING:
        step, lift_m = 0.5 * math.sin(phase / 2), 0.5 + 0.25 * math.sin(phase / 9)
        legs = ((0.75 + step, -0.2, 0.08), (0.75 - step, -0.2, 0.08))
        return Pose(legs, ((1.9 - step, 2.7, 0.2), (1.9 + step, 2.7, 0.2)), 0.08, lift_m)
    if activity == Activity.EXTINGUISHING:
        arms = ((0.25, 0.7, 0.12), (1.0 + 0.08 * sin, 1.3, -0.1))
        return Pose(((0.6, 0.0, 0.14), (-0.2, -0.5, 0.14)), arms, rng.uniform(0.2, 0.45))
    one, other = (
        (upper + 0.03 * sin, upper + rng.uniform(0.1, 1.4), rng.uniform(0.06, 0.35))
        for upper in (rng.uniform(-0.2, 0.3), pick(rng, 0.0, 0.1, 0.3, rng.uniform(0.5, 2.2)))
    )
    bend, spread = pick(rng, 0.03, 0.03, 0.03, 0.1, 0.1, rng.uniform(0.4, 1.4)), rng.uniform(0.02, 0.14)
    return Pose(((bend, -0.7 * bend, spread),) * 2, (one, other), rng.uniform(0, 0.15) + 0.45 * bend)


def _reach(start: Vector, length_m: float, swing: float, spread: float) -> Vector:
    along = length_m * math.cos(spread)
    return (
        start[0] + length_m * math.sin(spread),
        start[1] - along * math.cos(swing),
        start[2] - along * math.sin(swing),
    )


def _limb(parts: Parts, root: Vector, limb: Limb, side: int, bone_m: float, radius: float, *paints: Paint) -> Vector:
    joint = _reach(root, bone_m, limb[0], side * limb[2])
    end = _reach(joint, bone_m, limb[1], side * limb[2] * 0.4)
    parts.ball(root, radius * 1.05, paints[0])
    parts.rod(root, joint, radius, paints[0], 0.8)
    parts.ball(joint, radius * 0.82, paints[0])
    parts.rod(joint, end, radius * 0.8, paints[1], 0.75)
    return end


def worker(parts: Parts, rng: Rng, activity: Activity, time_s: float) -> None:
    """The ladder counts as background, and the extinguisher as fire equipment."""
    k, build = rng.uniform(0.9, 1.06), rng.uniform(0.92, 1.25)
    jacket = paint(rng, "navy navy blue orange orange grey black white red any any", gloss=0.03, grime=0.25)
    trousers = pick(rng, jacket, *[paint(rng, "navy navy black black grey brown blue", gloss=0.03, grime=0.25)] * 2)
    vest = paint(rng, "orange orange lime lime yellow red", "white", motifs.VEST, 0.1, 0.12)
    skin, boots, hair = paint(rng, "skin", grime=0.05), paint(rng, "black black brown"), paint(rng, "black black brown")
    torso, forearm = pick(rng, vest, jacket), pick(rng, jacket, jacket, jacket, skin)
    shin = trousers._replace(ink=vest.ink, motif=pick(rng, 0, 0, 0, motifs.ONE_BAND))
    helmet = paint(rng, "yellow yellow white white red blue orange", gloss=0.6) if rng.random() < 0.72 else None
    pose, bone_m = _pose(rng, activity, time_s), 0.43 * k

    hip_m = 0.07 + pose.lift_m + bone_m * max(math.cos(upper) + math.cos(lower) for upper, lower, _ in pose.legs)
    hips = (0.0, hip_m, 0.0)
    neck = _reach(hips, 0.55 * k, math.pi - pose.stoop, 0)
    chest = towards(hips, neck, 0.88)
    parts.rod(hips, chest, 0.165 * build, torso, 1.13, depth=0.68)
    parts.ball(chest, (0.195 * build, 0.085, 0.125 * build), torso._replace(motif=0))
    parts.ball(hips, (0.175 * build, 0.13, 0.125 * build), trousers)
    x, y, z = head = _reach(neck, 0.14, math.pi - 1.3 * pose.stoop, 0)
    parts.rod(chest, head, 0.05, skin)
    parts.ball(head, (0.08, 0.11, 0.095), skin)
    parts.ball((x, y + 0.03, z + 0.022), (0.087, 0.095, 0.093), hair)
    if helmet:
        parts.ball((x, y + 0.075, z), (0.108, 0.085, 0.12), helmet)
        parts.ball((x, y + 0.048, z - 0.025), (0.122, 0.016, 0.155), helmet)
    hands = []
    for side, leg, arm in zip((-1, 1), pose.legs, pose.arms, strict=True):
        parts.ball((x + side * 0.032, y + 0.01, z - 0.084), 0.011, hair)
        ankle = _limb(parts, (side * 0.09 * build, hip_m, 0), leg, side, bone_m, 0.092 * build, trousers, shin)
        parts.ball((ankle[0], ankle[1] - 0.02, ankle[2] - 0.05), (0.058, 0.058, 0.14), boots)
        shoulder = (side * 0.2 * build, chest[1] - 0.01, chest[2])
        hands.append(_limb(parts, shoulder, arm, side, 0.29 * k, 0.06 * build, jacket, forearm))
        parts.ball(hands[-1], 0.05, skin)

    if activity == Activity.CLIMBING:
        parts.label = PictureClass.BACKGROUND
        ladder(parts, rng, 2.7, -0.38)
    elif activity == Activity.EXTINGUISHING:
        parts.label = PictureClass.FIRE_EQUIPMENT
        (x, y, z), (u, v, s) = hands
        extinguisher(parts, rng, x, y - 0.58, z)
        parts.chain([hands[0], (0, min(y, v) - 0.12, (z + s) / 2), hands[1], (u, v - 0.04, s - 0.16)], 0.015, boots)
        parts.label = PictureClass.BACKGROUND
        powder = Paint((0.8, 0.8, 0.82), gloss=0.0, grime=0.25)
        for start, right, up in rng.random((POWDER_PUFFS, 3)).tolist():
            flown = (start + 2.3 * time_s) % 1
            at = (u + 0.3 * flown * (right - 0.5), v - 0.04 - flown * (0.3 + 0.3 * up), s - 0.18 - 0.8 * flown)
            parts.ball(at, 0.008 + 0.014 * flown, powder)
