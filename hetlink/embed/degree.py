"""The degree baseline: a pair is as likely as its two ends are popular in the relation."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.hyperparameters import Config
from hetlink.embed.method import Abilities, Method
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.task import Task
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class DegreeScorer:
    source_degrees: Tensor
    target_degrees: Tensor

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self.source_degrees[sources, None].log1p() + self.target_degrees[targets].log1p()


class Degree(Method[Config]):
    """Counts edges in the graph that it scores. The free setting's graph lacks them, so it keeps those it was given."""

    abilities = Abilities(free_setting=True, cheap_refit=True, unseen_nodes=True)

    def fit(self, task: Task) -> Self:
        self._relations = list(task.train)
        self._edges_outside_graph = dict(task.train) if task.free else {}
        return self

    def scorer(self, graph: HeteroData, relation: EdgeType) -> DegreeScorer:
        edges = self._edges_outside_graph.get(relation, graph[relation].edge_index)
        sources, targets = mirrored(edges, graph[relation].symmetric)
        return DegreeScorer(
            torch.bincount(sources, minlength=graph[relation[0]].num_nodes).float(),
            torch.bincount(targets, minlength=graph[relation[2]].num_nodes).float(),
        )

    def relations_read(self, graph: HeteroData) -> list[EdgeType]:
        return self._relations

    def state_dict(self) -> StateDict:
        return flatten({"relations": self._relations, "edges": self._edges_outside_graph})

    def load_state_dict(self, state: StateDict) -> Self:
        tree = unflatten(state)
        self._relations, self._edges_outside_graph = list(tree["relations"]), tree["edges"]
        return self
