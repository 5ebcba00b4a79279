"""Flames: turbulent sheets of light that face the camera."""

import math
from typing import NamedTuple

import numpy as np

from models.classes import PictureClass
from pipelines.simulate.compiled import compiled
from pipelines.simulate.corridor.motifs import noise, noise_at
from pipelines.simulate.corridor.parts import Rng
from pipelines.simulate.corridor.raster import View, to_camera
from pipelines.simulate.corridor.shading import CLASS_COUNT, Layers
from pipelines.simulate.solids import Vector

GROWTH_S = 1.5


class Flame(NamedTuple):
    foot: Vector
    half_width_m: float
    height_m: float
    phase: float
    lean: float
    turbulence: float
    heat: float
    """About 1 for an orange flame; several times that burns out to white."""
    pallor: float
    """Cameras that let infrared in see a flame as pink."""
    smoke: float
    power: float
    """Of the light that it throws just now."""


def draw_flame(rng: Rng, foot: Vector, time_s: float, age_s: float) -> Flame:
    """A flame as it is at `time_s`, `age_s` after it caught."""
    height_m = rng.uniform(0.35, 1.4) * min(0.55 + 0.45 * age_s / GROWTH_S, 1.0)
    half_width_m = min(height_m * rng.uniform(0.22, 0.7), 0.65)
    phase = rng.uniform(0, 256) + time_s * 55
    flicker = 1 + 0.12 * math.sin(phase * 0.41) + 0.1 * math.sin(phase * 0.97)
    lean, turbulence, heat = rng.normal(0, 0.25), rng.uniform(0.9, 1.9), math.exp(rng.uniform(-0.35, 1.4))
    smoke, power = max(rng.uniform(-0.4, 0.7), 0.0), rng.uniform(0.3, 1.6) * height_m * flicker**2
    pallor, height_m = max(rng.uniform(-0.8, 0.25), 0.0), height_m * (0.6 + 0.4 * flicker)
    return Flame(foot, half_width_m, height_m, phase, lean, turbulence, heat, pallor, smoke, power)


def burn(view: View, flame: Flame, item: int, layers: Layers) -> None:
    """Paint a flame over whatever lies behind it."""
    _burn(view, flame, item * CLASS_COUNT + PictureClass.FLAME, noise(), layers)


@compiled
def _burn(view: View, flame: Flame, owner: int, field: np.ndarray, layers: Layers) -> None:
    right, up, ahead = to_camera(view, flame.foot[0], flame.foot[1], flame.foot[2])
    if ahead < 0.3:
        return
    scale, nearness = view.focal_px / ahead, 1 / max(ahead - 0.25, 0.2)
    foot_x, foot_y = (view.width - 1) / 2 + right * scale, (view.height - 1) / 2 - up * scale
    wide, tall = flame.half_width_m * scale, flame.height_m * scale
    for y in range(max(int(foot_y - 2.2 * tall), 0), min(int(foot_y + 0.12 * tall) + 1, view.height)):
        rise = (foot_y - y) / tall
        for x in range(max(int(foot_x - 2.5 * wide), 0), min(int(foot_x + 2.5 * wide) + 1, view.width)):
            if layers.nearness[y, x] > nearness:
                continue
            out = (x - foot_x) / wide
            sway = noise_at(field, out * 4 + 90, rise * 12 - flame.phase * 0.7)
            side = out - flame.lean * rise + 0.2 * sway * rise
            tongues = noise_at(field, side * 30 * flame.half_width_m / flame.height_m, rise * 9 - flame.phase)
            fuel = 1 - side * side - 0.95 * abs(rise) + flame.turbulence * tongues * (0.13 + 0.2 * min(rise, 1.0))
            fuel = min(fuel, (rise + 0.08 - 0.08 * side * side + 0.015 * tongues) * 9, 3 * (1.5 - rise))
            cover = min(max(fuel * 7, 0.0), 1.0)
            plume = max(1 - out * out / 6.25, 0.0) ** 2 * max(rise * (2.2 - rise), 0.0) * (0.7 + 0.3 * sway)
            clear = (1 - 0.92 * cover) * (1 - min(max(flame.smoke * plume, 0.0), 0.8))
            hot = max(fuel * (1 + 0.36 * noise_at(field, side * 24, rise * 26 - 1.7 * flame.phase)), 0.0)
            blue = 0.006 + 0.03 * hot + 0.25 * hot**3 + flame.pallor * (0.4 + 2.2 * hot)
            colour = (0.75 + 2.2 * hot, 0.07 + 0.45 * hot + 0.6 * hot * hot, blue)
            for k in range(3):
                light = cover * flame.heat * colour[k]
                layers.lit[y, x, k] *= clear
                layers.glow[y, x, k] = layers.glow[y, x, k] * clear + light
                layers.bright[y, x, k] = layers.bright[y, x, k] * clear + light
            if cover > 0.35:
                layers.owner[y, x], layers.nearness[y, x] = owner, 1 / ahead
