"""Yields the simple paths to one node, strongest first, without listing the others.

A path's strength is the product of its edges' specificities and step weights. A bound on what each node can still
reach guides the search, so time and memory follow the edges near the two ends and not the number of paths.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.step_weights import StepWeights

STEPS_AFTER_FIRST = 3
MOST_INNER_STRENGTH = 0.25  # so that a detour costs something, even through nodes that have no other edge


class WeightedPath(NamedTuple):
    weight: float
    edges: tuple[Edge, ...]


def merged(bounds: np.ndarray, paths_of: Callable[[int], Iterator[WeightedPath]]) -> Iterator[WeightedPath]:
    """Merge lists that each descend from their bound. A list is begun only once it may hold the next path."""
    heap: list[tuple[float, int, WeightedPath, Iterator[WeightedPath]]] = []

    def advance(index: int, paths: Iterator[WeightedPath]) -> None:
        if path := next(paths, None):
            heapq.heappush(heap, (-path.weight, index, path, paths))

    def down_to(least: float) -> Iterator[WeightedPath]:
        while heap and -heap[0][0] >= least:
            _, index, path, paths = heapq.heappop(heap)
            yield path
            advance(index, paths)

    for index in np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds)].tolist():
        yield from down_to(bounds[index])
        advance(index, paths_of(index))
    yield from down_to(0)


class PathsTo:
    """The paths to `target` whose inner nodes are all in the mask `is_open`, and at least one of them in `through`."""

    def __init__(
        self, adjacency: Adjacency, weights: StepWeights, target: int, is_open: np.ndarray, through: np.ndarray
    ) -> None:
        self._adjacency, self._weights, self.target = adjacency, weights, target
        self._is_open, self._through = is_open, through
        # A shortlist's sources share their hubs, so each node's bound as a first inner node is kept.
        self._first_bounds, self._is_bounded = np.zeros(adjacency.node_count), np.zeros(adjacency.node_count, bool)
        arrival = np.zeros(adjacency.node_count)
        entries = adjacency.entries(target)
        last_weights = weights.last[adjacency.backward_indices[adjacency.step_indices[entries]]]
        np.maximum.at(arrival, adjacency.ends[entries], last_weights * adjacency.specificity[entries].astype(float))
        arrival *= is_open
        # By the steps that are left, and by whether the path has yet to pass `through`.
        self._bounds = {(1, False): arrival, (1, True): arrival * through}
        self._bounds[2, False] = self._one_step_further(arrival)
        self._bounds[2, True] = self._bounds[2, False]
        if (is_open & ~through).any():
            further = self._one_step_further(self._bounds[1, True])
            self._bounds[2, True] = np.where(through, self._bounds[2, False], further)

    def bounds(self, nodes: np.ndarray) -> np.ndarray:
        """The most that a path can weigh from each of these nodes on, if it is the path's first inner node."""
        new = nodes[self._is_open[nodes] & ~self._is_bounded[nodes]]
        for must_pass in (False, True):
            starts = new[self._through[new] != must_pass]
            entries, owners = self._adjacency.entries_of(starts)
            beyond = self._bounds[STEPS_AFTER_FIRST - 1, must_pass][self._adjacency.ends[entries]]
            leads_on = np.flatnonzero(beyond > 0)
            self._first_bounds[starts] = 0 if must_pass else self._bounds[1, False][starts]
            reach = self._inner_strengths(entries[leads_on]) * beyond[leads_on]
            np.maximum.at(self._first_bounds, starts[owners[leads_on]], reach)
        self._is_bounded[new] = True
        return self._first_bounds[nodes]

    def onward(
        self, node: int, avoided: frozenset[int], steps_left: int = STEPS_AFTER_FIRST, must_pass: bool = True
    ) -> Iterator[WeightedPath]:
        """The paths from an inner node on, which keep off the nodes `avoided`."""
        must_pass, entries = must_pass and not self._through[node], self._adjacency.entries(node)
        strengths, bounds = self._reach(entries, steps_left, must_pass)

        def paths_of(index: int) -> Iterator[WeightedPath]:
            edge = self._adjacency.edge(node, entries[index])
            if edge.end == self.target:
                yield WeightedPath(strengths[index], (edge,))
            elif edge.end not in avoided:
                for rest in self.onward(edge.end, avoided | {node}, steps_left - 1, must_pass):
                    yield WeightedPath(strengths[index] * rest.weight, (edge, *rest.edges))

        return merged(bounds, paths_of)

    def _reach(self, entries: np.ndarray, steps_left: int, must_pass: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's own strength, and the most that a path can weigh which begins with it."""
        ends, steps = self._adjacency.ends[entries], self._adjacency.step_indices[entries]
        arrives = ends == self.target
        arriving = self._weights.last[steps] * self._adjacency.specificity[entries].astype(float)
        strengths = np.where(arrives, arriving, self._inner_strengths(entries))
        beyond = self._bounds[steps_left - 1, must_pass][ends] if steps_left > 1 else 0
        return strengths, strengths * np.where(arrives, not must_pass, beyond)

    def _one_step_further(self, bounds: np.ndarray) -> np.ndarray:
        """An inner step weighs the same both ways, so it is taken backward from the nodes that have a bound."""
        adjacency, reached, further = self._adjacency, np.flatnonzero(bounds > 0), bounds.copy()
        entries, owners = adjacency.entries_of(reached)
        np.maximum.at(further, adjacency.ends[entries], self._inner_strengths(entries) * bounds[reached][owners])
        return further * self._is_open

    def _inner_strengths(self, entries: np.ndarray) -> np.ndarray:
        weights = self._weights.inner[self._adjacency.step_indices[entries]]
        return np.minimum(weights * self._adjacency.specificity[entries].astype(float), MOST_INNER_STRENGTH)
