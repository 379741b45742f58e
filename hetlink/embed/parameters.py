"""Tensors that are trained without a torch module, and drawn without torch's global random state."""

import math
from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.task import training_device

Name = TypeVar("Name")

RECENCY = 4  # an average reaches back over about a quarter of the training so far


def random_vectors(count: int, width: int, norm: float, rng: np.random.Generator) -> Tensor:
    return torch.from_numpy(rng.standard_normal((count, width), dtype=np.float32)) * (norm / math.sqrt(width))


def parameter(values: Tensor) -> Tensor:
    """A tensor to train. Its gradient is dense from the start, so that sparse ones are added in place."""
    values = values.to(training_device()).requires_grad_()
    values.grad = torch.zeros_like(values)
    return values


class RunningAverage(Generic[Name]):
    """The recent mean of tensors in training, on the CPU.

    It removes the noise of the last steps, as a falling learning rate would, but at any time.
    """

    def __init__(self, tensors: Mapping[Name, Tensor]) -> None:
        self._tensors = tensors
        self.updates = 0
        self.values = {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}

    def update(self) -> None:
        """Earlier `values` stay as they were."""
        weight = RECENCY / (RECENCY + self.updates)
        self.updates += 1
        self.values = {name: self.values[name].lerp(t.detach().cpu(), weight) for name, t in self._tensors.items()}
