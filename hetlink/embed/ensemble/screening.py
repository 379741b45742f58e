"""Choosing the features that are worth their time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hetlink.embed.ensemble.examples import Examples
from hetlink.embed.ensemble.learner import compress, gains_for

PENALTY = 5.0
ROUNDS = 6  # the regression is refitted this often
DOUBLING_WORK = 5e9  # a feature that takes this many multiplications for all pairs must gain twice as much


def screen(examples: Examples, sweep_work: np.ndarray, count: int) -> list[int]:
    """Forward selection in a logistic regression, by the gain in likelihood for the cost."""
    offered = len(examples.values)
    always = examples.source_degrees[:2], examples.target_degrees[:2]
    ones = torch.ones(1, len(examples.is_edge))
    inputs = torch.cat([compress(examples.values, gains_for(examples)), *always, examples.made_cold, ones])
    labels = examples.is_edge.float()
    offsets = (examples.weights * examples.list_weights).log()  # undoes the sampling
    costs = 1 + torch.from_numpy(sweep_work) / DOUBLING_WORK
    chosen = list(range(offered, len(inputs)))
    for round_ in range(1, ROUNDS + 1):
        chances = _regress(inputs[chosen], labels, offsets)
        slope = (inputs @ (labels - chances)).double()
        curvature = _curvature(inputs, chances)
        for place in range(len(inputs) - offered + count * round_ // ROUNDS):
            if place == len(chosen):
                worth = slope[:offered] ** 2 / curvature.diagonal()[:offered].clamp(min=1e-9) / costs
                worth[[feature for feature in chosen if feature < offered]] = -1
                chosen.append(int(worth.argmax()))
            # What remains of every feature once this one is in the regression.
            pivot = chosen[place]
            shares = curvature[pivot] / curvature[pivot, pivot]
            slope = slope - shares * slope[pivot]
            curvature = curvature - shares.outer(curvature[pivot])
    return sorted(feature for feature in chosen if feature < offered)


def _curvature(inputs: Tensor, chances: Tensor) -> Tensor:
    return ((inputs * (chances * (1 - chances))) @ inputs.T).double() + PENALTY * torch.eye(len(inputs))


def _regress(inputs: Tensor, labels: Tensor, offsets: Tensor) -> Tensor:
    """The fitted chances, by Newton steps that are halved until they help."""

    def loss(weights: Tensor) -> Tensor:
        misfit = binary_cross_entropy_with_logits(weights @ inputs + offsets, labels, reduction="sum")
        return misfit + PENALTY * weights.square().sum() / 2

    weights = torch.zeros(len(inputs))
    for _ in range(10):
        chances = (weights @ inputs + offsets).sigmoid()
        slope = inputs @ (labels - chances) - PENALTY * weights
        step = torch.linalg.solve(_curvature(inputs, chances), slope.double()).float()
        weights = min((weights + step / 2**halvings for halvings in range(5)), key=lambda w: float(loss(w)))
    return (weights @ inputs + offsets).sigmoid()
