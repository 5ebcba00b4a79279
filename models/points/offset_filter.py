"""The dislocation paper's filter: PointNet++ on seven features, telling fittings from the lining."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from models.points.inputs import OFFSET_FEATURES
from models.points.pyramid import Layer, build_pyramid

GROUP, INTERPOLATED = 12, 3


@dataclass(frozen=True)
class FilterConfig:
    """By layer, the spacing of its points and its channels. Without `offset` it is plain PointNet++."""

    sizes_m: tuple[float, ...] = (0.042, 0.125, 0.4)
    widths: tuple[int, ...] = (24, 32, 64)
    offset: bool = True


def _mlp(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.ReLU(inplace=True))))


class SetAbstraction(nn.Module):
    """A shared network over each centroid's neighbours and their offsets from it, then the maximum."""

    def __init__(self, channels: int, out: int) -> None:
        super().__init__()
        # The first layer in two parts, so that a point's own part is worked out once, and not for each group.
        self.own, self.offset = nn.Linear(channels, out), nn.Linear(3, out, bias=False)
        self.shared, self.norm = nn.Linear(out, out), nn.LayerNorm(out)

    def forward(self, features: Tensor, points: Layer, centroids: Layer) -> Tensor:
        group = points.around(centroids, GROUP)
        first = group.gather(self.own(features)) + self.offset(group.offset * (3 / centroids.size_m))
        return self.norm(self.shared(first.relu_()).max(dim=1).values).relu()


class FeaturePropagation(nn.Module):
    """Each point takes its nearest centroids' features, weighted by inverse square distance, beside its own."""

    def __init__(self, coarse: int, channels: int) -> None:
        super().__init__()
        self.merge = _mlp(coarse + channels, 2 * channels, channels)

    def forward(self, coarse: Tensor, own: Tensor, centroids: Layer, points: Layer) -> Tensor:
        near = centroids.around(points, INTERPOLATED)
        weights = 1 / (near.offset.square().sum(dim=2, keepdim=True) + 1e-6)
        return self.merge(torch.cat([(near.gather(coarse) * (weights / weights.sum(1, keepdim=True))).sum(1), own], 1))


class OffsetFilter(nn.Module):
    """Centroids are those of voxels, not farthest points, which are slow and depend on the points' order."""

    def __init__(self, config: FilterConfig) -> None:
        super().__init__()
        self.config = config
        self.stem = _mlp(OFFSET_FEATURES, 2 * config.widths[0], config.widths[0])
        self.down = nn.ModuleList(SetAbstraction(finer, width) for finer, width in pairwise(config.widths))
        self.up = nn.ModuleList(FeaturePropagation(coarser, width) for width, coarser in pairwise(config.widths))
        self.score = nn.Linear(config.widths[0], 1)

    def forward(self, places: Tensor, features: Tensor) -> Tensor:
        """For `places` (n, 3) in metres and their seven features: (n,) log odds of being a fitting."""
        if not self.config.offset:
            features = nn.functional.pad(features[:, :-1], (0, 1))
        layers, skips = build_pyramid(places, self.config.sizes_m), [self.stem(features)]
        for down, (finer, layer) in zip(self.down, pairwise(layers), strict=True):
            skips.append(down(skips[-1], finer, layer))
        found = skips.pop()
        for depth in reversed(range(len(skips))):
            found = self.up[depth](found, skips[depth], layers[depth + 1], layers[depth])
        return self.score(found)[:, 0]
