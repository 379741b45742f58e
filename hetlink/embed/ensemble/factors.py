"""The matrices that features are products of."""

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from hetlink.embed.ensemble.likeness import NEIGHBOURS, View, neighbours, overlaps, profiles
from hetlink.embed.ensemble.products import Dense, Sparse
from hetlink.embed.ensemble.visible import Step, VisibleGraph, adjacency, cached
from hetlink.schema import EdgeType

ANCHORS = 2000  # a ridge regression is on at most this many nodes
RIDGE_CELLS = 1 << 23  # and has at most this many weights


@cached
def damped(graph: VisibleGraph, relation: EdgeType) -> Sparse:
    """Each edge divided by the root of the degrees at both ends, so that hubs count less."""
    edges = adjacency(graph, Step(relation))
    left, right = (sparse.diags_array(np.maximum(edges.sum(axis), 1) ** -0.5) for axis in (1, 0))
    return Sparse.of(left @ edges @ right)


@cached
def votes(graph: VisibleGraph, step: Step) -> Sparse:
    """A step whose edges all count the same."""
    return Sparse.of(adjacency(graph, step) * graph.edge_scale(step))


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
def anchors(graph: VisibleGraph, step: Step) -> np.ndarray:
    """The nodes with the most edges of a step."""
    degrees = adjacency(graph, step).sum(1)
    count = min(np.count_nonzero(degrees), ANCHORS, RIDGE_CELLS // len(degrees))
    return np.argsort(-degrees, kind="stable")[: max(count, 1)]


@cached
def anchor_votes(graph: VisibleGraph, step: Step) -> Sparse:
    return Sparse.of(votes(graph, step).csr[anchors(graph, step)])


@cached
def ridge(graph: VisibleGraph, own: Step, views: tuple[View, ...], own_share: float, penalty: float) -> Dense:
    """Weights that predict a node's edges from the anchors' edges, by kernel ridge regression.

    The kernel mixes the cosines under the relation itself and under the other `views`.
    An anchor is predicted from the other anchors, as in EASE, and one with few edges is trusted less.
    """
    nodes = anchors(graph, own)
    degrees = torch.from_numpy(adjacency(graph, own).sum(1)[nodes]).clamp(min=1)
    chosen, scales = torch.from_numpy(nodes), (degrees / degrees.mean()).rsqrt()
    kernel = own_share * _anchor_cosines(graph, own, (View(own),))
    if own_share < 1:
        kernel += (1 - own_share) * _anchor_cosines(graph, own, views)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel[chosen] + penalty * scales.diag()))
    others = kernel.any(1).index_fill(0, chosen, False)
    kernel[others] = kernel[others] @ inverse
    kernel[chosen] = (-inverse / inverse.diagonal()[:, None]).fill_diagonal_(0)
    return Dense(kernel.mul_(scales))


@cached
def _anchor_cosines(graph: VisibleGraph, own: Step, views: tuple[View, ...]) -> torch.Tensor:
    return torch.from_numpy(overlaps(profiles(graph, views), anchors(graph, own)))


@cached
def basis(graph: VisibleGraph, relation: EdgeType, rank: int) -> Dense:
    """The leading left singular vectors of a damped relation."""
    vectors, values, _ = randomized_svd(damped(graph, relation).csr, rank, n_iter=3, random_state=0)
    return Dense(torch.from_numpy(np.ascontiguousarray(vectors * values, dtype=np.float32)))
