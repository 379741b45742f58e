"""Tests each possible reason for a pair's score, by asking the model again without the reason's edges."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.reasons import Reason, bridge_reasons, joint_reason, other_partners, partner_reasons
from hetlink.pipeline.reviewing.live_model import LiveModel
from hetlink.progress import track

LEAST_EFFECT = 0.05  # in log-odds, which is a twentieth of a small score
ENDS = (False, True)  # whether the partners are like the pair's target, or like its source


def untested_reasons(adjacency: Adjacency, pair: Edge) -> list[Reason]:
    """The known partners of either end that are like the other."""
    return [reason for at_target in ENDS for reason in partner_reasons(adjacency, pair, at_target)]


def tested_reasons(
    adjacency: Adjacency, model: LiveModel, pair: Edge, hidden: Sequence[Edge], log_odds: float
) -> list[Reason]:
    """Those without which the score falls, the most first. `log_odds` is the pair's without the edges `hidden`."""

    def tested(reasons: Sequence[Reason]) -> list[Reason]:
        found = []
        for reason in track(reasons, "Testing reasons"):
            estimate, lowered = model.estimate(pair, hidden=[*hidden, *reason.edges])
            if log_odds - lowered >= LEAST_EFFECT:
                found.append(replace(reason, score_without=estimate.score, effect=log_odds - lowered))
        return sorted(found, key=lambda reason: -(reason.effect or 0))

    sorts = [*(partner_reasons(adjacency, pair, at_target) for at_target in ENDS), bridge_reasons(adjacency, pair)]
    if model.is_large:
        return tested([reason for of_sort in sorts for reason in of_sort[:1]])
    found = tested([reason for of_sort in sorts for reason in of_sort])
    return found or tested([reason for at_target in ENDS for reason in _by_halving(adjacency, pair, at_target, tested)])


def _by_halving(
    adjacency: Adjacency, pair: Edge, at_target: bool, tested: Callable[[Sequence[Reason]], list[Reason]]
) -> list[Reason]:
    """The fewest partners that matter, if any do. The model may know them by an attribute, which no edge shows."""
    best: list[Reason] = []
    groups = [other_partners(adjacency, adjacency.turned(pair) if at_target else pair)]
    while found := tested([joint_reason(adjacency, pair, at_target, group.tolist()) for group in groups if len(group)]):
        best, partners = found[:1], [edge.start for edge in found[0].edges]
        groups = np.array_split(partners, 2) if len(partners) > 1 else []
    return best
