"""The gradient of the networks' loss.

The loss is logistic, which makes sources comparable, plus a softmax of each edge against the non-edges of its list.
"""

from typing import NamedTuple

import numpy as np

from hetlink.embed.ensemble.examples import Examples

BATCH = 1024  # pairs, about
LISTWISE = 2.0  # the weight of the softmax beside the logistic loss
MOST_LOGIT = 30  # in size. Beyond it the odds could overflow, or sink among the slow subnormal numbers


class Weights(NamedTuple):
    hidden: np.ndarray  # [members * units, inputs]
    bias: np.ndarray  # [members * units, 1]
    out: np.ndarray  # [members, 1, units]
    offsets: np.ndarray  # [members, 3]: of every logit, of a source that was made cold, and of such a target


class Batch(NamedTuple):
    """Whole lists, one after another."""

    inputs: np.ndarray  # [n, inputs]
    offset_flags: np.ndarray  # [3, n]
    is_edge: np.ndarray
    weights: np.ndarray  # within its list
    list_weights: np.ndarray
    starts: np.ndarray  # of each list
    lists: np.ndarray  # each pair's, counted from 0

    @classmethod
    def of(cls, examples: Examples, inputs: np.ndarray, rows: np.ndarray) -> "Batch":
        is_first = np.diff(examples.lists[rows], prepend=-1) != 0
        return cls(
            inputs=inputs[rows],
            offset_flags=np.vstack([np.ones(len(rows), dtype=np.float32), examples.made_cold[:, rows]]),
            is_edge=examples.is_edge[rows],
            weights=examples.weights[rows] * examples.importance[rows] / BATCH,
            list_weights=examples.list_weights[rows],
            starts=np.flatnonzero(is_first),
            lists=is_first.cumsum() - 1,
        )


def gradients(weights: Weights, batch: Batch) -> Weights:
    members, _, units = weights.out.shape
    hidden = weights.hidden @ batch.inputs.T
    hidden += weights.bias
    hidden = np.maximum(hidden, 0, out=hidden).reshape(members, units, -1)
    slopes = _logit_slopes((weights.out @ hidden)[:, 0] + weights.offsets @ batch.offset_flags, batch)
    out_gradient = (hidden @ slopes[:, :, None]).reshape(weights.out.shape)
    active_slopes = np.multiply(hidden > 0, slopes[:, None], out=hidden).reshape(members * units, -1)
    out = weights.out.reshape(-1, 1)
    return Weights(
        hidden=out * (active_slopes @ batch.inputs),
        bias=out * (active_slopes @ batch.offset_flags[:1].T),
        out=out_gradient,
        offsets=slopes @ batch.offset_flags.T,
    )


def _logit_slopes(logits: np.ndarray, batch: Batch) -> np.ndarray:
    """The derivative of the loss by each logit: [members, n]."""

    def list_sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, batch.starts, axis=1).take(batch.lists, axis=1)

    odds = np.exp(logits.clip(-MOST_LOGIT, MOST_LOGIT))
    logistic = (odds / (1 + odds) - batch.is_edge) * (batch.weights * batch.list_weights)
    rival_odds = odds * (batch.weights * BATCH * ~batch.is_edge)
    rivals = list_sums(rival_odds) + 1e-20
    lost = rivals / (rivals + odds) * (batch.weights * batch.is_edge)  # the share of an edge's softmax that they take
    return logistic + LISTWISE * (rival_odds / rivals * list_sums(lost) - lost)
