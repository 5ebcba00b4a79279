"""Weights files: safetensors, with the network's configuration in the header."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


class WeightsError(ValueError):
    """A weights file is missing, damaged, or belongs to another network."""


def save_weights(network: nn.Module, path: Path) -> None:
    """Write filters in half precision, which halves the file. Norm statistics need their full range."""
    tensors = {
        name: (tensor.to(torch.float16) if tensor.ndim > 1 else tensor).contiguous().cpu()
        for name, tensor in network.state_dict().items()
    }
    config = getattr(network, "config", None)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, {"config": json.dumps(asdict(config))} if config else None))
    partial.replace(path)


def load_weights(path: Path, model: str, build: Callable[[dict[str, Any]], Network]) -> Network:
    """`build` makes the network from the file's configuration. `model` is its name in `tunnelscope train`."""
    try:
        with safe_open(path, "pt") as file:
            network = build(json.loads((file.metadata() or {}).get("config", "{}")))
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        fault = f"does not hold the {model}'s weights" if path.is_file() else "does not exist"
        raise WeightsError(f"{path} {fault}. Give a file written by `tunnelscope train {model}`.") from error
    return network.eval()
