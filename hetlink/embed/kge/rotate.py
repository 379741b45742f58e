"""RotatE (Sun et al., 2019): -‖s · exp(iθ) - t‖, with the L2 norm of the complex vector."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import DistanceKGE, EvenWidthConfig
from hetlink.embed.kge.complex import multiply


class RotatE(DistanceKGE[EvenWidthConfig]):
    defaults = EvenWidthConfig(learning_rate=0.2, regularisation=0.005)

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.zeros(self.config.width // 2)

    def source_side(self, sources: Tensor, angles: Tensor) -> Tensor:
        return multiply(sources, torch.polar(torch.ones_like(angles), angles))

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return self.source_side(targets, -relation)
