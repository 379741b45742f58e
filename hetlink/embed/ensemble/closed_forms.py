"""Matrices that predict a relation from itself or from other views, by a formula rather than by training."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components

from hetlink.embed.ensemble.edge_matrices import adjacency, weighted
from hetlink.embed.ensemble.factors import damped, damping
from hetlink.embed.ensemble.likeness import AttributeView, EdgeView, View, overlaps, profiles
from hetlink.embed.ensemble.matrices import Dense, Matrix, stored
from hetlink.embed.ensemble.path_kinds import Step
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.graph.edges import adjacency_matrix

ANCHORS = 2000  # a ridge regression is on at most this many nodes
RIDGE_CELLS = 1 << 23  # and has at most this many weights
EASE_NODES = 5000  # to invert a matrix of this size takes about two seconds
SPARSE_KERNEL = 0.02  # of its cells filled
MOST_RANK = 192


@cached
def anchors(graph: VisibleGraph, step: Step) -> np.ndarray:
    """The nodes with the most edges of a step."""
    degrees = adjacency(graph, step).sum(1)
    count = min(np.count_nonzero(degrees), ANCHORS, RIDGE_CELLS // len(degrees))
    return np.argsort(-degrees, kind="stable")[: max(count, 1)]


@cached
def anchor_votes(graph: VisibleGraph, step: Step) -> Matrix:
    return stored(weighted(graph, step)[anchors(graph, step)] * graph.edge_scale(step))


@cached
def ridge(graph: VisibleGraph, own: Step, views: tuple[View, ...], own_share: float, penalty: float) -> Dense:
    """Weights that predict a node's edges from the anchors' edges, by kernel ridge regression.

    The kernel mixes the cosines under the relation itself and under the other `views`.
    An anchor is predicted from the other anchors, as in EASE, and one with few edges is trusted less.
    """
    nodes = anchors(graph, own)
    degrees = adjacency(graph, own).sum(1)[nodes].clip(min=1)
    scales = np.sqrt(degrees.mean() / degrees)
    kernel = own_share * _anchor_cosines(graph, own, (EdgeView(own),))
    if own_share < 1:
        kernel += (1 - own_share) * _anchor_cosines(graph, own, views)
    inverse = _inverse(kernel[nodes], penalty * scales)
    others = kernel.any(1)
    others[nodes] = False
    kernel[others] = kernel[others] @ inverse
    kernel[nodes] = _leaving_out(inverse)
    kernel *= scales
    return Dense(kernel)


@cached
def _anchor_cosines(graph: VisibleGraph, own: Step, views: tuple[View, ...]) -> np.ndarray:
    cosines = overlaps(profiles(graph, views), anchors(graph, own))
    # Attributes are compared by Tanimoto's coefficient, under which a close match counts for more.
    return cosines / (2 - cosines) if isinstance(views[0], AttributeView) else cosines


def _inverse(kernel: np.ndarray, penalties: np.ndarray | float) -> np.ndarray:
    """Of a kernel with the penalties added to its diagonal, in place. A sparse one is inverted part by part."""
    kernel[np.diag_indices_from(kernel)] += penalties
    is_filled = kernel != 0
    if np.count_nonzero(is_filled) > SPARSE_KERNEL * kernel.size:
        return _cholesky_inverse(kernel)
    rows, columns = np.divmod(np.flatnonzero(is_filled), len(kernel))
    _, parts = connected_components(adjacency_matrix(np.stack([rows, columns]), kernel.shape), directed=False)
    sizes = np.bincount(parts)
    alone = np.flatnonzero(sizes[parts] == 1)
    kernel[alone, alone] = 1 / kernel[alone, alone]
    for part in np.flatnonzero(sizes > 1):
        cells = np.ix_(*[np.flatnonzero(parts == part)] * 2)
        kernel[cells] = _cholesky_inverse(kernel[cells])
    return kernel


def _cholesky_inverse(matrix: np.ndarray) -> np.ndarray:
    factor, _ = lapack.spotrf(matrix.T, overwrite_a=True)  # the transpose is the same matrix, in Fortran's order
    triangle, _ = lapack.spotri(factor, overwrite_c=True)
    np.fill_diagonal(triangle, triangle.diagonal() / 2)
    return np.add(triangle.T, triangle, order="C")


def _leaving_out(inverse: np.ndarray) -> np.ndarray:
    """The weights with which each node is regressed on all the others."""
    weights = inverse / -inverse.diagonal()[:, None]
    np.fill_diagonal(weights, 0)
    return weights


@cached
def linked(graph: VisibleGraph, step: Step) -> Matrix:
    """[nodes, nodes with an edge]: picks the latter."""
    has_edge = adjacency(graph, step).sum(1) > 0
    return stored(sparse.eye_array(len(has_edge), format="csr")[:, has_edge])


@cached
def linked_votes(graph: VisibleGraph, step: Step) -> Matrix:
    return stored(weighted(graph, step)[adjacency(graph, step).sum(1) > 0] * graph.edge_scale(step))


@cached
def ease(graph: VisibleGraph, step: Step, penalty: float) -> Dense:
    """EASE (Steck, 2019) among the nodes with an edge. The penalty is in units of their mean degree."""
    shared = _shared_neighbours(graph, step)
    return Dense(_leaving_out(_inverse(shared.copy(), penalty * shared.diagonal().mean())))


@cached
def _shared_neighbours(graph: VisibleGraph, step: Step) -> np.ndarray:
    edges = linked_votes(graph, step).array
    return overlaps(edges, np.arange(edges.shape[0]))


@cached
def low_rank(graph: VisibleGraph, step: Step, rank: int, smooth: bool) -> tuple[Dense, Dense]:
    """Two thin matrices whose product is near the step's edges or, if `smooth`, its damped paths of three steps."""
    left, values, right = _singular_vectors(graph, step)
    if smooth:
        left = left * values**3
    else:
        rows, columns = damping(weighted(graph, step))
        left, right = left * values * graph.edge_scale(step) / rows[:, None], right / columns
    first, second = (np.ascontiguousarray(part, dtype=np.float32) for part in (left[:, :rank], right[:rank]))
    return Dense(first), Dense(second)


@cached
def _singular_vectors(graph: VisibleGraph, step: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from sklearn.utils.extmath import randomized_svd  # slow to import, and most models do without it

    return randomized_svd(damped(graph, step.relation).array, MOST_RANK, n_iter=3, random_state=0)
