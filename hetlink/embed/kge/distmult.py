"""DistMult (Yang et al., 2015): Σ s · r · t."""

import torch

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset

FUNCTION = ScoreFunction(
    forward=torch.mul, backward=torch.mul, initial_relation=lambda width: torch.full((width,), 0.5)
)

fit = Preset(FUNCTION.train, Settings(regularisation=0.03))
