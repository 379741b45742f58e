"""Early stopping on validation edges."""

import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from torch import Tensor

from hetlink.embed.method import Method
from hetlink.embed.state_dicts import StateDict
from hetlink.embed.task import Task
from hetlink.embed.tensors import ArrayScorer
from hetlink.embed.validation import relation_mrr
from hetlink.errors import TrainingError
from hetlink.progress import track

State = TypeVar("State")

EPOCHS_PER_CHECK = 2
PATIENCE = 4  # checks


class EarlyStopping(Generic[State]):
    """Keeps the best state offered, and says when `patience` offers in a row brought nothing better."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.quality = -math.inf
        self.epoch = 0
        self.state: State
        self._misses = 0

    def should_stop(self, epoch: int, quality: float, state: State) -> bool:
        """`state` must not change with further training."""
        if quality > self.quality:
            self.quality, self.epoch, self.state, self._misses = quality, epoch, state, 0
        else:
            self._misses += 1
        return self._misses >= self.patience


def check_finite(loss: Tensor) -> Tensor:
    if not loss.isfinite():
        raise TrainingError("The model diverged: its loss is not finite. Try a lower learning rate.")
    return loss


def train_epochs(
    method: Method[Any], task: Task, train_epoch: Callable[[], None], snapshot: Callable[[], StateDict]
) -> None:
    """Train for `config.epochs` at most, and leave in the method the snapshot that ranks the validation edges best.

    That is the last one if the method can score no validation edge. Further training must not change a snapshot.
    """
    epochs = method.config.epochs
    validates = bool(task.validation) and (method.abilities.free_setting or not task.free)
    stopping: EarlyStopping[StateDict] = EarlyStopping(PATIENCE)
    for epoch in track(range(1, epochs + 1), "Training"):
        train_epoch()
        if validates and (epoch % EPOCHS_PER_CHECK == 0 or epoch == epochs):
            method.load_state_dict(state := snapshot())
            quality = np.mean(
                [relation_mrr(task, r, ArrayScorer(method.scorer(task.graph, r))) for r in task.validation]
            )
            if stopping.should_stop(epoch, float(quality), state):
                break
    method.load_state_dict(stopping.state if validates else snapshot())
    method.details["epochs"] = stopping.epoch if validates else epochs
