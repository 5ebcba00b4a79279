"""LoRA fine-tuning. The vision tower is frozen, so each picture passes through it once."""

import csv
import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from models.language.answer import Answer
from models.language.cues import Cues
from models.language.network import VisionLanguage
from pipelines.errors import InputError
from pipelines.training.language.examples import Example
from pipelines.training.loop import Plan, Report, train

ADAPTER = "adapter"
CURVE = "curve.csv"
HELD_BACK_ONE_IN = 30


@dataclass(frozen=True, eq=False)
class Lesson:
    features: Path
    glance: torch.Tensor
    answer: Answer


def split(sets: Sequence[Sequence[Example]]) -> tuple[list[Example], list[Example]]:
    """What is taught, and what is held back: the end of each set, since neighbouring frames are near copies."""
    taught: list[Example] = []
    held_back: list[Example] = []
    for examples in sets:
        cut = max(len(examples) - math.ceil(len(examples) / HELD_BACK_ONE_IN), 1)
        taught += examples[:cut]
        held_back += examples[cut:]
    if not held_back:
        raise InputError("There is too little to train and validate on. Give --data, or some --simulated frames.")
    return taught, held_back


def lessons(network: VisionLanguage, base: str, examples: Iterable[Example], folder: Path) -> list[Lesson]:
    """What the network sees in each picture is kept in `folder` under a digest of it, where a later run finds it."""
    found = []
    for example in examples:
        described = example()
        digest = hashlib.sha256(f"{base} {described.picture.shape}".encode() + described.picture.tobytes())
        paths = []
        for name, see in (("features", network.features), ("glance", network.glance)):
            paths.append(path := folder / name / f"{digest.hexdigest()[:32]}.safetensors")
            if not path.exists():
                _keep(path, save({name: see(described.picture).contiguous()}))
        found.append(Lesson(paths[0], load_file(paths[1])["glance"].clone(), described.answer))
    return found


def _keep(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".partial").write_bytes(content)
        path.with_suffix(".partial").replace(path)
    except OSError as error:
        raise InputError(f"{path.parent} cannot be written: {error.strerror}. Choose another folder.") from error


def tune(
    network: VisionLanguage,
    base: str,
    taught: Sequence[Lesson],
    held_back: Sequence[Lesson],
    plan: Plan,
    folder: Path,
    *,
    batch: int,
    report: Callable[[Report, float], None],
) -> Path:
    """Train an adapter, and return its folder. `report` also gets the loss on `held_back`, as the curve does."""
    torch.manual_seed(plan.seed)
    adapter = network.new_adapter()
    weights: dict[Lesson, list[torch.Tensor]] = {}
    if len(taught[0].glance):
        cues, left_out = Cues.fit(torch.stack([one.glance for one in taught]), [one.answer for one in taught])
        weights = dict(zip(taught, left_out, strict=True)) | {one: cues.weights(one.glance) for one in held_back}
        network.cues = cues

    def loss(chosen: Sequence[Lesson]) -> torch.Tensor:
        seen = [network.with_cues(load_file(one.features)["features"], weights.get(one, ())) for one in chosen]
        return network.loss(seen, [one.answer.model_dump_json() for one in chosen])

    def batch_loss(rng: np.random.Generator) -> torch.Tensor:
        return loss([taught[index] for index in rng.choice(len(taught), batch, replace=len(taught) < batch)])

    def on_checkpoint(reached: Report) -> None:
        with torch.no_grad():
            parts = [held_back[start : start + batch] for start in range(0, len(held_back), batch)]
            validation = float(np.average([loss(part).item() for part in parts], weights=list(map(len, parts))))
        network.save_adapter(folder / ADAPTER, base)
        _extend_curve(folder / CURVE, reached, validation)
        report(reached, validation)

    train(adapter, batch_loss, plan, folder, identity=f"an adapter for {base}", on_checkpoint=on_checkpoint)
    return folder / ADAPTER


def _extend_curve(path: Path, reached: Report, validation: float) -> None:
    earlier = list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []
    rows = [row for row in earlier if int(row[0]) < reached.step]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["step", "training_loss", "validation_loss"],
                *rows,
                [reached.step, f"{reached.loss:.4f}", f"{validation:.4f}"],
            ]
        )
