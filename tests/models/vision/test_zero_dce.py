import numpy as np
import pytest
import torch

from models.vision import zero_dce as dce
from models.vision.files import ENHANCER_WEIGHTS, load_enhancer


def flat(*levels):
    return torch.tensor(levels).view(1, 3, 1, 1).expand(1, 3, 32, 32)


def test_a_curve_keeps_black_white_and_the_order_of_levels():
    levels = torch.linspace(0, 1, 101, dtype=torch.float64)
    for alpha in (-1.0, -0.3, 0.4, 1.0):
        result = dce.apply_curves(levels, torch.tensor(alpha))
        assert (result[0], result[-1]) == (0, 1)
        assert (result.diff() >= -1e-12).all()


def test_exposure_and_colour_losses_follow_their_equations():
    assert dce.exposure_loss(flat(0.1, 0.2, 0.3)) == pytest.approx(dce.EXPOSURE - 0.2, abs=1e-5)
    assert dce.colour_loss(flat(0.1, 0.2, 0.4)) == pytest.approx(0.1**2 + 0.2**2 + 0.3**2)


def test_spatial_loss_charges_for_changed_contrast_and_not_for_brightness():
    stripes = (torch.arange(32) // 4 % 2 * 0.1).expand(1, 3, 32, 32)

    assert dce.spatial_loss(stripes, stripes + 0.3) == pytest.approx(0, abs=1e-9)
    assert dce.spatial_loss(stripes, stripes * 3) == pytest.approx(2 * 0.2**2)


def test_smoothness_loss_charges_for_slope():
    assert dce.smoothness_loss(flat(0.1, 0.5, 0.9)) == 0
    assert dce.smoothness_loss((torch.arange(8) * 0.1).expand(1, 3, 8, 8)) == pytest.approx(3 * 0.1**2)


def test_the_table_gives_what_the_equation_gives():
    network = dce.ZeroDCE()
    torch.nn.init.zeros_(network.layers[-1].weight)
    network.layers[-1].bias.data = torch.tensor([0.2, 0.4, 0.6]).atanh()
    picture = np.random.default_rng(0).integers(0, 50, (37, 53, 3), np.uint8)

    expected = 255 * dce.apply_curves(torch.from_numpy(picture) / 255, torch.tensor([0.2, 0.4, 0.6]))

    assert np.abs(network.enhance(picture) - expected.numpy()).max() < 0.51


def test_the_darker_the_picture_the_more_the_shipped_enhancer_does():
    network = load_enhancer(ENHANCER_WEIGHTS)
    scene = np.random.default_rng(0).uniform(0.5, 1.5, (48, 64, 3))
    pictures = [(scene * level).astype(np.uint8) for level in (15, 50, 90, 130)]

    results = [network.enhance(picture) for picture in pictures]

    gains = [result.mean() / picture.mean() for result, picture in zip(results, pictures, strict=True)]
    assert gains == sorted(gains, reverse=True)
    assert gains[0] > 5
    assert gains[-1] == 1
    assert all((result >= picture).all() for result, picture in zip(results, pictures, strict=True))
