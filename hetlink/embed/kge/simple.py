"""SimplE (Kazemi and Poole, 2018): the mean of Σ head(s) · r · tail(t) and Σ head(t) · inverse(r) · tail(s).

A node's vector is its head half, then its tail half; a relation's is r, then its inverse.
"""

import torch
from torch import Tensor

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset


def _swap_halves(vectors: Tensor) -> Tensor:
    return vectors.roll(vectors.shape[1] // 2, dims=1)


FUNCTION = ScoreFunction(
    forward=lambda sources, relation: _swap_halves(sources * (relation / 2)),
    backward=lambda targets, relation: _swap_halves(targets) * (relation / 2),
    initial_relation=torch.ones,
    paired=True,
)

fit = Preset(FUNCTION.train, Settings(regularisation=0.02))
