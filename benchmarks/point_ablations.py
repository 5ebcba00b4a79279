"""Train each variant of the point networks for the same few steps, and score it beside the fitting baselines.

    .venv/bin/python benchmarks/point_ablations.py FOLDER [--steps 300] [--simulated 400]

FOLDER keeps the prepared tunnels and the runs. The last 30 tunnels are not trained on.
Scores are estimated from four points of each node, weighted by the node's points.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from models.classes import WALL_CLASSES, PointClass
from models.points.mfpnet import CONFIGS, MFPNet
from models.points.offset_filter import FilterConfig, OffsetFilter
from pipelines.evaluation.labels import LabelScores
from pipelines.scan.robust import harmonics, robust_fit
from pipelines.training.loop import Plan
from pipelines.training.points.examples import Example
from pipelines.training.points.networks import WEIGHT_DECAY, point_scores, train_network
from pipelines.training.points.prepare import prepare_examples

SCORED = 30
SEGMENTERS = {
    "MFPNet": {},
    "Without three scales": {"multi_scale": False},
    "Without EFFM": {"effm": False},
    "Without FMEM": {"fmem": False},
    "Plain KPConv": {"multi_scale": False, "effm": False, "fmem": False},
}
THRESHOLDS_M = (0.01, 0.02, 0.03, 0.05, 0.08)
# A section whose wall keeps this near an ellipse, with the bed below this angle, is what the baselines were made for.
ROUND_M, ABOVE_BED = 0.02, np.radians(115)


def scored(examples: list[Example], label: Callable[[Example], np.ndarray], where=lambda e: slice(None)) -> dict:
    scores = LabelScores()
    for example in examples:
        rows = where(example)
        found = np.broadcast_to(label(example), example.label.shape)[rows].astype(np.uint8)
        repeats = np.repeat(example.count[rows].astype(int), found.shape[1])
        scores.add(np.repeat(example.label[rows], repeats), np.repeat(found, repeats))
    return scores.figures()


def polar(example: Example) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    right, along, up = example.nodes.xyz_m.T.astype(float)
    return along, np.arctan2(right, up), np.hypot(right, up)


def inside_m(example: Example, shape: str) -> np.ndarray:
    """How far each node stands inside a robust ellipse for each metre, or one cylinder for the whole."""
    along, angle, radius = polar(example)
    terms = harmonics(angle, 2 if shape == "ellipse" else 1)
    if shape == "cylinder":
        terms = np.c_[terms, terms[:, 1:] * (along - along.mean())[:, None]]
    parts, inside = along.astype(int) * (shape == "ellipse"), np.zeros(len(along))
    for own in (parts == part for part in np.unique(parts)):
        weights, start = example.count[own].astype(float), float(np.quantile(radius[own], 0.75))
        prior = np.r_[100, np.ones(terms.shape[1] - 1)]
        fit = robust_fit(terms[own], radius[own], 100 * weights, prior, (0.3, 0.15, 0.08, 0.05, 0.03), start)
        inside[own] = terms[own] @ fit - radius[own]
    return inside


def round_and_above_bed(example: Example) -> np.ndarray:
    above = np.abs(polar(example)[1]) < ABOVE_BED
    wall = above & np.isin(example.label[:, 0], WALL_CLASSES) & (example.count > 20)
    return above & (np.quantile(np.abs(inside_m(example, "ellipse"))[wall], 0.9) < ROUND_M)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--simulated", type=int, default=400)
    arguments = parser.parse_args()
    paths = prepare_examples([], arguments.simulated, arguments.folder / "examples", print)
    held_out = [Example.load(path) for path in paths[-SCORED:]]

    def trained(name: str, build: Callable) -> torch.nn.Module:
        torch.manual_seed(0)
        network, plan = build(), Plan(arguments.steps, 0.005, WEIGHT_DECAY)
        weights = arguments.folder / name / "weights.safetensors"
        train_network(network, paths[:-SCORED], plan, weights, batch=1, report=lambda _: None)
        return network.cpu().requires_grad_(False)

    def show_filter(name: str, is_fitting: Callable[[Example], np.ndarray]) -> None:
        def label(example: Example) -> np.ndarray:
            return is_fitting(example)[:, None] * PointClass.ATTACHMENT

        both = scored(held_out, label), scored(held_out, label, round_and_above_bed)
        cells = (", ".join(f"{value:.1f}" for key, value in own.items() if key.startswith("Fit")) for own in both)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print("| Accuracy, precision, recall | All points | Circular, above the bed |\n|---|---|---|")
    for name, offset in (("Offset-feature filter", True), ("Plain PointNet++", False)):
        network = trained(name, lambda offset=offset: OffsetFilter(FilterConfig(offset=offset)))

        def is_fitting(e: Example, network: torch.nn.Module = network) -> np.ndarray:
            return network(*map(torch.from_numpy, (e.nodes.places_m, e.nodes.offset_features()))).numpy() > 0

        show_filter(name, is_fitting)
    for shape in ("ellipse", "cylinder"):
        # Each baseline gets the threshold that suits the scored tunnels best.
        rules = [lambda e, shape=shape, limit=limit: inside_m(e, shape) > limit for limit in THRESHOLDS_M]
        accuracy = [
            scored(held_out, lambda e, r=r: r(e)[:, None] * PointClass.ATTACHMENT, round_and_above_bed)[
                "Fittings: accuracy"
            ]
            for r in rules
        ]
        show_filter(f"{shape.capitalize()} fitting", rules[int(np.argmax(accuracy))])

    print("\n| Network | mIoU | Joint IoU |\n|---|---|---|")
    for name, changes in SEGMENTERS.items():
        network = trained(name, lambda changes=changes: MFPNet(replace(CONFIGS["shipped"], **changes)))
        figures = scored(held_out, lambda e, n=network: point_scores(n, e, torch.device("cpu")).argmax(1).numpy())
        print(f"| {name} | {figures['mIoU, eleven classes']:.1f} | {figures['Joint IoU']:.1f} |", flush=True)


if __name__ == "__main__":
    main()
