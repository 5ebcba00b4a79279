"""What a poor camera in a dark place does to a picture. The ranges are wide on purpose: cameras differ."""

from functools import cache

import cv2
import numpy as np

_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_NOISE_SIDE = 1024


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def expose(
    picture: np.ndarray, gain: float | np.ndarray, gamma: float = 1.0, lift: float | np.ndarray = 0.0
) -> np.ndarray:
    """Map each level in [0, 1] to lift + gain * level ** gamma. Gain and lift are one value, or one a channel."""
    table = np.broadcast_to((lift + gain * _LEVELS**gamma) * 255 + 0.5, (256, 3))
    return cv2.LUT(picture, table.clip(0, 255).astype(np.uint8)[:, None])


def add_noise(picture: np.ndarray, rng: np.random.Generator, sigma: float) -> np.ndarray:
    """Add Gaussian noise of `sigma` levels."""
    height, width = picture.shape[:2]
    if max(height, width) > _NOISE_SIDE:
        noise = rng.standard_normal(picture.shape, np.float32)
    else:
        y, x = rng.integers(_NOISE_SIDE - height + 1), rng.integers(_NOISE_SIDE - width + 1)
        noise = _noise()[y : y + height, x : x + width]
    return cv2.addWeighted(picture, 1.0, noise, sigma, 0.0, dtype=cv2.CV_8U)


@cache
def _noise() -> np.ndarray:
    """Drawing fresh noise would take longer than all the other changes together."""
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 3), np.float32)


def add_lamps(picture: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a few lamps with their glare, mostly warm: the things most often taken for a flame."""
    height, width = labels.shape
    small = np.zeros((height // 2, width // 2), np.float32)
    radius = log_uniform(rng, 1, 9)
    for _ in range(rng.integers(1, 4)):
        x, y = int(rng.integers(width // 2)), int(rng.integers(height // 2))
        reach = round(4 * radius)
        if not (labels[max(2 * y - reach, 0) : 2 * y + reach, max(2 * x - reach, 0) : 2 * x + reach] % 128).any():
            axes = round(radius * log_uniform(rng, 0.7, 2.5)), round(radius)
            cv2.ellipse(small, (x, y), axes, rng.uniform(0, 180), 0, 360, (1.0,), cv2.FILLED)
    halo = cv2.blur(cv2.blur(small, (round(4 * radius),) * 2), (round(5 * radius),) * 2)
    light = cv2.blur(small, (3, 3)) * rng.uniform(1, 5) + halo * rng.uniform(0.5, 4)
    warmth = rng.uniform(-0.2, 1)
    colour = 255 * np.array([1, 1 - 0.55 * warmth, 1 - 0.85 * warmth], np.float32)
    return cv2.add(picture, cv2.resize(cv2.convertScaleAbs(light[..., None] * colour), (width, height)))


def warm_light(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The scene under sodium or halogen lamps, perhaps overexposed. Rock and concrete then glow like embers."""
    warmth = rng.uniform(0, 0.7)
    gain = log_uniform(rng, 1.0, 2.2) * np.array([1, 1 - 0.5 * warmth, 1 - warmth])
    return expose(picture, gain, log_uniform(rng, 0.9, 1.6))


def _smoke(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    thickness = cv2.resize(rng.uniform(0, 0.55, (4, 4)).astype(np.float32), picture.shape[1::-1])
    grey = np.clip(picture[::8, ::8].mean() * rng.uniform(0.8, 2) * rng.uniform(0.9, 1.1, 3), 0, 235)
    veil = np.full(picture.shape, grey, np.uint8)
    return cv2.blendLinear(veil, picture, thickness, 1 - thickness)


def _worn_video(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Few pixels, and the two fields of an interlaced frame out of step."""
    picture, scale = picture.copy(), rng.uniform(0.45, 1)
    picture[::2] = np.roll(picture[::2], rng.integers(4), axis=1)
    return cv2.resize(cv2.resize(picture, None, fx=scale, fy=scale), picture.shape[1::-1])


def degrade(picture: np.ndarray, rng: np.random.Generator, lightly: bool = False) -> np.ndarray:
    """Change colour and exposure, then perhaps darken, blur, add noise and compress."""
    chance = 0.25 if lightly else 1.0
    if rng.random() < 0.6 * chance:
        saturation = rng.uniform(0.45, 1.35)
        picture = cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11]))
    if rng.random() < 0.3 * chance:
        shade = cv2.resize(rng.integers(60, 256, (3, 3), np.uint8), picture.shape[1::-1])
        picture = cv2.multiply(picture, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB), scale=1 / 220)
    if rng.random() < 0.2 * chance:
        picture = _smoke(picture, rng)
    if rng.random() < 0.15 * chance:
        picture = _worn_video(picture, rng)
    dark = rng.random() < 0.35 * chance and picture[::8, ::8].mean() > 60
    gain = log_uniform(rng, 0.16, 0.7) if dark else log_uniform(rng, 0.8, 1.3)
    gamma = log_uniform(rng, 0.9, 1.8) if dark else log_uniform(rng, 0.8, 1.25)
    lift = rng.uniform(0, 0.15) * gain * rng.uniform(0.6, 1, 3) if rng.random() < 0.25 * chance else 0.0
    picture = expose(picture, gain * np.exp(rng.normal(0, 0.06, 3)), gamma, lift)
    if rng.random() < 0.25 * chance:
        picture = cv2.blur(picture, ((3, 3), (5, 1), (1, 5), (7, 1), (3, 1))[rng.integers(5)])
    if rng.random() < (0.85 if dark else 0.4 * chance):
        picture = add_noise(picture, rng, log_uniform(rng, 1, 8))
    if rng.random() < 0.3:
        _, packed = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return picture
