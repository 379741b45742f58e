"""The fitted ensemble of one relation."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.network import Network, compress
from hetlink.embed.ensemble.path_search import SHOWN, strongest_paths
from hetlink.embed.ensemble.products import Products
from hetlink.embed.ensemble.recency import Trend
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.evaluate.scorer import Hint, Scorer
from hetlink.graph.steps import Step
from hetlink.schema import EdgeType, PathKind
from hetlink.threads import in_threads

VALUES_AT_ONCE = 1 << 25  # of listed pairs
TILE = 2048  # listed pairs, whose hidden units stay in the cache
# A run scores all pairs several times. So up to this many are kept, once this share of one end is asked for.
TABLE_CELLS, TABLE_SHARE = 1 << 23, 1 / 4


@dataclass(frozen=True)
class EnsembleScorer(Scorer):
    features: Products
    network: Network
    source_terms: np.ndarray  # [sources, hidden units]
    target_terms: np.ndarray
    paths: tuple[tuple[PathKind, ...], ...]  # the kinds of path behind each feature
    edges: dict[EdgeType, sparse.csr_array]  # of the relations in those paths
    shifts: tuple[np.ndarray, np.ndarray]  # of each source's logits, and of each target's

    @classmethod
    def of(cls, graph: VisibleGraph, inputs: Inputs, network: Network, trend: Trend) -> "EnsembleScorer":
        paths = tuple(tuple(feature.paths(graph)) for feature in inputs.features)
        edges = {step.relation: adjacency(graph, Step(step.relation)) for path in chain(*paths) for step in path}
        terms = network.node_terms(*inputs.degrees(graph))
        return cls(inputs.products(graph), network, *terms, paths, edges, trend.shifts(graph))

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        shape = self.features.shape
        is_much = min(len(sources), len(targets)) >= TABLE_SHARE * min(shape)
        if "_table" in vars(self) or (is_much and math.prod(shape) <= TABLE_CELLS):
            return self._table[np.ix_(sources, targets)]
        return self._scores(sources, targets)

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        if "_table" in vars(self):
            return self._table[pairs[0], pairs[1]]
        scores = np.empty(pairs.shape[1], dtype=np.float32)
        for part in self._parts(pairs):
            scores[part] = self._logits(pairs[:, part])
        return scores + self.shifts[0][pairs[0]] + self.shifts[1][pairs[1]]

    def hints(self) -> list[Hint]:
        return [tuple(factor.oriented.array for factor in chain) for chain in self.features.chains]

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        """Kinds of path, and for each pair the three that raise its score most, by position; -1 for none."""
        kinds = list(dict.fromkeys(chain(*self.paths)))
        found = np.full((pairs.shape[1], SHOWN), -1)
        if kinds:
            for part in self._parts(pairs):
                found[part] = strongest_paths(pairs[:, part], kinds, self._strengths(pairs[:, part], kinds), self.edges)
        return kinds, found

    @cached_property
    def _table(self) -> np.ndarray:
        return self._scores(*map(np.arange, self.features.shape))

    def _scores(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if len(sources) <= len(targets):
            scores = self._rows(self.features, sources, targets, self.source_terms, self.target_terms)
        else:
            scores = self._rows(self.features.reversed(), targets, sources, self.target_terms, self.source_terms).T
        if any(map(np.any, self.shifts)):
            scores += self.shifts[0][sources, None] + self.shifts[1][targets]
        return scores

    def _rows(
        self, features: Products, few: np.ndarray, many: np.ndarray, few_terms: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        scores = np.empty((len(few), len(many)), dtype=np.float32)

        def fill(chunk: slice, values: np.ndarray) -> None:
            if 2 * len(many) < len(terms):  # the network then costs more than a copy of its inputs
                scores[chunk] = self.network.row_logits(values.take(many, axis=1), few_terms[few[chunk]], terms[many])
            else:
                self.network.row_logits(values, few_terms[few[chunk]], terms).take(many, axis=1, out=scores[chunk])

        features.map_rows(few, fill)
        return scores

    def _parts(self, pairs: np.ndarray) -> list[np.ndarray]:
        """Their places, in parts whose features fit in memory. Those of one source stay together."""
        size = VALUES_AT_ONCE // max(len(self.features.chains), 1)
        order = np.argsort(pairs[0], kind="stable")
        return [order[start : start + size] for start in range(0, len(order), size)]

    def _logits(self, pairs: np.ndarray) -> np.ndarray:
        values = self.features.at(pairs)
        return np.concatenate(
            in_threads(lambda tile: self.network.logits(values[:, tile], self._terms(pairs[:, tile])), _tiles(pairs))
        )

    def _terms(self, pairs: np.ndarray) -> np.ndarray:
        return self.source_terms.take(pairs[0], axis=0) + self.target_terms.take(pairs[1], axis=0)

    def _strengths(self, pairs: np.ndarray, kinds: list[PathKind]) -> np.ndarray:
        """What each kind of path adds to the logit: [n, kinds]."""
        membership = np.array([[kind in paths for kind in kinds] for paths in self.paths], dtype=np.float32)
        of_one_kind, values = membership * (membership.sum(1, keepdims=True) == 1), self.features.at(pairs)

        def of_tile(tile: slice) -> np.ndarray:
            inputs = compress(values[:, tile], self.network.gains).T
            contributions = self.network.contributions(self._terms(pairs[:, tile]), inputs)
            # A feature that blends several kinds is shared out by how strongly each shows in its own features.
            presence = np.maximum(inputs, 0) @ of_one_kind + 0.01
            return presence * ((contributions / np.maximum(presence @ membership.T, 0.01)) @ membership)

        return np.concatenate(in_threads(of_tile, _tiles(pairs)))


def _tiles(pairs: np.ndarray) -> list[slice]:
    return [slice(start, start + TILE) for start in range(0, pairs.shape[1], TILE)]
