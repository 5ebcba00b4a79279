"""Labelling a whole scan: the networks judge its nodes, and then each slab's points get their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.scan.crew import Crew
from pipelines.scan.grid import Grid
from pipelines.scan.label.carry import carry_labels
from pipelines.scan.label.features import Described, describe
from pipelines.scan.label.geometry import INSIDE, geometric_labels
from pipelines.scan.label.nodes import Nodes, gather_nodes
from pipelines.scan.label.planes import TILE_ROWS, section_by_tile
from pipelines.scan.label.verdicts import BLOCK_SLABS, IS_FITTING, Networks, Verdicts, block_count, choose, judge_block
from pipelines.scan.level import Level
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import Slabs

# In the usual metre: the share of the tiles' rows that hold points, and the points in a tile that holds any.
LEAST_ROWS, LEAST_POINTS = 0.8, 8
JUDGED_SLABS = 50


@dataclass(frozen=True)
class Judged:
    """Each slab's nodes, and the networks' verdicts on each block of them."""

    nodes: Sequence[Nodes]
    described: Sequence[Described]
    blocks: Sequence[list[tuple[int, Verdicts]]]


def slab_nodes(slabs: Slabs, slab: int, sections: Sections) -> Nodes:
    return gather_nodes(lambda: slabs.blocks(slab), section_by_tile(slab, sections))


def judge_scan(slabs: Slabs, sections: Sections, has_intensity: bool, networks: Networks, crew: Crew) -> Judged | None:
    """None where the scan is far sparser than any that the networks learnt from, unless MFPNet alone was asked for."""

    def features(slab: int) -> Described:
        return describe(nodes[slab], section_by_tile(slab, sections), has_intensity)

    nodes = crew.share(0, 0.2).each("nodes", lambda slab: slab_nodes(slabs, slab, sections), len(slabs))
    if networks.helped and _too_sparse(nodes):
        return None
    described = crew.share(0.2, 0.1).each("features", features, len(slabs))
    count = block_count(len(slabs))
    blocks = crew.share(0.3, 0.7).each(
        "verdicts", lambda k: judge_block(k, described, networks), count, 8 // BLOCK_SLABS
    )
    return Judged(nodes, described, blocks)


def _too_sparse(slabs: Sequence[Nodes]) -> bool:
    """Profiles far apart look like brackets and people, and a few points a tile show no plane."""
    rows, points = [], []
    for nodes in filter(None, (slabs[k] for k in range(0, len(slabs), len(slabs) // JUDGED_SLABS + 1))):
        tiles = np.unique(nodes.tile)
        rows.append(len(np.unique(tiles // nodes.planes.shape[1])) / TILE_ROWS)
        points.append(nodes.count.sum() / len(tiles))
    return not rows or bool(np.median(rows) < LEAST_ROWS or np.median(points) < LEAST_POINTS)


def labelled_blocks(
    slabs: Slabs, slab: int, level: Level, grid: Grid, judged: Judged | None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Points, their labels, and whether each may be measured on.

    Labels only ever take points away from those that geometry would measure on, and only where both networks are sure.
    """
    choice = choose(slab, judged.described, judged.blocks) if judged else None
    for points in slabs.blocks(slab):
        labels = geometric_labels(points, level, grid)
        on_wall = labels != INSIDE
        if judged and choice:
            labels, sure = carry_labels(points, judged.nodes[slab], choice)
            on_wall[sure] &= ~IS_FITTING[labels[sure]]
        yield points, labels, on_wall
