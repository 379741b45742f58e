"""TransH (Wang et al., 2014): -‖s⊥ + r - t⊥‖, where x⊥ = x - (w · x) w lies on the relation's hyperplane."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.kge.base import DistanceKGE, KGEConfig


class TransH(DistanceKGE[KGEConfig]):
    """A relation's weights are two rows: the hyperplane's normal w, and the translation r."""

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.cat([random_vectors(1, self.config.width, 1.0, rng), torch.zeros(1, self.config.width)])

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        """The translation is projected too, since the paper keeps it on the hyperplane."""
        normal, translation = relation
        return _onto_hyperplane(sources + translation, normal)

    def target_side(self, targets: Tensor, relation: Tensor) -> Tensor:
        normal, _ = relation
        return _onto_hyperplane(targets, normal)


def _onto_hyperplane(vectors: Tensor, normal: Tensor) -> Tensor:
    unit_normal = normalize(normal, dim=0)
    return vectors - torch.outer(vectors @ unit_normal, unit_normal)
