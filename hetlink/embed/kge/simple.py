"""SimplE (Kazemi and Poole, 2018): the mean of Σ head(s) · r · tail(t) and Σ head(t) · inverse(r) · tail(s).

A node's vector is its head half, then its tail half; a relation's is r, then its inverse.
"""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import KGE, EvenWidthConfig


class SimplE(KGE[EvenWidthConfig]):
    defaults = EvenWidthConfig(regularisation=0.02)
    relation_rate = 0.5  # its weights start at 1, since the score halves them

    def degree_coordinates(self, *, same_kind: bool) -> tuple[int, int]:
        """The first of the head half, and of the tail half."""
        return 0, self.config.width // 2

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.ones(self.config.width)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return _swap_halves(sources * (relation / 2))

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return _swap_halves(targets) * (relation / 2)


def _swap_halves(vectors: Tensor) -> Tensor:
    return vectors.roll(vectors.shape[1] // 2, dims=1)
