"""The ensemble as a method."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.ensemble.hiding import FOLDS
from hetlink.embed.ensemble.inference import EnsembleScorer
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.learner import Network, train
from hetlink.embed.ensemble.selection import Effort, select
from hetlink.embed.ensemble.visible import SharedCache, VisibleGraph, adjacency
from hetlink.embed.hyperparameters import Config
from hetlink.embed.method import Abilities, Method
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.task import Task
from hetlink.errors import InputError
from hetlink.schema import EdgeType

INPUTS_JSON = TypeAdapter(Inputs)


@dataclass(frozen=True, kw_only=True)
class EnsembleConfig(Config):
    features: int = 0
    members: int = 0
    epochs: int = 5

    def __post_init__(self) -> None:
        for name in ("features", "members"):
            if getattr(self, name) < 0:
                raise InputError(
                    f"{name} must be above 0, or 0 to suit the relation's size, not {getattr(self, name)}."
                )


@dataclass(frozen=True)
class Learned:
    """All that is kept of one relation. The matrices are made again from the graph that is scored."""

    inputs: Inputs
    network: Network
    usual_count: float  # how many of its edges were visible in training
    free_edges: Tensor | None  # its edges in the free setting, where the graph lacks them


class Ensemble(Method[EnsembleConfig]):
    """Small networks over path counts, neighbours' votes and closed forms.

    Args:
        features: The most features of a pair to keep. With 0, the number suits the relation's size.
        members: Networks to average. With 0, the number suits the relation's size.
        epochs: Passes over the training pairs.

    Example:
        >>> ensemble = Ensemble(seed=0).fit(task)
        >>> ensemble.details["Compound:TREATS_CtD:Disease"]["used"]
    """

    defaults = EnsembleConfig()
    abilities = Abilities(free_setting=True, cheap_refit=True, unseen_nodes=True, evidence=True)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.learned: dict[EdgeType, Learned] = {}
        self._cache = SharedCache()

    def fit(self, task: Task) -> Self:
        config = self.config
        self.learned = {}
        for relation, edges in task.train.items():
            free_edges, usual_count = edges if task.free else None, edges.shape[1] * (1 - 1 / FOLDS)
            graph = VisibleGraph.of(task.graph, relation, free_edges, usual_count, self._cache)
            if not adjacency(graph, graph.own_step()).nnz:
                raise InputError(f"{relation[1]} has no training edge between two different nodes to learn from.")
            effort = Effort.for_relation(graph, features=config.features, members=config.members)
            inputs, examples, left_out = select(graph, task, effort, np.random.default_rng(config.seed))
            network = train(examples, effort.members, config.epochs, torch.Generator().manual_seed(config.seed))
            self.learned[relation] = Learned(inputs, network, usual_count, free_edges)
            self.details[":".join(relation)] = {
                "used": list(map(str, inputs.features)),
                "left_out": {reason: things for reason, things in left_out.items() if things},
                "members": effort.members,
            }
        return self

    def refit(self, task: Task) -> "Ensemble":
        refitted = copy.copy(self)
        refitted.learned = {
            r: Learned(old.inputs, old.network, old.usual_count, task.train[r] if task.free else None)
            for r, old in self.learned.items()
        }
        return refitted

    def scorer(self, graph: HeteroData, relation: EdgeType) -> EnsembleScorer:
        learned = self.learned[relation]
        visible = VisibleGraph.of(graph, relation, learned.free_edges, learned.usual_count, self._cache)
        return EnsembleScorer.of(visible, learned.inputs, learned.network)

    def relations_read(self, graph: HeteroData) -> list[EdgeType]:
        read = {relation for learned in self.learned.values() for relation in learned.inputs.relations()}
        return [relation for relation in graph.edge_types if relation in read]

    def state_dict(self) -> StateDict:
        return flatten(
            {
                relation: {
                    "inputs": INPUTS_JSON.dump_json(learned.inputs).decode(),
                    "network": vars(learned.network),
                    "usual_count": learned.usual_count,
                    "free_edges": learned.free_edges,
                }
                for relation, learned in self.learned.items()
            }
        )

    def load_state_dict(self, state: StateDict) -> Self:
        self.learned = {
            relation: Learned(
                INPUTS_JSON.validate_json(saved["inputs"]),
                Network(**saved["network"]),
                saved["usual_count"],
                saved["free_edges"],
            )
            for relation, saved in unflatten(state).items()
        }
        return self
