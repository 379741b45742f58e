"""A whole graph as one list of steps out of each node, for searches that cross kinds and relations."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hetlink.graph.edges import grouped
from hetlink.graph.naming import finder_of
from hetlink.graph.near_copies import NearCopies
from hetlink.graph.steps import Step, Steps
from hetlink.schema import EdgeType

DAMPING = 0.4  # the exponent of Hetionet's degree-weighted path count


class Edge(NamedTuple):
    """A known edge, as it is followed from `start` to `end`."""

    start: int
    step: Step
    end: int


class Adjacency:
    """Nodes are numbered through all kinds. Each edge has an entry at either end, and entries are sorted by start.

    Edges of `denials`, which say that something is not so, and edges from a node to itself have no entry.
    """

    def __init__(self, steps: Steps, denials: Collection[EdgeType] = ()) -> None:
        self.steps, self.graph, self.denials = steps, steps.graph, denials
        self.near_copies = NearCopies(steps)
        self.kinds, sizes = list(steps.sizes), list(steps.sizes.values())
        self.first = dict(zip(self.kinds, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.node_count = sum(sizes)
        self._kind_of = np.repeat(np.arange(len(sizes)), sizes)
        self.all_steps = [step for kind in self.kinds for step in steps.between(kind) if step.relation not in denials]

        parts = [self._entries(index, step) for index, step in enumerate(self.all_steps)]
        starts, ends, step_indices, specificity = map(np.concatenate, zip(*parts, strict=True))
        order, self.offsets = grouped(starts, self.node_count)
        self.ends, self.step_indices, self.specificity = ends[order], step_indices[order], specificity[order]

    def node(self, kind: str, position: int) -> int:
        return self.first[kind] + int(position)

    def kind(self, node: int) -> str:
        return self.kinds[self._kind_of[node]]

    def position(self, node: int) -> int:
        return node - self.first[self.kind(node)]

    def name(self, node: int) -> str:
        return self.graph[self.kind(node)].name[self.position(node)]

    def identifier(self, node: int) -> str | int:
        return self.graph[self.kind(node)].identifier[self.position(node)]

    def verb(self, relation: EdgeType) -> str:
        return self.graph[relation].verb or relation[1]

    def find(self, text: str, kind: str) -> list[int]:
        """The nodes of a kind that a name, identifier or synonym stands for."""
        return [self.node(kind, position) for position in finder_of(self.graph, kind).find(text)]

    def of_kinds(self, *kinds: str) -> np.ndarray:
        """A mask of the nodes."""
        return np.isin(self._kind_of, [self.kinds.index(kind) for kind in kinds])

    def entries(self, node: int) -> np.ndarray:
        return np.arange(self.offsets[node], self.offsets[node + 1])

    def entries_of(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries of several nodes, and for each where its start stands in `nodes`."""
        counts = self.offsets[nodes + 1] - self.offsets[nodes]
        owners = np.repeat(np.arange(len(nodes), dtype=np.int32), counts)
        return np.arange(len(owners)) + np.repeat(self.offsets[nodes] - (counts.cumsum() - counts), counts), owners

    def edge(self, start: int, entry: int) -> Edge:
        return Edge(start, self.all_steps[self.step_indices[entry]], int(self.ends[entry]))

    def backward(self, step: Step) -> Step:
        return step if self.graph[step.relation].symmetric else step.backward()

    def turned(self, edge: Edge) -> Edge:
        return Edge(edge.end, self.backward(edge.step), edge.start)

    @cached_property
    def backward_indices(self) -> np.ndarray:
        """For each of `all_steps`, where its reverse stands."""
        indices = {step: index for index, step in enumerate(self.all_steps)}
        return np.array([indices[self.backward(step)] for step in self.all_steps], dtype=int)

    def neighbours(self, node: int, *steps: Step) -> np.ndarray:
        """Where any of these steps leads from a node of their first kind. They may be of denials."""
        return np.unique(np.concatenate([np.empty(0, dtype=int), *(self._row(node, step) for step in steps)]))

    def _row(self, node: int, step: Step) -> np.ndarray:
        matrix, row = self.steps.matrix(step), self.position(node)
        return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]] + self.first[step.end]

    def edges_between(self, start: int, end: int) -> list[Edge]:
        """Those of denials too."""
        steps = self.steps.between(self.kind(start), self.kind(end))
        return [Edge(start, step, end) for step in steps if end in self._row(start, step)]

    def copies_of(self, node: int) -> np.ndarray:
        kind = self.kind(node)
        positions = self.near_copies.of(kind, np.array([self.position(node)]))[0][0]
        return positions[positions >= 0] + self.first[kind]

    def damped(self, step: Step) -> sparse.csr_array:
        """The specificity of one step's edges, by positions within its two kinds."""
        starts, ends, specificity = self._edges(step)
        shape = self.steps.sizes[step.start], self.steps.sizes[step.end]
        return sparse.csr_array((specificity, (starts, ends)), shape=shape)

    def _entries(self, index: int, step: Step) -> tuple[np.ndarray, ...]:
        starts, ends, specificity = self._edges(step)
        indices = np.full(len(starts), index, dtype=np.int32)
        return starts + self.first[step.start], ends + self.first[step.end], indices, specificity

    def _edges(self, step: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An edge is the more specific the fewer edges of its relation its two ends have."""
        starts, ends = self.steps.edges(step).astype(np.int32)
        if step.start == step.end:
            starts, ends = starts[starts != ends], ends[starts != ends]
        start_damping, end_damping = (
            np.bincount(nodes).clip(min=1).astype(np.float32) ** -DAMPING for nodes in (starts, ends)
        )
        return starts, ends, start_damping[starts] * end_damping[ends]
