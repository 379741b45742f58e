"""The degree baseline: a pair is as likely as its two ends are popular in the relation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.flat_arrays import Arrays, flatten, unflatten
from hetlink.embed.hyperparameters import Config
from hetlink.embed.interface import Abilities, ArrayMethod
from hetlink.evaluate.scorer import Hint, Scorer
from hetlink.graph.edges import mirrored
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class DegreeScorer(Scorer):
    source_degrees: np.ndarray
    target_degrees: np.ndarray

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.log1p(self.source_degrees[sources, None]) + np.log1p(self.target_degrees[targets])

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        return np.log1p(self.source_degrees[pairs[0]]) + np.log1p(self.target_degrees[pairs[1]])

    def hints(self) -> list[Hint]:
        """It needs none, since every source has the targets in one order."""
        return []


class Degree(ArrayMethod[Config]):
    """Counts edges in the graph that it scores. The free setting's graph lacks them, so it keeps those it was given."""

    abilities = Abilities(free_setting=True, cheap_refit=True, unseen_nodes=True, retrieval=True)

    def fit(self, task: ArrayTask) -> Self:
        self._relations = list(task.train)
        self._edges_outside_graph = dict(task.train) if task.free else {}
        return self

    def scorer(self, graph: Graph, relation: EdgeType) -> DegreeScorer:
        edges = self._edges_outside_graph.get(relation, graph[relation].edge_index)
        sources, targets = mirrored(edges, graph[relation].symmetric)
        return DegreeScorer(
            np.bincount(sources, minlength=graph[relation[0]].num_nodes).astype(np.float32),
            np.bincount(targets, minlength=graph[relation[2]].num_nodes).astype(np.float32),
        )

    def relations_read(self, graph: Graph) -> list[EdgeType]:
        return self._relations

    def state_dict(self) -> Arrays:
        return flatten({"relations": self._relations, "edges": self._edges_outside_graph})

    def load_state_dict(self, state: Arrays) -> Self:
        tree = unflatten(state)
        self._relations, self._edges_outside_graph = list(tree["relations"]), tree["edges"]
        return self
