import math

import pytest
import torch

from models.classes import PictureClass
from models.vision.losses import segmentation_loss, sighting_loss


@pytest.mark.parametrize(
    ("predicted", "sure", "known", "punished"),
    [
        (PictureClass.FLAME, True, True, False),
        (PictureClass.BACKGROUND, True, True, True),
        (PictureClass.FLAME, False, True, False),
        (PictureClass.BACKGROUND, False, True, False),
        (PictureClass.WORKER, False, True, True),
        (PictureClass.WORKER, True, False, False),
    ],
)
def test_the_loss_asks_only_what_a_flame_label_knows(predicted, sure, known, punished):
    logits = torch.zeros(1, len(PictureClass), 4, 4)
    logits[:, predicted] = 20
    kinds, sure, known = (torch.full((1, 4, 4, 4), value) for value in (int(PictureClass.FLAME), sure, known))

    loss = segmentation_loss(logits, kinds, sure, known)

    assert loss > 10 if punished else abs(loss) < 1e-3


def test_dice_makes_a_small_missed_object_count():
    logits = torch.full((1, len(PictureClass), 100, 100), -30.0)
    logits[:, 0], logits[:, PictureClass.FLAME] = 0, -math.log(999)
    kinds = torch.zeros(1, 1, 100, 100, dtype=torch.long)
    kinds[..., :5, :5] = PictureClass.FLAME
    everywhere = torch.ones_like(kinds, dtype=torch.bool)

    assert segmentation_loss(logits, kinds, everywhere, everywhere) > 0.9


SMALL, LARGE, FRINGE = (5, 8), (40, 90), (90, 93)


@pytest.mark.parametrize(
    ("seen", "true", "known", "punished"),
    [
        pytest.param([], [], True, False, id="nothing"),
        pytest.param([SMALL], [], True, True, id="a small false flame"),
        pytest.param([SMALL], [], False, False, id="where nothing is known"),
        pytest.param([], [SMALL], True, True, id="a small missed flame"),
        pytest.param([(50, 53)], [LARGE], True, False, id="one tongue of a large flame"),
        pytest.param([LARGE, FRINGE], [LARGE], True, False, id="a flame's fringe"),
        pytest.param([LARGE, SMALL], [LARGE], True, True, id="a false flame besides the true one"),
    ],
)
def test_a_sighting_counts_whatever_its_size(seen, true, known, punished):
    logits = torch.zeros(1, len(PictureClass), 100, 100)
    logits[:, 0] = 20
    kinds = torch.zeros(1, 1, 100, 100, dtype=torch.long)
    for start, end in seen:
        logits[:, PictureClass.FLAME, start:end, start:end] = 40
    for start, end in true:
        kinds[..., start:end, start:end] = PictureClass.FLAME

    loss = sighting_loss(logits, kinds, torch.ones_like(kinds).bool(), torch.full(kinds.shape, known))

    assert loss > 2 if punished else loss < 0
