"""DistMult (Yang et al., 2015): Σ s · r · t."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import KGE, KGEConfig


class DistMult(KGE[KGEConfig]):
    defaults = KGEConfig(regularisation=0.03)

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.full((self.config.width,), 0.5)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return sources * relation

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return targets * relation
