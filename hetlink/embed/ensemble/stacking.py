"""The ensemble as a method."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.attributes import NodeAttributes
from hetlink.embed.ensemble.catalogue import catalogue
from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.hiding import FOLDS
from hetlink.embed.ensemble.inference import EnsembleScorer
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.learner import train
from hetlink.embed.ensemble.network import Network
from hetlink.embed.ensemble.recency import Trend, cuts_by_date
from hetlink.embed.ensemble.selection import CrossFitting, Effort, select
from hetlink.embed.ensemble.visible import SharedCache, VisibleGraph
from hetlink.embed.flat_arrays import Arrays, flatten, unflatten
from hetlink.embed.hyperparameters import Config
from hetlink.embed.interface import Abilities, ArrayMethod
from hetlink.errors import InputError
from hetlink.graph.in_memory import Graph
from hetlink.progress import track
from hetlink.schema import EdgeType

INPUTS_JSON = TypeAdapter(Inputs)


@dataclass(frozen=True, kw_only=True)
class EnsembleConfig(Config):
    features: int = 0
    members: int = 0
    epochs: int = 5
    text_encoder: str = ""

    def __post_init__(self) -> None:
        for name in ("features", "members"):
            if getattr(self, name) < 0:
                raise InputError(
                    f"{name} must be above 0, or 0 to suit the relation's size, not {getattr(self, name)}."
                )


@dataclass(frozen=True)
class KnownPairs:
    """What the features of a relation need of its task, and cannot find in the graph that is scored."""

    usual_count: float  # how many of its edges were visible in training
    free_edges: np.ndarray | None  # its edges in the free setting
    negatives: np.ndarray | None

    @classmethod
    def of(cls, task: ArrayTask, relation: EdgeType) -> "KnownPairs":
        edges = task.train[relation]
        return cls(edges.shape[1] * (1 - 1 / FOLDS), edges if task.free else None, task.known_negatives.get(relation))


@dataclass(frozen=True)
class Learned:
    """All that is kept of one relation. The matrices are made again from the graph that is scored."""

    inputs: Inputs
    network: Network
    known: KnownPairs
    trend: Trend


class Ensemble(ArrayMethod[EnsembleConfig]):
    """Small networks over path counts, neighbours' votes and closed forms.

    Args:
        features: The most features of a pair to keep. With 0, the number suits the relation's size.
        members: Networks to average. With 0, the number suits the relation's size.
        epochs: Passes over the training pairs.
        text_encoder: A sentence encoder's name or folder, for text among the task's `features`.

    Example:
        >>> ensemble = Ensemble(seed=0).fit(task)
        >>> ensemble.details["Compound:TREATS_CtD:Disease"]["used"]
    """

    defaults = EnsembleConfig()
    abilities = Abilities(
        free_setting=True,
        cheap_refit=True,
        unseen_nodes=True,
        attributes=True,
        edge_weights=True,
        evidence=True,
        retrieval=True,
    )

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.learned: dict[EdgeType, Learned] = {}
        self._attributes, self._cache = NodeAttributes(), SharedCache()
        self._weight: str | None = None

    def fit(self, task: ArrayTask) -> Self:
        self._attributes = NodeAttributes.of(task.graph, task.features, self.config.text_encoder)
        self._weight, self._cache, self.details = task.weight, SharedCache(), {}
        self.learned = {relation: self._learn(task, relation) for relation in track(task.train, "Relations")}
        if self._attributes.report:
            self.details["attributes"] = self._attributes.report
        return self

    def _learn(self, task: ArrayTask, relation: EdgeType) -> Learned:
        known, rng = KnownPairs.of(task, relation), np.random.default_rng(self.config.seed)
        graph = self._visible(task.graph, relation, known)
        if not adjacency(graph, graph.own_step()).nnz:
            raise InputError(f"{relation[1]} has no training edge between two different nodes to learn from.")
        effort = Effort.for_relation(graph, features=self.config.features, members=self.config.members)
        offered, not_offered = catalogue(graph, task.parallel_edges_hidden, rng)
        cross_fitting = CrossFitting(graph, task, effort, rng)
        inputs, not_selected = select(offered, cross_fitting, effort.features)
        self.details[":".join(relation)] = {
            "used": inputs.names(),
            "left_out": {reason: things for reason, things in (not_offered | not_selected).items() if things},
            "members": effort.members,
        }
        return Learned(inputs, self._train(inputs, cross_fitting, effort), known, Trend.fit(graph, task.dated_by))

    def _train(self, inputs: Inputs, cross_fitting: CrossFitting, effort: Effort) -> Network:
        rng = np.random.default_rng(self.config.seed)
        return train(cross_fitting.training_sets(inputs), effort.members, self.config.epochs, rng)

    def refit(self, task: ArrayTask) -> Self:
        """With the same features. The networks learn again for the model that predicts, or from later edges."""
        refitted = copy.copy(self)
        refitted.learned = {relation: self._relearn(task, relation) for relation in track(self.learned, "Relations")}
        return refitted

    def _relearn(self, task: ArrayTask, relation: EdgeType) -> Learned:
        old, known = self.learned[relation], KnownPairs.of(task, relation)
        graph = self._visible(task.graph, relation, known)
        if not (task.final or cuts_by_date(graph, task.dated_by)):
            return replace(old, known=replace(known, usual_count=old.known.usual_count))
        effort = Effort.for_relation(graph, features=self.config.features, members=self.config.members)
        cross_fitting = CrossFitting(graph, task, effort, np.random.default_rng(self.config.seed))
        return Learned(
            old.inputs, self._train(old.inputs, cross_fitting, effort), known, Trend.fit(graph, task.dated_by)
        )

    def scorer(self, graph: Graph, relation: EdgeType) -> EnsembleScorer:
        learned = self.learned[relation]
        visible = self._visible(graph, relation, learned.known)
        return EnsembleScorer.of(visible, learned.inputs, learned.network, learned.trend)

    def uninformed(self, graph: Graph, relation: EdgeType, kind: str) -> np.ndarray:
        learned = self.learned[relation]
        return learned.inputs.uninformed(self._visible(graph, relation, learned.known), kind)

    def _visible(self, graph: Graph, relation: EdgeType, known: KnownPairs) -> VisibleGraph:
        if known.free_edges is not None:
            graph = copy.copy(graph)
            graph[relation].edge_index = known.free_edges
        return VisibleGraph(
            graph,
            relation,
            free=known.free_edges is not None,
            usual_count=known.usual_count,
            shared=self._cache,
            attributes=self._attributes,
            weight=self._weight,
            known_negatives=known.negatives,
        )

    def relations_read(self, graph: Graph) -> list[EdgeType]:
        read = {relation for learned in self.learned.values() for relation in learned.inputs.relations()}
        return [relation for relation in graph.edge_types if relation in read]

    def state_dict(self) -> Arrays:
        relations = {
            relation: {
                "inputs": INPUTS_JSON.dump_json(learned.inputs).decode(),
                "network": vars(learned.network),
                "known": vars(learned.known),
                "trend": vars(learned.trend),
            }
            for relation, learned in self.learned.items()
        }
        return flatten({"relations": relations, "attributes": self._attributes.state(), "weight": self._weight})

    def load_state_dict(self, state: Arrays) -> Self:
        tree = unflatten(state)
        self._attributes = NodeAttributes.from_state(tree["attributes"], self.config.text_encoder)
        self._weight, self._cache = tree["weight"], SharedCache()
        self.learned = {
            relation: Learned(
                INPUTS_JSON.validate_json(saved["inputs"]),
                Network(**saved["network"]),
                KnownPairs(**saved["known"]),
                Trend(**saved.get("trend", {})),
            )
            for relation, saved in tree["relations"].items()
        }
        return self
