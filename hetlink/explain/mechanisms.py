"""How a pair might work: paths of two to four steps that pass through no look-alike of either end.

A path's weight is what its first inner node promises, times the root of the strength of the rest. In a graph of
drugs that node is the drug's target, which is the part of a mechanism that the graph can best tell from the rest.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.best_first import STEPS_AFTER_FIRST, PathsTo, WeightedPath, merged
from hetlink.explain.step_weights import learn_step_weights
from hetlink.graph.steps import Step

PRIOR_HOLDERS = 5  # a rate among few nodes is drawn to the usual rate, as if so many more nodes had that


class Mechanism(NamedTuple):
    weight: float
    edges: tuple[Edge, ...]
    sharing: int  # how many of the target's other known partners have the first edge too
    partners: int


class Mechanisms:
    """For pairs of two kinds. `links` are the steps from the one to the other whose known edges are to be learned from.

    Example:
        >>> mechanisms = Mechanisms(adjacency, "Compound", "Disease", [Step(treats, True)])
        >>> best = next(mechanisms.between(ramipril, hypertension), None)
    """

    def __init__(self, adjacency: Adjacency, source_kind: str, target_kind: str, links: Sequence[Step]) -> None:
        self._adjacency, self._links, self._source_kind = adjacency, links, source_kind
        self._needs_own_kinds = not _has_way_round(adjacency, source_kind, target_kind)
        self._of_other_kinds = ~adjacency.of_kinds(source_kind, target_kind)
        known = np.concatenate([np.empty((2, 0), dtype=int), *map(adjacency.steps.edges, links)], axis=1)
        self._is_linked = np.bincount(known[0], minlength=adjacency.steps.sizes[source_kind]) > 0
        known += [[adjacency.first[source_kind]], [adjacency.first[target_kind]]]
        self._weights = learn_step_weights(adjacency, known, self._of_other_kinds | self._needs_own_kinds)
        self._latest: PathsTo | None = None  # a shortlist asks about one target many times
        self._shared = lru_cache(len(adjacency.all_steps))(self._count_shared)
        self._holders: dict[Step, tuple[np.ndarray, np.ndarray]] = {}

    def between(self, source: int, target: int, through: np.ndarray | None = None) -> Iterator[Mechanism]:
        """Best first. `through` is a mask of nodes, one of which each path passes, though it be of an end's kind."""
        adjacency, avoided = self._adjacency, {source}
        if through is not None:
            is_open = self._open_nodes(target) | through
            if through.sum() > 1 and (through & ~self._of_other_kinds).any():
                is_open[np.concatenate([adjacency.copies_of(source), adjacency.copies_of(target)])] = False
            return self._ranked(source, self._paths_to(target, is_open, through), avoided)
        if self._needs_own_kinds:
            avoided.update(self._stand_ins(source, self._links).tolist())
            avoided.update(adjacency.copies_of(source).tolist())
        paths_to = self._latest
        if paths_to is None or paths_to.target != target:
            passed = self._of_other_kinds if self._of_other_kinds.any() else None
            paths_to = self._latest = self._paths_to(target, self._open_nodes(target), passed)
        return self._ranked(source, paths_to, avoided)

    def through_anything(self, source: int, target: int) -> Iterator[Mechanism]:
        """Paths that may pass through look-alikes, for a pair that has no other."""
        return self._ranked(source, self._paths_to(target, np.ones(self._adjacency.node_count, dtype=bool)), {source})

    def _open_nodes(self, target: int) -> np.ndarray:
        """A node of an end's kind is a look-alike. Where all paths need one, only near-copies and stand-ins are."""
        is_open = self._of_other_kinds | self._needs_own_kinds
        if self._needs_own_kinds:
            is_open[self._adjacency.copies_of(target)] = False
            is_open[self._stand_ins(target, list(map(self._adjacency.backward, self._links)))] = False
        return is_open

    def _stand_ins(self, node: int, links: Sequence[Step]) -> np.ndarray:
        """With no third kind, the node's known partners stand in for the other end, if the relation is plain."""
        is_plain = len({step.relation for step in links if step.start == step.end}) <= 1
        return self._adjacency.neighbours(node, *(links if is_plain and not self._of_other_kinds.any() else []))

    def _paths_to(self, target: int, is_open: np.ndarray, through: np.ndarray | None = None) -> PathsTo:
        is_open[target] = False
        return PathsTo(self._adjacency, self._weights, target, is_open, is_open if through is None else through)

    def _ranked(self, source: int, paths_to: PathsTo, avoided: set[int]) -> Iterator[Mechanism]:
        adjacency = self._adjacency
        entries = adjacency.entries(source)
        bounds = paths_to.bounds(adjacency.ends[entries]) * ~np.isin(adjacency.ends[entries], list(avoided))
        entries, bounds = entries[bounds > 0], bounds[bounds > 0]
        partners = adjacency.neighbours(paths_to.target, *map(adjacency.backward, self._links))
        partners = partners[partners != source]
        promise, sharing = self._promise(source, entries, partners)
        first_edges: dict[Edge, int] = {}

        def paths_of(index: int) -> Iterator[WeightedPath]:
            first = adjacency.edge(source, entries[index])
            first_edges[first] = int(sharing[index])
            # Each further path from one first edge counts for less, so that the list shows several ideas.
            for turn, rest in enumerate(paths_to.onward(first.end, frozenset(avoided)), 1):
                yield WeightedPath(promise[index] * np.sqrt(rest.weight) / turn, (first, *rest.edges))

        for weight, edges in merged(promise * np.sqrt(bounds), paths_of):
            yield Mechanism(float(weight), edges, first_edges[edges[0]], len(partners))

    def _promise(self, source: int, entries: np.ndarray, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each first edge promises, and how many of the target's other partners have it too.

        It is the product of its step's weight; the share of the nodes with such an edge that are the target's
        partners; and how few other such edges those nodes have, which tells a drug's target from its enzymes.
        """
        adjacency, first = self._adjacency, self._adjacency.first[self._source_kind]
        promise, sharing = np.zeros(len(entries)), np.zeros(len(entries))
        usual_rate = (len(partners) + 1) / (self._is_linked.sum() + 1)
        for index in np.unique(adjacency.step_indices[entries]):
            step, here = adjacency.all_steps[index], adjacency.step_indices[entries] == index
            ends = adjacency.ends[entries[here]] - adjacency.first[step.end]
            linked_holders, focus = self._holders_by(step)
            sharing[here] = self._shared(step, tuple(partners.tolist()))[ends]
            others = linked_holders[ends] - self._is_linked[source - first]
            rate = (sharing[here] + PRIOR_HOLDERS * usual_rate) / (others + PRIOR_HOLDERS)
            promise[here] = self._weights.first[index] * rate * focus[ends]
        return promise, sharing

    def _count_shared(self, step: Step, partners: tuple[int, ...]) -> np.ndarray:
        """For each node that the step leads to, from how many of the partners."""
        matrix = self._adjacency.steps.matrix(step)
        rows = np.array(partners, dtype=int) - self._adjacency.first[step.start]
        return np.bincount(matrix[rows].indices, minlength=matrix.shape[1])

    def _holders_by(self, step: Step) -> tuple[np.ndarray, np.ndarray]:
        """For each node that the step leads to: its holders with a known link, and its mean share of their edges."""
        if step not in self._holders:
            (starts, ends), size = self._adjacency.steps.edges(step), self._adjacency.steps.sizes[step.end]
            shares = np.bincount(ends, 1 / np.bincount(starts)[starts], size)
            focus = shares / np.bincount(ends, minlength=size).clip(min=1)
            self._holders[step] = np.bincount(ends, self._is_linked[starts], size), focus
        return self._holders[step]


def _has_way_round(adjacency: Adjacency, source_kind: str, target_kind: str) -> bool:
    """Whether a short path can join the two kinds through other kinds alone."""
    joined = {(step.start, step.end) for step in adjacency.all_steps}
    reached = {source_kind}
    for _ in range(STEPS_AFTER_FIRST):
        reached = {end for start, end in joined if start in reached} - {source_kind, target_kind}
        if any((kind, target_kind) in joined for kind in reached):
            return True
    return False
