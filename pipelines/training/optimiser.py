"""Muon (Jordan et al., 2024), which needs far fewer steps than Adam. torch's own version takes no convolutions."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from models.devices import fast_dtype

MOMENTUM = 0.9

_ADAM_SIZE = 0.2
"""The root mean square of a typical Adam update. Matching it lets one learning rate serve both."""

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def is_matrix(parameter: Tensor) -> bool:
    """Whether it mixes channels. Biases, norms and depthwise filters do not, and are left to Adam."""
    return parameter.ndim > 1 and min(parameter.shape[:2]) > 1


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with every singular value brought near one, so that rare directions learn as fast as common ones."""
    a, b, c = _NEWTON_SCHULZ
    tall = matrix.shape[0] > matrix.shape[1]
    x = ((matrix.T if tall else matrix) / (matrix.norm() + 1e-12)).to(fast_dtype(matrix.device))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """For parameters that pass `is_matrix`. Each group has its own `lr` and `weight_decay`."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                state = self.state[parameter]
                if not state:
                    state["momentum"] = torch.zeros_like(parameter)
                state["momentum"].lerp_(parameter.grad, 1 - MOMENTUM)
                update = orthogonalised(parameter.grad.lerp(state["momentum"], MOMENTUM).flatten(1))
                size = _ADAM_SIZE * max(update.shape) ** 0.5
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.add_(update.reshape(parameter.shape), alpha=-group["lr"] * size)
