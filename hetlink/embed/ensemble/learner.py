"""Trains the networks. They are so small that a library's bookkeeping would cost more than their arithmetic."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hetlink.embed.ensemble.examples import Examples
from hetlink.embed.ensemble.gradients import BATCH, Batch, Weights, gradients
from hetlink.embed.ensemble.network import Network, compress
from hetlink.graph.lookup import pack
from hetlink.threads import in_threads

WIDTH = 32  # hidden units of a member
LEAST_STEPS = 40  # of an epoch. Fewer batches are repeated, or the lasso would outrun the learning
# They are also repeated toward the usual steps, if they hold enough different edges not to be learned by heart.
USUAL_STEPS, MOST_REPEATS, ENOUGH_EDGES = 300, 3, 1000
WARM_UP = 20  # steps
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
SPARSITY = 12.0  # how hard all the weights of an input are drawn to zero together
KNEE = 0.5
LEAST_SPREAD = 0.3  # by which an input is divided


def gains_for(examples: Examples) -> np.ndarray:
    """Factors [features, 1] that bring the bend of `compress` to well below the usual value of an edge."""
    usual = _geometric_means(examples.values[:, examples.is_edge])
    unseen = np.isinf(usual)  # no edge has it, which tells much about a pair that does
    usual[unseen] = _geometric_means(examples.values[unseen])
    return (1 / (KNEE * usual))[:, None].astype(np.float32)


def _geometric_means(values: np.ndarray) -> np.ndarray:
    """Of the positive values of each row, or infinity if it has none."""
    is_positive = values > 1e-12
    sums, counts = np.log(np.where(is_positive, values, 1)).sum(1), is_positive.sum(1)
    return np.where(counts > 0, np.exp(sums / np.maximum(counts, 1)), np.inf)


def train(example_sets: Sequence[Examples], members: int, epochs: int, rng: np.random.Generator) -> Network:
    """Each set of examples trains its share of the members, and at least one."""
    gains, share = gains_for(example_sets[0]), max(members // len(example_sets), 1)
    jobs = zip(example_sets, rng.spawn(len(example_sets)), strict=True)
    networks = in_threads(lambda job: _train(job[0], gains, share, epochs, job[1]), jobs)
    layers = ("pair_weights", "source_weights", "target_weights", "bias", "out_weights")
    pair, source, target, bias, out = (np.concatenate([getattr(net, layer) for net in networks]) for layer in layers)
    return Network(gains, pair, source, target, bias, out / len(networks), fmean(n.out_bias for n in networks))


def _train(examples: Examples, gains: np.ndarray, members: int, epochs: int, rng: np.random.Generator) -> Network:
    parts = [compress(examples.values, gains), examples.source_degrees, examples.target_degrees]
    inputs = np.ascontiguousarray(np.concatenate(parts).T)
    centre, spread = inputs.mean(0, dtype=float), inputs.std(0, dtype=float).clip(min=LEAST_SPREAD)
    inputs -= centre
    inputs /= spread
    batches = _batches(examples, inputs, rng)
    batches *= _repeats(examples, len(batches))
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(epochs)]).tolist()

    weights = _first_weights(examples, inputs.shape[1], members, rng)
    moments = [Moments(np.zeros_like(array), np.zeros_like(array)) for array in weights]
    for step, batch in enumerate(order):
        rate = LEARNING_RATE * min((step + 1) / WARM_UP, 1 - step / len(order))
        for decaying in (weights.hidden, weights.out):
            decaying *= 1 - rate * WEIGHT_DECAY
        for array, gradient, moment in zip(weights, gradients(weights, batches[batch]), moments, strict=True):
            array -= rate * moment.adam_step(gradient, step + 1)
        # The proximal step of a group lasso.
        sizes = np.maximum(np.sqrt(np.square(weights.hidden).mean(0)), 1e-12)
        weights.hidden[:] *= np.maximum(1 - rate * SPARSITY / len(batches) / sizes, 0)

    hidden = weights.hidden / spread.astype(np.float32)
    pair, source, target = map(np.ascontiguousarray, np.split(hidden, np.cumsum(list(map(len, parts)))[:-1], axis=1))
    out, out_bias = weights.out.ravel() / members, float(weights.offsets[:, 0].mean())
    return Network(
        gains, pair, source, target, weights.bias - hidden @ centre.astype(np.float32)[:, None], out, out_bias
    )


def _repeats(examples: Examples, batch_count: int) -> int:
    has_enough_edges = len(np.unique(pack(examples.pairs[:, examples.is_edge]))) >= ENOUGH_EDGES
    usual = min(round(USUAL_STEPS / batch_count), MOST_REPEATS) if has_enough_edges else 1
    return max(math.ceil(LEAST_STEPS / batch_count), usual)


def _first_weights(examples: Examples, input_count: int, members: int, rng: np.random.Generator) -> Weights:
    base_rate = (examples.is_edge.sum() + 1) / (examples.weights @ examples.list_weights + 1)
    cold_offset = 2  # a node made cold has more edges to find than a cold one
    return Weights(
        hidden=rng.standard_normal((members * WIDTH, input_count), dtype=np.float32) / math.sqrt(3 * input_count),
        bias=np.zeros((members * WIDTH, 1), dtype=np.float32),
        out=rng.standard_normal((members, 1, WIDTH), dtype=np.float32) / math.sqrt(3 * WIDTH),
        offsets=np.tile(np.array([math.log(base_rate), cold_offset, cold_offset], dtype=np.float32), (members, 1)),
    )


class Moments(NamedTuple):
    """Adam's running means of a gradient and of its square."""

    first: np.ndarray
    second: np.ndarray

    def adam_step(self, gradient: np.ndarray, step: int, memory: tuple[float, float] = (0.9, 0.999)) -> np.ndarray:
        first, second = self
        first += (1 - memory[0]) * (gradient - first)
        second += (1 - memory[1]) * (gradient * gradient - second)
        return first / ((1 - memory[0] ** step) * (np.sqrt(second / (1 - memory[1] ** step)) + 1e-8))


def _batches(examples: Examples, inputs: np.ndarray, rng: np.random.Generator) -> list[Batch]:
    """Random batches of whole lists."""
    names, lists = np.unique(examples.lists, return_inverse=True)
    lists = rng.permutation(len(names))[lists]
    rows = np.argsort(lists, kind="stable")
    numbers = np.searchsorted(lists[rows], lists[rows]) // BATCH
    return [Batch.of(examples, inputs, part) for part in np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)]
