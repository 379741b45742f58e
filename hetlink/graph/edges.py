"""Edges as [2, n] positions within their source kind and their target kind."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from hetlink.graph.in_memory import AnyGraph
from hetlink.schema import EdgeType

Pairs = TypeVar("Pairs", bound=Any)  # an array or a tensor


def mirrored(edges: Pairs, symmetric: bool = True) -> Pairs:
    """The edges and then, if their relation is symmetric, each of them reversed."""
    return edges[[0, 1, 1, 0]].reshape(2, 2 * edges.shape[1]) if symmetric else edges


def adjacency_matrix(edges: Pairs, shape: tuple[int, int]) -> sparse.csr_array:
    """A boolean matrix that is true at each edge, however often it is listed."""
    sources, targets = np.asarray(edges, dtype=np.int32)
    return sparse.csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=shape)


def grouped(nodes: np.ndarray, node_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The stable order that sorts `nodes`, and where each node starts in it. A sparse matrix finds both by counting."""
    places = np.arange(len(nodes), dtype=np.int32)
    matrix = adjacency_matrix(np.stack([nodes, places], dtype=np.int32), (node_count, len(nodes)))
    return matrix.indices, matrix.indptr.astype(np.int64)


def joins(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether a boolean matrix is true at each of these places."""
    return matrix[rows, columns] if len(rows) else np.zeros(0, dtype=bool)


def has_edge(graph: AnyGraph, kind: str, relations: Iterable[EdgeType]) -> np.ndarray:
    """A mask of the kind's nodes that have an edge in any of these relations."""
    found = np.zeros(graph[kind].num_nodes, dtype=bool)
    for relation in relations:
        found[np.asarray(graph[relation].edge_index)[[end == kind for end in relation[::2]]]] = True
    return found
