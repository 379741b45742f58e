"""A network that reads the two vectors of a pair side by side."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.vector_scorers import PairNetwork

OUTPUT_NORM = 0.5  # of each output's starting weights, so that the first logits are small


class PairMLP(nn.Module):
    """One ReLU layer of `hidden` units on `inputs` numbers, the two widths together, and then `outputs` logits."""

    def __init__(self, inputs: int, hidden: int, outputs: int, rng: np.random.Generator, norm: float = 0.5) -> None:
        """`norm` is the length of each hidden unit's starting weights."""
        super().__init__()
        self.hidden_weight = nn.Parameter(random_vectors(hidden, inputs, norm, rng))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden))
        self.output_weight = nn.Parameter(random_vectors(outputs, hidden, OUTPUT_NORM, rng))
        self.output_bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, sources: Tensor, targets: Tensor, pairs: Tensor, dropout_mask: Tensor | None = None) -> Tensor:
        """The logits [n, outputs] of [2, n] pairs of rows of `sources` and `targets`."""
        ends = torch.cat([sources.index_select(0, pairs[0]), targets.index_select(0, pairs[1])], dim=1)
        hidden = linear(ends, self.hidden_weight, self.hidden_bias).relu_()
        return linear(hidden if dropout_mask is None else hidden * dropout_mask, self.output_weight, self.output_bias)

    def forward_by_node(self, sources: Tensor, targets: Tensor, pairs: Tensor) -> Tensor:
        """The same logits, faster where the pairs outnumber the rows: each row passes through the layer once."""
        source_weight, target_weight = self.hidden_weight.tensor_split([sources.shape[1]], dim=1)
        hidden = linear(sources, source_weight, self.hidden_bias).index_select(0, pairs[0])
        hidden += linear(targets, target_weight).index_select(0, pairs[1])
        return linear(hidden.relu_(), self.output_weight, self.output_bias)

    def scorer(self, sources: Tensor, targets: Tensor, output: int = 0, minus: int | None = None) -> PairNetwork:
        """One output, or its difference from the output `minus`. It does not change with further training."""
        hidden_weight, hidden_bias, weights, biases = (p.detach().to("cpu", copy=True) for p in self.parameters())
        if minus is not None:
            weights, biases = weights - weights[minus], biases - biases[minus]
        return PairNetwork(sources, targets, hidden_weight, hidden_bias, weights[output], float(biases[output]))
