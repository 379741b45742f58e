"""Whether one method ranks the same test edges better than another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hetlink.errors import InputError
from hetlink.evaluate.intervals import Bootstrap
from hetlink.evaluate.outcome import Outcome, pooled

Comparison = dict[str, Any]

SIGN_FLIPS = 1999  # the least p is 1 in 2,000


def paired_test(
    ranks: ArrayLike, other_ranks: ArrayLike, askers: ArrayLike, other_ends: ArrayLike, weights: ArrayLike = 1
) -> Comparison:
    """For `mrr` and `hits@10`: the `difference` in favour of `ranks`, its 95% `interval`, and a two-sided `p`.

    The arrays hold a value for each test edge, as the columns of `Outcome.tails` do.
    If the methods were equal, each node's edges could as well swap methods: `p` is how often such swaps give as
    large a difference.
    """
    ranks, other_ranks = np.asarray(ranks), np.asarray(other_ranks)
    if not len(ranks):
        return {}
    differences = np.column_stack([1 / ranks - 1 / other_ranks, 1.0 * (ranks <= 10) - (other_ranks <= 10)])
    bootstrap = Bootstrap(np.asarray(askers), np.asarray(other_ends))
    weights = np.broadcast_to(weights, len(ranks))
    means, margins = np.average(differences, axis=0, weights=weights), bootstrap.mean_margins(differences, weights)
    weighted = differences * weights[:, None]
    p_values = np.max([_sign_flip_p(clusters @ weighted) for clusters in bootstrap.clusterings], axis=0)
    return {
        name: {
            "difference": float(means[column]),
            "interval": bootstrap.interval(means[column], margins[:, column], lowest=-1),
            "p": float(p_values[column]),
        }
        for column, name in enumerate(("mrr", "hits@10"))
    }


def compare_outcomes(outcomes: Sequence[Outcome], others: Sequence[Outcome]) -> Comparison:
    """The paired test of `filtered`, of `heads`, and of both on the `novel` edges."""
    first, second = pooled(outcomes), pooled(others)
    comparison: Comparison = {"novel": {}}
    for name, ours, theirs in (("filtered", first.tails, second.tails), ("heads", first.heads, second.heads)):
        if not ours[["asker", "other_end", "rivals"]].equals(theirs[["asker", "other_end", "rivals"]]):
            raise InputError("These results rank different test edges or candidates. Compare two of one split.")
        columns = np.stack([ours["rank"], theirs["rank"], ours["asker"], ours["other_end"], ours["weight"]])
        comparison[name] = paired_test(*columns)
        comparison["novel"][name] = paired_test(*columns[:, ours["novel"]])
    return comparison


def _sign_flip_p(cluster_sums: np.ndarray) -> np.ndarray:
    signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(SIGN_FLIPS, len(cluster_sums)))
    flipped, observed = np.abs(signs @ cluster_sums), np.abs(cluster_sums.sum(axis=0))
    return (1 + ((flipped > observed) | np.isclose(flipped, observed)).sum(axis=0)) / (1 + SIGN_FLIPS)
