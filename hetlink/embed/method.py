"""The one interface of every method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.devices import resolve_device
from hetlink.embed.hyperparameters import Config
from hetlink.embed.state_dicts import StateDict
from hetlink.embed.task import LabelledPairs, Task
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType, PathKind

ConfigType = TypeVar("ConfigType", bound=Config)


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What a method can do besides scoring the nodes that it was trained on."""

    embeddings: bool = False  # gives node vectors, so it has a `features` mode
    free_setting: bool = False  # scores a relation whose edges its graph does not hold
    cheap_refit: bool = False  # is refitted with the validation edges before it is tested
    unseen_nodes: bool = False  # reads the graph when it scores, so it scores nodes and edges added after training
    attributes: bool = False  # learns from the attributes of nodes
    edge_weights: bool = False  # learns from the confidence of edges
    evidence: bool = False  # its scorers are `EvidenceScorer`s
    classifies: bool = False  # trains on the classes of pairs itself, in `fit_classes`
    gpu: bool = False  # trains on `config.device`


class EvidenceScorer(Scorer, Protocol):
    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        """Kinds of path, and for each of the [2, n] pairs the positions of those that support it most; -1 for none."""
        ...


class Method(ABC, Generic[ConfigType]):
    """A way to score pairs. Its constructor only takes settings, and `fit` or `load_state_dict` does the rest.

    Args:
        seed: Of all that is random in training.
        device: `cpu`, `cuda`, or None for a GPU if one works and the method can use it.
        **hyperparameters: Fields of `defaults` to change.

    Example:
        >>> method = ComplEx(seed=1, width=64).fit(task)
        >>> method.scorer(task.graph, relation).block(sources, targets)
    """

    defaults: ClassVar[Config] = Config()
    abilities: Abilities = Abilities()

    def __init__(self, *, seed: int = 0, device: str | None = None, **hyperparameters: Any) -> None:
        config: Any = self.defaults.updated(type(self).__name__, seed=seed, **hyperparameters)
        self.config: ConfigType = replace(config, device=resolve_device(device, can_use_gpu=self.abilities.gpu))
        self.details: dict[str, Any] = {}  # plain values that fitting chose, such as `epochs`. A run records them

    @abstractmethod
    def fit(self, task: Task) -> Self:
        """Learn from the task, choosing by its validation edges if it has any."""

    @abstractmethod
    def scorer(self, graph: HeteroData, relation: EdgeType) -> Scorer:
        """The scores of one relation of `task.train`, on the CPU.

        `graph` is like `task.graph`, so in the free setting it has no edge of the relation. The training nodes are
        at their same positions. With the ability `unseen_nodes`, new nodes may follow them and edges may differ.
        """

    @abstractmethod
    def state_dict(self) -> StateDict:
        """All that `scorer` and `embeddings` need but the config and the graph. The keys outlive the code."""

    @abstractmethod
    def load_state_dict(self, state: StateDict) -> Self:
        """The inverse of `state_dict`, on a method with the same config."""

    def refit(self, task: Task) -> "Method[Any]":
        """Another method, fitted on more edges and no validation edges. This one stays as it is.

        By default it starts afresh, and keeps those of `details` that are hyperparameters.
        """
        chosen = {name: value for name, value in self.details.items() if name in self.config.hyperparameters()}
        refitted = type(self)(**vars(self.config) | chosen)
        return refitted.fit(task)

    def fit_classes(self, task: Task, training: LabelledPairs, validation: LabelledPairs) -> list[Scorer]:
        """With the ability `classifies`: each relation's log-odds against `none`, which is the last class."""
        raise NotImplementedError

    def embeddings(self, graph: HeteroData) -> dict[str, Tensor]:
        """The vectors of each kind's nodes, on the CPU. Empty without the ability `embeddings`."""
        return {}

    def uninformed(self, graph: HeteroData, relation: EdgeType, kind: str) -> np.ndarray:
        """A mask of the nodes at one end that have too little to go on, so that their scores are mere popularity."""
        return np.zeros(graph[kind].num_nodes, dtype=bool)

    def relations_read(self, graph: HeteroData) -> list[EdgeType]:
        """The relations whose edges `scorer` and `embeddings` read. A saved model keeps the edges of no others."""
        return graph.edge_types if self.abilities.unseen_nodes else []


@dataclass(frozen=True)
class MethodOnGraph:
    """A fitted method and the graph that it scores. Only the latest scorer is kept, since one can take gigabytes."""

    method: Method[Any]
    graph: HeteroData
    _latest: dict[EdgeType, Scorer] = field(default_factory=dict, init=False, repr=False)

    def scorer(self, relation: EdgeType) -> Scorer:
        if relation not in self._latest:
            self._latest.clear()
            self._latest[relation] = self.method.scorer(self.graph, relation)
        return self._latest[relation]

    def embeddings(self) -> dict[str, Tensor]:
        return self.method.embeddings(self.graph)


def refuse_unseen_nodes(graph: HeteroData, trained_counts: Mapping[str, int]) -> None:
    """For a method without the ability `unseen_nodes`. `trained_counts` has the nodes of each kind that it saw."""
    for kind, count in trained_counts.items():
        if graph[kind].num_nodes > count:
            raise InputError(f"This method cannot score {kind} nodes that were added after training. Train it again.")
