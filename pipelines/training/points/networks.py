"""Training MFPNet and the filter: blocks cut from the examples, and a loss taken on the points within their nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.classes import WALL_CLASSES, PointClass
from models.devices import best_device
from models.files import save_weights
from models.points.inputs import FEATURES
from models.points.mfpnet import MFPNet
from models.points.offset_filter import OffsetFilter
from pipelines.scan.label.features import Described
from pipelines.training.loop import Plan, Report, train
from pipelines.training.points.examples import Example
from pipelines.training.points.sets import ANY_FITTING, ANY_WALL

WEIGHT_DECAY = 0.03
BLOCK_M = (1.3, 3.0)
SHADES = [FEATURES.index(name) for name in ("has_intensity", "shade", "shade_near", "spread_shade")]
# The features that change sign when the tunnel is turned end for end, and when it is mirrored.
ODD = (
    [FEATURES.index(name) for name in ("lean_along_round", "lean_along_out")],
    [FEATURES.index(name) for name in ("lean_along_round", "lean_round_out", "right")],
)
CLASSES = len(PointClass)
# Which classes each label admits. Some sets say only whether a point is a fitting.
ADMITS = torch.zeros(256, CLASSES, dtype=torch.bool)
ADMITS[:CLASSES] = torch.eye(CLASSES, dtype=torch.bool)
ADMITS[ANY_WALL, list(WALL_CLASSES)] = True
ADMITS[ANY_FITTING] = ~ADMITS[ANY_WALL]
# The track bed is lining here and a fitting in those sets.
ADMITS[ANY_FITTING, PointClass.LINING] = True
# A tile of wall holds hundreds of points and a voxel of cable ten. Counting them in full would drown the cable.
COUNT_POWER = 0.5


def train_network(
    network: MFPNet | OffsetFilter,
    examples: Sequence[Path],
    plan: Plan,
    weights: Path,
    *,
    batch: int,
    report: Callable[[Report], None],
) -> None:
    """Writes `weights` at each checkpoint, which is kept beside it."""
    device = best_device()
    network.to(device)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        blocks = [draw_block(Example.load(examples[k]), rng) for k in rng.integers(len(examples), size=batch)]
        label, count = (
            torch.from_numpy(np.concatenate([getattr(b, name) for b in blocks])).to(device)
            for name in ("label", "count")
        )
        if isinstance(network, MFPNet):
            return class_loss(
                torch.cat([point_scores(network, block, device) for block in blocks]), label.long(), count
            )
        inputs = ((block.nodes.places_m, block.nodes.offset_features()) for block in blocks)
        odds = torch.cat([network(*(torch.from_numpy(array).to(device) for array in pair)) for pair in inputs])
        return fitting_loss(odds, label.long(), count)

    def on_checkpoint(reached: Report) -> None:
        save_weights(network, weights)
        report(reached)

    train(network, batch_loss, plan, weights.parent, identity=str(network.config), on_checkpoint=on_checkpoint)


def draw_block(example: Example, rng: np.random.Generator) -> Example:
    """A stretch, perhaps turned, mirrored or without its intensity, and off the voxel grid by chance."""
    along, length = example.nodes.places_m[:, 0], rng.uniform(*BLOCK_M)
    start = np.clip(rng.choice(along) - length / 2, along.min(), max(along.max() - length, along.min()))
    block = example[np.flatnonzero((along >= start) & (along <= start + length))]
    places, xyz, features = block.nodes.places_m, block.nodes.xyz_m, block.nodes.features
    for axis in np.flatnonzero(rng.random(2) < 0.5):
        for array, columns in ((places, axis), (xyz, 1 - axis), (features, ODD[axis]), (block.differences, axis)):
            array[..., columns] *= -1
    if rng.random() < 0.15:
        features[:, SHADES] = block.differences[..., -1] = 0
    places += rng.random(3).astype(np.float32)
    return replace(block, nodes=Described(places, xyz, block.nodes.offset_m, features))


def point_scores(network: MFPNet, block: Example, device: torch.device) -> Tensor:
    """(nodes, classes, samples), as the analysis carries them to the points."""
    arrays = (block.nodes.places_m, block.nodes.features, block.differences)
    places, features, differences = (torch.from_numpy(array).to(device) for array in arrays)
    scores, slopes = network(places, features)
    return torch.baddbmm(scores[..., None], slopes, differences.transpose(1, 2))


def class_loss(scores: Tensor, label: Tensor, count: Tensor) -> Tensor:
    """Cross-entropy, and one less the soft IoU of each class present, which gives a rare class an equal say."""
    chance = scores.transpose(1, 2).flatten(0, 1).softmax(dim=1)
    count, label = count.repeat_interleave(label.shape[1]), label.flatten()
    admitted = ADMITS.to(label.device).float().index_select(0, label)
    right = chance * admitted
    weight = count**COUNT_POWER * admitted.amax(dim=1)
    entropy = -(weight @ torch.log(right.sum(dim=1) + 1e-6)) / weight.sum().clamp_min(1)
    exact = count * (label < CLASSES)
    both, true = exact @ right, exact @ admitted
    present = true > 0
    return entropy + ((1 - both / (true + exact @ chance - both + 1)) * present).sum() / present.sum().clamp_min(1)


def fitting_loss(odds: Tensor, label: Tensor, count: Tensor) -> Tensor:
    admits = ADMITS.to(label.device)
    fitting = (admits & ~admits[ANY_WALL]).any(dim=1)[label].float().mean(dim=1)
    weight = count**COUNT_POWER
    return functional.binary_cross_entropy_with_logits(odds, fitting, weight / weight.mean())
