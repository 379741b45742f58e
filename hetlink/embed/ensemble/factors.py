"""The sparse matrices that features are products of."""

import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.edge_matrices import denied, weighted
from hetlink.embed.ensemble.likeness import NEIGHBOURS, AttributeView, View, neighbours, profiles
from hetlink.embed.ensemble.matrices import Dense, Matrix, Sparse, stored
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.graph.steps import Path, Step
from hetlink.schema import EdgeType


def damping(edges: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """For rows, then columns: one over the root of the degree."""
    return np.maximum(edges.sum(1), 1) ** -0.5, np.maximum(edges.sum(0), 1) ** -0.5


@cached
def _damped_edges(graph: VisibleGraph, step: Step) -> sparse.csr_array:
    """Each edge divided by the root of the degrees at both ends, so that hubs count less."""
    edges = weighted(graph, step).copy()
    rows, columns = damping(edges)
    edges.data *= rows.repeat(np.diff(edges.indptr)) * columns[edges.indices]
    return edges


@cached
def damped(graph: VisibleGraph, relation: EdgeType) -> Matrix:
    return stored(_damped_edges(graph, Step(relation)))


@cached
def detours(graph: VisibleGraph, path: Path, own: Step) -> Sparse | None:
    """The walks of three steps that return to the source or pass the target, and so use an edge between the two.

    They would tell a pair with a parallel edge from one without. Those by `own` join no candidates.
    """
    returns, passes = (
        len(path) == 3 and step != own and step.start == own.start and step.end == own.end
        for step in (path[-1], path[0])
    )
    if not (returns or passes):
        return None
    first, last = _damped_edges(graph, path[0]), _damped_edges(graph, path[2])
    walks = sparse.csr_array(graph.shape, dtype=np.float32)
    if returns:
        round_trips = first * _damped_edges(graph, graph.back(path[1]))
        walks += last * round_trips.sum(1)[:, None]
    if passes:
        walks += first * (_damped_edges(graph, path[1]) * _damped_edges(graph, graph.back(path[2]))).sum(1)
    if returns and passes:
        walks -= round_trips * last
    return Sparse.of(walks)


@cached
def votes(graph: VisibleGraph, step: Step) -> Matrix:
    """A step's edges, undamped."""
    return stored(weighted(graph, step) * graph.edge_scale(step))


@cached
def alike(graph: VisibleGraph, views: tuple[View, ...]) -> Sparse:
    """A weighted mean over each node's neighbours."""
    weights = neighbours(graph, views, NEIGHBOURS).power(2)
    return Sparse.of(sparse.diags_array(1 / (weights.sum(1) + 0.01)) @ weights)


@cached
def closest(graph: VisibleGraph, views: tuple[View, ...]) -> Sparse:
    """A sum over each node's neighbours in which only the very similar count."""
    return Sparse.of(neighbours(graph, views, NEIGHBOURS // 3).power(4))


@cached
def denied_votes(graph: VisibleGraph, own: Step) -> Matrix:
    return stored(denied(graph, own))


@cached
def common_traits(graph: VisibleGraph, source: AttributeView, target: AttributeView) -> tuple[Matrix, Matrix]:
    """The profiles of both ends, less the columns that only one end has."""
    sources, targets = profiles(graph, (source,)), profiles(graph, (target,))
    if isinstance(sources, np.ndarray) or isinstance(targets, np.ndarray):
        return Dense(sources), Dense(targets)
    common = np.union1d(np.intersect1d(sources.indices, targets.indices), [0])  # never empty
    return stored(sources[:, common]), stored(targets[:, common])
