"""A step's edges as a matrix, with or without their confidence."""

import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.errors import InputError
from hetlink.graph.edges import adjacency_matrix, mirrored
from hetlink.graph.steps import Step
from hetlink.schema import EdgeType


@cached
def adjacency(graph: VisibleGraph, step: Step) -> sparse.csr_array:
    """Ones where the step leads from a row to a column."""
    if not step.forward:
        return adjacency(graph, Step(step.relation)).T.tocsr()
    shape = graph.data[step.start].num_nodes, graph.data[step.end].num_nodes
    return adjacency_matrix(graph.pairs(step), shape).astype(np.float32)


def degrees(graph: VisibleGraph, step: Step) -> np.ndarray:
    return np.bincount(graph.pairs(step)[0], minlength=graph.data[step.start].num_nodes)


@cached
def weighted(graph: VisibleGraph, step: Step) -> sparse.csr_array:
    """The adjacency matrix with each edge's confidence in place of its one, if its relation has any."""
    if not step.forward:
        return weighted(graph, Step(step.relation)).T.tocsr()
    ones, weights = adjacency(graph, step), _confidences(graph, step.relation)
    if weights is None:
        return ones
    visible = weights[~graph.hidden[step.relation]] if step.relation in graph.hidden else weights
    matrix = sparse.csr_array((visible, tuple(graph.edges(step.relation).astype(np.int32))), shape=ones.shape)
    return ones * (matrix.maximum(matrix.T) if graph.data[step.relation].symmetric else matrix)


def _confidences(graph: VisibleGraph, relation: EdgeType) -> np.ndarray | None:
    """Scaled to a mean of 1, which an edge without one gets too."""
    values = graph.data[relation].get("attributes", {}).get(graph.weight, ())
    weights = np.array([np.nan if value is None else _confidence(value, relation, graph.weight) for value in values])
    return np.nan_to_num(weights / np.nanmean(weights), nan=1).astype(np.float32) if np.nansum(weights) else None


def _confidence(value: object, relation: EdgeType, name: str | None) -> float:
    try:
        if 0 <= (number := float(value)) < np.inf:  # type: ignore[arg-type]
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"A {relation[1]} edge has {value!r} as its {name!r}. A weight is a number of at least 0.")


@cached
def denied(graph: VisibleGraph, own: Step) -> sparse.csr_array:
    """Ones at the known negatives of the relation to predict, from the end that `own` starts at."""
    shape = adjacency(graph, own).shape
    pairs = np.empty((2, 0)) if graph.known_negatives is None else graph.known_negatives
    return adjacency_matrix(mirrored(pairs if own.forward else pairs[::-1], graph.symmetric), shape).astype(np.float32)
