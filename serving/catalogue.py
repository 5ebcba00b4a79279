"""The models that can be served, and their weights. Importing this loads no network."""

import hashlib
import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

import models

WEIGHTS_VARIABLE = "TUNNELSCOPE_WEIGHTS"
SHIPPED_WEIGHTS = Path(models.__file__).with_name("weights")
# Beyond this many one-thread workers, decoding is the slower part, and each worker holds 300 MB.
MOST_WORKERS = 4

Arrays = dict[str, np.ndarray]


class ModelError(Exception):
    """A model gave no answer. The message is plain, and holds no key."""


class Predictor(Protocol):
    def predict(self, arrays: Arrays) -> Arrays: ...


class Lane(StrEnum):
    """Each lane of a model has its own queue and workers, so live frames never wait behind batch work."""

    LIVE = "live"
    BATCH = "batch"


@dataclass(frozen=True)
class Model:
    """`predictor` names a class that takes `weights` and `threads`. `busy` gives the batch lane a worker per core."""

    name: str
    predictor: str
    lanes: tuple[Lane, ...] = (Lane.BATCH,)
    busy: bool = False

    def weights(self) -> Path:
        """The user's own file, if their folder has one for this model, else the shipped one."""
        name = f"{self.name}.safetensors"
        folder = os.environ.get(WEIGHTS_VARIABLE)
        if folder and not Path(folder).is_dir():
            raise ModelError(f"{WEIGHTS_VARIABLE} is {folder}, which is not a folder. Give one that holds {name}.")
        return Path(folder, name).absolute() if folder and Path(folder, name).exists() else SHIPPED_WEIGHTS / name

    def version(self) -> str:
        """A digest of the weights. It keys cached results, and is the model's version in TorchServe."""
        path = self.weights()
        try:
            return _digest(path, path.stat().st_ctime_ns)
        except OSError as fault:
            raise ModelError(f"{path} cannot be read: {fault.strerror}. Install Tunnelscope again.") from fault

    def load(self, weights: Path | None = None) -> Predictor:
        """On one thread: small pictures share out badly, so several are worked on side by side instead."""
        try:
            return resolve_name(self.predictor)(weights=weights or self.weights(), threads=1)
        except ValueError as fault:
            raise ModelError(str(fault)) from fault

    def endpoint(self, lane: Lane) -> str:
        return self.name if lane == Lane.BATCH else f"{self.name}-{lane}"

    def workers(self, lane: Lane) -> int:
        return min(usable_cores(), MOST_WORKERS) if self.busy and lane == Lane.BATCH else 1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _digest(path: Path, changed_ns: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


SEGMENTER = Model("segmenter", "serving.vision:Segmenter", (Lane.LIVE, Lane.BATCH), busy=True)
ENHANCER = Model("enhancer", "serving.vision:Enhancer")
MFPNET = Model("mfpnet", "serving.points:PointSegmenter")
FILTER = Model("filter", "serving.points:FittingFilter")
MODELS = {model.name: model for model in (SEGMENTER, ENHANCER, MFPNET, FILTER)}
