"""Milliseconds for one answer of each model: as plain torch, as its predictor, and from its TorchServe endpoint."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch

from models.points.files import load_filter, load_mfpnet
from models.vision.files import load_segmenter
from models.vision.segmenter import input_size, stacked
from pipelines.simulate.corridor import HELD_OUT_SEEDS, random_frame
from pipelines.training.points.examples import make_example
from pipelines.training.points.simulated import shaped_cloud
from serving.catalogue import FILTER, MFPNET, SEGMENTER
from serving.client import ServedPredictor
from serving.folder import ServerFolder
from serving.launcher import torchserve


def median_ms(call: Callable[[], object]) -> float:
    seconds = []
    for _ in range(6):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds[1:])


def plain_segmenter(network: torch.nn.Module, picture: np.ndarray) -> torch.Tensor:
    """In float32, with norms not folded, and the scores enlarged before the best is taken."""
    size = input_size(picture.shape[1], picture.shape[0], network.config.input_pixels)
    logits, _ = network(torch.from_numpy(stacked(cv2.resize(picture, size), network.enhancer))[None])
    return torch.nn.functional.interpolate(logits, size[::-1], mode="bilinear").softmax(dim=1).max(dim=1)


@torch.inference_mode()
def main() -> None:
    torch.set_num_threads(1)
    cases, frame = [], random_frame(HELD_OUT_SEEDS + 50).picture
    for size in ((320, 240), (640, 480), (1920, 1440)):
        picture = cv2.resize(frame, size)
        plain = partial(plain_segmenter, load_segmenter(SEGMENTER.weights()), picture)
        cases.append((SEGMENTER, f"{size[0]} x {size[1]}", {"picture": picture}, plain))
    nodes = make_example(shaped_cloud(6003, length_m=40.0, spacing_mm=12.0, scanner="trolley")).nodes
    for length_m in (1, 4, 40):
        block = nodes[np.flatnonzero(nodes.places_m[:, 0] < length_m)]
        for model, load, features in (
            (MFPNET, load_mfpnet, block.features),
            (FILTER, load_filter, block.offset_features()),
        ):
            plain = partial(load(model.weights()), torch.from_numpy(block.places_m), torch.from_numpy(features))
            cases.append(
                (model, f"{length_m} m, {len(block):,} nodes", {"places": block.places_m, "features": features}, plain)
            )
    print("| Model | Input | Plain torch | Predictor | TorchServe |\n" + "|---" * 5 + "|")
    with TemporaryDirectory() as scratch, torchserve(ServerFolder(Path(scratch, "server"))) as server:
        for model, name, arrays, plain in sorted(cases, key=lambda case: case[0].name):
            routes = (model.load(), ServedPredictor(server.folder, model))
            times = [median_ms(plain), *(median_ms(partial(route.predict, arrays)) for route in routes)]
            print(f"| {model.name} | {name} | {' | '.join(f'{ms:.0f}' for ms in times)} |", flush=True)


if __name__ == "__main__":
    main()
