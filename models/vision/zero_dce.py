"""Zero-DCE (Guo et al., 2020): brighten a picture with a curve per pixel, learnt without reference pictures."""

from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

ITERATIONS = 8
"""Times the quadratic curve is applied. One map serves them all, as in Zero-DCE++, so the result fits a table."""

CURVE_SIZE = (32, 24)
"""Curves are estimated on a copy of this width and height. They are smooth, so nothing is lost."""

DARK_LEVEL = 0.12
"""A picture whose mean is below this gets the full effect."""

BRIGHT_LEVEL = 0.42
"""A picture whose mean is above this is exposed as a camera would choose, and is left alone."""

_WIDTH = 32

EXPOSURE = 0.5
"""The level aimed at. The paper's 0.6 bleaches concrete and shows more of the sensor's noise."""

# Zero-DCE's published patch sizes and loss weights.
EXPOSURE_PATCH = 16
SPATIAL_PATCH = 4
COLOUR_WEIGHT = 0.5
SMOOTHNESS_WEIGHT = 20.0


class ZeroDCE(nn.Module):
    """DCE-Net: seven convolutions with symmetrical skips, from a picture in [0, 1] to curve parameters in [-1, 1]."""

    def __init__(self) -> None:
        super().__init__()
        widths = [(3, _WIDTH), *[(_WIDTH, _WIDTH)] * 3, *[(2 * _WIDTH, _WIDTH)] * 2, (2 * _WIDTH, 3)]
        # Zero padding would read as darkness, and light up the borders.
        self.layers = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1, padding_mode="replicate") for a, b in widths)

    def forward(self, picture: Tensor) -> Tensor:
        # The square root spreads out the dark levels, where the curve changes fastest.
        x, skips = 2 * picture.sqrt() - 1, []
        for layer in self.layers[:4]:
            x = layer(x).relu()
            skips.append(x)
        x = self.layers[4](torch.cat([x, skips[2]], dim=1)).relu()
        x = self.layers[5](torch.cat([x, skips[1]], dim=1)).relu()
        return self.layers[6](torch.cat([x, skips[0]], dim=1)).tanh()

    @torch.no_grad()
    def enhance(self, picture: np.ndarray) -> np.ndarray:
        """Brighten a uint8 (h, w, 3) picture at full size, the more the darker it is. No pixel gets darker."""
        small = shrink(picture)
        amount = strength(float(small.mean()))
        if amount == 0:
            return picture.copy()
        batch = torch.from_numpy(small)[None].permute(0, 3, 1, 2).to(next(self.parameters()))
        curves = (self(batch)[0].permute(1, 2, 0).clamp(min=0) * (255 * amount)).round().byte().cpu().numpy()
        index = cv2.resize(curves, picture.shape[1::-1], interpolation=cv2.INTER_LINEAR).astype(np.uint16)
        index <<= 8
        index |= picture
        return cv2.LUT(index, _curve_table())


def shrink(picture: np.ndarray) -> np.ndarray:
    """The float32 copy in [0, 1] that curves are estimated on."""
    # Averaging 64 samples a cell is as good as averaging them all, and costs the same at any size.
    sampled = cv2.resize(picture, (8 * CURVE_SIZE[0], 8 * CURVE_SIZE[1]), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sampled.astype(np.float32), CURVE_SIZE, interpolation=cv2.INTER_AREA) / np.float32(255)


def strength(mean_level: float) -> float:
    """How much of the curve a picture gets, from 0 to 1, given its mean level in [0, 1]."""
    return min(max((BRIGHT_LEVEL - mean_level) / (BRIGHT_LEVEL - DARK_LEVEL), 0.0), 1.0)


def apply_curves(picture: Tensor, curves: Tensor) -> Tensor:
    """The paper's equation 1, iterated."""
    for _ in range(ITERATIONS):
        picture = picture + curves * picture * (1 - picture)
    return picture


@cache
def _curve_table() -> np.ndarray:
    """The result for every pair of curve parameter (high byte) and level (low byte)."""
    levels = torch.linspace(0, 1, 256)
    return (apply_curves(levels[None], levels[:, None]) * 255).round().byte().numpy().ravel()


def spatial_loss(picture: Tensor, enhanced: Tensor) -> Tensor:
    """Equation 3: neighbouring regions keep their contrast."""
    before, after = (F.avg_pool2d(x.mean(dim=1, keepdim=True), SPATIAL_PATCH) for x in (picture, enhanced))
    down, across = ((after.diff(dim=d).abs() - before.diff(dim=d).abs()).square().mean() for d in (2, 3))
    return 2 * (down + across)


def exposure_loss(enhanced: Tensor) -> Tensor:
    """Equation 4: every region is well exposed."""
    return (F.avg_pool2d(enhanced.mean(dim=1, keepdim=True), EXPOSURE_PATCH) - EXPOSURE).abs().mean()


def colour_loss(enhanced: Tensor) -> Tensor:
    """Equation 5: the picture is grey on average."""
    means = enhanced.mean(dim=(2, 3))
    return (means - means.roll(1, dims=1)).square().sum(dim=1).mean()


def smoothness_loss(curves: Tensor) -> Tensor:
    """Equation 6: curves vary slowly across the picture."""
    down, across = curves.diff(dim=2)[..., :-1].abs(), curves.diff(dim=3)[..., :-1, :].abs()
    return (down + across).square().sum(dim=1).mean()


def zero_dce_loss(picture: Tensor, curves: Tensor) -> Tensor:
    """Equation 2, for pictures in [0, 1] and the curves estimated on their small copies."""
    enhanced = apply_curves(picture, F.interpolate(curves, picture.shape[2:], mode="bilinear"))
    return (
        spatial_loss(picture, enhanced)
        + exposure_loss(enhanced)
        + COLOUR_WEIGHT * colour_loss(enhanced)
        + SMOOTHNESS_WEIGHT * smoothness_loss(curves)
    )
