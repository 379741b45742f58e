"""The folds of cross-fitting: each hides some training edges, which the features must then find again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.visible import VisibleGraph, adjacency

FOLDS = 10
COLD_SHARE = 0.015  # of the nodes at each end lose all their edges in a fold


@dataclass(frozen=True)
class Fold:
    graph: VisibleGraph  # without the hidden edges
    hidden_edges: sparse.csr_array
    made_cold: tuple[np.ndarray, np.ndarray]  # the sources and the targets that lost every edge of the relation


def draw_folds(graph: VisibleGraph, rng: np.random.Generator) -> Iterator[Fold]:
    """Without end: partition after partition of the edges."""
    edges = graph.edges(graph.relation)
    while True:
        parts = rng.permutation(edges.shape[1]) % FOLDS
        for part in range(min(FOLDS, edges.shape[1])):
            sources, targets = (rng.random(count) < COLD_SHARE for count in graph.shape)
            targets = sources if graph.symmetric else targets
            hidden = (parts == part) | sources[edges[0]] | targets[edges[1]]
            hidden_edges = adjacency(graph.hiding({graph.relation: ~hidden}), graph.own_step())
            yield Fold(graph.hiding({graph.relation: hidden}), hidden_edges, (sources, targets))
