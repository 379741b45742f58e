"""CompGCN (Vashishth et al., 2020): a message is a neighbour's vector composed with that of the relation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.fft import irfft, rfft
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import Metadata
from torch_geometric.utils import spmm

from hetlink.embed.gnn.aggregation import add_mean_of_messages, suits_kernel
from hetlink.embed.gnn.graph_network import NetworkConfig
from hetlink.embed.gnn.link_predictor import LinkPredictor
from hetlink.embed.gnn.message_graph import Vectors, is_reverse
from hetlink.embed.gnn.rgcn import DIAGONAL_WEIGHT, RGCN
from hetlink.errors import InputError
from hetlink.schema import EdgeType

EdgeIndices = Mapping[EdgeType, Tensor]

# Of node vectors x and a relation's vector z. Each entry of z is about as large as all of x, hence the divisions.
COMPOSITIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "multiplication": lambda x, z: x * z,
    "subtraction": lambda x, z: x - z / len(z) ** 0.5,
    "correlation": lambda x, z: irfft(rfft(x).conj() * rfft(z), n=len(z)) / len(z) ** 0.5,
}


@dataclass(frozen=True, kw_only=True)
class CompGCNConfig(NetworkConfig):
    composition: str = "multiplication"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.composition not in COMPOSITIONS:
            raise InputError(f"composition must be one of {', '.join(COMPOSITIONS)}, not {self.composition!r}.")


class CompGCNConv(MessagePassing):
    """All relations share one weight matrix for each direction: original, inverse and self-loop."""

    def __init__(self, width: int, composition: str) -> None:
        super().__init__(aggr="mean")  # of the senders' rows, which `transform` has made messages
        self.composition = composition
        self.original, self.inverse, self.loop = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.relation_update = nn.Linear(width, width, bias=False)
        self.loop_vector = nn.Parameter(torch.ones(width))
        for linear in (self.original, self.inverse):
            nn.init.normal_(linear.weight, std=width**-0.5)
        for linear in (self.loop, self.relation_update):
            nn.init.eye_(linear.weight)

    def forward(
        self, x_dict: Vectors, edge_index_dict: EdgeIndices, z_dict: EdgeIndices, root_dict: Vectors
    ) -> Vectors:
        out_dict = {node_type: self.transform(x, self.loop_vector, self.loop) for node_type, x in root_dict.items()}
        for edge_type, edge_index in edge_index_dict.items():
            sender, _, receiver = edge_type
            if sender not in x_dict or receiver not in root_dict:
                continue
            weight = self.inverse if is_reverse(edge_type) else self.original
            message = partial(self.transform, z=z_dict[edge_type], weight=weight)
            x = x_dict[sender]
            if not self.explain and suits_kernel(x, edge_index):
                add_mean_of_messages(out_dict[receiver], message, x, edge_index)  # as below, but faster
            else:
                out_dict[receiver] += self.propagate(edge_index, x=(message(x), root_dict[receiver]))
        return {node_type: out.tanh() for node_type, out in out_dict.items()}

    def transform(self, x: Tensor, z: Tensor, weight: nn.Module) -> Tensor:
        """What each node sends along a relation whose vector is z."""
        return weight(COMPOSITIONS[self.composition](x, z))

    def message_and_aggregate(self, adj_t: Tensor, x: tuple[Tensor, Tensor]) -> Tensor:
        return spmm(adj_t, x[0], reduce="mean")


class CompGCNEncoder(nn.Module):
    """Each layer updates the vectors of the nodes and those of the edge types."""

    def __init__(self, metadata: Metadata, width: int, layers: int, composition: str) -> None:
        super().__init__()
        _, self.edge_types = metadata
        self.relation_vectors = nn.Parameter(DIAGONAL_WEIGHT * (1 + torch.randn(len(self.edge_types), width)))
        self.convs = nn.ModuleList(CompGCNConv(width, composition) for _ in range(layers))

    def forward(self, x_dict: Vectors, edge_index_dict: EdgeIndices, root_dict: Vectors | None = None) -> Vectors:
        root_dict = x_dict if root_dict is None else root_dict
        for depth, conv in enumerate(self.convs):
            z_dict = dict(zip(self.edge_types, self.relations_after(depth), strict=True))
            x_dict = root_dict = conv(x_dict, edge_index_dict, z_dict, root_dict)
        return x_dict

    def relations_after(self, layers: int) -> Tensor:
        """A row for each edge type."""
        vectors: Tensor = self.relation_vectors
        for conv in list(self.convs)[:layers]:
            vectors = cast(CompGCNConv, conv).relation_update(vectors)
        return vectors


class CompGCN(RGCN[CompGCNConfig]):
    """It is trained as `rgcn` is, but DistMult's weights are the relation vectors that leave the encoder."""

    defaults = CompGCNConfig()

    def build_encoder(self, metadata: Metadata) -> nn.Module:
        return CompGCNEncoder(metadata, self.config.width, self.config.layers, self.config.composition)

    def build_decoders(self, rng: np.random.Generator) -> list[nn.Module]:
        return []

    def diagonals(self, model: LinkPredictor) -> Tensor:
        encoder = cast(CompGCNEncoder, model.encoder)
        is_original = [not is_reverse(edge_type) for edge_type in encoder.edge_types]
        return encoder.relations_after(self.config.layers)[torch.tensor(is_original, dtype=torch.bool)]
