"""All the weights of a graph network, and the optimisation that every one of them shares."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.averaging import running_average
from hetlink.embed.gnn.message_graph import MessageGraph, Vectors
from hetlink.embed.gnn.node_inputs import NodeInputs
from hetlink.embed.stopping import check_finite
from hetlink.schema import EdgeType

STEPS_PER_EPOCH = 10  # a step encodes the whole graph, so a fixed number keeps the cost linear
LARGEST_HIDDEN_SHARE = 0.25  # of a relation's edges in one batch, so that the encoder still sees most of them
WEIGHT_DECAY = 0.3
ADAM_BETAS = (0.9, 0.99)  # training lasts a few hundred steps, so the second moment must forget sooner than usual
AVERAGED_STEPS = 10
SHARED_WEIGHT_SLOWDOWN = 3  # every node depends on the encoder and decoders, so they learn slower than its own vector


class LinkPredictor(nn.Module):
    """Node inputs, a PyG encoder, and a decoder for each relation.

    The encoder is called as `encoder(x_dict, edge_index_dict, root_dict)`. `hops` is how far it looks, so that
    kinds beyond are not encoded; with None it is handed the whole graph.
    """

    def __init__(self, inputs: NodeInputs, encoder: nn.Module, decoders: Sequence[nn.Module], hops: int | None) -> None:
        super().__init__()
        self.inputs, self.encoder, self.decoders, self.hops = inputs, encoder, nn.ModuleList(decoders), hops

    def receiving_kinds(self, graph: MessageGraph, kinds: Collection[str]) -> set[str]:
        """The kinds that must get messages for these to be encoded."""
        return set(graph.node_counts) if self.hops is None else graph.kinds_near(kinds, self.hops - 1)

    def forward(
        self,
        graph: MessageGraph,
        kinds: Collection[str],
        hidden: Mapping[EdgeType, Tensor] | None = None,
        dropout_scales: Vectors | None = None,
    ) -> Vectors:
        """The vectors of `kinds`, made without the edges at the `hidden` positions."""
        neighbourhood = graph.neighbourhood(self.receiving_kinds(graph, kinds), hidden or {})
        x_dict, root_dict = self.inputs(neighbourhood, dropout_scales or {})
        out_dict = self.encoder(x_dict, neighbourhood.edge_index_dict, root_dict)
        return {kind: out_dict[node_type] for kind, node_type in graph.shape.node_types.items() if kind in kinds}


@dataclass(frozen=True, kw_only=True)
class LearningRates:
    embeddings: float
    encoder: float
    decoders: float
    warm_up_steps: int = 1  # over which the rate of the embeddings rises

    @classmethod
    def from_scratch(cls, learning_rate: float, warm_up_steps: int = 1) -> "LearningRates":
        slower = learning_rate / SHARED_WEIGHT_SLOWDOWN
        return cls(embeddings=learning_rate, encoder=slower, decoders=slower, warm_up_steps=warm_up_steps)


class NetworkTrainer:
    """Trains a `LinkPredictor` with AdamW and node dropout, and keeps a running average of its weights."""

    def __init__(
        self, model: LinkPredictor, graph: MessageGraph, rates: LearningRates, dropout: float, rng: np.random.Generator
    ) -> None:
        self.model, self.graph, self.rng = model.to(graph.device).train(), graph, rng
        self._rates, self._dropout, self._steps = rates, dropout, 0
        self._average = running_average(model, lambda updates: 1 / min(updates + 1, AVERAGED_STEPS)).eval()
        groups = [
            {
                "params": [*model.inputs.embeddings.values(), *model.inputs.attribute_weights.values()],
                "lr": rates.embeddings,
            },
            {"params": [*model.inputs.degree_weights.values(), *model.encoder.parameters()], "lr": rates.encoder},
            {"params": [*model.decoders.parameters()], "lr": rates.decoders},
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=ADAM_BETAS, weight_decay=WEIGHT_DECAY, fused=True)

    @property
    def averaged(self) -> LinkPredictor:
        return cast(LinkPredictor, self._average.module)

    def encode(self, kinds: Collection[str], hidden: Mapping[EdgeType, Tensor]) -> Vectors:
        """Vectors to train on, made without the edges at the `hidden` positions."""
        # A node that loses its own vector must rely on its neighbours, and cannot just memorise its edges.
        linked_kinds = {kind for relation in self.graph.edges for kind in relation[::2]}
        scales = {
            node_type: self.dropout_scales((self.graph.node_counts[kind], 1), self._dropout)
            for kind, node_type in self.graph.shape.node_types.items()
            if kind in linked_kinds
        }
        return self.model(self.graph, kinds, hidden, scales)

    def step(self, losses: Sequence[Tensor]) -> None:
        if losses:
            self.step_along([check_finite(torch.stack(list(losses)).sum())], gradients=None)

    def step_along(self, outputs: Sequence[Tensor], gradients: Sequence[Any] | None) -> None:
        """A step from the loss's gradients at these outputs of the model, or with None from the loss itself."""
        self._optimiser.zero_grad()
        torch.autograd.backward(outputs, gradients)
        self._steps += 1
        warmth = min(1, self._steps / self._rates.warm_up_steps) ** 2
        self._optimiser.param_groups[0]["lr"] = self._rates.embeddings * warmth
        self._optimiser.step()
        self._average.update_parameters(self.model)

    def draw_batch(self, edge_count: int, batch_size: int) -> Tensor:
        """Positions of edges to hide and score."""
        size = min(batch_size, math.ceil(edge_count * LARGEST_HIDDEN_SHARE))
        return torch.from_numpy(self.rng.choice(edge_count, size, replace=False, shuffle=False))

    def draw_half(self, edge_count: int) -> Tensor:
        """Positions of edges, each drawn with a chance of one half."""
        return torch.from_numpy(np.flatnonzero(self.rng.integers(2, size=edge_count, dtype=bool)))

    def dropout_scales(self, shape: Sequence[int], dropout: float) -> Tensor:
        kept = torch.from_numpy(self.rng.random(shape, dtype=np.float32) >= dropout)
        return kept.to(self.graph.device) / (1 - dropout)


def copy_weights(module: nn.Module) -> dict[str, Tensor]:
    """Its state dict on the CPU, which further training does not change."""
    return {name: values.to("cpu", copy=True) for name, values in module.state_dict().items()}


@contextmanager
def seeded_torch(seed: int, device: str = "cpu") -> Iterator[None]:
    """PyG's layers draw from torch's global generator. Seed it, and afterwards leave it as it was."""
    with torch.random.fork_rng(devices=[] if device == "cpu" else None):
        torch.manual_seed(seed)
        yield
