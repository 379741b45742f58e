"""A graph as a PyG encoder reads it: each relation in both directions, less the edges that a step hides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.typing import Metadata

from hetlink.errors import InputError
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

Vectors = dict[str, Tensor]  # by kind or by node type

REVERSE_PREFIX = "rev_"  # as PyG's `ToUndirected` names a reversed edge type


@dataclass(frozen=True)
class GraphShape:
    """The kinds and relations that a network has weights for, in the training graph's order.

    Torch modules refuse many names, such as `type` or `a.b`. So PyG knows a kind by the node type `kind0`,
    `kind1`, …, and a relation by the edge types `relation0` and `rev_relation0`, ….
    """

    node_counts: dict[str, int]
    relations: dict[EdgeType, bool]  # whether each is symmetric

    @classmethod
    def of(cls, graph: HeteroData) -> "GraphShape":
        """Of the relations that have edges."""
        return cls(
            {kind: int(graph[kind].num_nodes) for kind in graph.node_types},
            {r: bool(graph[r].symmetric) for r in graph.edge_types if graph[r].edge_index.numel()},
        )

    def matches(self, other: "GraphShape") -> bool:
        """Whether weights for one fit the other. Unlike `==`, it minds the order."""
        ours, theirs = ([*shape.node_counts.items(), *shape.relations.items()] for shape in (self, other))
        return ours == theirs

    @cached_property
    def node_types(self) -> dict[str, str]:
        """By kind."""
        return {kind: f"kind{index}" for index, kind in enumerate(self.node_counts)}

    @cached_property
    def edge_types(self) -> dict[EdgeType, list[EdgeType]]:
        """By relation: its own direction and then, unless it is symmetric, the reverse."""
        edge_types = {}
        for index, (relation, symmetric) in enumerate(self.relations.items()):
            source, name, target = self.node_types[relation[0]], f"relation{index}", self.node_types[relation[2]]
            forward, reverse = (source, name, target), (target, REVERSE_PREFIX + name, source)
            edge_types[relation] = [forward] if symmetric else [forward, reverse]
        return edge_types

    @cached_property
    def metadata(self) -> Metadata:
        return list(self.node_types.values()), [edge_type for both in self.edge_types.values() for edge_type in both]


@dataclass(frozen=True)
class Neighbourhood:
    """What an encoder reads to give the vectors of some kinds."""

    edge_index_dict: dict[EdgeType, Tensor]
    degree_dict: dict[str, Tensor]  # of each node type that is read: [nodes, edge types that end in it]
    attribute_dict: Vectors  # of the node types that have attributes
    receivers: set[str]  # the node types that get all their messages


class MessageGraph:
    """The edges of `graph` in the relations of `shape`. The graph may have grown since the shape was taken."""

    def __init__(
        self, shape: GraphShape, graph: HeteroData, device: str = "cpu", attributes: Vectors | None = None
    ) -> None:
        """`attributes` has a matrix for each kind that has any."""
        self.shape, self.device = shape, device
        self.attribute_dict = {shape.node_types[kind]: rows.to(device) for kind, rows in (attributes or {}).items()}
        counts = GraphShape.of(graph).node_counts
        self.node_counts = {kind: counts.get(kind, 0) for kind in shape.node_counts}
        for kind, count in self.node_counts.items():
            if count < shape.node_counts[kind]:
                raise InputError(f"This graph lacks some of the {kind} nodes that the model was trained on.")
        present, no_edges = set(graph.edge_types), torch.empty(2, 0, dtype=torch.long)
        self.edges = {r: (graph[r].edge_index if r in present else no_edges).to(device) for r in shape.relations}
        self._degrees = {relation: self._count_ends(relation, edges) for relation, edges in self.edges.items()}

    def kinds_near(self, kinds: Collection[str], hops: int) -> set[str]:
        """These kinds, and all that are at most so many relations away."""
        near = set(kinds)
        for _ in range(hops):
            near |= {kind for relation in self.edges if near.intersection(relation[::2]) for kind in relation[::2]}
        return near

    def neighbourhood(self, receiving_kinds: Collection[str], hidden: Mapping[EdgeType, Tensor]) -> Neighbourhood:
        """The edges that end in these kinds, less those at the `hidden` positions of each relation's edge list."""
        node_types = self.shape.node_types
        receivers = {node_types[kind] for kind in receiving_kinds}
        degrees: dict[EdgeType, Tensor] = {}
        edge_index_dict: dict[EdgeType, Tensor] = {}
        for relation, edge_types in self.shape.edge_types.items():
            positions = hidden[relation].to(self.device) if relation in hidden else None
            degrees.update(zip(edge_types, self._visible_degrees(relation, positions), strict=True))
            if wanted := [edge_type for edge_type in edge_types if edge_type[2] in receivers]:
                edge_index_dict |= self.edge_indices(relation, wanted, positions)

        read_kinds, degree_dict = self.kinds_near(receiving_kinds, hops=1), {}
        for kind, node_type in node_types.items():
            if kind in read_kinds:
                arriving = [degree for edge_type, degree in degrees.items() if edge_type[2] == node_type]
                no_columns = torch.empty(self.node_counts[kind], 0, device=self.device)
                degree_dict[node_type] = torch.stack(arriving).T if arriving else no_columns
        return Neighbourhood(edge_index_dict, degree_dict, self.attribute_dict, receivers)

    def edge_indices(
        self, relation: EdgeType, edge_types: Sequence[EdgeType], hidden: Tensor | None
    ) -> dict[EdgeType, Tensor]:
        """PyG's `edge_index` for some of the relation's edge types."""
        edges = self.edges[relation]
        if hidden is not None:
            is_visible = edges.new_ones(edges.shape[1], dtype=torch.bool).index_fill_(0, hidden, False)
            edges = _columns(edges, is_visible.nonzero().flatten())
        edges = mirrored(edges, self.shape.relations[relation])
        return {edge_type: edges.flip(0) if is_reverse(edge_type) else edges for edge_type in edge_types}

    def _visible_degrees(self, relation: EdgeType, hidden: Tensor | None) -> list[Tensor]:
        """The visible edges stand for the hidden ones too, so that degrees keep their scale."""
        edges, degrees = self.edges[relation], self._degrees[relation]
        if hidden is None:
            return degrees
        lost_degrees = self._count_ends(relation, _columns(edges, hidden))
        scale = edges.shape[1] / max(1, edges.shape[1] - len(hidden))
        return [(whole - lost) * scale for whole, lost in zip(degrees, lost_degrees, strict=True)]

    def _count_ends(self, relation: EdgeType, edges: Tensor) -> list[Tensor]:
        """For each of the relation's edge types, how many of these edges end in each node."""
        at_sources = edges[0].bincount(minlength=self.node_counts[relation[0]]).float()
        at_targets = edges[1].bincount(minlength=self.node_counts[relation[2]]).float()
        return [at_targets + at_sources] if self.shape.relations[relation] else [at_targets, at_sources]


def is_reverse(edge_type: EdgeType) -> bool:
    return edge_type[1].startswith(REVERSE_PREFIX)


def _columns(edges: Tensor, positions: Tensor) -> Tensor:
    """`edges[:, positions]`, but faster."""
    return edges.gather(1, positions.expand(2, -1))
