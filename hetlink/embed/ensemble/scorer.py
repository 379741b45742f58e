"""The fitted ensemble of one relation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.ensemble.evidence import SHOWN, strongest_paths
from hetlink.embed.ensemble.features import Feature, degrees, products
from hetlink.embed.ensemble.graph import Graph, PathKind
from hetlink.embed.ensemble.network import Network
from hetlink.embed.ensemble.products import Products, Sparse
from hetlink.schema import EdgeType

TILE_VALUES = 1 << 17  # hidden units that a core's cache holds
EXPLAINED_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class EnsembleScorer:
    features: Products
    network: Network
    source_terms: Tensor  # [hidden units, sources]
    target_terms: Tensor
    paths: tuple[PathKind, ...]  # the kind of path behind each feature; empty where there is none
    edges: tuple[tuple[EdgeType, Sparse], ...]  # of the relations in those paths

    @classmethod
    def of(cls, graph: Graph, features: Sequence[Feature], network: Network) -> "EnsembleScorer":
        paths = tuple(feature.path for feature in features)
        relations = sorted({relation for path in paths for relation, _ in path})
        edges = tuple((relation, Sparse.of(graph.adjacency((relation, True)))) for relation in relations)
        return cls(products(graph, features), network, *network.node_terms(*degrees(graph)), paths, edges)

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        if len(sources) <= len(targets):
            return self._block(self.features, sources, targets, self.source_terms, self.target_terms)
        return self._block(self.features.reversed(), targets, sources, self.target_terms, self.source_terms).T

    def _block(self, features: Products, few: Tensor, many: Tensor, few_terms: Tensor, terms: Tensor) -> Tensor:
        scores = torch.empty(len(few), len(many))
        in_order = torch.equal(many, torch.arange(len(many)))
        for chunk, values in features.rows(few):
            near = few_terms[:, None, few[chunk]]
            size = max(TILE_VALUES * torch.get_num_threads() // near.numel(), 1)
            for start in range(0, len(many), size):
                tile = slice(start, min(start + size, len(many)))
                nodes = tile if in_order else many[tile]
                logits = self.network.logits((near + terms[:, nodes, None]).flatten(1), values[:, nodes].flatten(1))
                scores[chunk, tile] = logits.view(-1, near.shape[2]).T
        return scores

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        """Kinds of path, and for each pair the three that raise its score most, by position; -1 for none."""
        kinds = list(dict.fromkeys(filter(None, self.paths)))
        found = np.full((pairs.shape[1], SHOWN), -1)
        if not (kinds and pairs.size):
            return kinds, found
        membership = torch.tensor([[path == kind for kind in kinds] for path in self.paths]).float()
        order = np.argsort(pairs[0], kind="stable")
        for start in range(0, len(order), EXPLAINED_AT_ONCE):
            part = order[start : start + EXPLAINED_AT_ONCE]
            asked = torch.from_numpy(pairs[:, part]).long()
            tiles = zip(asked.split(2048, dim=1), self.features.at(asked).split(2048, dim=1), strict=True)
            strengths = torch.cat([self._contributions(*tile).T @ membership for tile in tiles])
            found[part] = strongest_paths(asked.numpy(), kinds, strengths.numpy(), dict(self.edges))
        return kinds, found

    def _contributions(self, pairs: Tensor, values: Tensor) -> Tensor:
        return self.network.contributions(self.source_terms[:, pairs[0]] + self.target_terms[:, pairs[1]], values)
