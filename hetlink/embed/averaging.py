"""Averages of weights in training. They remove the noise of the last steps, as a falling learning rate would."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

RECENCY = 4  # the default average reaches back over about a quarter of the training so far


def recent_share(updates: int) -> float:
    return RECENCY / (RECENCY + updates)


def running_average(module: nn.Module, share: Callable[[int], float] = recent_share) -> AveragedModel:
    """Call its `update_parameters(module)`, and read its `module`.

    `share` gives the weight of the newest values from the number of updates so far.
    """

    def update(means: list[Tensor], newest: list[Tensor], updates: Tensor | int) -> None:
        for mean, values in zip(means, newest, strict=True):
            mean.lerp_(values, share(int(updates)))

    return AveragedModel(module, multi_avg_fn=update).requires_grad_(False)
