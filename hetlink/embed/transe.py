"""TransE (Bordes et al., 2013): -‖s + r - t‖. A relation that the graph lacks has r = 0."""

import torch

from hetlink.embed.similarity import squares
from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train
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


def fit(
    task: Task,
    *,
    seed: int,
    width: int = 128,
    epochs: int = 30,
    learning_rate: float = 0.1,
    batch_size: int | None = None,
    regularisation: float = 0.005,
    negatives: int = 16,
    balance: float = 0.75,
    norm: int = 2,
) -> Model:
    settings = Settings(seed, width, epochs, learning_rate, batch_size, regularisation, negatives, balance)
    return train(task, score_function(norm), settings)
