"""The segmenter: an encoder, a top-down decoder with DCNv4 blocks, and a head with channel attention."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.classes import PictureClass
from models.vision.encoders import DeformableEncoder, MobileEncoder
from models.vision.layers import ConvNorm, DeformableBlock, SqueezeExcite
from models.vision.zero_dce import ZeroDCE

STRIDE = 32
"""Both sides of the input are multiples of this."""

# ImageNet's levels, which the pretrained encoder expects. One figure for all channels is ten times faster to apply.
_MEAN = 114.0
_DEVIATION = 58.0


@dataclass(frozen=True)
class SegmenterConfig:
    """`enhance` and `attention` are the two switches of the paper's ablation."""

    encoder: Literal["mobile", "deformable"]
    context_width: int
    """Decoder channels at strides 32 and 16."""
    detail_width: int
    """Decoder channels at stride 8. Stride 4 has half as many."""
    input_pixels: int
    """Pictures are scaled to about this area."""
    enhance: bool = True
    attention: bool = True


CONFIGS = {
    "shipped": SegmenterConfig("mobile", context_width=96, detail_width=64, input_pixels=512 * 384),
    "paper": SegmenterConfig("deformable", context_width=512, detail_width=512, input_pixels=640 * 480),
}


def _double(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(ConvNorm(inputs, inputs, 3, groups=inputs, linear=True), ConvNorm(inputs, outputs))


class SegmenterNet(nn.Module):
    """Class logits at stride 4.

    With enhancement the network sees the picture twice, as taken and enhanced. Brightening washes out a flame's
    colour, and this way it cannot take away anything that the camera recorded.
    """

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.config = config
        # Kept inside, so that the weights always travel with the enhancer that they were trained behind.
        self.enhancer = ZeroDCE().requires_grad_(False) if config.enhance else None
        pictures = 2 if config.enhance else 1
        self.encoder = (MobileEncoder if config.encoder == "mobile" else DeformableEncoder)(3 * pictures)
        at_4, at_8, at_16, at_32 = self.encoder.widths
        context, detail, fine = config.context_width, config.detail_width, config.detail_width // 2
        self.top = nn.Sequential(
            ConvNorm(at_32, 4 * context), ConvNorm(4 * context, context, linear=True), DeformableBlock(context, 2)
        )
        self.side_16 = ConvNorm(at_16, context, linear=True)
        self.merge_16 = DeformableBlock(context, 2)
        self.narrow_16 = ConvNorm(context, detail, linear=True)
        self.side_8 = ConvNorm(at_8, detail, linear=True)
        self.merge_8 = ConvNorm(detail, detail, 3)
        self.attention = SqueezeExcite(detail) if config.attention else nn.Identity()
        self.narrow_8 = ConvNorm(detail, fine, linear=True)
        self.side_4 = ConvNorm(at_4, fine, linear=True)
        self.merge_4 = _separable(fine, fine)
        self.classify = nn.Conv2d(fine, len(PictureClass), 1)
        self.classify_coarse = nn.Conv2d(context, len(PictureClass), 1)
        for head in (self.classify, self.classify_coarse):
            # Nearly every pixel is background. Starting there saves the steps it would take to find that out.
            head.bias = nn.Parameter(torch.tensor([5.0] + [0.0] * (len(PictureClass) - 1)))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Logits at stride 4, and coarse ones at stride 16 that only training uses.

        `pictures` is uint8 (batch, h, w, channels), each made by `stacked`.
        """
        x = pictures.permute(0, 3, 1, 2).to(self.classify.weight.dtype).sub_(_MEAN).mul_(1 / _DEVIATION)
        at_4, at_8, at_16, at_32 = self.encoder(x)
        context = self.merge_16(self.side_16(at_16) + _double(self.top(at_32)))
        x = self.attention(self.merge_8((self.side_8(at_8) + _double(self.narrow_16(context))).relu_()))
        x = self.merge_4((self.side_4(at_4) + _double(self.narrow_8(x))).relu_())
        return self.classify(x), self.classify_coarse(context)

    def fold(self) -> None:
        """Merge every batch norm into its convolution. The network can no longer be trained or saved."""
        self.eval()
        for module in list(self.modules()):
            if isinstance(module, ConvNorm):
                module.fold()


def stacked(picture: np.ndarray, enhancer: ZeroDCE | None) -> np.ndarray:
    """The network's input for an RGB picture: its three channels, then those of its enhanced copy if there is one."""
    return picture if enhancer is None else cv2.merge([*cv2.split(picture), *cv2.split(enhancer.enhance(picture))])


def input_size(width: int, height: int, pixels: int) -> tuple[int, int]:
    """The network's input width and height for a picture: about `pixels` in area, in nearly the same shape."""
    most = pixels // STRIDE**2
    columns = min(max(round((most * width / height) ** 0.5), 1), most)
    return columns * STRIDE, max(round(most / columns), 1) * STRIDE
