"""Training the segmenter."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from models.devices import best_device, fast_dtype
from models.files import save_weights
from models.vision.encoders import PRETRAINED_MOBILE, MobileEncoder
from models.vision.files import SEGMENTER_WEIGHTS, load_enhancer
from models.vision.losses import segmentation_loss, sighting_loss
from models.vision.segmenter import SegmenterConfig, SegmenterNet, stacked
from pipelines.errors import InputError
from pipelines.training.loop import Plan, Report, train
from pipelines.training.pictures.crops import random_crop
from pipelines.training.pictures.example import IGNORED, MAYBE
from pipelines.training.pictures.pool import Pool, Source

SIGHTING_LOSS_WEIGHT = 0.6

COARSE_LOSS_WEIGHT = 0.4
"""The auxiliary head's share, as in UPerNet. It teaches the deep layers sooner."""

PRETRAINED_RATE = 0.15
"""A pretrained encoder learns at this share of the rate, so that it keeps what it knows of real objects."""


def new_segmenter(config: SegmenterConfig, enhancer: Path, pretrained: bool) -> SegmenterNet:
    """An untrained network behind a trained enhancer. `pretrained` downloads ImageNet weights for its encoder."""
    network = SegmenterNet(config)
    if network.enhancer is not None:
        network.enhancer.load_state_dict(load_enhancer(enhancer).state_dict())
    if pretrained and isinstance(network.encoder, MobileEncoder):
        network.encoder.load_pretrained(load_file(_download(PRETRAINED_MOBILE)))
    return network


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(name, "model.safetensors")
    except Exception as error:
        raise InputError(f"{name} could not be downloaded. Check the connection, or pass --start random.") from error


def train_segmenter(
    network: SegmenterNet,
    sources: Sequence[Source],
    plan: Plan,
    folder: Path,
    *,
    batch: int,
    crop: int,
    report: Callable[[Report], None],
) -> Path:
    """Train in place, and return the weights file, which is renewed at every checkpoint."""
    device, pool, weights = best_device(), Pool(sources), folder / SEGMENTER_WEIGHTS.name
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    mobile = isinstance(network.encoder, MobileEncoder)
    if mobile:
        _freeze_slow_filters(network.encoder)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        crops = [random_crop(pool, rng, crop, network.config.input_pixels) for _ in range(batch)]
        pictures = torch.from_numpy(np.stack([stacked(each.picture, network.enhancer) for each in crops])).to(device)
        labels = torch.from_numpy(np.stack([each.labels for each in crops])).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
            fine, coarse = network(pictures)
        truth = _by_cell(labels, fine)
        return (
            segmentation_loss(fine, *truth)
            + SIGHTING_LOSS_WEIGHT * sighting_loss(fine, *truth)
            + COARSE_LOSS_WEIGHT * segmentation_loss(coarse, *_by_cell(labels[:, 2::4, 2::4], coarse))
        )

    def on_checkpoint(progress: Report) -> None:
        save_weights(network, weights)
        report(progress)

    scales = {"encoder.": PRETRAINED_RATE} if mobile else {}
    train(
        network, batch_loss, plan, folder, identity=str(network.config), on_checkpoint=on_checkpoint, rate_scales=scales
    )
    return weights


def _by_cell(labels: Tensor, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    cells = F.pixel_unshuffle(labels[:, None], labels.shape[1] // logits.shape[2])
    known = cells != IGNORED
    return (cells % MAYBE * known).long(), cells < MAYBE, known


def _freeze_slow_filters(encoder: nn.Module) -> None:
    """On a CPU the gradients of these few depthwise filters take a third of a step. Their norms still learn."""
    for layer in encoder.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1 and (layer.kernel_size[0] > 3 or layer.stride[0] > 1):
            layer.requires_grad_(False)
