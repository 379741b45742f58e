"""A user's own PyG encoder as a method."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch_geometric.typing import Metadata

from hetlink.embed.gnn.graph_network import GraphNetwork, NetworkConfig
from hetlink.embed.gnn.message_graph import Vectors
from hetlink.embed.gnn.rgcn import RGCN
from hetlink.embed.gnn.sage import Sage
from hetlink.embed.registry import register_method
from hetlink.embed.task import Task
from hetlink.errors import InputError
from hetlink.schema import EdgeType

BuildEncoder = Callable[[Metadata, NetworkConfig], nn.Module]

TRAINED_LIKE: dict[str, type[GraphNetwork[Any]]] = {"rgcn": RGCN, "sage": Sage}


def register_encoder(name: str, build: BuildEncoder, *, like: str = "rgcn", **defaults: Any) -> None:
    """Make a PyG encoder available as a method, wherever a built-in one is.

    Args:
        name: Of the method.
        build: Takes PyG's `metadata` and the method's config, and returns a new module. Its
            `forward(x_dict, edge_index_dict)` gets vectors of `config.width` by node type, and returns such vectors.
        like: `rgcn` or `sage`: the method whose decoder, training and hyperparameters it gets.
        **defaults: Hyperparameters to change from that method's defaults.

    Example:
        >>> def graph_sage(metadata, config):
        ...     return to_hetero(GraphSAGE(config.width, config.width, config.layers), metadata)
        >>> hetlink.register_encoder("graph-sage", graph_sage, layers=2)
    """
    if like not in TRAINED_LIKE:
        raise InputError(f"like must be {' or '.join(TRAINED_LIKE)}, not {like!r}.")
    if isinstance(build, nn.Module) or not callable(build):
        raise InputError("Give a function of (metadata, config) that builds the encoder: each fit needs a new one.")
    base, changed = TRAINED_LIKE[like], defaults

    class OwnNetwork(base):  # type: ignore[misc, valid-type]
        defaults = base.defaults.updated(name, **changed)

        def build_encoder(self, metadata: Metadata) -> nn.Module:
            return CheckedEncoder(build, metadata, self.config)

        def hops(self) -> None:
            return None

        def fit(self, task: Task) -> Self:
            # No pre-trained weights are kept: their name could not tell when the user's code changes.
            return super().fit(replace(task, cache={}))

    OwnNetwork.__name__ = name
    register_method(name, OwnNetwork)


class CheckedEncoder(nn.Module):
    """Calls a user's encoder, and checks what it returns.

    PyG's layers cannot update a node type that has no edges. So its nodes bypass the encoder, and keep their inputs.
    """

    def __init__(self, build: BuildEncoder, metadata: Metadata, config: NetworkConfig) -> None:
        super().__init__()
        node_types, edge_types = metadata
        if not edge_types:
            raise InputError("An encoder needs edges to pass messages along, and the training graph has none.")
        receivers = {receiver for _, _, receiver in edge_types}
        self.node_types, self.width = [node_type for node_type in node_types if node_type in receivers], config.width
        self.module = build((list(self.node_types), list(edge_types)), config)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"The encoder must be a torch module, not {type(self.module).__name__}.")
        self._try_out(edge_types)

    def forward(self, x_dict: Vectors, edge_index_dict: Mapping[EdgeType, Tensor], root_dict: Vectors) -> Vectors:
        """A PyG layer takes one vector for each node, so it gets the one that is subject to dropout."""
        out_dict = self.module({node_type: root_dict[node_type] for node_type in self.node_types}, edge_index_dict)
        for node_type in self.node_types:
            out = out_dict.get(node_type) if isinstance(out_dict, Mapping) else None
            if not isinstance(out, Tensor) or out.shape != x_dict[node_type].shape:
                found = f"the shape {list(out.shape)}" if isinstance(out, Tensor) else "none"
                raise InputError(
                    f"The encoder must return a dict with a tensor of [nodes, {self.width}] for each node type. "
                    f"For {node_type} it gave {found}."
                )
        return root_dict | {node_type: out_dict[node_type].float() for node_type in self.node_types}

    @torch.no_grad()
    def _try_out(self, edge_types: list[EdgeType]) -> None:
        """On a graph of two nodes of each type, so that lazy layers get their weights and faults show at once."""
        x_dict = {node_type: torch.randn(2, self.width) for node_type in self.node_types}
        edge_index_dict = {edge_type: torch.tensor([[0, 1], [1, 0]]) for edge_type in edge_types}
        self.eval()(x_dict, edge_index_dict, x_dict)
        random_state = torch.get_rng_state()
        self(x_dict, edge_index_dict, x_dict)
        if not torch.equal(random_state, torch.get_rng_state()):
            raise InputError(
                "The encoder draws random numbers in evaluation mode, so its scores would not repeat. "
                "Use torch.nn.Dropout: to_hetero fixes the `training` argument of the function dropout at True."
            )
