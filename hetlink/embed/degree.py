"""The degree baseline: a pair is as likely as its two ends are popular in the relation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.task import Model, Task
from hetlink.evaluate.candidates import Candidates


@dataclass(frozen=True)
class DegreeScorer:
    source_degrees: Tensor
    target_degrees: Tensor

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self.source_degrees[sources, None].log1p() + self.target_degrees[targets].log1p()


def fit(task: Task, *, seed: int) -> Model:
    return Model({r: _count(task.candidates(r)) for r in task.train}, refit=partial(fit, seed=seed))


def _count(candidates: Candidates) -> DegreeScorer:
    ends = zip(candidates.directed(candidates.known), candidates.shape, strict=True)
    return DegreeScorer(*(torch.from_numpy(np.bincount(nodes, minlength=n)).float() for nodes, n in ends))
