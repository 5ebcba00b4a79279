"""Training Zero-DCE. It needs pictures only: no labels, and no bright copies."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from models.devices import best_device
from models.files import save_weights
from models.vision.files import ENHANCER_WEIGHTS
from models.vision.zero_dce import ZeroDCE, shrink, zero_dce_loss
from pipelines.training.loop import Plan, Report, train
from pipelines.training.pictures.degrade import expose, log_uniform
from pipelines.training.pictures.pool import CACHED_EXAMPLES

WEIGHT_DECAY = 0.0001
"""As published with Zero-DCE."""

_SIZE = (128, 96)
"""The losses are averages over patches, so a small picture teaches as much as a large one."""


def train_enhancer(
    pictures: Sequence[Callable[[], np.ndarray]],
    plan: Plan,
    folder: Path,
    *,
    batch: int,
    report: Callable[[Report], None],
) -> Path:
    """Train from nothing on the pictures, each at many exposures, and return the weights file."""
    torch.manual_seed(plan.seed)
    device, weights = best_device(), folder / ENHANCER_WEIGHTS.name
    network = ZeroDCE().to(device)

    @lru_cache(CACHED_EXAMPLES)
    def load(index: int) -> np.ndarray:
        return cv2.resize(pictures[index](), _SIZE, interpolation=cv2.INTER_AREA)

    def tensor(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2).to(device)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = [expose(load(int(i)), log_uniform(rng, 0.1, 1.2)) for i in rng.integers(len(pictures), size=batch)]
        curves = network(tensor([shrink(picture) for picture in chosen]))
        return zero_dce_loss(tensor(chosen).contiguous() / 255, curves.contiguous())

    def on_checkpoint(progress: Report) -> None:
        save_weights(network, weights)
        report(progress)

    train(network, batch_loss, plan, folder, identity="Zero-DCE", on_checkpoint=on_checkpoint)
    return weights
