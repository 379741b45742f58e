"""What all knowledge graph embeddings share: a vector for each node, and weights for each relation."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.hyperparameters import EmbeddingConfig
from hetlink.embed.interface import Abilities
from hetlink.embed.kge.optimisation import Trainer
from hetlink.embed.method import Method, refuse_unseen_nodes
from hetlink.embed.similarity import Similarity, squares
from hetlink.embed.state_dicts import StateDict, flatten, unflatten
from hetlink.embed.stopping import train_epochs
from hetlink.embed.task import Task
from hetlink.embed.vector_scorers import VectorScorer
from hetlink.errors import InputError
from hetlink.schema import EdgeType


@dataclass(frozen=True, kw_only=True)
class KGEConfig(EmbeddingConfig):
    learning_rate: float = 0.1
    batch_size: int | None = None  # edges in a step
    regularisation: float = 0.05
    negatives: int = 32  # candidates for each edge of a source of mean degree
    balance: float = 0.75  # at 0 every edge weighs the same in the loss, and at 1 every relation

    def __post_init__(self) -> None:
        self.check_positive("negatives")
        self.check_between("regularisation", 0, math.inf)
        self.check_between("balance", 0, 1)


@dataclass(frozen=True, kw_only=True)
class EvenWidthConfig(KGEConfig):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % 2:
            raise InputError(f"This method's vectors have two halves, so width must be even, not {self.width}.")


ConfigType = TypeVar("ConfigType", bound=KGEConfig)


class KGE(Method[ConfigType]):
    """score(s, r, t) = similarity(source_side(s, r), target_side(t, r)).

    Each side is given node vectors, the relation's weights, and then any weights that all relations share.
    """

    defaults = KGEConfig()
    abilities = Abilities(embeddings=True, gpu=True)
    similarity: Similarity = "dot"
    initial_norm: ClassVar[float] = 1.0  # of a node's vector
    degree_scale: ClassVar[float] = 1.7  # of its `degree_coordinates`
    # The share of the learning rate for all but node vectors. A step in a relation moves all its scores at once.
    relation_rate: ClassVar[float] = 0.1

    @abstractmethod
    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        """A relation's weights before training. With the ability `free_setting`, they score one that was never seen."""

    def initial_shared(self, rng: np.random.Generator) -> list[Tensor]:
        return []

    def degree_coordinates(self, *, same_kind: bool) -> tuple[int, int] | None:
        """A source's and a target's coordinate that a new relation multiplies. They may start from the degrees.

        Adam moves all coordinates alike, so a degree that was spread over many would swing at every step.
        """
        return 0, 0

    def degree_values(self, log_degrees: Tensor, ends: Tensor) -> Tensor:
        """For that coordinate of each node. Its product with a usual edge's other end is about the log-degree."""
        return self.degree_scale * log_degrees / log_degrees[ends].mean().sqrt()

    @abstractmethod
    def source_side(self, sources: Tensor, /, *weights: Any, **unused: Any) -> Tensor: ...

    def target_side(self, targets: Tensor, /, *weights: Any, **unused: Any) -> Tensor:
        return targets

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor | None:
        """Vectors whose similarity to the sources' own is the score, if there are such. They save work in training."""
        return None

    def node_penalty(self, vectors: Tensor) -> Tensor:
        """For each vector. The default is N3 (Lacroix et al., 2018)."""
        return vectors.abs().pow(3).sum(-1)

    def relation_penalty(self, relation: Tensor) -> Tensor | float:
        return self.node_penalty(relation).mean()

    def optimiser(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        """The first group holds the node vectors."""
        return torch.optim.Adam(groups, lr=self.config.learning_rate, fused=True)

    def fit(self, task: Task) -> Self:
        trainer = Trainer(self, task)
        train_epochs(self, task, trainer.epoch, trainer.snapshot)
        return self

    def scorer(self, graph: HeteroData, relation: EdgeType) -> VectorScorer:
        nodes, relations = self._weights["nodes"], self._weights["relations"]
        refuse_unseen_nodes(graph, {kind: len(vectors) for kind, vectors in nodes.items()})
        if relation not in relations:
            raise InputError(f"{type(self).__name__} has learned no weights for {relation[1]}, so it cannot score it.")
        weights = relations[relation], *self._weights["shared"].values()
        sources, targets = nodes[relation[0]], nodes[relation[2]]
        return VectorScorer(self.source_side(sources, *weights), self.target_side(targets, *weights), self.similarity)

    def embeddings(self, graph: HeteroData) -> dict[str, Tensor]:
        return self._weights["nodes"]

    def state_dict(self) -> StateDict:
        return flatten(self._weights)

    def load_state_dict(self, state: StateDict) -> Self:
        self._weights = unflatten(state)
        return self


class DistanceKGE(KGE[ConfigType]):
    """The score is minus a distance, and the penalty is on the squared length of node vectors alone."""

    defaults = KGEConfig(learning_rate=0.2, regularisation=0.005)
    similarity: Similarity = "l2"
    degree_scale = 2.0

    def degree_coordinates(self, *, same_kind: bool) -> tuple[int, int] | None:
        """Two axes, so that either end adds to the distance. Within one kind, nodes of like degree would be near."""
        return None if same_kind else (0, self.config.width - 1)

    def degree_values(self, log_degrees: Tensor, ends: Tensor) -> Tensor:
        """The rarer a node, the further out."""
        return self.degree_scale * (log_degrees.max() - log_degrees)

    def node_penalty(self, vectors: Tensor) -> Tensor:
        return squares(vectors)

    def relation_penalty(self, relation: Tensor) -> float:
        return 0.0
