"""The point predictors: a block of nodes in, a verdict on each out. They know no tunnel geometry."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.devices import best_device
from models.points.files import load_filter, load_mfpnet
from models.points.inputs import FEATURES, OFFSET_FEATURES
from serving.catalogue import Arrays

# Fifteen times a usual block. More would take gigabytes.
MOST_NODES = 400_000
FARTHEST_M = 1000.0


class PointSegmenter:
    def __init__(self, weights: Path, threads: int) -> None:
        torch.set_num_threads(threads)
        self._network = load_mfpnet(weights).to(best_device())

    @torch.inference_mode()
    def predict(self, arrays: Arrays) -> Arrays:
        """From `places` (n, 3) and `features` (n, 29) to float16 `scores` (n, 12) and `slopes` (n, 12, 5)."""
        scores, slopes = self._network(*_block(arrays, len(FEATURES)))
        return {"scores": scores.half().cpu().numpy(), "slopes": slopes.half().cpu().numpy()}


class FittingFilter:
    def __init__(self, weights: Path, threads: int) -> None:
        torch.set_num_threads(threads)
        self._network = load_filter(weights).to(best_device())

    @torch.inference_mode()
    def predict(self, arrays: Arrays) -> Arrays:
        """From `places` (n, 3) and `features` (n, 7) to float16 `odds` (n,): the log odds of being a fitting."""
        return {"odds": self._network(*_block(arrays, OFFSET_FEATURES)).half().cpu().numpy()}


def _block(arrays: Arrays, width: int) -> tuple[Tensor, Tensor]:
    places, features = (arrays.get(name, np.empty(0)) for name in ("places", "features"))
    count = len(places) if places.ndim else 0
    if (places.shape, features.shape) != ((count, 3), (count, width)) or not 0 < count <= MOST_NODES:
        raise ValueError(
            f"A block must be `places` (n, 3) and `features` (n, {width}), with n from 1 to {MOST_NODES:,}."
        )
    if not (np.abs(places).max() < FARTHEST_M and np.isfinite(features).all()):
        raise ValueError(f"A block's values must be finite, and its places within {FARTHEST_M:g} m of the origin.")
    return tuple(torch.tensor(array, dtype=torch.float32, device=best_device()) for array in (places, features))  # type: ignore[return-value]
