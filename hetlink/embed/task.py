"""What a method is given to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.state_dicts import StateDict
from hetlink.evaluate.candidates import Candidates
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

Edges = dict[EdgeType, Tensor]  # each [2, n]: positions within the source kind and the target kind


class LabelledPairs(NamedTuple):
    pairs: Tensor  # [2, n]
    labels: Tensor  # each pair's class

    @classmethod
    def of(cls, classes: Sequence[Tensor], symmetric: bool) -> "LabelledPairs":
        """From the pairs of class 0, 1 and so on. A symmetric pair is listed both ways."""
        classes = [mirrored(pairs, symmetric) for pairs in classes]
        sizes = torch.tensor([pairs.shape[1] for pairs in classes])
        return cls(torch.cat(classes, dim=1), torch.repeat_interleave(sizes))


class WeightCache(Protocol):
    """Weights that are worth keeping between fits, by a name of letters and digits. A dict is one."""

    def get(self, name: str, /) -> StateDict | None: ...

    def __setitem__(self, name: str, weights: StateDict, /) -> None: ...


@dataclass(frozen=True)
class Task:
    """All that a method may see. No test edge is anywhere in it.

    Each edge store of `graph` has `edge_index` and the flags `symmetric` and `hierarchy`. A symmetric
    edge is listed once, lower position first. The relations to predict are the keys of `train`: `graph`
    holds just those edges of them or, in the free setting, none. Attributes that were asked for are in each
    store's `attributes`: a list of plain values for each property, with None for a gap.
    """

    graph: HeteroData
    train: Edges
    validation: Edges  # has no keys when a model is refitted on all known edges
    free: bool = False
    # Drawn by Cypher, they avoid test edges and so hint at them: only a classifier of pairs may use them.
    train_negatives: Edges = field(default_factory=dict)
    validation_negatives: Edges = field(default_factory=dict)
    final: bool = False  # it holds every known edge, so what is fitted on it is the model that predicts
    cache: WeightCache = field(default_factory=dict[str, StateDict])  # the pipeline hands in one that is on disk
    split_kind: str = "random"  # how the validation and test edges were chosen
    known_negatives: Edges = field(default_factory=dict)  # pairs that the graph says are no edge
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
            known=self.train[relation].numpy(),
            same_kind=source == target,
            symmetric=self.graph[relation].symmetric,
            denied=self.known_negatives.get(relation, self.train[relation][:, :0]).numpy(),
        )
