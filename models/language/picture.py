"""A picture as the model sees it, in training and on every route. Needs no torch."""

import cv2
import numpy as np

QWEN_SIZE = (644, 476)
"""The multiples of Qwen2-VL's 28-pixel tokens nearest to 640 x 480, so that its processor resizes nothing."""

SMOL_SIZE = (320, 320)
"""SmolVLM takes only squares. This one is 25 tokens, at a third of the cost of its usual 512 x 512."""

TEXTURE_SIZE = (256, 256)

# One curve for every picture: it opens the shadows, and a dark place still looks darker than a dim one.
_LIFTED = np.round(255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)


def prepared(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """uint8 RGB, stretched to `size` (width, height). Nothing is cropped, so left stays left."""
    return cv2.LUT(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), _LIFTED)


def textured(picture: np.ndarray) -> np.ndarray:
    """Grey, and evened out in brightness and contrast: only the shapes of walls, brackets and pipes are left."""
    small = cv2.resize(picture, TEXTURE_SIZE, interpolation=cv2.INTER_AREA)
    gamma = np.log(0.45) / np.log(np.clip(np.median(np.asarray(small, np.uint8)) / 255, 0.02, 0.6))
    even = cv2.LUT(small, np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))
    grey = cv2.createCLAHE(2.5, (4, 4)).apply(cv2.cvtColor(even, cv2.COLOR_RGB2GRAY))
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
