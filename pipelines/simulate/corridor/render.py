"""Film a run from the robot."""

import math
from collections.abc import Iterator

import numpy as np

from pipelines.simulate.corridor.flames import burn
from pipelines.simulate.corridor.items import Posed, chainage_of, pose_item
from pipelines.simulate.corridor.parts import joined, pick, turned
from pipelines.simulate.corridor.raster import View
from pipelines.simulate.corridor.sensor import clean_picture, draw_sensor, expose
from pipelines.simulate.corridor.shading import CLASS_COUNT, FADED_M, LAMP_REACH_M, Lights, shade_view
from pipelines.simulate.corridor.spec import Lighting, RunSpec
from pipelines.simulate.corridor.structure import (
    BAY_M,
    LAMP_COLOURS,
    Structure,
    bays_in_view,
    build_structure,
    lamps_in,
    parts_in,
)
from pipelines.simulate.corridor.truth import FrameTruth, RenderedFrame, seen_objects

Size = tuple[int, int]
WHEELBASE_M = 1.0
# The headlight's power against one lamp's, and the light that the walls scatter.
_BALANCE = {Lighting.BRIGHT: (0.4, 0.07), Lighting.DIM: (1.5, 0.025), Lighting.DARK: (8.0, 0.012)}


def render_run(spec: RunSpec, fps: float = 10.0, size: Size = (640, 480)) -> Iterator[RenderedFrame]:
    """Frames of `size` (width, height), from 0 s to just before `spec.seconds`."""
    structure = build_structure(spec)
    for index in range(max(math.ceil(spec.seconds * fps - 1e-9), 1)):
        yield _render(spec, structure, index / fps, size)


def render_frame(spec: RunSpec, time_s: float = 0.0, size: Size = (640, 480)) -> RenderedFrame:
    """One frame, the same as `render_run` gives at that time."""
    return _render(spec, build_structure(spec), time_s, size)


def _view(spec: RunSpec, structure: Structure, bays: np.ndarray, time_s: float, size: Size) -> View:
    camera, s, stations_m = spec.camera, spec.chainage_at(time_s), bays * BAY_M
    behind, here, ahead = structure.rise_at(s + spec.direction * WHEELBASE_M / 2 * np.array([-1, 0, 1]))
    sideways = structure.curvature_per_m * (stations_m - s) ** 2 / 2
    bends = np.column_stack([sideways, structure.rise_at(stations_m) - here])
    # The floor rocks the robot, so one that stands still is steady.
    rock = 0.003 * (math.sin(s * 7.1) + math.sin(s * 17.3))
    yaw = math.radians(camera.yaw_deg) + (math.pi if spec.direction < 0 else 0.0) + 0.01 * math.sin(s * 1.3)
    pitch = math.radians(camera.pitch_deg) + math.atan2(ahead - behind, WHEELBASE_M) + rock
    return View(
        eye=(float(structure.u_at(camera.across)), float(camera.height_m), float(s)),
        axes=np.reshape(turned(yaw, pitch, math.radians(camera.roll_deg) + rock), (3, 3)),
        focal_px=size[0] / 2 / math.tan(math.radians(camera.field_deg) / 2),
        width=size[0],
        height=size[1],
        bends=bends,
        first_station_m=float(stations_m[0]),
        stations_per_m=1 / BAY_M,
    )


def _lights(spec: RunSpec, structure: Structure, bays: np.ndarray, posed: list[Posed]) -> Lights:
    rng = np.random.default_rng([spec.seed, 2])
    headlight, ambient = _BALANCE[spec.lighting]
    red, green, blue = (headlight * part for part in pick(rng, *LAMP_COLOURS[:4], *LAMP_COLOURS[:2]))
    flames = [one.flame for one in posed if one.flame]
    fires = [(flame.foot[0], flame.foot[1] + flame.height_m / 2, flame.foot[2], flame.power) for flame in flames]
    lamps = lamps_in(structure, bays if any(structure.lamp_colour) else bays[:0])
    beam = rng.uniform(0.2, 2.5)
    return Lights(lamps, structure.lamp_colour, (red, green, blue), beam, ambient, np.reshape(fires, (-1, 4)))


def _render(spec: RunSpec, structure: Structure, time_s: float, size: Size) -> RenderedFrame:
    chainage_m, direction = spec.chainage_at(time_s), spec.direction
    bays = bays_in_view(chainage_m, direction)
    posed = [
        pose_item(item, structure, direction, time_s)
        for item in spec.hazards + spec.props
        if item.start_s <= time_s < item.end_s
        and -LAMP_REACH_M < direction * (chainage_of(item, direction, time_s) - chainage_m) < FADED_M
    ]
    for index, one in enumerate(posed):
        one.parts["item"] = index
    # Nearest first, so that most of what is hidden fails the depth test.
    ahead = bays[direction * (bays * BAY_M - chainage_m) > -2 * BAY_M][::direction]
    parts = joined([*(one.parts for one in posed), parts_in(structure, ahead)])

    view = _view(spec, structure, bays, time_s, size)
    layers = shade_view(view, parts, _lights(spec, structure, bays, posed))
    for index, one in sorted(enumerate(posed), key=lambda pair: -direction * pair[1].foot[2]):
        if one.flame:
            burn(view, one.flame, index, layers)
    sensor = draw_sensor(np.random.default_rng([spec.seed, 3]), spec.lighting)
    return RenderedFrame(
        picture=expose(layers, sensor, np.random.default_rng([spec.seed, 4, round(time_s * 1000)])),
        labels=(layers.owner % CLASS_COUNT).astype(np.uint8),
        bright=clean_picture(layers),
        truth=FrameTruth(spec.cabin, spec.space, spec.lighting, seen_objects(layers.owner, posed, view.eye)),
        time_s=time_s,
        chainage_m=chainage_m,
    )
