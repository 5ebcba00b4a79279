"""Deformable convolution v4 (Xiong et al., 2024) in plain torch, so that it runs on any device."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TAPS = 9
"""Sampling points per group: a 3 x 3 kernel, in row order."""


def deform_sample(value: Tensor, offset: Tensor, weight: Tensor) -> Tensor:
    """Sum, for each group of channels, nine weighted bilinear samples round every pixel.

    `value` is (batch, channels, h, w). `offset` is (batch, groups, 9, h, w, 2): each tap's shift as x, y in pixels.
    `weight` is (batch, groups, 9, h, w) and, unlike in DCNv3, is not normalised. Outside the picture is zero.
    """
    batch, channels, height, width = value.shape
    groups = weight.shape[1]
    ys, xs, taps = (torch.arange(n, dtype=value.dtype, device=value.device) for n in (height, width, TAPS))
    pixel = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1)
    tap = torch.stack([taps % 3 - 1, taps // 3 - 1], dim=-1)
    position = offset + (pixel + tap[:, None, None])
    grid = (2 * position + 1) / value.new_tensor([width, height]) - 1
    samples = F.grid_sample(
        value.reshape(batch * groups, channels // groups, height, width).contiguous(),
        grid.reshape(batch * groups, TAPS, height * width, 2),
        align_corners=False,
    )
    summed = (samples * weight.reshape(batch * groups, 1, TAPS, height * width)).sum(dim=2)
    return summed.reshape(batch, channels, height, width)


class DCNv4(nn.Module):
    """The operator with its projections. It starts as a 3 x 3 mean, and learns where to look."""

    def __init__(self, channels: int, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.value = nn.Conv2d(channels, channels, 1)
        self.context = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.steer = nn.Conv2d(channels, groups * TAPS * 3, 1)
        nn.init.zeros_(self.steer.weight)
        self.steer.bias = nn.Parameter(torch.tensor([0.0, 0.0, 1 / TAPS]).repeat(groups * TAPS))

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        value = self.value(x)
        # Half precision cannot place a sample to a fraction of a pixel.
        steer = self.steer(self.context(x)).float().reshape(batch, self.groups, TAPS, 3, height, width)
        with torch.autocast(x.device.type, enabled=False):
            sampled = deform_sample(value.float(), steer[:, :, :, :2].movedim(3, -1), steer[:, :, :, 2])
        return sampled.to(value.dtype, memory_format=torch.channels_last)
