"""The fitted ensemble of one relation."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.learner import Network, compress
from hetlink.embed.ensemble.path_kinds import Step
from hetlink.embed.ensemble.path_search import SHOWN, strongest_paths
from hetlink.embed.ensemble.products import LANES, Products
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.schema import EdgeType, PathKind

EXPLAINED_AT_ONCE = 1 << 18
# A run scores all pairs several times. So up to this many are kept, once this share of one end is asked for.
TABLE_CELLS, TABLE_SHARE = 1 << 25, 1 / 4


@dataclass(frozen=True)
class EnsembleScorer:
    features: Products
    network: Network
    source_terms: Tensor  # [hidden units, sources]
    target_terms: Tensor
    paths: tuple[tuple[PathKind, ...], ...]  # the kinds of path behind each feature
    edges: dict[EdgeType, sparse.csr_array]  # of the relations in those paths

    @classmethod
    def of(cls, graph: VisibleGraph, inputs: Inputs, network: Network) -> "EnsembleScorer":
        paths = tuple(tuple(feature.paths(graph)) for feature in inputs.features)
        edges = {step.relation: adjacency(graph, Step(step.relation)) for path in chain(*paths) for step in path}
        return cls(inputs.products(graph), network, *network.node_terms(*inputs.degrees(graph)), paths, edges)

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        shape = self.features.shape
        is_much = min(len(sources), len(targets)) >= TABLE_SHARE * min(shape)
        if "_table" in vars(self) or (is_much and math.prod(shape) <= TABLE_CELLS):
            return self._table[sources[:, None], targets]
        return self._scores(sources, targets)

    @cached_property
    def _table(self) -> Tensor:
        return self._scores(*map(torch.arange, self.features.shape))

    def _scores(self, sources: Tensor, targets: Tensor) -> Tensor:
        if len(sources) <= len(targets):
            return self._block(self.features, sources, targets, self.source_terms, self.target_terms)
        return self._block(self.features.reversed(), targets, sources, self.target_terms, self.source_terms).T

    def _block(self, features: Products, few: Tensor, many: Tensor, few_terms: Tensor, terms: Tensor) -> Tensor:
        scores = torch.empty(len(few), len(many))
        for chunk, values in features.rows(few):
            count = chunk.stop - chunk.start
            near_terms = pad(few_terms[:, few[chunk]], (0, LANES - count))
            if 2 * len(many) < terms.shape[1]:  # the network then costs more than a copy of its inputs
                logits = self.network.logits(values.index_select(1, many), terms[:, many], near_terms)
            else:
                logits = self.network.logits(values, terms, near_terms).index_select(0, many)
            scores[chunk] = logits.T[:count]
        return scores

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        """Kinds of path, and for each pair the three that raise its score most, by position; -1 for none."""
        kinds = list(dict.fromkeys(chain(*self.paths)))
        found = np.full((pairs.shape[1], SHOWN), -1)
        if not (kinds and pairs.size):
            return kinds, found
        membership = torch.tensor([[kind in paths for kind in kinds] for paths in self.paths]).float()
        order = np.argsort(pairs[0], kind="stable")
        for start in range(0, len(order), EXPLAINED_AT_ONCE):
            part = order[start : start + EXPLAINED_AT_ONCE]
            asked = torch.from_numpy(pairs[:, part]).long()
            tiles = zip(asked.split(2048, dim=1), self.features.at(asked).split(2048, dim=1), strict=True)
            strengths = torch.cat([self._strengths(*tile, membership) for tile in tiles])
            found[part] = strongest_paths(asked.numpy(), kinds, strengths.numpy(), self.edges)
        return kinds, found

    def _strengths(self, pairs: Tensor, values: Tensor, membership: Tensor) -> Tensor:
        """What each kind of path adds to the logit: [n, kinds]. `membership` is [features, kinds]."""
        inputs = compress(values, self.network.gains)
        node_terms = self.source_terms[:, pairs[0]] + self.target_terms[:, pairs[1]]
        contributions = self.network.contributions(node_terms, inputs).T
        # A feature that blends several kinds is shared out by how strongly each shows in its own features.
        presence = inputs.T.relu() @ (membership * (membership.sum(1, keepdim=True) == 1)) + 0.01
        return presence * ((contributions / (presence @ membership.T).clamp(min=0.01)) @ membership)
