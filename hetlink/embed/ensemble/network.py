"""A few small neural networks over log features, whose logits are averaged."""

from dataclasses import dataclass

import numpy as np

from hetlink.embed.ensemble import forward_pass
from hetlink.embed.ensemble.propagation import LANES


def compress(values: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Linear near zero and logarithmic above. Only regressions go below zero, and how far matters little."""
    return np.log(np.maximum(1 + values * gains, forward_pass.FLOOR))


@dataclass(frozen=True)
class Network:
    """The members as one wide hidden layer, whose weights are split by what they read.

    What a node adds to the hidden units by its degrees is its *terms*.
    """

    gains: np.ndarray  # [features, 1]
    pair_weights: np.ndarray  # [hidden units, features]
    source_weights: np.ndarray
    target_weights: np.ndarray
    bias: np.ndarray
    out_weights: np.ndarray
    out_bias: float

    def node_terms(self, source_degrees: np.ndarray, target_degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the sources and of the targets: [nodes, hidden units]."""
        return source_degrees.T @ self.source_weights.T + self.bias.T, target_degrees.T @ self.target_weights.T

    def logits(self, values: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Of pairs with these `values` [features, n], whose two nodes' terms add up to `terms` [n, hidden units]."""
        hidden = compress(values, self.gains).T @ self.pair_weights.T + terms
        return np.maximum(hidden, 0, out=hidden) @ self.out_weights + self.out_bias

    def row_logits(self, values: np.ndarray, near_terms: np.ndarray, far_terms: np.ndarray) -> np.ndarray:
        """[near nodes, far nodes] from a chunk's values [features, far nodes, LANES]."""
        near = np.zeros((len(self.out_weights), LANES), dtype=np.float32)
        near[:, : len(near_terms)] = near_terms.T
        arrays = values, self.gains[:, 0], self.pair_weights, self.out_weights, far_terms, near
        return forward_pass.logits(*map(np.ascontiguousarray, arrays)).T[: len(near_terms)] + self.out_bias

    def contributions(self, terms: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Each feature's part in the logit's rise over a pair with no features: exact integrated gradients.

        `inputs` are the compressed values. They and the result are [n, features].
        """
        rise = inputs @ self.pair_weights.T
        higher = np.maximum(terms, terms + rise)
        active_share = (higher / np.maximum(np.abs(rise), 1e-20)).clip(0, 1)
        return inputs * (active_share @ (self.out_weights[:, None] * self.pair_weights))
