"""The segmenter's losses, over labels that may be uncertain: by pixel, and by whole picture."""

import torch
from torch import Tensor
from torch.nn import functional as F

from models.classes import PictureClass

_TINY = 1e-7

CROSS_ENTROPY_WEIGHT = 3.0
"""Dice rests on the few objects in one batch, and is noisy. It also overlooks false finds of absent classes."""

DICE_SMOOTHING = 12.0
"""In output cells. It keeps a speck of a class from weighing as much as a whole object."""

ALARMING = [int(PictureClass.FLAME), int(PictureClass.WORKER)]
SIGHTING_CELLS = 3
"""The side of about the smallest patch that counts as an object."""
CLEAR_CELLS = 4
"""Nearer than this to a true object, a find is that object's fringe."""
LABEL_DOUBT = 0.05
"""Bounds the pull of one picture, whose labels may have missed someone."""
FALSE_WEIGHT = 1.5


def segmentation_loss(logits: Tensor, kinds: Tensor, sure: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy plus the Dice loss of the classes in the batch.

    `logits` is (batch, classes, h, w). The others are (batch, samples, h, w), several labels to each cell, so that a
    cell on an edge learns the share of each class. `kinds` holds class ids. Where `sure` is false, background is as
    right as that class. Where `known` is false nothing is learnt.
    """
    chances = logits.float().contiguous().softmax(dim=1)
    sure = sure & known
    doubted = known & ~sure
    of_label = chances.gather(1, kinds)
    right = of_label + chances[:, :1] * (doubted & (kinds != PictureClass.BACKGROUND))
    cross_entropy = -((right + _TINY).log() * known).sum() / known.sum().clamp(min=1)

    def by_class(values: Tensor) -> Tensor:
        totals = values.new_zeros(len(values), chances.shape[1])
        return totals.scatter_add(1, kinds.flatten(1), values.flatten(1)).sum(dim=0) / kinds.shape[1]

    true, both = by_class(sure.float()), by_class(of_label * sure)
    predicted = torch.einsum("bchw,bhw->c", chances, known.float().mean(dim=1)) - by_class(of_label * doubted)
    overlap = (2 * both + DICE_SMOOTHING) / (true + predicted + DICE_SMOOTHING)
    # The root keeps up the pull on a class that is hardly found yet, where plain Dice is flat.
    dice = 2 * (1 - overlap.sqrt())
    present = true[1:] > 0
    return CROSS_ENTROPY_WEIGHT * cross_entropy + (dice[1:] * present).sum() / present.sum().clamp(min=1)


def sighting_loss(logits: Tensor, kinds: Tensor, sure: Tensor, known: Tensor) -> Tensor:
    """For the classes that raise alarms, each picture as a whole: is one seen where it is, and none anywhere else?

    A small false flame costs next to nothing among all a picture's pixels, and a whole alarm in use. The arguments
    are those of `segmentation_loss`.
    """
    chances = F.avg_pool2d(logits.float().softmax(dim=1)[:, ALARMING], SIGHTING_CELLS, 1, SIGHTING_CELLS // 2)
    own = kinds[:, None] == torch.tensor(ALARMING, device=kinds.device)[:, None, None, None]
    on = (own & (sure & known)[:, None]).all(dim=2)
    near = F.max_pool2d((own | ~known[:, None]).any(dim=2).float(), 2 * CLEAR_CELLS + 1, 1, CLEAR_CELLS)
    holds = on.sum(dim=(2, 3)) >= SIGHTING_CELLS**2
    missed = -(LABEL_DOUBT + (chances * on).amax(dim=(2, 3))).log()
    false = -(LABEL_DOUBT + 1 - (chances * (1 - near)).amax(dim=(2, 3))).log()
    return ((missed * holds).sum() + FALSE_WEIGHT * false.sum()) / len(logits)
