"""SimplE (Kazemi and Poole, 2018): the mean of Σ head(s) · r · tail(t) and Σ head(t) · inverse(r) · tail(s).

A node's vector is its head half, then its tail half; a relation's is r, then its inverse.
"""

import torch
from torch import Tensor

from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train


def _swap_halves(vectors: Tensor) -> Tensor:
    return vectors.roll(vectors.shape[1] // 2, dims=1)


FUNCTION = ScoreFunction(
    forward=lambda sources, relation: _swap_halves(sources * (relation / 2)),
    backward=lambda targets, relation: _swap_halves(targets) * (relation / 2),
    initial_relation=torch.ones,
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
    regularisation: float = 0.02,
    negatives: int = 16,
    balance: float = 0.75,
) -> Model:
    settings = Settings(seed, width, epochs, learning_rate, batch_size, regularisation, negatives, balance)
    return train(task, FUNCTION, settings)
