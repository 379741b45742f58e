"""ComplEx (Trouillon et al., 2016): Re Σ s · r · conj(t). Real and imaginary parts alternate in a vector."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import KGE, EvenWidthConfig


class ComplEx(KGE[EvenWidthConfig]):
    defaults = EvenWidthConfig()

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.tensor([0.5, 0.0]).repeat(self.config.width // 2)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return multiply(sources, as_complex(relation))

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return multiply(targets, as_complex(relation).conj())


def multiply(vectors: Tensor, factors: Tensor) -> Tensor:
    return torch.view_as_real(as_complex(vectors) * factors).flatten(-2)


def as_complex(vectors: Tensor) -> Tensor:
    return torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))
