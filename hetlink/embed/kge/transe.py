"""TransE (Bordes et al., 2013): -‖s + r - t‖. A relation that the graph lacks has r = 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.interface import Abilities
from hetlink.embed.kge.base import DistanceKGE, KGEConfig
from hetlink.errors import InputError


@dataclass(frozen=True, kw_only=True)
class TransEConfig(KGEConfig):
    learning_rate: float = 0.2
    regularisation: float = 0.005
    norm: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.norm not in (1, 2):
            raise InputError(f"norm must be 1 or 2, not {self.norm}.")


class TransE(DistanceKGE[TransEConfig]):
    defaults = TransEConfig()
    abilities = Abilities(embeddings=True, free_setting=True, gpu=True)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.similarity = "l1" if self.config.norm == 1 else "l2"

    def initial_relation(self, rng: np.random.Generator) -> Tensor:
        return torch.zeros(self.config.width)

    def source_side(self, sources: Tensor, relation: Tensor) -> Tensor:
        return sources + relation

    def inverse(self, targets: Tensor, relation: Tensor) -> Tensor:
        return targets - relation
