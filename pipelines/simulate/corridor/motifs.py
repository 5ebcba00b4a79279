"""What is printed on surfaces, and the noise that weathers them."""

import math
from functools import cache

import cv2
import numpy as np

from pipelines.simulate.compiled import compiled

SIDE = 96
PLAIN, ONE_BAND, TWO_BANDS, BANDS, CHEVRONS, LOUVRES, PANEL, SEGMENT, DANGER, VEST = range(10)
LABELS, DIALS, EXITS = range(10, 16), range(16, 22), range(22, 28)
NOISE_SIDE = 256


@cache
def motifs() -> np.ndarray:
    """(n, SIDE, SIDE) float32 shares of ink, top row first."""
    rng = np.random.default_rng(0)
    sheets = np.zeros((EXITS.stop, SIDE, SIDE), np.uint8)
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    middle = abs(x - 0.5)
    masks = {
        ONE_BAND: abs(y - 0.42) < 0.13,
        TWO_BANDS: (abs(y - 0.28) < 0.09) | (abs(y - 0.6) < 0.08),
        BANDS: y * 3.5 % 1 > 0.5,
        CHEVRONS: (4 * x + y) % 1 > 0.5,
        LOUVRES: (y * 10 % 1 > 0.55) & (middle < 0.42) & (abs(y - 0.5) < 0.42),
        PANEL: y < 0.015,
        SEGMENT: (y < 0.02) | (x < 0.01) | ((abs(abs(y - 0.5) - 0.33) < 0.05) & (abs(middle - 0.25) < 0.035)),
        DANGER: (y < 0.9) & (middle < 0.55 * (y - 0.08)) & ~((y < 0.8) & (middle < 0.55 * (y - 0.28)))
        | ((middle < 0.035) & (abs(y - 0.6) < 0.15)),
        VEST: (abs(y - 0.55) < 0.05) | (abs(y - 0.8) < 0.05) | ((y < 0.55) & (abs(middle - 0.24) < 0.055)),
    }
    for motif, mask in masks.items():
        sheets[motif] = mask * 255
    for group, draw in ((LABELS, _label), (DIALS, _dial), (EXITS, _exit)):
        for variant, motif in enumerate(group):
            draw(sheets[motif], rng, variant)
    return sheets.astype(np.float32) / 255


def _lines(sheet: np.ndarray, thickness: int, *paths: list[tuple[float, float]]) -> None:
    cv2.polylines(sheet, [np.array(path, np.int32) for path in paths], False, (255,), thickness, cv2.LINE_AA)


def _label(sheet: np.ndarray, rng: np.random.Generator, variant: int) -> None:
    for row in range(1 + variant % 3):
        text = "".join(rng.choice(list("ABEGHKMRSX0248"), rng.integers(3, 7)))
        cv2.putText(sheet, text, (int(rng.integers(8, 30)), 36 + 19 * row), 0, rng.uniform(0.35, 0.6), (255,), 2)
    if variant % 2:
        cv2.rectangle(sheet, (66, 70), (86, 88), (255,), 2)


def _dial(sheet: np.ndarray, rng: np.random.Generator, variant: int) -> None:
    def at(angle: float, radius: float) -> tuple[float, float]:
        return SIDE / 2 + radius * math.sin(angle), SIDE / 2 - radius * math.cos(angle)

    for angle in np.linspace(-2.35, 2.35, 7 + 2 * variant):
        _lines(sheet, 2, [at(angle, 35), at(angle, 43)])
        _lines(sheet, 2, [at(angle - 0.04, 28), at(angle + 0.04, 28)])
    needle = rng.uniform(-2.3, 2.3)
    _lines(sheet, 3, [at(needle, -10), at(needle, 36)])
    cv2.circle(sheet, (SIDE // 2, SIDE // 2), 5, (255,), -1)


def _exit(sheet: np.ndarray, rng: np.random.Generator, variant: int) -> None:
    if variant < 4:
        _lines(sheet, 5, [(30, 34), (25, 56), (34, 66), (32, 82)], [(25, 56), (19, 72), (10, 72)])
        _lines(sheet, 4, [(14, 46), (20, 35), (30, 36), (36, 47), (42, 46)])
        cv2.ellipse(sheet, (32, 21), (4, 8), 0, 0, 360, (255,), -1)
    if variant < 2:
        _lines(sheet, 6, [(54, 48), (86, 48)], [(73, 26), (87, 48), (73, 70)])
    elif variant < 4:
        cv2.rectangle(sheet, (56, 14), (int(rng.integers(72, 84)), 82), (255,), -1)
    else:
        word = np.zeros((40, SIDE), np.uint8)
        cv2.putText(word, "EXIT", (14, 31), 0, 1.05, (255,), variant - 2, cv2.LINE_AA)
        sheet[:] = cv2.resize(word, (SIDE, SIDE))
    if variant in (1, 3):
        sheet[:] = sheet[:, ::-1].copy()


@cache
def noise() -> np.ndarray:
    """(NOISE_SIDE, NOISE_SIDE) float32 cloudy noise that tiles, with unit variance."""
    waves = np.fft.fftfreq(NOISE_SIDE)
    white = np.fft.fft2(np.random.default_rng(0).standard_normal((NOISE_SIDE, NOISE_SIDE)))
    field = np.fft.ifft2(white / (np.hypot(waves[:, None], waves) + 0.02) ** 1.6).real
    return ((field - field.mean()) / field.std()).astype(np.float32)


@compiled
def noise_at(field: np.ndarray, x: float, y: float) -> float:
    i, j, wrap = math.floor(x), math.floor(y), NOISE_SIDE - 1
    p, q = x - i, y - j
    i0, i1, j0, j1 = np.uint64(i & wrap), np.uint64((i + 1) & wrap), np.uint64(j & wrap), np.uint64((j + 1) & wrap)
    low, high = field[j0, i0] * (1 - p) + field[j0, i1] * p, field[j1, i0] * (1 - p) + field[j1, i1] * p
    return low + q * (high - low)
