"""Averages of weights in training. They remove the noise of the last steps, as a falling learning rate would."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

Name = TypeVar("Name")

RECENCY = 4  # the default average reaches back over about a quarter of the training so far


def recent_share(updates: int) -> float:
    return RECENCY / (RECENCY + updates)


def running_average(module: nn.Module, share: Callable[[int], float] = recent_share) -> AveragedModel:
    """Call its `update_parameters(module)`, and read its `module`.

    `share` gives the weight of the newest values from the number of updates so far.
    """

    def update(means: Sequence[Tensor], newest: Sequence[Tensor], updates: Tensor | int) -> None:
        for mean, values in zip(means, newest, strict=True):
            mean.lerp_(values, share(int(updates)))

    return AveragedModel(module, multi_avg_fn=update).requires_grad_(False)


class TensorAverage(Generic[Name]):
    """The running average of named tensors that are trained in place, outside a module."""

    def __init__(self, tensors: Mapping[Name, Tensor]) -> None:
        self._names = list(tensors)
        self._tensors = nn.ParameterList(tensor.detach() for tensor in tensors.values())  # shares their memory
        self._average = running_average(self._tensors)

    @property
    def updates(self) -> int:
        return int(self._average.n_averaged)

    def update(self) -> None:
        self._average.update_parameters(self._tensors)

    def snapshot(self) -> dict[Name, Tensor]:
        """A copy on the CPU."""
        means = self._average.module.parameters()
        return {name: mean.detach().to("cpu", copy=True) for name, mean in zip(self._names, means, strict=True)}
