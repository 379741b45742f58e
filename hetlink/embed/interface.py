"""The one interface of every method. The pipeline calls it in NumPy arrays, so that only training needs PyTorch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from hetlink import threads
from hetlink.embed.array_task import Array, ArrayTask, GraphType
from hetlink.embed.devices import resolve_device
from hetlink.embed.hyperparameters import Config
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType, PathKind

ConfigType = TypeVar("ConfigType", bound=Config)
TaskType = TypeVar("TaskType")
ScorerType = TypeVar("ScorerType")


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
    retrieval: bool = False  # its scorers have `hints`, so a large relation's pairs are not all scored
    classifies: bool = False  # trains on the classes of pairs itself, in `fit_classes`
    gpu: bool = False  # trains on `config.device`


class EvidenceScorer(Protocol):
    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        """Kinds of path, and for each of the [2, n] pairs the positions of those that support it most; -1 for none."""
        ...


class BaseMethod(ABC, Generic[ConfigType, TaskType, GraphType, Array, ScorerType]):
    """What `ArrayMethod` and `hetlink.Method`, which works in tensors, have in common."""

    defaults: ClassVar[Config] = Config()
    abilities: Abilities = Abilities()
    saved_as = "weights"  # or `scorers`, which open without the class that fitted them

    def __init__(self, *, seed: int = 0, device: str | None = None, **hyperparameters: Any) -> None:
        config: Any = self.defaults.updated(type(self).__name__, seed=seed, **hyperparameters)
        self.config: ConfigType = replace(config, device=resolve_device(device, can_use_gpu=self.abilities.gpu))
        self.details: dict[str, Any] = {}  # plain values that fitting chose, such as `epochs`. A run records them

    @abstractmethod
    def fit(self, task: TaskType) -> Self:
        """Learn from the task, choosing by its validation edges if it has any."""

    @abstractmethod
    def scorer(self, graph: GraphType, relation: EdgeType) -> ScorerType:
        """The scores of one relation of `task.train`, on the CPU.

        `graph` is like `task.graph`, so in the free setting it has no edge of the relation. The training nodes are
        at their same positions. With the ability `unseen_nodes`, new nodes may follow them and edges may differ.
        """

    @abstractmethod
    def state_dict(self) -> dict[str, Array]:
        """All that `scorer` and `embeddings` need but the config and the graph. The keys outlive the code."""

    @abstractmethod
    def load_state_dict(self, state: dict[str, Array]) -> Self:
        """The inverse of `state_dict`, on a method with the same config."""

    def refit(self, task: TaskType) -> Self:
        """Another method, fitted on more edges and no validation edges. This one stays as it is.

        By default it starts afresh, and keeps those of `details` that are hyperparameters.
        """
        chosen = {name: value for name, value in self.details.items() if name in self.config.hyperparameters()}
        refitted = type(self)(**vars(self.config) | chosen)
        return refitted.fit(task)

    def embeddings(self, graph: GraphType) -> dict[str, Array]:
        """The vectors of each kind's nodes, on the CPU. Empty without the ability `embeddings`."""
        return {}

    def uninformed(self, graph: GraphType, relation: EdgeType, kind: str) -> np.ndarray:
        """A mask of the nodes at one end that have too little to go on, so that their scores are mere popularity."""
        return np.zeros(graph[kind].num_nodes, dtype=bool)

    def relations_read(self, graph: GraphType) -> list[EdgeType]:
        """The relations whose edges `scorer` and `embeddings` read. A saved model keeps the edges of no others."""
        return graph.edge_types if self.abilities.unseen_nodes else []

    def thread_count(self) -> int:
        """How many threads train."""
        return threads.thread_count()

    @abstractmethod
    def on_arrays(self) -> "ArrayMethod[Any]":
        """This method as the pipeline calls it."""


AnyMethod = BaseMethod[Any, Any, Any, Any, Any]


class ArrayMethod(BaseMethod[ConfigType, ArrayTask, Graph, np.ndarray, Scorer]):
    """A method that scores without PyTorch, so its models open in a fraction of the time."""

    def on_arrays(self) -> Self:
        return self


@dataclass(frozen=True)
class MethodOnGraph:
    """A fitted method and the graph that it scores. Only the latest scorer is kept, since one can take gigabytes."""

    method: ArrayMethod[Any]
    graph: Graph
    _latest: dict[EdgeType, Scorer] = field(default_factory=dict, init=False, repr=False)

    def scorer(self, relation: EdgeType) -> Scorer:
        if relation not in self._latest:
            self._latest.clear()
            self._latest[relation] = self.method.scorer(self.graph, relation)
        return self._latest[relation]

    def embeddings(self) -> dict[str, np.ndarray]:
        return self.method.embeddings(self.graph)
