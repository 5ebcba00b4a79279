"""A cloud at ever coarser scales, and who neighbours whom. Nothing here depends on the order of the points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor


@dataclass(frozen=True)
class Neighbours:
    """For each of n centres, its k nearest points from near to far: `index` (n, k), `offset` (n, k, 3) from it."""

    index: Tensor
    offset: Tensor

    def nearest(self, count: int) -> "Neighbours":
        return Neighbours(self.index[:, :count].contiguous(), self.offset[:, :count])

    def gather(self, values: Tensor) -> Tensor:
        """(n, k, channels) of the points' `values`."""
        return values.index_select(0, self.index.flatten()).unflatten(0, self.index.shape)


@dataclass(frozen=True)
class Layer:
    """`places` (n, 3) are about `size_m` apart. `parent` gives each point of the finer layer its voxel in this one."""

    places: np.ndarray
    size_m: float
    parent: Tensor
    device: torch.device

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.places, leafsize=24, balanced_tree=False, compact_nodes=False)

    def around(self, centres: "Layer", count: int) -> Neighbours:
        """The `count` points of this layer nearest each of `centres`. Where it has fewer, the last is repeated."""
        ranks = np.minimum(np.arange(1, count + 1), len(self.places))
        index = torch.from_numpy(self._tree.query(centres.places, ranks.tolist())[1]).to(self.device)
        places, middles = (torch.from_numpy(layer.places).to(self.device) for layer in (self, centres))
        return Neighbours(index, places.index_select(0, index.flatten()).unflatten(0, index.shape) - middles[:, None])


def build_pyramid(places: Tensor, sizes_m: tuple[float, ...]) -> list[Layer]:
    """The points themselves, then for each further size the centroids of the voxels that they fill."""
    layers = [Layer(places.cpu().numpy(), sizes_m[0], torch.empty(0), places.device)]
    for size_m in sizes_m[1:]:
        finer = layers[-1].places
        cells = np.floor(finer / size_m).astype(np.int64)
        cells -= cells.min(axis=0)
        parent = np.unique(np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1), return_inverse=True)[1]
        centroids = np.column_stack([np.bincount(parent, column) for column in finer.T]) / np.bincount(parent)[:, None]
        layers.append(
            Layer(centroids.astype(np.float32), size_m, torch.from_numpy(parent).to(places.device), places.device)
        )
    return layers
