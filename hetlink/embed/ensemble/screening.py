"""Choosing the features that are worth their time."""

import math

import numpy as np
from scipy.special import expit

from hetlink.embed.ensemble.examples import Examples
from hetlink.embed.ensemble.learner import gains_for
from hetlink.embed.ensemble.network import compress

PENALTY = 5.0
ROUNDS = 6  # the regression is refitted this often
NEWTON_STEPS, LEAST_GAIN = 10, 0.5  # the latter in log-likelihood
HALVINGS = 5
DOUBLING_WORK = 5e9  # a feature that takes this much work for all pairs must gain twice as much as a free one
CHANCE_GAIN = 1.0  # as in Akaike's criterion. A feature whose matrices are made for each fold must gain more
WORK_PER_GAIN = 1e8  # beyond the allowance, each unit of log-likelihood pays for this much


def screen(
    examples: Examples, sweep_work: np.ndarray, building_work: np.ndarray, count: int, allowance: float
) -> list[int]:
    """Forward selection in a logistic regression, by the gain in likelihood for the work.

    At most `count` features. Past the allowance for building their matrices, only those that pay for theirs are added.
    """
    offered = len(examples.values)
    always = examples.source_degrees[:2], examples.target_degrees[:2], examples.made_cold
    ones = np.ones((1, len(examples.is_edge)), dtype=np.float32)
    inputs = np.concatenate([compress(examples.values, gains_for(examples)), *always, ones])
    labels = examples.is_edge.astype(np.float32)
    offsets = np.log(examples.weights * examples.list_weights)  # undoes the sampling
    chosen, weights = list(range(offered, len(inputs))), np.zeros(len(inputs), dtype=np.float32)
    is_open, costs = np.ones(offered, dtype=bool), 1 + sweep_work / DOUBLING_WORK
    for round_ in range(1, ROUNDS + 1):
        weights[chosen] = _regress(inputs[chosen], labels, offsets, weights[chosen])
        chances = expit(weights @ inputs + offsets)
        slope = (inputs @ (labels - chances)).astype(np.float64)
        curvature = _curvature(inputs, chances)
        # The first rounds are short, since the first features change the regression most.
        for place in range(len(inputs) - offered + math.ceil(count * (round_ / ROUNDS) ** 2)):
            if place == len(chosen):
                gains = slope[:offered] ** 2 / (2 * curvature.diagonal()[:offered].clip(min=1e-9))
                left = allowance - building_work[~is_open].sum()
                is_affordable = is_open & (building_work <= np.maximum(left, gains * WORK_PER_GAIN))
                is_affordable &= (building_work == 0) | (gains >= CHANCE_GAIN)
                if not is_affordable.any():
                    break
                chosen.append(int(np.where(is_affordable, gains / costs, -1).argmax()))
                is_open[chosen[-1]] = False
            # What remains of every feature once this one is in the regression.
            pivot = chosen[place]
            shares = curvature[pivot] / curvature[pivot, pivot]
            slope = slope - shares * slope[pivot]
            curvature = curvature - np.outer(shares, curvature[pivot])
    return np.flatnonzero(~is_open).tolist()


def _curvature(inputs: np.ndarray, chances: np.ndarray) -> np.ndarray:
    scaled = inputs * np.sqrt(np.maximum(chances * (1 - chances), 1e-12))
    return scaled @ scaled.T + PENALTY * np.eye(len(inputs))


def _regress(inputs: np.ndarray, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The fitted weights, from these on, by Newton steps that are halved until they help."""

    def loss(weights: np.ndarray) -> float:
        misses = (weights @ inputs + offsets) * (1 - 2 * labels)
        misfit = np.maximum(misses, 0) + np.log1p(np.exp(-np.abs(misses)))
        return float(misfit.sum(dtype=np.float64) + PENALTY * weights @ weights / 2)

    least = loss(weights)
    for _ in range(NEWTON_STEPS):
        chances = expit(weights @ inputs + offsets)
        slope = inputs @ (labels - chances) - PENALTY * weights
        step = np.linalg.solve(_curvature(inputs, chances), slope).astype(np.float32)
        for _ in range(HALVINGS):
            if (lower := loss(weights + step)) < least:
                break
            step /= 2
        weights, gain, least = weights + step, least - lower, lower
        if abs(gain) < LEAST_GAIN:
            break
    return weights
