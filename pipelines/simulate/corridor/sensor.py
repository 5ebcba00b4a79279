"""From light to a picture: exposure, glare, blur and noise."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.simulate.compiled import compiled
from pipelines.simulate.corridor.parts import Rng
from pipelines.simulate.corridor.shading import Layers
from pipelines.simulate.corridor.spec import Lighting

# The mean linear brightness that the exposure aims at. The gaps keep the three words apart.
_MEAN_LIGHT = {Lighting.BRIGHT: (0.12, 0.26), Lighting.DIM: (0.028, 0.06), Lighting.DARK: (0.004, 0.014)}
_TONES = 8192
_WHITEST = 2.0
_GRAINS = 1 << 18


class Sensor(NamedTuple):
    mean_light: float
    glare: float
    blur_px: float
    """At a width of 384 pixels, as `smear_px` is."""
    smear_px: float
    grain: float
    """Standard deviation, in grey levels."""
    vignette: float
    saturation: float


def draw_sensor(rng: Rng, lighting: Lighting) -> Sensor:
    mean_light = math.exp(rng.uniform(*np.log(_MEAN_LIGHT[lighting])))
    glare, blur_px, smear_px = rng.uniform(0.1, 0.8), 0.5 + 0.6 * rng.random() ** 3, max(rng.uniform(-8, 4), 0.0)
    grain = rng.uniform(0.5, 1.6) / mean_light**0.25
    return Sensor(mean_light, glare, blur_px, smear_px, grain, rng.uniform(0, 0.5), rng.uniform(0.72, 1.0))


@cache
def _tone_curve() -> np.ndarray:
    light = np.linspace(0, _WHITEST, _TONES)
    shouldered = np.where(light < 0.6, light, 0.6 + 0.4 * np.tanh((light - 0.6) / 0.4))
    return (255 * shouldered ** (1 / 2.2)).astype(np.float32)


@cache
def _grains() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_GRAINS, dtype=np.float32)


def expose(layers: Layers, sensor: Sensor, rng: Rng) -> np.ndarray:
    """The (h, w, 3) uint8 RGB picture that the robot records."""
    height, width = layers.owner.shape
    scale = width / 384
    light = cv2.scaleAdd(layers.lit, sensor.mean_light / max(np.mean(cv2.mean(layers.lit)[:3]), 1e-6), layers.glow)
    small = cv2.resize(light, (96, max(96 * height // width, 1)), interpolation=cv2.INTER_AREA)
    excess = np.maximum(small - 0.8, 0)
    halo = 0.5 * cv2.GaussianBlur(excess, (0, 0), 1.5) + 0.4 * cv2.blur(cv2.blur(excess, (15, 15)), (15, 15))
    light = cv2.scaleAdd(cv2.resize(halo, (width, height)), sensor.glare, light)
    starts = rng.integers(0, _GRAINS, size=(height,))
    picture: np.ndarray = np.empty((height, width, 3), np.uint8)
    _develop(light, _tone_curve(), sensor.vignette, sensor.saturation, picture)
    picture = cv2.GaussianBlur(picture, (0, 0), sensor.blur_px * max(scale, 0.8))
    if (smear := round(sensor.smear_px * scale / 2)) > 0:
        picture = cv2.blur(picture, (2 * smear + 1, 1))
    _add_grain(picture, _grains(), starts, sensor.grain)
    return picture


def clean_picture(layers: Layers) -> np.ndarray:
    """The same view, evenly lit, through a perfect lens."""
    picture = np.empty(layers.bright.shape, np.uint8)
    _develop(layers.bright, _tone_curve(), 0.0, 1.0, picture)
    return cv2.GaussianBlur(picture, (3, 3), 0.5)


@compiled
def _develop(light: np.ndarray, curve: np.ndarray, vignette: float, saturation: float, picture: np.ndarray) -> None:
    height, width = picture.shape[:2]
    for y in range(height):
        for x in range(width):
            gain = (1 - 2 * vignette * ((x / width - 0.5) ** 2 + (y / height - 0.5) ** 2)) * (_TONES / _WHITEST)
            red = curve[int(min(max(light[y, x, 0] * gain, 0.0), _TONES - 1.0))]
            green = curve[int(min(max(light[y, x, 1] * gain, 0.0), _TONES - 1.0))]
            blue = curve[int(min(max(light[y, x, 2] * gain, 0.0), _TONES - 1.0))]
            grey = (0.3 * red + 0.6 * green + 0.1 * blue) * (1 - saturation) + 0.4
            picture[y, x, 0] = int(grey + saturation * red)
            picture[y, x, 1] = int(grey + saturation * green)
            picture[y, x, 2] = int(grey + saturation * blue)


@compiled
def _add_grain(picture: np.ndarray, grains: np.ndarray, starts: np.ndarray, grain: float) -> None:
    for y in range(picture.shape[0]):
        banding = 0.25 * grains[starts[y] // 2]
        for x in range(picture.shape[1]):
            first = starts[y] + 4 * x
            shared = banding + 0.8 * grains[first & (_GRAINS - 1)]
            for k in range(3):
                speck = shared + 0.6 * grains[(first + 1 + k) & (_GRAINS - 1)]
                picture[y, x, k] = int(min(max(picture[y, x, k] + grain * speck + 0.5, 0.0), 255.0))
