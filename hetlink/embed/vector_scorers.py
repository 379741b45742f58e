"""Scorers that read a vector for each node. They hold plain CPU tensors, so they can be saved as data."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from hetlink.embed.kernels import max_block
from hetlink.embed.similarity import Similarity, all_pairs
from hetlink.embed.tensors import TensorScorer


@dataclass(frozen=True)
class VectorScorer:
    """The similarity of two vectors, to which the relation's own weights are already applied.

    Args:
        source_vectors: A row for each node of the source's kind.
        target_vectors: A row for each node of the target's kind.
        similarity: `dot`, or minus a distance: `l1`, `l2` or `poincare`.

    Example:
        >>> hetlink.VectorScorer(drugs, diseases).block(torch.tensor([0]), torch.tensor([4, 7]))
    """

    source_vectors: Tensor
    target_vectors: Tensor
    similarity: Similarity = "dot"

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return all_pairs(self.similarity, self.source_vectors[sources], self.target_vectors[targets])


@dataclass(frozen=True)
class PairNetwork:
    """One ReLU layer on two concatenated vectors, and one output."""

    source_vectors: Tensor
    target_vectors: Tensor
    hidden_weight: Tensor  # [hidden, source width + target width]
    hidden_bias: Tensor
    output_weight: Tensor  # [hidden]
    output_bias: float

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        left, right, target_terms = self._projections
        return max_block(left[sources], right, targets, self.output_weight).add_(target_terms[targets])

    @cached_property
    def _projections(self) -> tuple[Tensor, Tensor, Tensor]:
        """The layer is linear in each end, so each node passes through it once. Then relu(l + r) = max(l, -r) + r."""
        width = self.source_vectors.shape[1]
        left = self.source_vectors @ self.hidden_weight[:, :width].T + self.hidden_bias
        right = self.target_vectors @ self.hidden_weight[:, width:].T
        return left, -right, right @ self.output_weight + self.output_bias


@dataclass(frozen=True)
class SumScorer:
    """The sum of two scorers, such as a network and a product that bypasses it."""

    first: TensorScorer
    second: TensorScorer

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self.first.block(sources, targets) + self.second.block(sources, targets)
