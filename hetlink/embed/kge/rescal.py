"""RESCAL (Nickel et al., 2011): sᵀ R t, with a full matrix for each relation."""

import torch

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset
from hetlink.embed.similarity import squares

FUNCTION = ScoreFunction(
    forward=lambda sources, relation: sources @ relation,
    backward=lambda targets, relation: targets @ relation.T,
    initial_relation=torch.eye,
    penalty=squares,
    relation_pace=0.02,
)

fit = Preset(FUNCTION.train, Settings())
