"""Matrices that predict a relation from itself or from other views, by a formula rather than by training."""

from functools import reduce
from operator import iadd

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components

from hetlink.embed.ensemble.edge_matrices import adjacency, weighted
from hetlink.embed.ensemble.factors import damped, damping
from hetlink.embed.ensemble.likeness import AttributeView, EdgeView, View, overlaps, profiles
from hetlink.embed.ensemble.matrices import Dense, Matrix, dense_if_faster, stored
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.errors import TrainingError
from hetlink.graph.edges import adjacency_matrix
from hetlink.graph.steps import Step

ANCHORS = 2000  # a ridge regression is on at most this many nodes
RIDGE_CELLS = 1 << 23  # and has at most this many weights
EASE_NODES = 5000  # to invert a matrix of this size takes about two seconds
SPARSE_KERNEL = 0.02  # of its cells filled
MOST_RANK, SPARE_RANK, POWER_ITERATIONS = 192, 10, 3
ROUNDING = 1e-12  # of a squared singular value, beside the largest
CELL_FLOPS = 500  # to fill, copy and scale one weight takes as long as so many operations of a dense product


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
    shares = ((own_share, (EdgeView(own),)), (1 - own_share, views))
    kernel = reduce(iadd, (share * _anchor_cosines(graph, own, of) for share, of in shares if share))
    inverse = _inverse(kernel[nodes], penalty * scales)
    others = kernel.any(1)
    others[nodes] = False
    kernel[others] = kernel[others] @ (inverse * scales)
    kernel[nodes] = _leaving_out(inverse) * scales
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
    factor, failed = lapack.spotrf(matrix.T, overwrite_a=True)  # the transpose is the same matrix, in Fortran's order
    if failed:
        raise TrainingError("A kernel of the ensemble is not positive definite, so it cannot be inverted.")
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
    return overlaps(linked_votes(graph, step).array, slice(None))  # with a view of itself, NumPy does half the work


@cached
def low_rank(graph: VisibleGraph, step: Step, rank: int, smooth: bool) -> tuple[Dense, Dense]:
    """Two thin matrices whose product is near the step's edges or, if `smooth`, its damped paths of three steps."""
    left, values, right = _singular_vectors(graph, step)
    left, values, right = left[:, :rank], values[:rank], right[:rank]
    if smooth:
        left = left * values**3
    else:
        rows, columns = damping(weighted(graph, step))
        left, right = left * values * graph.edge_scale(step) / rows[:, None], right / columns
    first, second = (np.ascontiguousarray(part, dtype=np.float32) for part in (left, right))
    return Dense(first), Dense(second)


@cached
def _singular_vectors(graph: VisibleGraph, step: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By subspace iteration (Halko et al., 2011). Only thin products are taken, and only small matrices decomposed."""
    matrix = dense_if_faster(damped(graph, step.relation).array)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], MOST_RANK + SPARE_RANK), dtype=np.float32)
    for _ in range(POWER_ITERATIONS):
        basis, _, _ = _thin_svd(matrix.T @ (matrix @ basis))
    left, values, rotation = _thin_svd(matrix @ basis)
    return left, values, rotation @ basis.T


def _thin_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the Gram matrix of its few columns. Directions that rounding alone gives are dropped."""
    filled = matrix[matrix.any(axis=1)].astype(np.float64)
    squares, vectors = np.linalg.eigh(filled.T @ filled)
    kept = np.flatnonzero(squares > ROUNDING * squares[-1])[::-1]
    values, vectors = np.sqrt(squares[kept]).astype(np.float32), vectors[:, kept].astype(np.float32)
    return matrix @ (vectors / values), values, vectors.T


def ridge_flops(graph: VisibleGraph, own: Step) -> float:
    count = len(anchors(graph, own))
    return count**3 + graph.data[own.start].num_nodes * count * (count + CELL_FLOPS)


def ease_flops(graph: VisibleGraph, step: Step) -> float:
    count = linked_votes(graph, step).array.shape[0]
    return count**3 + count**2 * CELL_FLOPS


def low_rank_flops(graph: VisibleGraph, step: Step) -> float:
    matrix = adjacency(graph, step)
    return (POWER_ITERATIONS + 1) * MOST_RANK * (8 * MOST_RANK * max(matrix.shape) + 64 * matrix.nnz)
