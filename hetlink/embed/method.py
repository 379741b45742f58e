"""Methods that are written in PyTorch, and the adapter through which the pipeline calls them."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.flat_arrays import Arrays
from hetlink.embed.interface import ArrayMethod, BaseMethod, ConfigType
from hetlink.embed.task import LabelledPairs, Task
from hetlink.embed.tensors import ArrayScorer, TensorScorer, hetero_data, to_arrays, to_tensors
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType


class Method(BaseMethod[ConfigType, Task, HeteroData, Tensor, TensorScorer]):
    """A way to score pairs. Its constructor only takes settings, and `fit` or `load_state_dict` does the rest.

    Args:
        seed: Of all that is random in training.
        device: `cpu`, `cuda`, or None for a GPU if one works and the method can use it.
        **hyperparameters: Fields of `defaults` to change.

    Example:
        >>> method = ComplEx(seed=1, width=64).fit(task)
        >>> method.scorer(task.graph, relation).block(sources, targets)
    """

    def fit_classes(self, task: Task, training: LabelledPairs, validation: LabelledPairs) -> list[TensorScorer]:
        """With the ability `classifies`: each relation's log-odds against `none`, which is the last class."""
        raise NotImplementedError

    def thread_count(self) -> int:
        return torch.get_num_threads()

    def on_arrays(self) -> "Adapter":
        return Adapter(self)


class Adapter(ArrayMethod[Any]):
    """Hands a `Method` tensors and `HeteroData`, and turns what it gives into arrays."""

    def __init__(self, method: Method[Any]) -> None:
        self._hold(method)

    def _hold(self, method: Method[Any]) -> Self:
        self.method, self.saved_as = method, method.saved_as
        self.config, self.abilities, self.details = method.config, method.abilities, method.details
        return self

    def fit(self, task: ArrayTask) -> Self:
        return self._hold(self.method.fit(Task.of(task)))

    def refit(self, task: ArrayTask) -> Self:
        return type(self)(self.method.refit(Task.of(task)))

    def scorer(self, graph: Graph, relation: EdgeType) -> Scorer:
        return ArrayScorer(self.method.scorer(hetero_data(graph), relation))

    def thread_count(self) -> int:
        return self.method.thread_count()

    def state_dict(self) -> Arrays:
        return to_arrays(self.method.state_dict())

    def load_state_dict(self, state: Arrays) -> Self:
        return self._hold(self.method.load_state_dict(to_tensors(state)))

    def embeddings(self, graph: Graph) -> Arrays:
        return to_arrays(self.method.embeddings(hetero_data(graph)))

    def uninformed(self, graph: Graph, relation: EdgeType, kind: str) -> np.ndarray:
        return np.asarray(self.method.uninformed(hetero_data(graph), relation, kind))

    def relations_read(self, graph: Graph) -> list[EdgeType]:
        return self.method.relations_read(hetero_data(graph))


def refuse_unseen_nodes(graph: HeteroData, trained_counts: Mapping[str, int]) -> None:
    """For a method without the ability `unseen_nodes`. `trained_counts` has the nodes of each kind that it saw."""
    for kind, count in trained_counts.items():
        if graph[kind].num_nodes > count:
            raise InputError(f"This method cannot score {kind} nodes that were added after training. Train it again.")
