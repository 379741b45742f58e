"""The scorers of embedding methods. They hold plain CPU tensors, so that a model is saved as data."""

from dataclasses import dataclass

from torch import Tensor

from hetlink.embed.kernels import relu_block
from hetlink.embed.similarity import Similarity, all_pairs


@dataclass(frozen=True)
class VectorScorer:
    """The similarity of two vectors, to which the relation's own weights are already applied."""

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
        # The layer is linear in each end, so each node passes through it once.
        width = self.source_vectors.shape[1]
        left = self.source_vectors[sources] @ self.hidden_weight[:, :width].T + self.hidden_bias
        right = self.target_vectors[targets] @ self.hidden_weight[:, width:].T
        return relu_block(left, right, self.output_weight) + self.output_bias
