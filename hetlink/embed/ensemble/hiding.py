"""The folds of cross-fitting: each hides some training edges, which the features must then find again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy import sparse

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.ensemble.edge_matrices import weighted
from hetlink.embed.ensemble.recency import Hidden
from hetlink.embed.ensemble.rules import implied
from hetlink.embed.ensemble.visible import VisibleGraph

FOLDS = 10
COLD_SHARE = 0.015  # of the nodes at each end lose all their edges of the relation in a fold
NEW_SHARE = 0.03  # of those with attributes lose their other edges too


@dataclass(frozen=True)
class Fold:
    graph: VisibleGraph  # without the hidden edges
    hidden_edges: sparse.csr_array  # those to find, with their confidences
    made_cold: list[np.ndarray]  # masks of the sources and of the targets that lost every edge of the relation
    made_new: list[np.ndarray]  # those of them that count as having no edge at all
    from_target: bool  # targets ask for their sources


def draw_folds(
    graph: VisibleGraph, task: ArrayTask, rng: np.random.Generator, cuts: Sequence[Hidden] = ()
) -> Iterator[Fold]:
    """Without end. They hide random edges, or else the `cuts` in turn, and whole nodes if the task's split does."""
    edges, from_target = graph.edges(graph.relation), task.split_kind.endswith("-target")
    new_shares = [NEW_SHARE * bool(graph.attributes.names(kind)) for kind in graph.relation[::2]]
    node_tenths = _tenths(graph.shape[from_target], rng)
    is_implied = _implied_edges(graph, task)
    at_random = ({graph.relation: _closed(graph, mask, is_implied)} for mask in _tenths(edges.shape[1], rng))
    for hidden in cycle(cuts) if cuts else at_random:
        draws = [rng.random(count) for count in graph.shape]
        new = [draw < share for draw, share in zip(draws, new_shares, strict=True)]
        cold = [draw < share + COLD_SHARE for draw, share in zip(draws, new_shares, strict=True)]
        if task.split_kind.startswith(("cold-", "new-")):
            nodes = next(node_tenths)
            cold[from_target] |= nodes
            new[from_target] |= nodes & task.split_kind.startswith("new-")
        if graph.symmetric:
            cold, new = [cold[from_target]] * 2, [new[from_target]] * 2
        own = hidden[graph.relation] | cold[0][edges[0]] | cold[1][edges[1]]
        # An edge that follows from another is no find of its own, unless its node starts from nothing.
        to_find = own & (~is_implied | cold[from_target][edges[int(from_target)]])
        hidden_edges = weighted(graph.hiding({graph.relation: ~to_find}), graph.own_step())
        yield Fold(graph.hiding(hidden | {graph.relation: own}), hidden_edges, cold, new, from_target)


def _implied_edges(graph: VisibleGraph, task: ArrayTask) -> np.ndarray:
    """A mask of the edges that a closed relation would never lack. A random split holds out any edge."""
    every = np.ones(graph.edges(graph.relation).shape[1], dtype=bool)
    return implied(graph, every) if task.final or task.split_kind != "random" else ~every


def _closed(graph: VisibleGraph, drawn: np.ndarray, is_implied: np.ndarray) -> np.ndarray:
    """The drawn edges that no other implies, and the edges that only those imply. So the rest stay closed."""
    if not is_implied.any():
        return drawn
    hidden, kept = drawn & ~is_implied, ~drawn & ~is_implied
    return hidden | (implied(graph, hidden) & ~implied(graph, kept))


def _tenths(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Masks without end: partition after partition."""
    while True:
        parts = rng.permutation(count) % FOLDS
        yield from (parts == part for part in range(min(FOLDS, count)))
