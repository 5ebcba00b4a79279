"""One class for each bolt hole, since big or small is plainer from its size beside the others than close up."""

import numpy as np
from scipy import ndimage

from models.classes import PointClass
from models.points.inputs import FEATURES
from pipelines.scan.label.features import Described
from pipelines.scan.label.nodes import VOXEL_M

BIG, SMALL = PointClass.BIG_BOLT_HOLE, PointClass.SMALL_BOLT_HOLE
FLAT, SPREADS = FEATURES.index("flat"), [FEATURES.index(name) for name in ("spread_along", "spread_round")]
# The log odds of a big hole: a constant, and weights for the network's and for the log of its size beside the large
# ones'. Fitted by logistic regression on training tunnels.
EVEN, BY_NETWORK, BY_SIZE = 1.7, 0.46, 4.4
LARGE_QUANTILE, SMALLEST_M = 0.85, 0.05
RULED_OUT = 20.0


def agree_on_holes(nodes: Described, scores: np.ndarray) -> np.ndarray:
    """A block's `scores`, with all the nodes of each hole given to one of the two classes."""
    rows = np.flatnonzero(np.isin(scores.argmax(axis=1), (BIG, SMALL)))
    if not len(rows):
        return scores
    places, features, scores = nodes.places_m[rows, :2], nodes.features[rows], scores.astype(np.float32)
    cells = (places // VOXEL_M).astype(int)
    cells -= cells.min(axis=0)
    filled = np.zeros(cells.max(axis=0) + 1, bool)
    filled[tuple(cells.T)] = True
    numbered, count = ndimage.label(filled)
    hole = numbered[tuple(cells.T)] - 1

    # Points spread evenly reach the root of three sigmas. A voxel's spreads are told three times as large as a tile's.
    reach_m = features[:, SPREADS] * np.where(features[:, [FLAT]] > 0, 1, 1 / 3) * np.sqrt(3) * VOXEL_M
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(low, hole, places - reach_m)
    np.maximum.at(high, hole, places + reach_m)
    size, whole = np.log(high - low + 0.005).mean(axis=1), (high - low).min(axis=1) > SMALLEST_M
    beside_large = size - np.quantile(size[whole] if whole.any() else size, LARGE_QUANTILE)

    said = np.bincount(hole, scores[rows, BIG] - scores[rows, SMALL]) / np.bincount(hole)
    big, best = (EVEN + BY_NETWORK * said + BY_SIZE * beside_large > 0)[hole], scores[rows].max(axis=1)
    scores[rows, BIG], scores[rows, SMALL] = best - RULED_OUT * ~big, best - RULED_OUT * big
    return scores
