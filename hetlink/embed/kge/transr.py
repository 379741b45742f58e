"""TransR (Lin et al., 2015): -‖s M + r - t M‖, where M maps nodes into the relation's own space."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kge.base import DistanceKGE, KGEConfig


class TransR(DistanceKGE[KGEConfig]):
    """A relation's weights are the rows of a matrix D, and last the translation r.

    M = I + D / width, so training starts as TransE. At the rate that suits r, a step in M itself would be far too long.
    """

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.zeros(self.config.width + 1, self.config.width)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return self.target_side(sources, relation) + relation[-1]

    def target_side(self, targets: Tensor, relation: Tensor) -> Tensor:
        return targets + targets @ (relation[:-1] / self.config.width)
