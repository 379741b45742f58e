"""ConvE (Dettmers et al., 2018): relu(vec(relu([s; r] ∗ ω)) W) · t, where s and r are reshaped into images."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, linear

from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.kge.base import KGE, KGEConfig
from hetlink.embed.similarity import squares
from hetlink.errors import InputError

FILTER_SIZE = 3
NODES_AT_ONCE = 2048  # a node's feature maps are many times larger than its vector


@dataclass(frozen=True, kw_only=True)
class ConvEConfig(KGEConfig):
    width: int = 64
    channels: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_positive("channels")
        rows, columns = self.image_shape()
        if min(2 * rows, columns) < FILTER_SIZE:
            raise InputError(f"width must fill an image of 2 by 3 or more, as 64 does, and {self.width} does not.")

    def image_shape(self) -> tuple[int, int]:
        """The rows and columns of one vector: as near to a square as the width allows."""
        rows = max(rows for rows in range(1, math.isqrt(self.width) + 1) if self.width % rows == 0)
        return rows, self.width // rows


class ConvE(KGE[ConvEConfig]):
    """All relations share the filters ω and the projection W, each with its bias."""

    defaults = ConvEConfig()

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return random_vectors(1, self.config.width, 1.0, rng)[0]

    def initial_shared(self, rng: np.random.Generator) -> list[Tensor]:
        width, channels, (rows, columns) = self.config.width, self.config.channels, self.config.image_shape()
        map_size = (2 * rows - FILTER_SIZE + 1) * (columns - FILTER_SIZE + 1)
        filters = random_vectors(channels, FILTER_SIZE**2, 1.0, rng).view(channels, 1, FILTER_SIZE, FILTER_SIZE)
        return [
            filters,
            torch.zeros(channels),
            random_vectors(width, channels * map_size, 1.0, rng),
            torch.zeros(width),
        ]

    def degree_coordinates(self, *, same_kind: bool) -> None:
        """Its random layers would scramble a source's degree."""

    def source_side(self, sources: Tensor, relation: Tensor, *shared: Tensor) -> Tensor:
        filters, filter_bias, projection, projection_bias = shared
        rows, columns = self.config.image_shape()
        queries = []
        for batch in sources.split(NODES_AT_ONCE):
            images = torch.cat([batch, relation.expand_as(batch)], dim=1).view(-1, 1, 2 * rows, columns)
            feature_maps = conv2d(images, filters, filter_bias).relu_()
            queries.append(linear(feature_maps.flatten(1), projection, projection_bias).relu_())
        return torch.cat(queries)

    def node_penalty(self, vectors: Tensor) -> Tensor:
        return squares(vectors)
