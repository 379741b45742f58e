"""RESCAL (Nickel et al., 2011): sᵀ R t, with a full matrix for each relation."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import KGE, KGEConfig
from hetlink.embed.similarity import squares


class RESCAL(KGE[KGEConfig]):
    relation_rate = 0.02  # a step in a whole matrix moves scores further than one in a vector
    degree_scale = 1.2  # R starts twice as large as DistMult's diagonal

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.eye(self.config.width)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return sources @ relation

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return targets @ relation.T

    def node_penalty(self, vectors: Tensor) -> Tensor:
        return squares(vectors)
