"""The feed-forward decoder of `sage`."""

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.kernels import pair_sums
from hetlink.embed.pair_mlp import PairMLP
from hetlink.embed.softmax import EdgeGroups
from hetlink.embed.vector_scorers import SumScorer, VectorScorer

PRODUCT_WEIGHT = 0.1  # the mean and the spread of the product's weights at the start


class FeedForwardDecoder(nn.Module):
    """For each output, the log-odds of a pair against `none`.

    One ReLU layer reads the two vectors side by side. Such a layer learns a product only slowly, so their
    elementwise product goes straight to the output.
    """

    def __init__(self, width: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.network = PairMLP(2 * width, width, outputs, rng, norm=1.0)
        standard_normal = random_vectors(outputs, width, width**0.5, rng)
        self.product_weight = nn.Parameter(PRODUCT_WEIGHT * (1 + standard_normal))

    def forward(self, source_vectors: Tensor, target_vectors: Tensor, pairs: Tensor) -> Tensor:
        """[n, outputs] for [2, n] pairs."""
        groups = EdgeGroups.of(pairs.to(source_vectors.device))
        sources = source_vectors.index_select(0, groups.sources)
        targets = target_vectors.index_select(0, groups.targets)
        logits = self.network.forward_by_node(sources, targets, torch.stack([groups.rows, groups.columns]))
        products = [pair_sums(sources * weight, targets, groups.rows, groups.columns) for weight in self.product_weight]
        return logits + torch.stack(products, dim=1)

    def scorer(self, source_vectors: Tensor, target_vectors: Tensor, output: int = 0) -> SumScorer:
        """Further training does not change it."""
        product = VectorScorer(source_vectors * self.product_weight[output].detach().cpu(), target_vectors)
        return SumScorer(self.network.scorer(source_vectors, target_vectors, output), product)
