"""Rigid kernel point convolution (Thomas et al., 2019), and MFPNet's three-scale form of it."""

import math
from itertools import product

import torch
from torch import Tensor, nn

from models.points.pyramid import Neighbours

KERNEL_POINTS = 13
# As shares of the convolution's radius: how far out the kernel points lie, and how far each one's influence reaches.
SHELL, SIGMA = 0.6, 0.6


def kernel_points() -> Tensor:
    """(13, 3): the centre, and the corners of an icosahedron, where twelve charges on a sphere come to rest."""
    golden = (1 + math.sqrt(5)) / 2
    corners = torch.tensor([(0, a, b * golden) for a, b in product((-1, 1), repeat=2)])
    shell = torch.cat([corners.roll(turn, dims=1) for turn in range(3)]) / math.hypot(1, golden)
    return torch.cat([torch.zeros(1, 3), SHELL * shell])


def influence(offset: Tensor, radius_m: float) -> Tensor:
    """Equation 2: (n, 13, k), how much each of k neighbours at `offset` (n, k, 3) counts for each kernel point."""
    points, scaled = kernel_points().to(offset) / SIGMA, offset.flatten(0, 1) / (radius_m * SIGMA)
    squares = torch.addmm(points.square().sum(1), scaled, points.T, alpha=-2).add_(scaled.square().sum(1, keepdim=True))
    weights = squares.clamp_min_(0).sqrt_().neg_().add_(1).clamp_min_(0)
    return weights.unflatten(0, offset.shape[:2]).transpose(1, 2)


class Reach:
    """One neighbourhood with its influences, which every convolution over it shares."""

    def __init__(self, neighbours: Neighbours, radius_m: float) -> None:
        self.neighbours = neighbours
        self.influence = influence(neighbours.offset, radius_m)


class KPConv(nn.Module):
    """Equation 1. It is strided where the neighbourhood's centres are a coarser layer's points."""

    def __init__(self, channels: int, out: int) -> None:
        super().__init__()
        self.weights = nn.Linear(KERNEL_POINTS * channels, out, bias=False)

    def forward(self, features: Tensor, reaches: list[Reach]) -> Tensor:
        reach = reaches[len(reaches) // 2]
        return self.weights(torch.bmm(reach.influence, reach.neighbours.gather(features)).flatten(1))


class MultiScaleKPConv(nn.Module):
    """Equations 3 to 6: a convolution for each radius, summed with softmax weights drawn from their mean response."""

    def __init__(self, channels: int, out: int, scales: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(KPConv(channels, out) for _ in range(scales))
        self.attention = nn.Sequential(nn.Linear(out, max(out // 4, 4)), nn.ReLU(), nn.Linear(max(out // 4, 4), scales))

    def forward(self, features: Tensor, reaches: list[Reach]) -> Tensor:
        scales = torch.stack([branch(features, [reach]) for branch, reach in zip(self.branches, reaches, strict=True)])
        return torch.tensordot(self.attention(scales.mean(dim=(0, 1))).softmax(0), scales, 1)
