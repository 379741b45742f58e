"""RotatE (Sun et al., 2019): -‖s · exp(iθ) - t‖, with the L2 norm of the complex vector."""

import torch
from torch import Tensor

from hetlink.embed.complex import multiply
from hetlink.embed.similarity import squares
from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train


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
) -> Model:
    settings = Settings(seed, width, epochs, learning_rate, batch_size, regularisation, negatives, balance)
    return train(task, FUNCTION, settings)
