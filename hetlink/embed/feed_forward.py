"""The trainable network on a pair of vectors, which the features mode and the `sage` decoder share."""

import numpy as np
import torch
from torch import Tensor, nn

from hetlink.embed.parameters import random_vectors
from hetlink.embed.scorers import PairNetwork
from hetlink.embed.softmax import EdgeGroups

OUTPUT_NORM = 0.5  # of each output's weights at the start


class FeedForward(nn.Module):
    """One ReLU layer on two concatenated vectors of `width` each, and a logit for each output."""

    def __init__(self, width: int, hidden: int, outputs: int, rng: np.random.Generator, hidden_norm: float) -> None:
        super().__init__()
        self.hidden_weight = nn.Parameter(random_vectors(hidden, 2 * width, hidden_norm, rng))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden))
        self.output_weight = nn.Parameter(random_vectors(outputs, hidden, OUTPUT_NORM, rng))
        self.output_bias = nn.Parameter(torch.zeros(outputs))

    def forward(
        self, source_vectors: Tensor, target_vectors: Tensor, pairs: Tensor, dropout_scales: Tensor | None = None
    ) -> Tensor:
        """[n, outputs] for [2, n] pairs. Each node passes through the layer once, however many pairs it is in."""
        groups = EdgeGroups.of(pairs)
        source_weight, target_weight = self.hidden_weight.chunk(2, dim=1)
        from_sources = self.hidden_bias.addmm(source_vectors.index_select(0, groups.sources), source_weight.T)
        from_targets = target_vectors.index_select(0, groups.targets) @ target_weight.T
        hidden = from_sources.index_select(0, groups.rows).add_(from_targets.index_select(0, groups.columns)).relu_()
        if dropout_scales is not None:
            hidden = hidden * dropout_scales
        return self.output_bias.addmm(hidden, self.output_weight.T)

    def scorer(
        self, source_vectors: Tensor, target_vectors: Tensor, output: int, against: int | None = None
    ) -> PairNetwork:
        """One output's logit, less that of the output `against`. Further training does not change it."""
        hidden_weight, hidden_bias, weights, biases = (
            values.detach().to("cpu", copy=True)
            for values in (self.hidden_weight, self.hidden_bias, self.output_weight, self.output_bias)
        )
        if against is not None:
            weights, biases = weights - weights[against], biases - biases[against]
        return PairNetwork(
            source_vectors, target_vectors, hidden_weight, hidden_bias, weights[output], float(biases[output])
        )
