"""Tests each possible reason for a pair's score, by asking the model again without the reason's edges."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.reasons import Reason, bridge_reasons, other_partners, partner_reason, partner_reasons
from hetlink.pipeline.reviewing.live_model import LARGE_RELATION, LiveModel
from hetlink.progress import track

MOST_SCORE_LEFT = 0.95  # without a reason's edges
ENDS = (False, True)  # whether the partners are like the pair's target, or like its source


def untested_reasons(adjacency: Adjacency, pair: Edge) -> list[Reason]:
    """The known partners of either end that are like the other."""
    return [reason for at_target in ENDS for reason in partner_reasons(adjacency, pair, at_target)]


def tested_reasons(
    adjacency: Adjacency, model: LiveModel, pair: Edge, hidden: Sequence[Edge], log_odds: float
) -> list[Reason]:
    """Those without which the score falls, the most first. `log_odds` is the pair's without the edges `hidden`."""

    def tested(reason: Reason) -> Reason:
        estimate, lowered = model.estimate(pair, without=[*hidden, *reason.edges])
        return replace(reason, score_without=estimate.score, effect=log_odds - lowered)

    def matters(reason: Reason) -> bool:
        return reason.score_without is not None and reason.score_without <= MOST_SCORE_LEFT * expit(log_odds)

    sorts = [*(partner_reasons(adjacency, pair, at_target) for at_target in ENDS), bridge_reasons(adjacency, pair)]
    is_large = adjacency.graph[model.relation].num_edges > LARGE_RELATION
    proposed = [reason for of_sort in sorts for reason in (of_sort[:1] if is_large else of_sort)]
    found = list(map(tested, track(proposed, "Testing reasons")))
    if not is_large and not any(map(matters, found)):
        found = [reason for at_target in ENDS for reason in _by_halving(adjacency, pair, at_target, tested)]
    return sorted(filter(matters, found), key=_effect, reverse=True)


def _by_halving(adjacency: Adjacency, pair: Edge, at_target: bool, tested: Callable[[Reason], Reason]) -> list[Reason]:
    """The one partner that matters most, if any does. The model may know it by an attribute, which no edge shows."""

    def without(partners: np.ndarray) -> Reason:
        return tested(partner_reason(adjacency, pair, at_target, partners.tolist()))

    partners = other_partners(adjacency, adjacency.turned(pair) if at_target else pair)
    if not len(partners) or _effect(without(partners)) <= 0:
        return []
    while len(partners) > 1:
        partners = max(np.array_split(partners, 2), key=lambda half: _effect(without(half)))
    return [without(partners)]


def _effect(reason: Reason) -> float:
    return reason.effect or 0
