"""RotatE (Sun et al., 2019): -‖s · exp(iθ) - t‖, with the L2 norm of the complex vector."""

import torch
from torch import Tensor

from hetlink.embed.kge.complex import multiply
from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset
from hetlink.embed.similarity import squares


def _rotate(vectors: Tensor, angles: Tensor) -> Tensor:
    return multiply(vectors, torch.polar(torch.ones_like(angles), angles))


FUNCTION = ScoreFunction(
    forward=_rotate,
    backward=lambda targets, angles: _rotate(targets, -angles),
    initial_relation=lambda width: torch.zeros(width // 2),
    similarity="l2",
    penalty=squares,
    penalise_relations=False,
    paired=True,
)

fit = Preset(FUNCTION.train, Settings(learning_rate=0.2, regularisation=0.005))
