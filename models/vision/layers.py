"""Building blocks that the encoders and the head share."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from models.vision.dcn import DCNv4

CHANNELS_PER_GROUP = 16
"""The width of a DCNv4 group in its paper's networks."""


class ConvNorm(nn.Module):
    """Convolution, batch norm and, unless `linear`, ReLU."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, linear: bool = False
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.bn: nn.Module = nn.BatchNorm2d(outputs)
        self.linear = linear

    def forward(self, x: Tensor) -> Tensor:
        if self.training and self.conv.groups > 1 and self.conv.stride[0] > 1:
            # A CPU takes thirty times as long over a strided depthwise layer's gradient in bfloat16.
            with torch.autocast(x.device.type, enabled=False):
                x = self.conv(x.float()).to(x.dtype)
        else:
            x = self.conv(x)
        x = self.bn(x)
        return x if self.linear else x.relu_()

    def fold(self) -> None:
        """Merge the norm into the convolution, for inference."""
        if isinstance(self.bn, nn.BatchNorm2d):
            self.conv, self.bn = fuse_conv_bn_eval(self.conv, self.bn), nn.Identity()


class DeformableBlock(nn.Module):
    """DCNv4 and a feed-forward layer, each normalised and added to its input."""

    def __init__(self, channels: int, expansion: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            DCNv4(channels, channels // CHANNELS_PER_GROUP), ConvNorm(channels, channels, linear=True)
        )
        self.feed = nn.Sequential(
            ConvNorm(channels, channels * expansion), ConvNorm(channels * expansion, channels, linear=True)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.mix(x)
        return x + self.feed(x)


class SqueezeExcite(nn.Module):
    """Channel attention: scale each channel by a gate computed from the whole picture's means."""

    def __init__(self, channels: int, reduction: int = 4) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // reduction)
        self.excite = nn.Linear(channels // reduction, channels)

    def forward(self, x: Tensor) -> Tensor:
        gate = self.excite(self.squeeze(x.mean(dim=(2, 3))).relu()).sigmoid()
        return x * gate[:, :, None, None]
