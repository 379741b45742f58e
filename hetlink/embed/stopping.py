"""Early stopping on validation edges."""

import math
from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np

from hetlink.embed.task import Task
from hetlink.evaluate.ranking import rank_edges
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType

State = TypeVar("State")

VALIDATION_CELLS = 1 << 22  # a check scores about this many pairs of each relation


def validation_mrr(task: Task, scorers: Mapping[EdgeType, Scorer]) -> float:
    """The mean over relations of the filtered MRR, on a fixed sample of sources where they are many."""
    means = []
    for relation, held_out in task.validation.items():
        candidates = task.candidates(relation)
        edges = held_out.numpy()
        sources = np.random.default_rng(0).permutation(np.unique(edges[0]))
        sampled = np.isin(edges[0], sources[: max(200, VALIDATION_CELLS // candidates.shape[1])])
        ranks = rank_edges(scorers[relation], edges[:, sampled], candidates.without(edges[:, ~sampled]))
        means.append(np.mean(1 / ranks.filtered))
    return float(np.mean(means))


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
