"""Softmax cross-entropy of edges against the nodes of their target's kind, at a cost linear in the edges."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.similarity import Similarity, all_pairs, listed_pairs

MASKED = -1e4  # a logit that adds nothing to a softmax
BY_DEGREE = 0.5  # the share of the sample that is drawn by degree. The rest is uniform, so that any node can be drawn
NOT_DRAWN = -1


@dataclass(frozen=True)
class EdgeGroups:
    """Edges grouped by source, so that a source meets the candidates once for all its edges."""

    sources: Tensor  # each once
    targets: Tensor  # each once
    rows: Tensor  # for each edge, its place in `sources`
    columns: Tensor  # and in `targets`
    degrees: Tensor  # of `sources`

    @classmethod
    def of(cls, edges: Tensor) -> "EdgeGroups":
        """From [2, n] edges. Fastest to score when they are sorted by source."""
        (sources, rows), (targets, columns) = _renumber(edges[0]), _renumber(edges[1])
        return cls(sources, targets, rows, columns, torch.bincount(rows).float())


class CandidateSampler:
    """Draws about `size` distinct nodes of one kind, or all if they are no more.

    Frequent targets hold most of a softmax's mass, so they are drawn more often and weigh less.
    """

    def __init__(self, targets: Tensor, node_count: int, size: int) -> None:
        degrees = torch.bincount(targets.cpu(), minlength=node_count).numpy()
        shares = BY_DEGREE * degrees / degrees.sum() + (1 - BY_DEGREE) / node_count
        chances = np.minimum(1, size * shares) if node_count > size else np.ones(node_count)
        self._size = int(chances.sum())
        self.chances = chances * (self._size / chances.sum())
        self._bounds = self.chances.cumsum()[:-1]
        self.device = targets.device

    def draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The nodes, and the log of how many nodes each stands for."""
        # Evenly spaced draws have one size, for which the matrix library then reuses its kernels.
        nodes = np.searchsorted(self._bounds, np.arange(self._size) + rng.random())
        log_weights = -np.log(self.chances[nodes], dtype=np.float32)
        return torch.from_numpy(nodes).to(self.device), torch.from_numpy(log_weights).to(self.device)


def softmax_loss(
    groups: EdgeGroups,
    queries: Tensor,
    target_vectors: Callable[[Tensor], Tensor],
    sampler: CandidateSampler,
    rng: np.random.Generator,
    *,
    similarity: Similarity = "dot",
    same_kind: bool = False,
) -> Tensor:
    """The mean over edges of -log p(target | source).

    `queries` has a row for each of `groups.sources`, and `target_vectors` looks nodes up. A source's own
    targets enter its normaliser exactly; one shared sample stands for all other nodes.
    """
    true = listed_pairs(similarity, queries, target_vectors(groups.targets), groups.rows, groups.columns)
    sample, log_weights = sampler.draw(rng)
    others = all_pairs(similarity, queries, target_vectors(sample), low_precision=True)

    # A source's own targets, and the source itself, must not count again as other nodes.
    slots = sample.new_full((len(sampler.chances),), NOT_DRAWN)  # each node's column in `others`
    slots[sample] = torch.arange(len(sample), device=sample.device)
    masked = [_drawn(groups.rows, slots[groups.targets].index_select(0, groups.columns))]
    if same_kind:
        masked.append(_drawn(torch.arange(len(queries), device=sample.device), slots[groups.sources]))

    # For each source, log Σ exp over the others and its true targets. Its highest logit is taken out against overflow.
    normalisers = _LogSumExp.apply(others, log_weights, masked)
    peaks = normalisers.detach().scatter_reduce(0, groups.rows, true.detach(), "amax")
    masses = (normalisers - peaks).exp().index_add(0, groups.rows, (true - peaks.index_select(0, groups.rows)).exp())
    return (groups.degrees @ (masses.log() + peaks) - true.sum()) / len(true)


class _LogSumExp(torch.autograd.Function):
    """log Σ exp(logits + offsets) over each row's unmasked cells, in half the passes that torch takes."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, offsets: Tensor, masked: list[tuple[Tensor, Tensor]]) -> Tensor:
        logits = logits.to(torch.float32, copy=True).add_(offsets)
        for cells in masked:
            logits[cells] = MASKED
        ctx.save_for_backward(shares := logits.softmax(1))
        return logits.amax(1) - shares.amax(1).log()  # any logit minus the log of its share gives the normaliser

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.saved_tensors[0] * gradients[:, None], None, None


def _drawn(rows: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
    """The cells of the pairs whose target has a slot in the sample."""
    found = (slots != NOT_DRAWN).nonzero()[:, 0]
    return rows.index_select(0, found), slots.index_select(0, found)


def _renumber(nodes: Tensor) -> tuple[Tensor, Tensor]:
    """As `unique` with its inverse, but without a sort."""
    present = torch.bincount(nodes) > 0
    return present.nonzero()[:, 0], (present.cumsum(0) - 1).index_select(0, nodes)
