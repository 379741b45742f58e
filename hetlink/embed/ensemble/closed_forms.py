"""Matrices that predict a relation from itself or from other views, by a formula rather than by training."""

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from hetlink.embed.ensemble.edge_matrices import adjacency, weighted
from hetlink.embed.ensemble.factors import damped, damping
from hetlink.embed.ensemble.likeness import AttributeView, EdgeView, View, overlaps, profiles
from hetlink.embed.ensemble.path_kinds import Step
from hetlink.embed.ensemble.products import Dense, Matrix, stored
from hetlink.embed.ensemble.visible import VisibleGraph, cached

ANCHORS = 2000  # a ridge regression is on at most this many nodes
RIDGE_CELLS = 1 << 23  # and has at most this many weights
EASE_NODES = 5000  # to invert a matrix of this size takes about two seconds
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
    degrees = torch.from_numpy(adjacency(graph, own).sum(1)[nodes]).clamp(min=1)
    chosen, scales = torch.from_numpy(nodes), (degrees / degrees.mean()).rsqrt()
    kernel = own_share * _anchor_cosines(graph, own, (EdgeView(own),))
    if own_share < 1:
        kernel += (1 - own_share) * _anchor_cosines(graph, own, views)
    inverse = _inverse(kernel[chosen], penalty * scales)
    others = kernel.any(1).index_fill(0, chosen, False)
    kernel[others] = kernel[others] @ inverse
    kernel[chosen] = _leaving_out(inverse)
    return Dense(kernel.mul_(scales))


@cached
def _anchor_cosines(graph: VisibleGraph, own: Step, views: tuple[View, ...]) -> Tensor:
    cosines = torch.from_numpy(overlaps(profiles(graph, views), anchors(graph, own)))
    # Attributes are compared by Tanimoto's coefficient, under which a close match counts for more.
    return cosines / (2 - cosines) if isinstance(views[0], AttributeView) else cosines


def _inverse(kernel: Tensor, penalties: Tensor | float) -> Tensor:
    """Of a kernel with the penalties added to its diagonal, in place."""
    kernel.diagonal().add_(penalties)
    return torch.cholesky_inverse(torch.linalg.cholesky(kernel))


def _leaving_out(inverse: Tensor) -> Tensor:
    """The weights with which each node is regressed on all the others."""
    return (inverse / -inverse.diagonal()[:, None]).fill_diagonal_(0)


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
    return Dense(_leaving_out(_inverse(shared.clone(), penalty * shared.diagonal().mean().item())))


@cached
def _shared_neighbours(graph: VisibleGraph, step: Step) -> Tensor:
    edges = linked_votes(graph, step)
    if isinstance(edges, Dense):
        return edges.values @ edges.values.T
    return torch.from_numpy(overlaps(edges.csr, np.arange(edges.csr.shape[0])))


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
    return Dense(torch.from_numpy(first)), Dense(torch.from_numpy(second))


@cached
def _singular_vectors(graph: VisibleGraph, step: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix = damped(graph, step.relation)
    return randomized_svd(
        matrix.values.numpy() if isinstance(matrix, Dense) else matrix.csr, MOST_RANK, n_iter=3, random_state=0
    )
