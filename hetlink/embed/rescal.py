"""RESCAL (Nickel et al., 2011): sᵀ R t, with a full matrix for each relation."""

import torch

from hetlink.embed.similarity import squares
from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train

FUNCTION = ScoreFunction(
    forward=lambda sources, relation: sources @ relation,
    backward=lambda targets, relation: targets @ relation.T,
    initial_relation=torch.eye,
    penalty=squares,
)


def fit(
    task: Task,
    *,
    seed: int,
    width: int = 128,
    epochs: int = 30,
    learning_rate: float = 0.05,
    batch_size: int | None = None,
    regularisation: float = 0.1,
    negatives: int = 16,
    balance: float = 0.75,
) -> Model:
    settings = Settings(seed, width, epochs, learning_rate, batch_size, regularisation, negatives, balance)
    return train(task, FUNCTION, settings)
