"""How a seed draws a single frame, or a whole run."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from models.classes import PictureClass
from pipelines.simulate.corridor.items import MOUNTED
from pipelines.simulate.corridor.parts import Rng, pick
from pipelines.simulate.corridor.render import Size, render_frame
from pipelines.simulate.corridor.spec import Activity, Cabin, Camera, Item, Lighting, RunSpec, Space
from pipelines.simulate.corridor.structure import BAY_M, PERIOD_BAYS
from pipelines.simulate.corridor.truth import RenderedFrame

HELD_OUT_SEEDS = 1_000_000
"""Seeds from here on are for evaluation, and never trained on."""
HAZARDS = (PictureClass.FLAME, PictureClass.ROAD_PIT, PictureClass.SEEPAGE, PictureClass.DEBRIS)
_OBJECTS: tuple[PictureClass, ...] = tuple(kind for kind in PictureClass if kind != PictureClass.BACKGROUND)
_HARMLESS = tuple(kind for kind in _OBJECTS if kind not in HAZARDS)
# Small and flat things are drawn nearer than 6 m, where they still cover enough pixels to be told apart.
_FARTHEST_M = {
    PictureClass.RAT: 3.0,
    PictureClass.PRESSURE_GAUGE: 3.2,
    PictureClass.GAS_DETECTOR: 3.2,
    PictureClass.CAMERA: 3.6,
    PictureClass.SHOVEL: 4.0,
    PictureClass.ROAD_PIT: 4.0,
    PictureClass.SEEPAGE: 4.2,
    PictureClass.SAFETY_INDICATOR: 4.5,
}
_SPOTS_TRIED = 6


def random_frame(seed: int, size: Size = (320, 240)) -> RenderedFrame:
    """A frame of (width, height) with several objects in view."""
    return render_frame(random_still(seed), 0.0, size)


def random_still(seed: int) -> RunSpec:
    """The scene behind `random_frame`: a robot that stands still."""
    rng = np.random.default_rng([seed, 5])
    yaw_deg, pitch_deg, roll_deg = rng.normal((0, -7, 0), (5, 3.5, 1.5)).tolist()
    camera = Camera(rng.uniform(0.6, 1.4), rng.uniform(60, 85), rng.uniform(-0.35, 0.35), yaw_deg, pitch_deg, roll_deg)
    spec = _random_corridor(rng, seed, seconds=1.0, speed_m_per_s=0.0, camera=camera)
    # The next partition or change of slope stands just behind the objects.
    landmark_m = rng.uniform(6.4, 8.5) if spec.space == Space.PARTITIONED else rng.uniform(2.5, 5.0)
    start_m = PERIOD_BAYS * BAY_M * int(rng.integers(1, 100)) - spec.direction * landmark_m

    count = 0 if rng.random() < 0.04 else int(rng.integers(3, 8))
    kinds = [pick(rng, *_OBJECTS, PictureClass.FLAME, PictureClass.WORKER, PictureClass.WORKER) for _ in range(count)]
    kinds += [PictureClass.BACKGROUND] * int(rng.integers(0, 4))
    items: list[Item] = []
    spots: list[tuple[float, float]] = []
    for kind in kinds:
        tried = [_spot(rng, kind, camera) for _ in range(_SPOTS_TRIED)]
        across, ahead_m = max(tried, key=lambda spot: _clearance(spot, spots, camera))
        spots.append((across, ahead_m))
        items.append(_random_item(rng, kind, start_m + spec.direction * ahead_m, across))
        if items[-1].activity == Activity.EXTINGUISHING:
            items[-1], flame = _fire_fight(rng, items[-1], spec.direction)
            items.append(flame)
    hazards = tuple(item for item in items if item.kind in HAZARDS)
    props = tuple(item for item in items if item.kind not in HAZARDS)
    return replace(spec, start_chainage_m=start_m, hazards=hazards, props=props)


def random_run(seed: int, **overrides: Any) -> RunSpec:
    """A run past props, workers and hazards.

    `overrides` are fields of `RunSpec`; `length_m` may stand for `seconds`. `hazards=()` gives a run without any.
    """
    rng = np.random.default_rng([seed, 6])
    camera = Camera(height_m=rng.uniform(0.8, 1.3), field_deg=rng.uniform(65, 80), pitch_deg=rng.uniform(-9, -4))
    drawn = _random_corridor(rng, seed, seconds=30.0, speed_m_per_s=rng.uniform(0.5, 1.0), camera=camera)
    length_m = overrides.pop("length_m", None)
    spec = replace(drawn, **{"direction": 1, **overrides})
    if length_m is not None:
        spec = replace(spec, seconds=length_m / spec.speed_m_per_s if spec.speed_m_per_s else math.inf)
    if spec.direction < 0 and "start_chainage_m" not in overrides:
        spec = replace(spec, start_chainage_m=spec.length_m)

    def along(first_m: float, beyond_m: float, gap_m: float) -> list[float]:
        ahead_m = np.arange(first_m, spec.length_m + beyond_m, gap_m)
        ahead_m += rng.uniform(0, gap_m / 4, len(ahead_m))
        return (spec.start_chainage_m + spec.direction * ahead_m).tolist()

    def aside() -> float:
        return pick(rng, -1, 1) * rng.uniform(0.85, 1.0)

    props = []
    for chainage_m in along(2.5, 10.0, 2.2):
        kind = pick(rng, *_HARMLESS, PictureClass.WORKER, *[PictureClass.BACKGROUND] * 4)
        item = _random_item(rng, kind, chainage_m, aside())
        if item.activity == Activity.EXTINGUISHING:
            item = replace(item, activity=Activity.STANDING)
        elif kind == PictureClass.CONSTRUCTION_FENCE:  # turned, to leave the robot room
            item = replace(item, turn_deg=math.copysign(50, item.across * spec.direction))
        props.append(item)
    hazards: list[Item] = []
    for chainage_m in along(7.0, 3.0, 12.0):
        hazard = _random_item(rng, pick(rng, PictureClass.FLAME, *HAZARDS), chainage_m, 0.8 * aside())
        if hazard.kind == PictureClass.FLAME and spec.speed_m_per_s > 0:
            start_s = (abs(chainage_m - spec.start_chainage_m) - rng.uniform(4.5, 6.0)) / spec.speed_m_per_s
            hazard = replace(hazard, start_s=start_s)
            if rng.random() < 0.6:
                nearby = _random_item(rng, PictureClass.WORKER, chainage_m + spec.direction, -hazard.across)
                nearby = replace(nearby, activity=Activity.STANDING, turn_deg=_turn_to(nearby, hazard, spec.direction))
                fighting = replace(nearby, activity=Activity.EXTINGUISHING, start_s=start_s + 2)
                hazards += [replace(nearby, end_s=fighting.start_s), fighting]
        hazards.append(hazard)
    return replace(spec, hazards=tuple(overrides.get("hazards", hazards)), props=tuple(overrides.get("props", props)))


def _random_corridor(rng: Rng, seed: int, seconds: float, speed_m_per_s: float, camera: Camera) -> RunSpec:
    cabin, space, lighting = pick(rng, *Cabin), pick(rng, *Space), pick(rng, *Lighting)
    return RunSpec(seed, cabin, space, lighting, seconds, speed_m_per_s, pick(rng, 1, -1), camera=camera)


def _random_item(rng: Rng, kind: PictureClass, chainage_m: float, across: float) -> Item:
    item = Item(kind, chainage_m, across, int(rng.integers(1 << 31)), turn_deg=rng.uniform(-35, 35))
    if kind != PictureClass.WORKER:
        return item
    activity = pick(rng, *Activity, Activity.STANDING, Activity.WALKING)
    turn_deg = item.turn_deg + pick(rng, 0, 180) if activity == Activity.WALKING else rng.uniform(-180, 180)
    return replace(item, activity=activity, turn_deg=turn_deg)


def _spot(rng: Rng, kind: PictureClass, camera: Camera) -> tuple[float, float]:
    """A place in view: across the aisle, and metres ahead."""
    spread = math.tan(math.radians(camera.field_deg) / 2)
    floor_from_m = camera.height_m / math.tan(math.atan(0.75 * spread) - math.radians(camera.pitch_deg))
    nearest_m = max(floor_from_m + 0.2, 1.2)
    if kind in (PictureClass.WORKER, PictureClass.FLAME, PictureClass.CONSTRUCTION_FENCE):
        nearest_m += 0.3
    elif kind in MOUNTED:
        nearest_m = 2.0 if kind == PictureClass.CAMERA else 1.4
    ahead_m = rng.uniform(nearest_m, max(_FARTHEST_M.get(kind, 6.0), nearest_m + 0.6))
    across = pick(rng, -1, 1) * rng.uniform(0.6 if kind in MOUNTED or kind == PictureClass.BACKGROUND else 0.0, 1.0)
    return across * min(0.6 * spread * ahead_m, 1.0), ahead_m


def _clearance(spot: tuple[float, float], others: list[tuple[float, float]], camera: Camera) -> float:
    """How far a spot's bearing is from the nearest other's, so that objects seldom hide each other."""
    bearing = (spot[0] - camera.across) / spot[1]
    return min([0.15, *(abs(bearing - (across - camera.across) / ahead_m) for across, ahead_m in others)])


def _turn_to(worker: Item, target: Item, direction: int) -> float:
    left, nearer = direction * (worker.across - target.across), direction * (worker.chainage_m - target.chainage_m)
    return math.degrees(math.atan2(left, nearer))


def _fire_fight(rng: Rng, worker: Item, direction: int) -> tuple[Item, Item]:
    across = worker.across - math.copysign(rng.uniform(0.8, 1.0), worker.across)
    flame = _random_item(rng, PictureClass.FLAME, worker.chainage_m + direction * rng.uniform(-0.4, 1.2), across)
    return replace(worker, turn_deg=_turn_to(worker, flame, direction)), flame
