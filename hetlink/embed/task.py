"""What a method that is written in PyTorch is given to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.array_task import ArrayTask, BaseTask, WeightCache
from hetlink.embed.state_dicts import StateDict
from hetlink.embed.tensors import hetero_data, to_arrays, to_tensors
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

Edges = dict[EdgeType, Tensor]  # each [2, n]: positions within the source kind and the target kind

EDGE_FIELDS = ("train", "validation", "train_negatives", "validation_negatives", "known_negatives")


class LabelledPairs(NamedTuple):
    pairs: Tensor  # [2, n]
    labels: Tensor  # each pair's class

    @classmethod
    def of(cls, classes: Sequence[Tensor], symmetric: bool) -> "LabelledPairs":
        """From the pairs of class 0, 1 and so on. A symmetric pair is listed both ways."""
        classes = [mirrored(pairs, symmetric) for pairs in classes]
        sizes = torch.tensor([pairs.shape[1] for pairs in classes])
        return cls(torch.cat(classes, dim=1), torch.repeat_interleave(sizes))


@dataclass(frozen=True)
class Task(BaseTask[HeteroData, Tensor]):
    """All that a method may see. No test edge is anywhere in it.

    Each edge store of `graph` has `edge_index` and the flags `symmetric` and `hierarchy`. A symmetric
    edge is listed once, lower position first. The relations to predict are the keys of `train`: `graph`
    holds just those edges of them or, in the free setting, none. Attributes that were asked for are in each
    store's `attributes`: a list of plain values for each property, with None for a gap.
    """

    @classmethod
    def of(cls, task: ArrayTask) -> "Task":
        changed: dict[str, Any] = {name: to_tensors(getattr(task, name)) for name in EDGE_FIELDS}
        changed.update(graph=hetero_data(task.graph), cache=_TensorCache(task.cache))
        return cls(**vars(task) | changed)


@dataclass(frozen=True)
class _TensorCache:
    arrays: WeightCache[np.ndarray]

    def get(self, name: str) -> StateDict | None:
        weights = self.arrays.get(name)
        return None if weights is None else to_tensors(weights)

    def __setitem__(self, name: str, weights: StateDict) -> None:
        self.arrays[name] = to_arrays(weights)
