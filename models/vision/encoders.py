"""Encoders. Each returns features at strides 4, 8, 16 and 32, and lists their `widths`."""

import re

import torch
from torch import Tensor, nn

from models.vision.layers import ConvNorm, DeformableBlock

PRETRAINED_MOBILE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
"""Where the ImageNet weights of `MobileEncoder` are published (Apache-2.0)."""

# Each row: first depthwise kernel, middle depthwise kernel (0 for none), expansion.
_STRIDE_16 = ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4))
_STRIDE_32 = ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4))


class _Bottleneck(nn.Module):
    """MobileNetV4's universal inverted bottleneck. Attribute names follow the published weights."""

    def __init__(self, inputs: int, outputs: int, first: int, middle: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.dw_start = ConvNorm(inputs, inputs, first, groups=inputs, linear=True) if first else nn.Identity()
        self.pw_exp = ConvNorm(inputs, wide)
        self.dw_mid = ConvNorm(wide, wide, middle, stride, groups=wide) if middle else nn.Identity()
        self.pw_proj = ConvNorm(wide, outputs, linear=True)
        self.residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


def _bottlenecks(inputs: int, outputs: int, rows: tuple[tuple[int, int, int], ...]) -> nn.Sequential:
    return nn.Sequential(
        _Bottleneck(inputs, outputs, *rows[0], stride=2),
        *(_Bottleneck(outputs, outputs, *row, stride=1) for row in rows[1:]),
    )


class _Encoder(nn.Module):
    widths: tuple[int, int, int, int]
    stem: nn.Module
    blocks: nn.ModuleList

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        x = self.stem(x)
        for stage in self.blocks:
            x = stage(x)
            features.append(x)
        return features


class MobileEncoder(_Encoder):
    """MobileNetV4-Conv-Small (Qin et al., 2024) without its classifier: 1.1 M parameters."""

    widths = (32, 64, 96, 128)

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.stem = ConvNorm(inputs, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(ConvNorm(32, 32, 3, 2), ConvNorm(32, 32)),
                nn.Sequential(ConvNorm(32, 96, 3, 2), ConvNorm(96, 64)),
                _bottlenecks(64, 96, _STRIDE_16),
                _bottlenecks(96, 128, _STRIDE_32),
            ]
        )

    def load_pretrained(self, published: dict[str, Tensor]) -> None:
        """Take the tensors of `PRETRAINED_MOBILE`. Several input pictures share the first layer's filters equally."""
        renamed = {}
        for name, tensor in published.items():
            name = re.sub(r"^bn1\.", "stem.bn.", name).replace("conv_stem.", "stem.conv.").replace(".bn1.", ".bn.")
            renamed[name] = tensor
        pictures = self.inputs // 3
        renamed["stem.conv.weight"] = torch.cat([renamed["stem.conv.weight"] / pictures] * pictures, dim=1)
        self.load_state_dict({name: renamed[name] for name in self.state_dict()})


class DeformableEncoder(_Encoder):
    """DCNv4 blocks throughout, with the widths and depths of FlashInternImage-T, the DCNv4 paper's smallest."""

    widths = (64, 128, 256, 512)
    depths = (4, 4, 18, 4)

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.stem = ConvNorm(inputs, 32, 3, 2)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                ConvNorm(before, width, 3, 2, linear=True), *(DeformableBlock(width, 4) for _ in range(depth))
            )
            for before, width, depth in zip((32, *self.widths), self.widths, self.depths, strict=False)
        )
