"""DistMult (Yang et al., 2015): Σ s · r · t."""

import torch

from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train

FUNCTION = ScoreFunction(
    forward=torch.mul, backward=torch.mul, initial_relation=lambda width: torch.full((width,), 0.5)
)


def fit(
    task: Task,
    *,
    seed: int,
    width: int = 128,
    epochs: int = 30,
    learning_rate: float = 0.1,
    batch_size: int | None = None,
    regularisation: float = 0.05,
    negatives: int = 16,
    balance: float = 0.75,
) -> Model:
    settings = Settings(seed, width, epochs, learning_rate, batch_size, regularisation, negatives, balance)
    return train(task, FUNCTION, settings)
