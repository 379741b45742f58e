"""What the training of every graph network shares: hiding edges, dropout and the optimiser."""

import math
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.gnn.encoder import Encoder, Vectors
from hetlink.embed.gnn.messages import Routes
from hetlink.embed.presets import BaseSettings
from hetlink.embed.stopping import check_finite
from hetlink.embed.task import training_device
from hetlink.errors import InputError
from hetlink.schema import EdgeType

Decoders = TypeVar("Decoders", bound=nn.Module)

STEPS_PER_EPOCH = 10  # a step encodes the whole graph, so a fixed number keeps the cost linear
LARGEST_HIDDEN_SHARE = 0.25
WEIGHT_DECAY = 0.3
AVERAGED_STEPS = 10


@dataclass(frozen=True)
class NetworkSettings(BaseSettings):
    width: int = 64
    epochs: int = 20
    learning_rate: float = 0.02
    batch_size: int = 8192
    layers: int = 1
    dropout: float = 0.7

    def __post_init__(self) -> None:
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}.")


class Rates(NamedTuple):
    """Learning rates."""

    nodes: float
    convolutions: float
    decoders: float
    warm_up: int = 1  # steps over which the rate of the nodes rises

    @classmethod
    def from_scratch(cls, learning_rate: float, warm_up: int = 1) -> "Rates":
        return cls(learning_rate, learning_rate / 3, learning_rate / 3, warm_up)


def draw_batch(edge_count: int, batch_size: int, rng: np.random.Generator) -> Tensor:
    """Positions of edges to hide and score: few enough to leave the network most of the relation."""
    size = min(batch_size, math.ceil(edge_count * LARGEST_HIDDEN_SHARE))
    return torch.from_numpy(rng.choice(edge_count, size, replace=False, shuffle=False))


def draw_half(edge_count: int, rng: np.random.Generator) -> Tensor:
    """Positions of edges, each drawn with a chance of one half."""
    return torch.from_numpy(np.flatnonzero(rng.integers(2, size=edge_count, dtype=bool)))


def dropout_scales(shape: Sequence[int], dropout: float, rng: np.random.Generator) -> Tensor:
    kept = torch.from_numpy(rng.random(shape, dtype=np.float32) >= dropout)
    return kept.to(training_device()) / (1 - dropout)


class Descent(Generic[Decoders]):
    """Trains an encoder and its decoders. The result is a running average of their weights."""

    def __init__(
        self,
        routes: Routes,
        encoder: Encoder,
        decoders: Decoders,
        rates: Rates,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self.routes, self._rates, self._dropout, self._rng = routes, rates, dropout, rng
        self.encoder, self.decoders = encoder.to(training_device()), decoders.to(training_device())
        self.mean_encoder = deepcopy(encoder).requires_grad_(False)
        self.mean_decoders = deepcopy(decoders).requires_grad_(False)
        parts = [[*encoder.tables], [*encoder.degree_weights, *encoder.layers.parameters()], [*decoders.parameters()]]
        groups = [{"params": part, "lr": rate} for part, rate in zip(parts, rates[:3], strict=True)]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True)
        self._steps = 0

    def encode(self, hidden: Mapping[EdgeType, Tensor], kinds: Collection[str]) -> Vectors:
        """Vectors to train on, made without the edges at the `hidden` positions."""
        routes = self.routes.without(hidden)
        receivers = {route.receiver for route in routes}
        # A node that loses its own vector must rely on its neighbours, and cannot just memorise its edges.
        scales = {
            kind: dropout_scales((size, 1), self._dropout if kind in receivers else 0, self._rng)
            for kind, size in self.routes.sizes.items()
        }
        return self.encoder(routes, kinds, scales)

    def step(self, losses: Sequence[Tensor]) -> None:
        if not losses:
            return
        self._optimiser.zero_grad()
        check_finite(torch.stack(list(losses)).sum()).backward()
        self._steps += 1
        self._optimiser.param_groups[0]["lr"] = self._rates.nodes * min(1, self._steps / self._rates.warm_up) ** 2
        self._optimiser.step()
        for means, module in ((self.mean_encoder, self.encoder), (self.mean_decoders, self.decoders)):
            for mean, weights in zip(means.parameters(), module.parameters(), strict=True):
                if weights.grad is not None:
                    mean.lerp_(weights.detach(), 1 / min(self._steps, AVERAGED_STEPS))

    def embeddings(self, kinds: Collection[str]) -> Vectors:
        """From the averaged weights and all edges, on the CPU."""
        return {kind: vectors.cpu() for kind, vectors in self.mean_encoder(self.routes.without({}), kinds).items()}
