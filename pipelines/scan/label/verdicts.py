"""Asking the networks about overlapping blocks of nodes, and blending their answers so that no seam shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.classes import WALL_CLASSES, PointClass
from models.points.inputs import SLOPES
from pipelines.predictors import predictor
from pipelines.scan.label.features import Described
from pipelines.scan.label.holes import agree_on_holes
from serving.catalogue import FILTER, MFPNET, ModelError
from serving.folder import ServerFolder

BLOCK_SLABS = 4
MARGIN_M = 0.3
"""A block reaches this far into each neighbour, and its say fades to nothing across the overlap."""
IS_FITTING = ~np.isin(np.arange(len(PointClass)), WALL_CLASSES)
# The filter knows less than MFPNet, and errs in other places.
FILTER_SAY = 0.3
# Log odds of a fitting, from each network, at which a point is kept out of the steps though geometry took it for wall.
SURE_MFPNET, SURE_FILTER = 4.0, 0.0


@dataclass(frozen=True)
class Verdicts:
    """For some of a slab's nodes: MFPNet's `scores` and `slopes`, and the filter's log `odds` of a fitting."""

    scores: np.ndarray
    slopes: np.ndarray
    odds: np.ndarray


@dataclass(frozen=True)
class Choice:
    """For each node its two likeliest classes, and the first's `lead` and that lead's `slopes` by a point's traits.

    `sure` marks the nodes that both networks take for a fitting beyond doubt.
    """

    classes: np.ndarray
    lead: np.ndarray
    slopes: np.ndarray
    sure: np.ndarray


@dataclass(frozen=True)
class Networks:
    """They run on `server`, or in the process that asks. Unless `helped`, MFPNet judges alone."""

    server: ServerFolder | None
    helped: bool = True

    @property
    def name(self) -> str:
        models = (MFPNET, FILTER) if self.helped else (MFPNET,)
        return ", ".join(f"{model.name} {model.version()}" for model in models)

    def load(self) -> None:
        predictor(MFPNET, self.server)

    def judge(self, nodes: Described) -> Verdicts:
        try:
            answer = predictor(MFPNET, self.server).predict({"places": nodes.places_m, "features": nodes.features})
            scores, odds = answer["scores"], np.zeros(len(nodes), np.float16)
            if self.helped:
                asked = {"places": nodes.places_m, "features": nodes.offset_features()}
                odds = predictor(FILTER, self.server).predict(asked)["odds"]
                scores = agree_on_holes(nodes, scores)
        except ValueError as fault:
            raise ModelError(str(fault)) from fault
        return Verdicts(scores, answer["slopes"], odds)


def block_count(slabs: int) -> int:
    """The last block takes in what is left over, so that none is a sliver."""
    return max(round(slabs / BLOCK_SLABS), 1)


def judge_block(block: int, slabs: Sequence[Described], networks: Networks) -> list[tuple[int, Verdicts]]:
    """Each slab that the block reaches, with verdicts on those of its nodes that the block has a say on."""
    first = block * BLOCK_SLABS
    end = len(slabs) if block == block_count(len(slabs)) - 1 else first + BLOCK_SLABS
    reached = range(max(first - 1, 0), min(end + 1, len(slabs)))
    parts = [slabs[k][np.flatnonzero(_say(block, k, slabs[k], len(slabs)))].moved(k - first) for k in reached]
    if not (nodes := Described.joined(parts)):
        return []
    whole, ends = networks.judge(nodes), np.cumsum([len(part) for part in parts])[:-1]
    pieces = zip(*(np.split(array, ends) for array in (whole.scores, whole.slopes, whole.odds)), strict=True)
    return [(k, Verdicts(*piece)) for k, piece in zip(reached, pieces, strict=True)]


def choose(slab: int, slabs: Sequence[Described], blocks: Sequence[list[tuple[int, Verdicts]]]) -> Choice:
    nodes = slabs[slab]
    near = {min(max(k, 0) // BLOCK_SLABS, len(blocks) - 1) for k in (slab - 1, slab, slab + 1)}
    heard = []
    for block in sorted(near):
        say = _say(block, slab, nodes, len(slabs))
        heard += [(say[say > 0], np.flatnonzero(say), own) for k, own in blocks[block] if k == slab]
    scores, odds = np.zeros((len(nodes), len(PointClass)), np.float32), np.zeros(len(nodes), np.float32)
    for say, rows, verdicts in heard:
        scores[rows] += say[:, None] * verdicts.scores
        odds[rows] += say * verdicts.odds
    sure = (scores[:, IS_FITTING].max(axis=1) - scores[:, ~IS_FITTING].max(axis=1) > SURE_MFPNET) & (odds > SURE_FILTER)
    scores[:, IS_FITTING] += FILTER_SAY * odds[:, None]
    classes = np.argsort(-scores, axis=1)[:, :2]
    slopes = np.zeros((len(nodes), SLOPES), np.float32)
    for say, rows, verdicts in heard:
        pair = verdicts.slopes[np.arange(len(rows))[:, None], classes[rows]].astype(np.float32)
        slopes[rows] += say[:, None] * (pair[:, 0] - pair[:, 1])
    best = np.take_along_axis(scores, classes, axis=1)
    return Choice(classes.astype(np.uint8), best[:, 0] - best[:, 1], slopes, sure)


def _say(block: int, slab: int, nodes: Described, slabs: int) -> np.ndarray:
    """From 0 to 1 for each of a slab's nodes. All the blocks' add up to 1."""
    along = nodes.places_m[:, 0] + np.float32(slab - block * BLOCK_SLABS)
    inside = np.full(len(along), np.inf, np.float32)
    if block > 0:
        inside = along
    if block < block_count(slabs) - 1:
        inside = np.minimum(inside, BLOCK_SLABS - along)
    return np.clip(0.5 + inside / (2 * MARGIN_M), 0, 1)
