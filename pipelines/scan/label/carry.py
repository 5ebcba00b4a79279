"""From nodes back to every point. Where a node holds two classes, the network's slopes say where they part."""

import numba
import numpy as np

from pipelines.scan.label.nodes import TRAITS, Nodes, locate
from pipelines.scan.label.verdicts import Choice


def carry_labels(points: np.ndarray, nodes: Nodes, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `PointClass`, and whether its node is surely a fitting."""
    level = choice.lead - np.einsum("ij,ij->i", choice.slopes, nodes.mean, dtype=float)
    return _carry(points, nodes.planes, nodes.numbers(), choice.classes, level, choice.slopes, choice.sure)


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _carry(
    points: np.ndarray,
    planes: np.ndarray,
    numbers: np.ndarray,
    classes: np.ndarray,
    level: np.ndarray,
    slopes: np.ndarray,
    sure: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    labels, fitting = np.empty(len(points), np.uint8), np.empty(len(points), np.bool_)
    for i in range(len(points)):
        key, traits = locate(points[i], planes)
        node = numbers[key]
        lead = level[node]
        for k in range(TRAITS):
            lead += slopes[node, k] * traits[k]
        labels[i], fitting[i] = classes[node, int(lead < 0)], sure[node]
    return labels, fitting
