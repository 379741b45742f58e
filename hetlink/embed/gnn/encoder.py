"""The PyG encoder of `rgcn` and `sage`."""

from collections.abc import Mapping

import torch
from torch import nn
from torch_geometric.nn import HeteroConv, SAGEConv
from torch_geometric.typing import Adj, Metadata

from hetlink.embed.gnn.aggregation import add_mean_of_messages, suits_kernel
from hetlink.embed.gnn.message_graph import Vectors
from hetlink.schema import EdgeType


class NeighbourMean(SAGEConv):
    """A `SAGEConv` without root weight or bias: a linear map of the neighbours' mean."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, aggr="mean", root_weight=False, bias=False)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.lin_l.weight, std=self.out_channels**-0.5)  # so that a vector keeps its length


class RelationalConv(HeteroConv):
    """A `HeteroConv` of neighbour means, plus one root weight for each node type.

    That is PyG's `RGCNConv` on typed nodes. It is also a sum of whole `SAGEConv`s, whose root weights add up to one
    matrix. Any bipartite PyG layer can take the place of `NeighbourMean`.
    """

    def __init__(self, metadata: Metadata, width: int) -> None:
        node_types, edge_types = metadata
        super().__init__({edge_type: NeighbourMean(width) for edge_type in edge_types}, aggr="sum")
        self.roots = nn.ModuleDict({node_type: nn.Linear(width, width) for node_type in node_types})
        for root in self.roots.values():
            root.load_state_dict({"weight": torch.eye(width), "bias": torch.zeros(width)})

    def forward(
        self, x_dict: Vectors, edge_index_dict: Mapping[EdgeType, Adj], root_dict: Vectors | None = None
    ) -> Vectors:
        """`root_dict`, by default `x_dict`, has the node types to update and what each node adds to its own sum."""
        root_dict = x_dict if root_dict is None else root_dict
        out_dict = {node_type: self.roots[node_type](root) for node_type, root in root_dict.items()}
        # `HeteroConv` itself stacks the results of all edge types, which takes gigabytes where they are hundreds.
        for edge_type, edge_index in edge_index_dict.items():
            sender, _, receiver = edge_type
            if sender not in x_dict or receiver not in root_dict:
                continue
            conv, x = self.convs[edge_type], x_dict[sender]
            if type(conv) is NeighbourMean and not conv.explain and suits_kernel(x, edge_index):
                add_mean_of_messages(out_dict[receiver], conv.lin_l, x, edge_index)  # as below, but faster
            else:
                out_dict[receiver] += conv((x, root_dict[receiver]), edge_index)
        return out_dict


class RelationalEncoder(nn.Module):
    """`RelationalConv`s with a ReLU between them.

    Args:
        metadata: The node types and edge types, as from `HeteroData.metadata()`.
        width: Of each input and output vector.
        layers: How many convolutions.

    Example:
        >>> encoder = RelationalEncoder(data.metadata(), width=64, layers=2)
        >>> encoder(data.x_dict, data.edge_index_dict)
    """

    def __init__(self, metadata: Metadata, width: int, layers: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(RelationalConv(metadata, width) for _ in range(layers))

    def forward(
        self, x_dict: Vectors, edge_index_dict: Mapping[EdgeType, Adj], root_dict: Vectors | None = None
    ) -> Vectors:
        first, *later = self.convs
        x_dict = first(x_dict, edge_index_dict, root_dict)
        for conv in later:
            x_dict = conv({node_type: x.relu() for node_type, x in x_dict.items()}, edge_index_dict)
        return x_dict
