"""Whole fits of the graph networks on all of Hetionet, with hetlink's kernel and with PyG's own sparse product.

Both sides run the same modules: handed a sparse matrix, they leave the messages to PyG. Its matrices are sorted
once and not at each step, which is its fastest use. Times are CPU seconds.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch_geometric.index import index2ptr

import hetlink
from benchmarks.timing import Results, Row, command
from hetlink.embed.gnn import graph_network
from hetlink.embed.gnn.message_graph import MessageGraph
from hetlink.embed.registry import find_method
from hetlink.embed.stopping import validation_mrr
from hetlink.embed.task import Task
from hetlink.schema import EdgeType

# Too few epochs for early stopping, so that both sides take the same steps.
FITS: dict[str, dict[str, int]] = {
    "rgcn": {"epochs": 8},
    "compgcn": {"epochs": 8},
    "sage": {"epochs": 8},
    "sage-pretrained": {"epochs": 8},
}


class SparseMessageGraph(MessageGraph):
    """Gives each edge type as PyG's `adj_t`: a matrix of receivers by senders, in compressed rows."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._sorted: dict[EdgeType, tuple[Tensor, Tensor]] = {}
        self._counts = {self.shape.node_types[kind]: count for kind, count in self.node_counts.items()}

    def edge_indices(
        self, relation: EdgeType, edge_types: Sequence[EdgeType], hidden: Tensor | None
    ) -> dict[EdgeType, Tensor]:
        is_visible = torch.ones(self.edges[relation].shape[1], dtype=torch.bool)
        if hidden is not None:
            is_visible.index_fill_(0, hidden, False)
        matrices = {}
        for edge_type in edge_types:
            edges, positions = self._by_receiver(relation, edge_type)
            kept = is_visible.index_select(0, positions).nonzero().flatten()
            senders, receivers = edges.gather(1, kept.expand(2, -1))
            size = (self._counts[edge_type[2]], self._counts[edge_type[0]])
            matrices[edge_type] = torch.sparse_csr_tensor(
                index2ptr(receivers, size[0]), senders, torch.ones(len(kept)), size, check_invariants=False
            )
        return matrices

    def _by_receiver(self, relation: EdgeType, edge_type: EdgeType) -> tuple[Tensor, Tensor]:
        """The sorted edges, and the position of each in its relation's edge list."""
        if edge_type not in self._sorted:
            edges = super().edge_indices(relation, [edge_type], None)[edge_type]
            order = (edges[1] * self._counts[edge_type[0]] + edges[0]).argsort()
            self._sorted[edge_type] = edges[:, order], order % self.edges[relation].shape[1]
        return self._sorted[edge_type]


def measure(results: Results) -> None:
    export = results.folder / "hetionet.export"
    if not export.exists():
        command("export", "hetionet", "--relation", "treats", "--out", export)
        hetlink.LocalServer().stop()
    split = hetlink.open_export(export)
    find_method("sage")(epochs=1).fit(split.task())  # compiles the kernels
    for name, hyperparameters in FITS.items():
        results.record(name, partial(compare, split, name, hyperparameters))


def compare(split: hetlink.Split, name: str, hyperparameters: dict[str, int]) -> Row:
    our_seconds, our_mrr = _fit(split.task(), name, hyperparameters)
    with patch.object(graph_network, "MessageGraph", SparseMessageGraph):
        their_seconds, their_mrr = _fit(split.task(), name, hyperparameters)
    return {
        "PyG's seconds": their_seconds,
        "hetlink's seconds": our_seconds,
        "times as fast": their_seconds / our_seconds,
        "PyG's MRR": their_mrr,
        "hetlink's MRR": our_mrr,
    }


def _fit(task: Task, name: str, hyperparameters: dict[str, int]) -> tuple[float, float]:
    """Its seconds, and its MRR on the validation edges."""
    start = time.process_time()
    method = find_method(name)(device="cpu", **hyperparameters).fit(task)
    seconds = time.process_time() - start
    return seconds, validation_mrr(task, {relation: method.scorer(task.graph, relation) for relation in task.train})
