"""MFPNet's two modules that see a whole block. Features are (points, channels)."""

import torch
from torch import Tensor, nn


def two_layers(channels: int, hidden: int, out: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, out))


class EFFM(nn.Module):
    """Error feedback fusion, equations 7 to 9: a point is corrected by how it differs from what the block expects."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.expect = two_layers(2 * channels, channels // 2, channels)
        self.feed_back = two_layers(channels, channels // 2, channels)

    def forward(self, features: Tensor) -> Tensor:
        whole = features.amax(dim=0).expand_as(features)
        return features + self.feed_back(self.expect(torch.cat([features, whole], dim=1)) - features)


class FMEM(nn.Module):
    """Feature modulation, equations 10 to 13: attention to channels, then to points."""

    def __init__(self, channels: int, reduction: int = 8) -> None:
        super().__init__()
        hidden = max(channels // reduction, 4)
        self.channels = nn.Sequential(
            nn.Linear(channels, hidden, bias=False), nn.ReLU(), nn.Linear(hidden, channels, bias=False)
        )
        # The paper's Conv1D with a kernel of one: any wider would depend on the order of the points.
        self.points = nn.Linear(2, 1)

    def forward(self, features: Tensor) -> Tensor:
        features = features * torch.sigmoid(self.channels(features.mean(dim=0)) + self.channels(features.amax(dim=0)))
        return features * torch.sigmoid(self.points(torch.stack([features.mean(dim=1), features.amax(dim=1)], dim=1)))
