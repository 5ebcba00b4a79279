"""The picture predictors: arrays in, arrays out."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
import torch

from models.devices import best_device, fast_dtype
from models.vision.files import ENHANCER_WEIGHTS, SEGMENTER_WEIGHTS, load_enhancer, load_segmenter
from models.vision.segmenter import input_size, stacked


class Segmenter:
    """Labels every pixel of a picture. Enhancement happens inside."""

    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        path = weights or SEGMENTER_WEIGHTS
        _use_threads(threads)
        network = load_segmenter(path)
        self.digest = _digest(path)
        self._enhancer, network.enhancer = network.enhancer, None
        self._device = best_device()
        network.fold()
        self._network = network.to(self._device, fast_dtype(self._device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def predict(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """From `picture`, uint8 (h, w, 3) RGB, to `labels` and `scores`.

        Both are uint8 and cover the whole picture at the network's resolution: the `PictureClass` id, and that
        class's probability times 255.
        """
        picture = _picture(arrays)
        size = input_size(picture.shape[1], picture.shape[0], self._network.config.input_pixels)
        batch = torch.from_numpy(stacked(_resized(picture, size), self._enhancer))[None]
        logits, _ = self._network(batch.to(self._device))
        labels, scores = _decide(logits[0], size)
        return {"labels": labels, "scores": scores}


class Enhancer:
    """Brightens a dark picture, and returns a well-exposed one as it is."""

    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        path = weights or ENHANCER_WEIGHTS
        _use_threads(threads)
        self._network = load_enhancer(path)
        self.digest = _digest(path)

    def predict(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """From `picture`, uint8 (h, w, 3) RGB, to a `picture` of the same shape."""
        return {"picture": self._network.enhance(_picture(arrays))}


def _decide(logits: torch.Tensor, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The best class and its probability at `size`. Enlarging the probabilities first puts edges inside cells."""
    chances = logits.contiguous().float().softmax(dim=0).mul_(255).cpu().numpy()
    best = chances.max(axis=0)
    labels, scores = np.zeros(size[::-1], np.uint8), np.zeros(size[::-1], np.uint8)
    for kind, chance in enumerate(chances):
        # Few classes lead anywhere in one picture, and only those are worth enlarging.
        if (chance == best).any():
            level = cv2.resize(cv2.convertScaleAbs(chance), size, interpolation=cv2.INTER_LINEAR)
            np.putmask(labels, level > scores, kind)
            np.maximum(scores, level, out=scores)
    return labels, scores


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # Linear sampling is several times faster than area averaging, and skips no pixel down to half size.
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)


def _picture(arrays: dict[str, np.ndarray]) -> np.ndarray:
    if "picture" not in arrays:
        raise ValueError(f"Expected an array named 'picture', and got {sorted(arrays)}.")
    picture = np.asarray(arrays["picture"])
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or picture.size == 0:
        raise ValueError(f"'picture' must be uint8 of shape (h, w, 3), and is {picture.dtype} {picture.shape}.")
    return np.ascontiguousarray(picture)


def _use_threads(threads: int | None) -> None:
    if threads is not None:
        torch.set_num_threads(threads)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
