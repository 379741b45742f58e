"""HolE (Nickel et al., 2016): r · (s ⋆ t), with the circular correlation (s ⋆ t)[k] = Σ s[i] t[i + k]."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import KGE, KGEConfig
from hetlink.embed.similarity import squares


class HolE(KGE[KGEConfig]):
    """The score is sᵀ C t, where C[i, j] = r[j - i] is circulant. That is one matrix product for a whole batch."""

    defaults = KGEConfig(regularisation=0.02)
    relation_rate = 0.02  # each weight stands in every row of C, so a step in it moves scores far

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        """C starts as half the identity, as DistMult's diagonal does."""
        return 0.5 * torch.eye(self.config.width)[0]

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return sources @ _circulant(relation)

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return targets @ _circulant(relation).T

    def node_penalty(self, vectors: Tensor) -> Tensor:
        return squares(vectors)


def _circulant(relation: Tensor) -> Tensor:
    places = torch.arange(len(relation), device=relation.device)
    return relation[(places - places[:, None]) % len(relation)]
