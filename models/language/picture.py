"""A picture as the model sees it, in training and on every route. Needs no torch."""

import cv2
import numpy as np

QWEN_SIZE = (644, 476)
"""The multiples of Qwen2-VL's 28-pixel tokens nearest to 640 x 480, so that its processor resizes nothing."""

SMOL_SIZE = (320, 320)
"""SmolVLM takes only squares. This one is 25 tokens, at a third of the cost of its usual 512 x 512."""

# One curve for every picture: it opens the shadows, and a dark place still looks darker than a dim one.
_LIFTED = np.round(255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)


def prepared(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """uint8 RGB, stretched to `size` (width, height). Nothing is cropped, so left stays left."""
    return _LIFTED[cv2.resize(picture, size, interpolation=cv2.INTER_AREA)]
