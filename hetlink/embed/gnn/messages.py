"""The routes that messages take through a graph, and the mean over each node's neighbours.

PyG's layers transform a mean for every node of the receiving kind. Here a relation's weights apply on
whichever side has fewer linked nodes, and hiding an edge only zeroes its weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.data import HeteroData

from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Adjacency:
    """A sparse matrix in compressed rows, whose entries are the edges of one relation."""

    offsets: Tensor
    columns: Tensor
    edges: Tensor  # each entry's position in the relation's edge list
    degrees: Tensor  # of the rows
    weights: Tensor | None = None  # 0 for a hidden edge; None is 1 for all

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, edges: Tensor, row_count: int) -> "Adjacency":
        order = rows.argsort(stable=True)
        degrees = rows.bincount(minlength=row_count)
        offsets = functional.pad(degrees.cumsum(0), (1, 0))
        return cls(offsets, columns[order], edges[order], degrees.float())

    def keeping(self, visible: Tensor) -> "Adjacency":
        """The visible edges stand for the hidden ones, so that degrees keep their scale."""
        kept = visible.index_select(0, self.edges)
        counts = functional.pad(kept.cumsum(0, dtype=torch.int32), (1, 0))
        scale = len(kept) / counts[-1].clamp(min=1)
        return replace(self, weights=kept.float().mul_(scale), degrees=counts[self.offsets].diff() * scale)

    def __matmul__(self, vectors: Tensor) -> Tensor:
        # On a CPU this is several times faster than torch's own sparse product.
        return functional.embedding_bag(
            self.columns,
            vectors.detach().contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )


class _Mean(torch.autograd.Function):
    """The mean of each row's neighbours. Its gradient is one product with the transposed matrix."""

    @staticmethod
    def forward(context: Any, vectors: Tensor, matrix: Adjacency, transposed: Adjacency) -> Tensor:
        context.shares, context.transposed = 1 / matrix.degrees.clamp(min=1)[:, None], transposed
        return (matrix @ vectors).mul_(context.shares)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed @ (gradient * context.shares), None, None


@dataclass(frozen=True)
class Route:
    """One relation in one direction."""

    sender: str
    receiver: str
    linked: Tensor  # the nodes with an edge, on the side that has fewer of them
    gathers: bool  # that side receives
    matrix: Adjacency  # receivers by senders, with that side cut down to `linked`
    transposed: Adjacency

    def degrees(self, receiver_count: int) -> Tensor:
        """How many visible senders each receiver has."""
        degrees = self.matrix.degrees
        return degrees.new_zeros(receiver_count).index_copy_(0, self.linked, degrees) if self.gathers else degrees

    def deliver(self, senders: Tensor, weight: Tensor, total: Tensor) -> None:
        """Add to each receiver's row of `total` the mean of its senders, times `weight`."""
        if self.gathers:
            total.index_add_(0, self.linked, _Mean.apply(senders, self.matrix, self.transposed) @ weight)
        else:
            total += _Mean.apply(senders.index_select(0, self.linked) @ weight, self.matrix, self.transposed)


class Routes:
    """Both directions of each relation that has edges. A symmetric relation has one route for both."""

    def __init__(self, graph: HeteroData, device: torch.device) -> None:
        self.sizes = {kind: graph[kind].num_nodes for kind in sorted(graph.node_types)}
        self.edges = {r: graph[r].edge_index for r in sorted(graph.edge_types) if graph[r].edge_index.numel()}
        self._device = device
        self._outward = {r: self._route(r, graph[r].symmetric) for r in self.edges}
        self._symmetric = {r for r in self.edges if graph[r].symmetric}

    def without(self, hidden: Mapping[EdgeType, Tensor]) -> list[Route]:
        """The routes, always in one order, less the edges at the `hidden` positions of each edge list."""
        routes = []
        for relation, route in self._outward.items():
            if relation in hidden:
                visible = torch.ones(self.edges[relation].shape[1], dtype=torch.bool, device=self._device)
                visible.index_fill_(0, hidden[relation].to(self._device), False)
                matrix, transposed = route.matrix.keeping(visible), route.transposed.keeping(visible)
                route = replace(route, matrix=matrix, transposed=transposed)
            routes.append(route)
            if relation not in self._symmetric:
                routes.append(
                    Route(route.receiver, route.sender, route.linked, not route.gathers, route.transposed, route.matrix)
                )
        return routes

    def _route(self, relation: EdgeType, symmetric: bool) -> Route:
        sender, _, receiver = relation
        pairs = self.edges[relation].to(self._device)
        edges = torch.arange(pairs.shape[1], device=self._device)
        if symmetric:
            pairs, edges = torch.cat([pairs, pairs.flip(0)], dim=1), edges.repeat(2)
        ends, counts = list(pairs), [self.sizes[sender], self.sizes[receiver]]
        is_linked = [nodes.bincount() > 0 for nodes in ends]
        side = int(is_linked[1].sum() < is_linked[0].sum())
        linked = is_linked[side].nonzero().flatten()
        ends[side], counts[side] = (is_linked[side].cumsum(0) - 1)[ends[side]], len(linked)
        matrix = Adjacency.of(ends[1], ends[0], edges, counts[1])
        return Route(sender, receiver, linked, side == 1, matrix, Adjacency.of(ends[0], ends[1], edges, counts[0]))
