"""ComplEx (Trouillon et al., 2016): Re Σ s · r · conj(t). Real and imaginary parts alternate in a vector."""

import torch
from torch import Tensor

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset


def multiply(vectors: Tensor, factors: Tensor) -> Tensor:
    return torch.view_as_real(as_complex(vectors) * factors).flatten(-2)


def as_complex(vectors: Tensor) -> Tensor:
    return torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))


FUNCTION = ScoreFunction(
    forward=lambda sources, relation: multiply(sources, as_complex(relation)),
    backward=lambda targets, relation: multiply(targets, as_complex(relation).conj()),
    initial_relation=lambda width: torch.tensor([0.5, 0.0]).repeat(width // 2),
    paired=True,
)

fit = Preset(FUNCTION.train, Settings())
