"""The matrices that features are products of. Each function is the `make` of a recipe."""

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from hetlink.embed.ensemble.graph import Graph, PathKind, Recipe
from hetlink.embed.ensemble.products import Dense, Sparse
from hetlink.embed.ensemble.similarity import NEIGHBOURS, neighbours, overlaps, profiles

Paths = tuple[PathKind, ...]

ANCHORS = 2000  # a ridge regression is on at most this many nodes
RIDGE_CELLS = 1 << 23  # and has at most this many weights


def damped(graph: Graph, paths: Paths) -> Sparse:
    """A step whose edges are divided by the root of the degrees at both ends, so that hubs count less."""
    edges = graph.adjacency(paths[0][0])
    left, right = (sparse.diags_array(np.maximum(edges.sum(axis), 1) ** -0.5) for axis in (1, 0))
    return Sparse.of(left @ edges @ right)


def votes(graph: Graph, paths: Paths) -> Sparse:
    """A step whose edges all count the same."""
    step = paths[0][0]
    return Sparse.of(graph.adjacency(step) * graph.edge_weight(step))


def alike(graph: Graph, views: Paths) -> Sparse:
    """A weighted mean over each node's neighbours."""
    weights = neighbours(graph, views, NEIGHBOURS).power(2)
    return Sparse.of(sparse.diags_array(1 / (weights.sum(1) + 0.01)) @ weights)


def closest(graph: Graph, views: Paths) -> Sparse:
    """A sum over each node's neighbours in which only the very similar count."""
    return Sparse.of(neighbours(graph, views, NEIGHBOURS // 3).power(4))


def anchors(graph: Graph, paths: Paths) -> np.ndarray:
    """The nodes with the most edges of a step."""
    degrees = graph.adjacency(paths[0][0]).sum(1)
    count = min(np.count_nonzero(degrees), ANCHORS, RIDGE_CELLS // len(degrees))
    return np.argsort(-degrees, kind="stable")[: max(count, 1)]


def anchor_votes(graph: Graph, paths: Paths) -> Sparse:
    return Sparse.of(graph.made(Recipe(votes, paths)).csr[graph.made(Recipe(anchors, paths))])


def ridge(graph: Graph, views: Paths, own_share: float, strength: float) -> Dense:
    """Weights that predict a node's edges from the anchors' edges, by kernel ridge regression.

    The kernel mixes the cosines under the first view, which is the relation, and under the others.
    An anchor is predicted from the other anchors, as in EASE, and one with few edges is trusted less.
    """
    nodes = graph.made(Recipe(anchors, views[:1]))
    degrees = torch.from_numpy(graph.adjacency(views[0][0]).sum(1)[nodes]).clamp(min=1)
    chosen, scales = torch.from_numpy(nodes), (degrees / degrees.mean()).rsqrt()
    kernel = own_share * graph.made(Recipe(_cosines, views[:1], (0,)))
    if own_share < 1:
        kernel += (1 - own_share) * graph.made(Recipe(_cosines, views, (1,)))
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel[chosen] + strength * scales.diag()))
    others = kernel.any(1).index_fill(0, chosen, False)
    kernel[others] = kernel[others] @ inverse
    kernel[chosen] = (-inverse / inverse.diagonal()[:, None]).fill_diagonal_(0)
    return Dense(kernel.mul_(scales))


def _cosines(graph: Graph, views: Paths, skipped: int) -> torch.Tensor:
    rows = graph.made(Recipe(profiles, views[skipped:]))
    return torch.from_numpy(overlaps(rows, graph.made(Recipe(anchors, views[:1]))))


def basis(graph: Graph, paths: Paths, rank: int) -> Dense:
    """The leading left singular vectors of a damped step."""
    edges = graph.made(Recipe(damped, paths)).csr
    vectors, values, _ = randomized_svd(edges, rank, n_iter=3, random_state=0)
    return Dense(torch.from_numpy(np.ascontiguousarray(vectors * values, dtype=np.float32)))
