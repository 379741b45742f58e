"""What a method is given to learn from."""

from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.graph.in_memory import AnyGraph, Graph
from hetlink.schema import EdgeType

GraphType = TypeVar("GraphType", bound=AnyGraph)
Array = TypeVar("Array", bound=Any)  # NumPy's, or a tensor


class WeightCache(Protocol[Array]):
    """Weights that are worth keeping between fits, by a name of letters and digits. A dict is one."""

    def get(self, name: str, /) -> dict[str, Array] | None: ...

    def __setitem__(self, name: str, weights: dict[str, Array], /) -> None: ...


@dataclass(frozen=True)
class BaseTask(Generic[GraphType, Array]):
    """All that a method may see, as `hetlink.Task` describes it. Edges are [2, n] positions within their two kinds."""

    graph: GraphType
    train: dict[EdgeType, Array]
    validation: dict[EdgeType, Array]  # no keys when a model is refitted on all known edges
    free: bool = False
    # Drawn by Cypher, they avoid test edges and so hint at them: only a classifier of pairs may use them.
    train_negatives: dict[EdgeType, Array] = field(default_factory=dict)
    validation_negatives: dict[EdgeType, Array] = field(default_factory=dict)
    final: bool = False  # it holds every known edge, so what is fitted on it is the model that predicts
    cache: WeightCache[Array] = field(default_factory=dict)  # the pipeline's is on disk
    split_kind: str = "random"  # how the validation and test edges were chosen
    known_negatives: dict[EdgeType, Array] = field(default_factory=dict)  # pairs stated to be no edge
    features: dict[str, str | None] = field(default_factory=dict)  # node attributes to learn from, and declared types
    weight: str | None = None  # the edge attribute of confidence
    dated_by: str | None = None  # the edge attribute of a time split's dates

    @property
    def parallel_edges_hidden(self) -> bool:
        """Whether a held-out pair has lost every other edge between its two nodes, though a training pair has not."""
        return self.split_kind not in ("given", "time")

    def candidates(self, relation: EdgeType) -> Candidates:
        """The typed pairs that are not training edges."""
        source, _, target = relation
        return Candidates(
            shape=(self.graph[source].num_nodes, self.graph[target].num_nodes),
            known=np.asarray(self.train[relation]),
            same_kind=source == target,
            symmetric=self.graph[relation].symmetric,
            denied=np.asarray(self.known_negatives.get(relation, self.train[relation][:, :0])),
        )


@dataclass(frozen=True)
class ArrayTask(BaseTask[Graph, np.ndarray]):
    """A task as the pipeline holds it."""
