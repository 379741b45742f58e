"""The edges that features may read, and the matrices made from them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from hetlink.embed.task import Task
from hetlink.schema import EdgeType

Step = tuple[EdgeType, bool]  # a relation, and whether it is followed forward
PathKind = tuple[Step, ...]


def end_of(step: Step) -> str:
    (source, _, target), forward = step
    return target if forward else source


@dataclass(frozen=True)
class Recipe:
    """How to make a matrix: `make(graph, paths, *settings)`, which reads only the relations of `paths`."""

    make: Callable[..., Any]
    paths: tuple[PathKind, ...]
    settings: tuple[Hashable, ...] = ()


@dataclass(frozen=True)
class Graph:
    """A task's graph, in which only `visible` edges of the relation to predict exist."""

    task: Task
    relation: EdgeType
    visible: np.ndarray
    usual_count: float  # how many edges of the relation are visible in training
    _lasting: dict[Recipe, Any] = field(default_factory=dict)  # all that does not read the relation
    _passing: dict[Recipe, Any] = field(default_factory=dict)

    def showing(self, edges: np.ndarray) -> "Graph":
        return replace(self, visible=edges, _passing={})

    def made(self, recipe: Recipe) -> Any:
        reads_relation = any(relation == self.relation for path in recipe.paths for relation, _ in path)
        store = self._passing if reads_relation else self._lasting
        if recipe not in store:
            store[recipe] = recipe.make(self, recipe.paths, *recipe.settings)
        return store[recipe]

    def adjacency(self, step: Step) -> sparse.csr_array:
        """Ones where the step leads from a row to a column. No step stays on its node."""
        return self.made(Recipe(_adjacency, ((step,),)))

    def edge_weight(self, step: Step) -> float:
        """What an edge counts for, so that counts keep their scale when the relation gains edges."""
        return min(self.usual_count / max(self.visible.shape[1], 1), 1) if step[0] == self.relation else 1

    def back(self, step: Step) -> Step:
        relation, forward = step
        return relation, bool(self.task.graph[relation].symmetric) or not forward

    def steps_from(self, kind: str) -> list[Step]:
        """The steps that paths may take from a kind, those of the relation to predict first."""
        relations = sorted(self.task.graph.edge_types, key=lambda r: (r != self.relation, r))
        steps = ((r, True) for r in relations if self.task.graph[r].edge_index.shape[1])
        both_ways = dict.fromkeys(way for step in steps for way in (step, self.back(step)))
        return [step for step in both_ways if end_of(self.back(step)) == kind]

    def climbs(self, step: Step) -> bool:
        """Whether the step leads from a class to its parent."""
        (source, _, target), forward = step
        return forward and source == target and self.task.graph[step[0]].hierarchy


def _adjacency(graph: Graph, paths: tuple[PathKind]) -> sparse.csr_array:
    (((relation, forward),),) = paths
    source, _, target = relation
    edges = graph.visible if relation == graph.relation else graph.task.graph[relation].edge_index.numpy()
    if source == target:
        edges = edges[:, edges[0] != edges[1]]
    if graph.task.graph[relation].symmetric:
        edges = np.concatenate([edges, edges[::-1]], axis=1)
    shape = graph.task.graph[source].num_nodes, graph.task.graph[target].num_nodes
    matrix = sparse.csr_array((np.ones(edges.shape[1], dtype=bool), tuple(edges.astype(np.int32))), shape=shape)
    return (matrix if forward else matrix.T.tocsr()).astype(np.float32)
