"""Negative pairs for `sage`. They avoid training edges alone, so they say nothing of held-out ones."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch_geometric.data import HeteroData

from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType


class Negatives:
    """Draws pairs of a relation's kinds. A draw that hits one of `edges` is dropped, so fewer may come back."""

    def __init__(self, graph: HeteroData, relation: EdgeType, edges: Tensor, rng: np.random.Generator) -> None:
        source, _, target = relation
        self._shape = (graph[source].num_nodes, graph[target].num_nodes)
        self._same_kind, self._symmetric, self._rng = source == target, graph[relation].symmetric, rng
        self._known = self._sorted_keys(mirrored(edges.cpu().numpy(), self._symmetric))

    def uniform(self, count: int) -> Tensor:
        return self._unknown(self._random(count))

    def corrupted(self, edges: Tensor, copies: int, swapped_share: float) -> Tensor:
        """Copies of the edges with one end replaced: by any node or, in a share of them, by another edge's end.

        Degree alone cannot tell a swapped end from the true one.
        """
        pairs = np.tile(edges.numpy(), copies)
        count = pairs.shape[1]
        swaps, keeps_source = self._rng.random(count) < swapped_share, self._rng.random(count) < 0.5
        others = np.where(swaps, pairs[:, self._rng.permutation(count)], self._random(count))
        return self._unknown(np.where([keeps_source, ~keeps_source], pairs, others))

    def loss(
        self, logits_of: Callable[[Tensor], Tensor], edges: Tensor, copies: int, swapped_share: float = 0.0
    ) -> Tensor:
        """The binary cross-entropy of the edges and their corrupted copies, per edge."""
        edges = mirrored(edges.cpu(), self._symmetric)
        logits = logits_of(torch.cat([edges, self.corrupted(edges, copies, swapped_share)], dim=1))
        count = edges.shape[1]
        return (softplus(-logits[:count]).sum() + softplus(logits[count:]).sum()) / count

    def _random(self, count: int) -> np.ndarray:
        return np.stack([self._rng.integers(size, size=count) for size in self._shape])

    def _sorted_keys(self, pairs: np.ndarray) -> np.ndarray:
        return np.sort(pairs[0] * self._shape[1] + pairs[1])

    def _unknown(self, pairs: np.ndarray) -> Tensor:
        keys = self._sorted_keys(pairs)
        keys = keys[self._known.take(self._known.searchsorted(keys), mode="clip") != keys]
        pairs = np.stack(np.divmod(keys, self._shape[1]))
        return torch.from_numpy(pairs[:, pairs[0] != pairs[1]] if self._same_kind else pairs)
