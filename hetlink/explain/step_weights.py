"""Learns from a relation's known edges which steps tell of it, so that no rule has to name a relation."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from hetlink.explain.adjacency import Adjacency

SAMPLED_EDGES = 256
SHUFFLES = 4
LEAST_WEIGHT = 0.02  # of a step that tells nothing, so that a pair with no better path still has one
NOISE = 1.0  # in standard errors. So much of a step's advantage is put down to chance


@dataclass(frozen=True)
class StepWeights:
    """From 0 to 1, for each of `Adjacency.all_steps` as it is taken from the source towards the target."""

    first: np.ndarray
    inner: np.ndarray
    last: np.ndarray


def learn_step_weights(adjacency: Adjacency, known: np.ndarray, is_open: np.ndarray) -> StepWeights:
    """A step weighs as much as the paths that take it are stronger between known pairs than between shuffled ones.

    `known` is [2, n] nodes, and `is_open` a mask of the nodes that paths may pass through. The steps at the two ends
    are judged by the paths of two steps, and then the inner steps by those of three and four.
    """
    equal = np.ones(len(adjacency.all_steps), dtype=np.float32)
    if known.shape[1] <= SHUFFLES:
        return StepWeights(equal, equal, equal)
    sources, targets = known[:, np.random.default_rng(0).permutation(known.shape[1])[:SAMPLED_EDGES]]
    from_sources, from_targets = (_FirstSteps(adjacency, nodes, is_open) for nodes in (sources, targets))
    first = from_sources.weights_against(from_targets.reached(equal))
    from_end = from_targets.weights_against(from_sources.reached(first))
    first = from_sources.weights_against(from_targets.reached(from_end))
    inner = _inner_weights(adjacency, from_sources.reached(first), from_targets.reached(from_end), is_open)
    return StepWeights(first, inner, from_end[adjacency.backward_indices])


class _FirstSteps:
    """The edges from each sampled node to the open nodes."""

    def __init__(self, adjacency: Adjacency, nodes: np.ndarray, is_open: np.ndarray) -> None:
        entries, rows = adjacency.entries_of(nodes)
        kept = is_open[adjacency.ends[entries]]
        self._rows, entries = rows[kept], entries[kept]
        self._ends, self._steps = adjacency.ends[entries], adjacency.step_indices[entries]
        self._specificity = adjacency.specificity[entries]
        self._shape, self._step_count = (len(nodes), adjacency.node_count), len(adjacency.all_steps)

    def reached(self, weights: np.ndarray) -> sparse.csr_array:
        """[sampled nodes, all nodes]."""
        return sparse.csr_array((self._specificity * weights[self._steps], (self._rows, self._ends)), self._shape)

    def weights_against(self, other_ends: sparse.csr_array) -> np.ndarray:
        count = self._shape[0]
        strengths = np.zeros((1 + SHUFFLES, self._step_count, count))
        for shift in range(1 + SHUFFLES if len(self._rows) else 0):
            met = other_ends[(self._rows + shift) % count, self._ends]
            np.add.at(strengths[shift], (self._steps, self._rows), self._specificity * met)
        return _weights(strengths)


def _inner_weights(
    adjacency: Adjacency, from_sources: sparse.csr_array, from_targets: sparse.csr_array, is_open: np.ndarray
) -> np.ndarray:
    """A step is tried between the neighbours of the two ends, and from both to a node that they share."""
    count = from_sources.shape[0]
    strengths = np.zeros((1 + SHUFFLES, len(adjacency.all_steps), count))
    for index, step in enumerate(adjacency.all_steps):
        starts, ends = (
            slice(adjacency.first[kind], adjacency.first[kind] + adjacency.steps.sizes[kind])
            for kind in (step.start, step.end)
        )
        if is_open[starts].any() and is_open[ends].any():
            matrix = adjacency.damped(step)
            onward = from_sources[:, starts] @ matrix
            beyond = from_targets[:, ends] if step.start == step.end else from_targets[:, starts] @ matrix
            strengths[:, index] = _shifted_products(onward, beyond)
    return _weights(np.maximum(strengths, strengths[:, adjacency.backward_indices]))


def _shifted_products(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """[1 + SHUFFLES, rows]: the dot product of each left row with the right row that is so many further on."""
    count = left.shape[0]
    products, dense = np.zeros((1 + SHUFFLES, count)), np.zeros(left.shape[1], dtype=np.float32)
    lefts, rights = (
        [(m.indices[start:stop].astype(np.intp), m.data[start:stop]) for start, stop in pairwise(m.indptr)]
        for m in (left, right)
    )
    for row, (columns, values) in enumerate(lefts):
        dense[columns] = values
        for shift in range(1 + SHUFFLES if len(columns) else 0):
            other_columns, other_values = rights[(row + shift) % count]
            products[shift, row] = dense.take(other_columns) @ other_values
        dense[columns] = 0
    return products


def _weights(strengths: np.ndarray) -> np.ndarray:
    """From [1 + SHUFFLES, steps, pairs], known pairs first. Each pair counts from -1 to 1, so that no hub decides."""
    known, shuffled = strengths[0], strengths[1:]
    advantages = ((known - shuffled) / np.maximum(known + shuffled, np.finfo(float).tiny)).mean(axis=0)
    certain = advantages.mean(axis=1) - NOISE * advantages.std(axis=1) / np.sqrt(advantages.shape[1])
    if certain.max() <= 0:
        return np.ones(len(certain), dtype=np.float32)
    return (certain / certain.max()).clip(min=LEAST_WEIGHT).astype(np.float32)
