"""Weights files of the picture networks: safetensors, with the network's configuration in the header."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from models.vision.segmenter import SegmenterConfig, SegmenterNet
from models.vision.zero_dce import ZeroDCE

SEGMENTER_WEIGHTS = Path(__file__).parent.parent / "weights" / "segmenter.safetensors"
ENHANCER_WEIGHTS = SEGMENTER_WEIGHTS.with_name("enhancer.safetensors")

_FAULTS = (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError)


class WeightsError(ValueError):
    """A weights file is missing, damaged, or belongs to another network."""


def save_weights(network: SegmenterNet | ZeroDCE, path: Path) -> None:
    """Write filters in half precision, which halves the file. Norm statistics need their full range."""
    tensors = {
        name: (tensor.to(torch.float16) if tensor.ndim > 1 else tensor).contiguous().cpu()
        for name, tensor in network.state_dict().items()
    }
    header = {"config": json.dumps(asdict(network.config))} if isinstance(network, SegmenterNet) else None
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, header))
    partial.replace(path)


def load_segmenter(path: Path) -> SegmenterNet:
    try:
        with safe_open(path, "pt") as file:
            network = SegmenterNet(SegmenterConfig(**json.loads(file.metadata()["config"])))
        network.load_state_dict(load_file(path))
    except _FAULTS as error:
        raise _refusal(path, "segmenter") from error
    return network.eval()


def load_enhancer(path: Path) -> ZeroDCE:
    network = ZeroDCE()
    try:
        network.load_state_dict(load_file(path))
    except _FAULTS as error:
        raise _refusal(path, "enhancer") from error
    return network.eval()


def _refusal(path: Path, model: str) -> WeightsError:
    fault = f"does not hold the {model}'s weights" if path.is_file() else "does not exist"
    return WeightsError(f"{path} {fault}. Give a file written by `tunnelscope train {model}`.")
