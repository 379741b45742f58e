"""Whole fits of the graph networks, with hetlink's kernel and with PyG's own sparse product.

Both sides run the same modules: handed a sparse matrix, they leave the messages to PyG. Its matrices are sorted
once and not at each step, which is its fastest use. Times are CPU seconds.
"""

import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.index import index2ptr

import hetlink
from benchmarks.timing import Results, Row, command
from hetlink.embed.gnn import graph_network
from hetlink.embed.gnn.message_graph import MessageGraph
from hetlink.embed.registry import find_method
from hetlink.embed.task import Task
from hetlink.schema import EdgeType

NETWORKS: dict[str, dict[str, int]] = {
    "rgcn": {},
    "compgcn": {},
    "sage": {},
    "sage-pretrained": {"pretraining_epochs": 30},
}
EPOCHS = 6  # too few for early stopping, so that both sides take the same steps
RANDOM_NODES, RANDOM_RELATIONS, RANDOM_EDGES = 10_000, 50, 2_000  # of one kind; the edges of each relation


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
    warnings.filterwarnings("ignore", message="Sparse CSR tensor support is in beta")
    export = results.folder / "hetionet.export"
    if not export.exists():
        command("export", "hetionet", "--relation", "treats", "--out", export)
        hetlink.LocalServer().stop()
    hetionet = Task.of(hetlink.open_export(export).task())
    for name in ("rgcn", "sage"):
        _fit(hetionet, name, epochs=1)  # compiles the kernels
    for name, changes in NETWORKS.items():
        results.record(f"{name}, Hetionet", partial(compare, hetionet, name, epochs=EPOCHS, **changes))
    for name in ("rgcn", "sage"):
        results.record(f"{name}, {RANDOM_RELATIONS} relations", partial(compare, many_relations(), name, epochs=1))


def many_relations() -> Task:
    """A random graph of one kind, whose first relation is to be predicted."""
    graph, generator = HeteroData(), torch.Generator().manual_seed(0)
    graph["node"].num_nodes = RANDOM_NODES
    for index in range(RANDOM_RELATIONS):
        edges = torch.randint(RANDOM_NODES, (2, RANDOM_EDGES), generator=generator).unique(dim=1)
        graph["node", f"relation {index}", "node"].update({"edge_index": edges, "symmetric": False})
    predicted = graph.edge_types[0]
    return Task(graph, {predicted: graph[predicted].edge_index}, validation={})


def compare(task: Task, name: str, **hyperparameters: Any) -> Row:
    our_seconds, our_scores = _fit(task, name, **hyperparameters)
    with patch.object(graph_network, "MessageGraph", SparseMessageGraph):
        their_seconds, their_scores = _fit(task, name, **hyperparameters)
    return {
        "PyG's seconds": their_seconds,
        "hetlink's seconds": our_seconds,
        "times as fast": their_seconds / our_seconds,
        "correlation of scores": float(torch.stack([our_scores, their_scores]).corrcoef()[0, 1]),
    }


def _fit(task: Task, name: str, **hyperparameters: Any) -> tuple[float, Tensor]:
    """Its seconds, and its scores among the first nodes."""
    start = time.process_time()
    method = find_method(name)(device="cpu", **hyperparameters).fit(replace(task, cache={}))
    seconds = time.process_time() - start
    first_nodes = torch.arange(100)
    return seconds, method.scorer(task.graph, next(iter(task.train))).block(first_nodes, first_nodes).flatten()
