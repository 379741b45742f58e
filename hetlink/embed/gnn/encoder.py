"""The graph network that `rgcn` and `sage` share: a vector for each node, refined by convolutions."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.gnn.messages import Route, Routes
from hetlink.embed.parameters import random_vectors
from hetlink.errors import InputError

Vectors = dict[str, Tensor]  # by kind

INITIAL_NORM = 0.3


def matrices(shapes: Iterable[tuple[int, int]], norm: float, rng: np.random.Generator) -> nn.ParameterList:
    """Random weights, each row about `norm` long."""
    return nn.ParameterList(random_vectors(*shape, norm, rng) for shape in shapes)


class Convolution(nn.Module):
    """A node's own vector times its kind's weight, plus each route's mean times that route's weight.

    This is PyG's `RGCNConv`. It is also a sum of one `SAGEConv` for each route, since their weights for the
    node's own vector add up to one matrix.
    """

    def __init__(self, kinds: Sequence[str], route_count: int, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.kinds = list(kinds)
        self.own = nn.ParameterList(torch.eye(width) for _ in kinds)
        self.bias = nn.ParameterList(torch.zeros(width) for _ in kinds)
        self.neighbours = matrices([(width, width)] * route_count, 1.0, rng)

    def forward(self, senders: Vectors, receivers: Vectors, routes: Sequence[Route]) -> Vectors:
        totals = {
            kind: torch.addmm(bias, receivers[kind], own)
            for kind, own, bias in zip(self.kinds, self.own, self.bias, strict=True)
            if kind in receivers
        }
        for route, weight in zip(routes, self.neighbours, strict=True):
            if route.receiver in totals:
                route.deliver(senders[route.sender], weight, totals[route.receiver])
        return totals


class Encoder(nn.Module):
    """A node starts from its learned vector and, since a mean forgets them, its degrees on each route."""

    def __init__(
        self, graph: Routes, width: int, layers: int, rng: np.random.Generator, table_norm: float = INITIAL_NORM
    ) -> None:
        super().__init__()
        if layers < 1:
            raise InputError(f"layers must be above 0, not {layers}.")
        routes = graph.without({})
        self.kinds = list(graph.sizes)
        self._ends = [(route.sender, route.receiver) for route in routes]
        self.tables = matrices([(size, width) for size in graph.sizes.values()], table_norm, rng)
        arriving = [sum(route.receiver == kind for route in routes) for kind in self.kinds]
        self.degree_weights = matrices([(count, width) for count in arriving], INITIAL_NORM, rng)
        self.layers = nn.ModuleList(Convolution(self.kinds, len(routes), width, rng) for _ in range(layers))

    def needed_kinds(self, kinds: Collection[str]) -> list[set[str]]:
        """The kinds that each layer must read to give vectors of `kinds`, and last those kinds themselves."""
        needed = [set(kinds)]
        for _ in self.layers:
            needed.insert(0, needed[0] | {sender for sender, receiver in self._ends if receiver in needed[0]})
        return needed

    def forward(self, routes: Sequence[Route], kinds: Collection[str], own_scales: Vectors | None = None) -> Vectors:
        """The vectors of `kinds`.

        `own_scales` multiply each node's learned vector in its own sum, but not in its neighbours' sums.
        """
        needed = self.needed_kinds(kinds)
        senders, receivers = {}, {}
        for kind, table, weights in zip(self.kinds, self.tables, self.degree_weights, strict=True):
            if kind in needed[0]:
                degrees = [route.degrees(len(table)) for route in routes if route.receiver == kind]
                shift = torch.stack(degrees).log1p_().T @ weights if degrees else table.new_zeros(())
                senders[kind] = table + shift
                if kind in needed[1]:
                    receivers[kind] = shift.addcmul(table, own_scales[kind]) if own_scales else senders[kind]
        vectors = self.layers[0](senders, receivers, routes)
        for layer, receiving in zip(self.layers[1:], needed[2:], strict=True):
            active = {kind: values.relu() for kind, values in vectors.items()}
            vectors = layer(active, {kind: active[kind] for kind in receiving}, routes)
        return vectors
