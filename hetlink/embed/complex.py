"""ComplEx (Trouillon et al., 2016): Re Σ s · r · conj(t). Real and imaginary parts alternate in a vector."""

import torch
from torch import Tensor

from hetlink.embed.task import Model, Task
from hetlink.embed.trainer import ScoreFunction, Settings, train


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
