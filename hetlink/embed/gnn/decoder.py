"""The feed-forward decoder of `sage`."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.kernels import pair_sums
from hetlink.embed.parameters import random_vectors
from hetlink.embed.scorers import PairNetwork, VectorScorer
from hetlink.embed.softmax import EdgeGroups


@dataclass(frozen=True)
class DecoderScorer:
    network: PairNetwork
    product: VectorScorer

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self.network.block(sources, targets) + self.product.block(sources, targets)


class Decoder(nn.Module):
    """For each output, the log-odds of a pair against `none`.

    One ReLU layer reads the two vectors side by side. Such a layer learns a product only slowly, so their
    elementwise product goes straight to the output.
    """

    def __init__(self, width: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.hidden_weight = nn.Parameter(random_vectors(width, 2 * width, 1.0, rng))
        self.hidden_bias = nn.Parameter(torch.zeros(width))
        self.output_weight = nn.Parameter(random_vectors(outputs, width, 0.5, rng))
        self.output_bias = nn.Parameter(torch.zeros(outputs))
        self.product_weight = nn.Parameter(0.1 * (1 + random_vectors(outputs, width, width**0.5, rng)))

    def forward(self, source_vectors: Tensor, target_vectors: Tensor, pairs: Tensor) -> Tensor:
        """[n, outputs] for [2, n] pairs. Each node passes through the layer once, however many pairs it is in."""
        groups = EdgeGroups.of(pairs.to(source_vectors.device))
        sources = source_vectors.index_select(0, groups.sources)
        targets = target_vectors.index_select(0, groups.targets)
        left, right = self.hidden_weight.chunk(2, dim=1)
        hidden = self.hidden_bias.addmm(sources, left.T).index_select(0, groups.rows)
        hidden += (targets @ right.T).index_select(0, groups.columns)
        products = [pair_sums(sources * w, targets, groups.rows, groups.columns) for w in self.product_weight]
        return self.output_bias.addmm(hidden.relu_(), self.output_weight.T) + torch.stack(products, dim=1)

    def scorers(self, source_vectors: Tensor, target_vectors: Tensor) -> list[DecoderScorer]:
        """One for each output. They do not change with further training."""
        hidden_weight, hidden_bias, *outputs = (p.detach().to("cpu", copy=True) for p in self.parameters())
        return [
            DecoderScorer(
                PairNetwork(source_vectors, target_vectors, hidden_weight, hidden_bias, weight, float(bias)),
                VectorScorer(source_vectors * product_weight, target_vectors),
            )
            for weight, bias, product_weight in zip(*outputs, strict=True)
        ]
