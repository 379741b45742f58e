"""TransE (Bordes et al., 2013): -‖s + r - t‖. A relation that the graph lacks has r = 0."""

from dataclasses import dataclass

import torch

from hetlink.embed.kge.trainer import ScoreFunction, Settings
from hetlink.embed.presets import Preset
from hetlink.embed.similarity import squares
from hetlink.errors import InputError


def score_function(norm: int) -> ScoreFunction:
    if norm not in (1, 2):
        raise InputError(f"norm must be 1 or 2, not {norm}.")
    return ScoreFunction(
        forward=torch.add,
        backward=torch.sub,
        initial_relation=torch.zeros,
        similarity="l1" if norm == 1 else "l2",
        penalty=squares,
        penalise_relations=False,
        scores_free=True,
    )


@dataclass(frozen=True)
class TransESettings(Settings):
    learning_rate: float = 0.2
    regularisation: float = 0.005
    norm: int = 2


fit = Preset(lambda task, settings: score_function(settings.norm).train(task, settings), TransESettings())
