"""Put an item into the corridor as it is at one moment."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.classes import PictureClass
from pipelines.simulate.corridor import equipment, props
from pipelines.simulate.corridor.flames import Flame, draw_flame
from pipelines.simulate.corridor.parts import PIT, SHADOW, STAIN, WET, Paint, Parts, Rng, paint, pick, placed, shade
from pipelines.simulate.corridor.spec import Activity, Item
from pipelines.simulate.corridor.structure import Structure
from pipelines.simulate.corridor.workers import WALK_M_PER_S, worker
from pipelines.simulate.solids import Vector

Build = Callable[[Parts, Rng], None]
# How each is built, and about how far it reaches from its foot, in metres.
STANDING: dict[PictureClass, tuple[Build, float]] = {
    PictureClass.BACKGROUND: (props.decoy, 0.15),
    PictureClass.BOX: (props.box, 0.3),
    PictureClass.RAT: (props.rat, 0.15),
    PictureClass.SHOVEL: (props.shovel, 0.15),
    PictureClass.ROAD_CONE: (props.road_cone, 0.2),
    PictureClass.WARNING_POST: (props.warning_post, 0.13),
    PictureClass.CONSTRUCTION_FENCE: (props.construction_fence, 0.45),
    PictureClass.DEBRIS: (props.debris, 0.4),
    PictureClass.FIRE_EQUIPMENT: (props.fire_equipment, 0.18),
}
# How each is built, and the lowest and highest that it is mounted, in metres.
MOUNTED: dict[PictureClass, tuple[Build, float, float]] = {
    PictureClass.PRESSURE_GAUGE: (equipment.pressure_gauge, 0.7, 1.5),
    PictureClass.GAS_DETECTOR: (equipment.gas_detector, 0.7, 1.6),
    PictureClass.CAMERA: (equipment.camera, 1.35, 1.8),
    PictureClass.DISTRIBUTION_BOX: (equipment.distribution_box, 0.9, 1.5),
    PictureClass.SAFETY_INDICATOR: (equipment.safety_indicator, 0.5, 1.75),
}


class Posed(NamedTuple):
    item: Item
    foot: Vector
    parts: np.ndarray
    flame: Flame | None


def chainage_of(item: Item, direction: int, time_s: float) -> float:
    """Walkers keep to the length of the aisle, whichever way they are turned. Everything else stays put."""
    if item.kind != PictureClass.WORKER or item.activity != Activity.WALKING:
        return item.chainage_m
    walked_m = WALK_M_PER_S * (time_s - (item.start_s if math.isfinite(item.start_s) else 0.0))
    return item.chainage_m - direction * walked_m * math.cos(math.radians(item.turn_deg))


def pose_item(item: Item, structure: Structure, direction: int, time_s: float) -> Posed:
    rng = np.random.default_rng([item.seed, item.kind])
    parts, flame, kind = Parts(item.kind), None, item.kind
    margin_m = STANDING[kind][1] if kind in STANDING else 0.3
    foot = origin = (structure.u_at(item.across, margin_m), 0.0, chainage_of(item, direction, time_s))
    yaw = math.radians(item.turn_deg) + (math.pi if direction < 0 else 0.0)
    if kind in MOUNTED:
        build, low_m, high_m = MOUNTED[kind]
        origin = (foot[0], rng.uniform(low_m, high_m), foot[2])
        build(parts, rng)
        parts.label = PictureClass.BACKGROUND
        _support(parts, rng, kind, origin[1], structure.height_m)
    elif kind == PictureClass.FLAME:
        flame = draw_flame(rng, (foot[0], pick(rng, 0.03, 0.03, 0.03, 0.2), foot[2]), time_s, time_s - item.start_s)
        parts.label = PictureClass.BACKGROUND
        parts.ball((0, 0, 0), (0.2, flame.foot[1], 0.15), paint(rng, "black", grime=0.5))
        _patch(parts, rng, SHADOW, (0, 0, 0), (0.55, 0.2, 0.55), Paint((0, 0, 0)))
    elif kind == PictureClass.ROAD_PIT:
        # A pit gives off no light, so its `glow` holds its depth.
        soil = Paint(
            shade(rng, "brown grey black concrete"), glow=rng.uniform(0.05, 0.25), grime=rng.uniform(0.03, 0.16)
        )
        _patch(parts, rng, PIT, (0, 0, 0), (rng.uniform(0.25, 0.55), 0.12, rng.uniform(0.3, 0.7)), soil)
    elif kind == PictureClass.SEEPAGE:
        yaw = 0.0
        _seepage(parts, rng, math.copysign(structure.half_width_m, item.across) - foot[0])
    elif kind == PictureClass.BACKGROUND and rng.random() < 0.35:
        yaw, stain = 0.0, paint(rng, "orange brown white card concrete grey", grime=0.3)
        centre = pick(rng, (0.0, 0.0, 0.0), (math.copysign(structure.half_width_m, item.across) - foot[0], 1.2, 0.0))
        _patch(parts, rng, STAIN, centre, (0.6, rng.uniform(0.5, 1.3), rng.uniform(0.4, 1.1)), stain)
    else:
        if kind == PictureClass.WORKER:
            worker(parts, rng, item.activity, time_s)
        else:
            STANDING[kind][0](parts, rng)
        depth_m = 0.2 if kind == PictureClass.CONSTRUCTION_FENCE else 1.5 * margin_m
        _patch(parts, rng, SHADOW, (0, 0, 0), (1.5 * margin_m, 0.2, depth_m), Paint((0, 0, 0), grime=0.03))
    return Posed(item, foot, placed(parts.records(), origin, yaw), flame)


def _patch(parts: Parts, rng: Rng, shape: int, centre: Vector, half: Vector, look: Paint) -> None:
    squareness = pick(rng, 0.0, 0.0, rng.random()) if shape == PIT else 0.0
    parts.add(shape, centre, half, look._replace(motif=int(rng.integers(256))), taper=squareness)


def _seepage(parts: Parts, rng: Rng, wall_u: float) -> None:
    """A puddle, and often the wet streak on the wall that feeds it."""
    dark, warmth = rng.uniform(0.12, 0.34), rng.uniform(-0.12, 0.3)
    water = Paint((dark * (1 + warmth), dark, dark * (1 - warmth)), gloss=rng.uniform(0.3, 1.0), grime=0.16)
    if rng.random() < 0.55:
        tall_m = rng.uniform(0.6, 1.2)
        _patch(parts, rng, WET, (wall_u, 0.8 * tall_m, 0), (0.7, tall_m, rng.uniform(0.3, 0.7)), water)
    _patch(parts, rng, WET, (0, 0, 0), (rng.uniform(0.35, 0.7), 0.1, rng.uniform(0.45, 0.95)), water)


def _support(parts: Parts, rng: Rng, kind: PictureClass, height_m: float, ceiling_m: float) -> None:
    steel = paint(rng, "grey grey black white blue red", gloss=0.4)
    if kind == PictureClass.PRESSURE_GAUGE:
        parts.rod((0, -height_m, 0), (0, -0.16, 0), rng.uniform(0.018, 0.04), steel)
    else:
        end_m = ceiling_m - height_m if height_m > 1.3 else -height_m
        parts.rod((0, 0, 0.13), (0, end_m, 0.13), 0.016, steel)
