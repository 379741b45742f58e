"""A graph's relations as sparse matrices that can be followed in either direction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hetlink.graph.edges import adjacency_matrix, mirrored
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType


class Step(NamedTuple):
    """One step of a path: a relation, followed forward or backward."""

    relation: EdgeType
    forward: bool = True

    @property
    def start(self) -> str:
        return self.relation[0 if self.forward else 2]

    @property
    def end(self) -> str:
        return self.relation[2 if self.forward else 0]

    def backward(self) -> "Step":
        return Step(self.relation, not self.forward)

    def __str__(self) -> str:
        return describe_path((self,))


Path = tuple[Step, ...]  # a kind of path


def describe_path(path: Path) -> str:
    """Such as `Drug -binds-> Gene <-involves- Disease`, by the relations' types."""
    arrows = (("-{}-> {}" if step.forward else "<-{}- {}").format(step.relation[1], step.end) for step in path)
    return " ".join([path[0].start, *arrows])


class Steps:
    """The steps of a graph. `known` replaces the edges of some relations. Matrices are built when first used."""

    def __init__(self, graph: Graph, known: Mapping[EdgeType, np.ndarray] | None = None) -> None:
        self.graph = graph
        self.sizes = {kind: graph[kind].num_nodes for kind in graph.node_types}
        edges = {relation: graph[relation].edge_index for relation in graph.edge_types} | dict(known or {})
        self._edges = {r: mirrored(pairs, graph[r].symmetric) for r, pairs in edges.items()}
        self._between: dict[tuple[str, str | None], tuple[Step, ...]] = {}
        for relation, pairs in edges.items():
            ways = [True] if graph[relation].symmetric else [True, False]
            for step in (Step(relation, forward) for forward in ways if pairs.size):
                for ends in ((step.start, step.end), (step.start, None)):
                    self._between[ends] = (*self._between.get(ends, ()), step)
        self._matrices: dict[tuple[Step, ...], sparse.csr_array] = {}
        self._fan_outs: dict[Step, float] = {}

    def between(self, start: str, end: str | None = None) -> tuple[Step, ...]:
        """The steps that lead from one kind to another, or to any."""
        return self._between.get((start, end), ())

    def edges(self, step: Step) -> np.ndarray:
        return self._edges[step.relation][:: 1 if step.forward else -1]

    def matrix(self, *steps: Step) -> sparse.csr_array:
        """The adjacency matrices, side by side, of steps between the same two kinds."""
        if steps not in self._matrices:
            rows, width = self.sizes[steps[0].start], self.sizes[steps[0].end]
            if len(steps) == 1:
                self._matrices[steps] = adjacency_matrix(self.edges(steps[0]), (rows, width))
            else:
                self._matrices[steps] = sparse.hstack([self.matrix(step) for step in steps], format="csr")
        return self._matrices[steps]

    def fan_out(self, step: Step) -> float:
        """The mean number of nodes that the step leads to, from a node that has it."""
        if step not in self._fan_outs:
            starts = self.edges(step)[0]
            self._fan_outs[step] = len(starts) / np.count_nonzero(np.bincount(starts))
        return self._fan_outs[step]
