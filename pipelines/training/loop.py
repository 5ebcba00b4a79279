"""The one training loop. It knows nothing of pictures or points, and carries on after a stop."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from pipelines.errors import InputError, TunnelscopeError
from pipelines.training.optimiser import Muon, is_matrix

CHECKPOINT = "checkpoint.safetensors"

WARM_UP_STEPS = 100
"""The first gradients of a new head are noise, and full steps along them would undo pretrained weights."""

DECAY_SHARE = 0.4
"""The rate is level until this last part of the run, so a run can be made longer while it is under way."""

LARGEST_GRADIENT = 5.0
"""Gradients are clipped to this norm, so that one odd batch cannot wreck a run."""


@dataclass(frozen=True)
class Plan:
    steps: int
    learning_rate: float
    weight_decay: float = 0.05
    seed: int = 0
    checkpoint_s: float = 60.0


@dataclass(frozen=True)
class Report:
    step: int
    steps: int
    loss: float
    """The mean since the last report."""

    def __str__(self) -> str:
        return f"Step {self.step:,} of {self.steps:,}: loss {self.loss:.3f}"


def rate_factor(step: int, steps: int) -> float:
    """The share of the learning rate at `step`, counted from 0: a ramp up, a plateau, then a line down to nothing."""
    warm_up = min(WARM_UP_STEPS, max(steps // 10, 1))
    return min((step + 1) / warm_up, 1.0, (steps - step) / (DECAY_SHARE * steps))


def train(
    network: nn.Module,
    batch_loss: Callable[[np.random.Generator], Tensor],
    plan: Plan,
    folder: Path,
    *,
    identity: str,
    on_checkpoint: Callable[[Report], None],
    rate_scales: Mapping[str, float] | None = None,
) -> None:
    """Train `network` in place, carrying on from the checkpoint in `folder` if there is one.

    `batch_loss` draws a batch with the generator it is given, which depends only on the seed and the step: a stopped
    run ends with the same weights as one that never stopped. `identity` describes the network, so that another's
    checkpoint is refused. `rate_scales` scales the learning rate of parameters by the start of their names.
    `on_checkpoint` is called after each checkpoint, and at least once.
    """
    optimisers = _optimisers(network, plan, rate_scales or {})
    path = folder / CHECKPOINT
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}. Choose another folder.") from error
    first, loss_before = _restore(path, network, optimisers, identity) if path.exists() else (0, math.nan)
    if first >= plan.steps:
        on_checkpoint(Report(first, plan.steps, loss_before))
    network.train()
    losses, saved_at = [], time.monotonic()
    for step in range(first, plan.steps):
        rng = np.random.default_rng([plan.seed, step])
        torch.manual_seed(int(rng.integers(2**63)))
        loss = batch_loss(rng)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise TunnelscopeError(f"Training in {folder} diverged at step {step}. Lower the learning rate and retry.")
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = plan.learning_rate * group["scale"] * rate_factor(step, plan.steps)
            optimiser.step()
        if step + 1 == plan.steps or time.monotonic() - saved_at >= plan.checkpoint_s:
            report = Report(step + 1, plan.steps, float(np.mean(losses)))
            _store(path, network, optimisers, identity, report)
            on_checkpoint(report)
            losses, saved_at = [], time.monotonic()
    network.eval()


def _optimisers(network: nn.Module, plan: Plan, rate_scales: Mapping[str, float]) -> list[Optimizer]:
    """Muon for the weight matrices, and Adam without decay for the rest."""
    groups: dict[tuple[bool, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            scale = next((scale for start, scale in rate_scales.items() if name.startswith(start)), 1.0)
            groups.setdefault((is_matrix(parameter), scale), []).append(parameter)
    return [
        Muon([{"params": members, "scale": scale, "weight_decay": plan.weight_decay}])
        if matrices
        else AdamW([{"params": members, "scale": scale}], betas=(0.9, 0.99), weight_decay=0.0)
        for (matrices, scale), members in groups.items()
    ]


def _store(path: Path, network: nn.Module, optimisers: list[Optimizer], identity: str, report: Report) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for owner, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{owner}/{index}/{name}": tensor for name, tensor in state.items()}
    header = {"run": json.dumps({"identity": identity, "step": report.step, "loss": report.loss})}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save({name: tensor.contiguous().cpu() for name, tensor in tensors.items()}, header))
    partial.replace(path)


def _restore(path: Path, network: nn.Module, optimisers: list[Optimizer], identity: str) -> tuple[int, float]:
    try:
        with safe_open(path, "pt") as file:
            run = json.loads(file.metadata()["run"])
        if run["identity"] != identity:
            raise InputError(
                f"{path} belongs to another network, {run['identity']}. Use that run's options, or another folder."
            )
        weights: dict[str, Tensor] = {}
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in optimisers]
        for key, tensor in load_file(path).items():
            owner, *place = key.split("/")
            if owner == "network":
                weights[place[0]] = tensor
            else:
                states[int(owner)].setdefault(int(place[0]), {})[place[1]] = tensor
        network.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
    except (OSError, SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a checkpoint. Delete it to start the run again.") from error
    return run["step"], run["loss"]
