"""Softmax cross-entropy of edges against the nodes of their target's kind, at a cost linear in the edges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.similarity import Similarity, all_pairs, listed_pairs

MASKED = -1e4  # a logit that adds nothing to a softmax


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
        shares = 0.5 * degrees / degrees.sum() + 0.5 / node_count
        self.chances = np.minimum(1, size * shares) if node_count > size else np.ones(node_count)
        self.device = targets.device

    def draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The nodes, and the log of how many nodes each stands for."""
        nodes = np.flatnonzero(rng.random(len(self.chances)) < self.chances)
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
    others = all_pairs(similarity, queries, target_vectors(sample), rough=True) + log_weights

    slots = sample.new_full((len(sampler.chances),), -1)
    slots[sample] = torch.arange(len(sample), device=sample.device)
    _mask(others, groups.rows, slots[groups.targets].index_select(0, groups.columns))
    if same_kind:
        _mask(others, torch.arange(len(queries), device=sample.device), slots[groups.sources])

    normalisers = others.logsumexp(1)
    peaks = normalisers.detach().scatter_reduce(0, groups.rows, true.detach(), "amax")
    masses = (
        (normalisers - peaks)
        .exp()
        .index_add(0, groups.rows, (true - peaks.index_select(0, groups.rows)).exp())
    )
    return (groups.degrees @ (masses.log() + peaks) - true.sum()) / len(true)


@torch.no_grad()
def _mask(logits: Tensor, rows: Tensor, slots: Tensor) -> None:
    drawn = (slots >= 0).nonzero()[:, 0]
    logits[rows[drawn], slots[drawn]] = MASKED


def _renumber(nodes: Tensor) -> tuple[Tensor, Tensor]:
    """As `unique` with its inverse, but without a sort."""
    present = torch.bincount(nodes) > 0
    return present.nonzero()[:, 0], (present.cumsum(0) - 1).index_select(0, nodes)
