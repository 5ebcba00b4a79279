"""MFPNet: a KPConv encoder with three-scale convolutions, EFFM and FMEM, and a decoder back to every point."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from models.classes import PointClass
from models.points.fusion import EFFM, FMEM
from models.points.inputs import FEATURES, SLOPES
from models.points.kpconv import KPConv, MultiScaleKPConv, Reach
from models.points.pyramid import Layer, build_pyramid

# A convolution's radius in its layer's spacings, and the neighbours that it takes: small, usual and large.
SCALES = ((1.3, 6), (2.0, 12), (3.0, 24))
USUAL = SCALES[1:2]


@dataclass(frozen=True)
class MFPNetConfig:
    """By layer: the spacing of its points, its channels, and its blocks after the strided one.

    A block's convolution has a `narrowing` of the channels. Three scales start at layer `multi_scale_from`.
    """

    sizes_m: tuple[float, ...]
    widths: tuple[int, ...]
    blocks: tuple[int, ...]
    narrowing: int
    multi_scale_from: int
    multi_scale: bool = True
    effm: bool = True
    fmem: bool = True


CONFIGS = {
    "shipped": MFPNetConfig((0.042, 0.125, 0.25, 0.5, 1.0), (48, 64, 96, 128, 128), (1, 1, 1, 1, 1), 3, 2),
    "paper": MFPNetConfig((0.042, 0.125, 0.25, 0.5, 1.0), (128, 256, 512, 832, 1088), (1, 2, 2, 2, 2), 4, 1),
}


def unary(channels: int, out: int) -> nn.Sequential:
    """Normalised point by point, not by batch: one block is one tunnel, and its statistics are no sample of all."""
    return nn.Sequential(nn.Linear(channels, out), nn.LayerNorm(out), nn.ReLU(inplace=True))


class Block(nn.Module):
    """A residual bottleneck round a convolution. With `pooled` features it is strided, and adds to those."""

    def __init__(self, channels: int, out: int, narrowing: int, scales: int) -> None:
        super().__init__()
        inner = out // narrowing // 8 * 8
        self.narrow = unary(channels, inner)
        self.convolve = KPConv(inner, inner) if scales == 1 else MultiScaleKPConv(inner, inner, scales)
        self.widen = nn.Sequential(nn.LayerNorm(inner), nn.ReLU(inplace=True), nn.Linear(inner, out))
        self.shortcut = nn.Identity() if channels == out else nn.Linear(channels, out)

    def forward(self, features: Tensor, reaches: list[Reach], pooled: Tensor | None = None) -> Tensor:
        found = self.widen(self.convolve(self.narrow(features), reaches))
        return found + self.shortcut(features if pooled is None else pooled)


class MFPNet(nn.Module):
    def __init__(self, config: MFPNetConfig) -> None:
        super().__init__()
        self.config = config
        widths, last = config.widths, len(config.widths) - 1
        self.stem = nn.Sequential(
            nn.Linear(len(FEATURES), 2 * widths[0]), nn.ReLU(inplace=True), nn.Linear(2 * widths[0], widths[0])
        )
        self.strided = nn.ModuleList(Block(finer, width, config.narrowing, 1) for finer, width in pairwise(widths))
        self.blocks = nn.ModuleList(
            nn.ModuleList(Block(width, width, config.narrowing, len(self._scales(depth))) for _ in range(count))
            for depth, (width, count) in enumerate(zip(widths, config.blocks, strict=True))
        )
        self.effm = nn.ModuleList(
            EFFM(w) if config.effm and d == last - 2 else nn.Identity() for d, w in enumerate(widths)
        )
        self.fmem = nn.ModuleList(
            FMEM(w) if config.fmem and d >= last - 1 else nn.Identity() for d, w in enumerate(widths)
        )
        # A layer over the two joined, as two, so that the coarse half is worked out once for each coarse point.
        self.from_coarse = nn.ModuleList(nn.Linear(coarser, width, bias=False) for width, coarser in pairwise(widths))
        self.from_skip = nn.ModuleList(nn.Linear(width, width) for width in widths[:-1])
        self.merged = nn.ModuleList(nn.Sequential(nn.LayerNorm(w), nn.ReLU(inplace=True)) for w in widths[:-1])
        self.head = nn.Sequential(nn.Linear(widths[0], 2 * widths[0]), nn.ReLU(inplace=True))
        self.scores = nn.Linear(2 * widths[0], len(PointClass) * (1 + SLOPES))

    def forward(self, places: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """For `places` (n, 3) in metres and their `FEATURES`: scores (n, classes) and slopes (n, classes, SLOPES)."""
        layers = build_pyramid(places, self.config.sizes_m)
        found, skips = self.stem(features), []
        for depth, layer in enumerate(layers):
            if depth:
                reaches = _reaches(layers[depth - 1], layer, USUAL, layer.size_m / 2)
                found = self.strided[depth - 1](found, reaches, _mean_by_parent(found, layer))
            reaches = _reaches(layer, layer, self._scales(depth), layer.size_m)
            for block in self.blocks[depth].children():
                found = block(found, reaches)
            found = self.fmem[depth](self.effm[depth](found))
            skips.append(found)
        for depth in reversed(range(len(layers) - 1)):
            coarse = self.from_coarse[depth](found).index_select(0, layers[depth + 1].parent)
            found = self.merged[depth](self.from_skip[depth](skips[depth]) + coarse)
        out = self.scores(self.head(found))
        return out[:, : len(PointClass)], out[:, len(PointClass) :].unflatten(1, (len(PointClass), SLOPES))

    def _scales(self, depth: int) -> tuple[tuple[float, int], ...]:
        return SCALES if self.config.multi_scale and depth >= self.config.multi_scale_from else USUAL


def _reaches(points: Layer, centres: Layer, scales: tuple[tuple[float, int], ...], size_m: float) -> list[Reach]:
    neighbours = points.around(centres, scales[-1][1])
    return [Reach(neighbours.nearest(count), radius * size_m) for radius, count in scales]


def _mean_by_parent(features: Tensor, layer: Layer) -> Tensor:
    sums = features.new_zeros(len(layer.places), features.shape[1]).index_add_(0, layer.parent, features)
    return sums / torch.bincount(layer.parent)[:, None]
