"""A labelled cloud as the networks will meet it: unrolled, and gathered into nodes by the analysis's own code."""

from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import load_file, save_file

from pipelines.scan.crew import Crew
from pipelines.scan.label.features import Described, describe
from pipelines.scan.label.labelling import slab_nodes
from pipelines.scan.label.planes import section_by_tile
from pipelines.scan.read import PointChunk, ScanSource
from pipelines.scan.read._source import Stored
from pipelines.scan.sections import fit_sections
from pipelines.scan.settings import ScanSettings
from pipelines.scan.slabs import Slabs
from pipelines.scan.unrolled import unroll_scan
from pipelines.training.points.sets import Cloud

SAMPLES = 4
"""Points of each node that the loss is taken on."""


@dataclass(frozen=True)
class Example:
    """Nodes, how many points each holds, and of a few of those the label and how they differ from their node."""

    nodes: Described
    count: np.ndarray
    label: np.ndarray
    differences: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Example":
        return Example(self.nodes[rows], self.count[rows], self.label[rows], self.differences[rows])

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self.nodes, field.name) for field in fields(Described)}
        arrays |= {"features": self.nodes.features.astype(np.float16), "count": self.count, "label": self.label}
        partial = path.with_suffix(".partial")
        save_file(arrays | {"differences": self.differences.astype(np.float16)}, partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Example":
        arrays = load_file(path)
        nodes = Described(*(arrays[field.name].astype(np.float32) for field in fields(Described)))
        return cls(nodes, arrays["count"], arrays["label"], arrays["differences"].astype(np.float32))


def make_example(cloud: Cloud, longest_m: int | None = None) -> Example:
    """Of a cloud longer than `longest_m`, one stretch of that length."""
    rng = np.random.default_rng(len(cloud.xyz))
    intensity = None if cloud.intensity is None else cloud.intensity.astype(np.float32)
    stored = Stored(lambda: iter([PointChunk(cloud.xyz, intensity)]), len(cloud.xyz), finite=True, rereads_fast=True)
    with TemporaryDirectory(prefix="tunnelscope-") as folder:
        scan = unroll_scan([ScanSource.of(Path(cloud.name), stored, None, "z")], ScanSettings(up="z"), Path(folder))
        slabs, slab_of = Slabs(Path(folder), scan.counts), np.floor(scan.axis.unroll(cloud.xyz)[0])
        sections = fit_sections(slabs, Crew(Path(folder)))
        length = min(longest_m or len(slabs), len(slabs))
        first, parts = int(rng.integers(max(len(slabs) - length, 1))), []
        for slab in (np.flatnonzero(slabs.counts[first : first + length]) + first).tolist():
            nodes = slab_nodes(slabs, slab, sections)
            described = describe(nodes, section_by_tile(slab, sections), scan.has_intensity)
            node, differences = nodes.of_points(np.concatenate(list(slabs.blocks(slab))))
            count = nodes.count.astype(np.int64)
            # Evenly through each node's points, so that a node of four or fewer gives them all.
            ranks = (np.arange(SAMPLES) + rng.random((len(count), 1))) * (count[:, None] / SAMPLES)
            drawn = _by_node(node, rng)[(np.cumsum(count) - count)[:, None] + ranks.astype(np.int64)]
            label = cloud.label[slab_of == slab][drawn]
            parts.append(Example(described.moved(slab - first), nodes.count, label, differences[drawn]))
    rest = (np.concatenate([getattr(part, name) for part in parts]) for name in ("count", "label", "differences"))
    return Example(Described.joined([part.nodes for part in parts]), *rest)


def _by_node(node: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The points' numbers, node by node, and shuffled within each."""
    keys = node.astype(np.int64) << 44 | rng.integers(1 << 16, size=len(node)) << 28 | np.arange(len(node))
    return np.sort(keys) & ((1 << 28) - 1)
