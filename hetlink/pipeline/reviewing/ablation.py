"""Tests each possible reason for a pair's score, by asking the model again without the reason's edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.reasons import Reason, bridge_reasons, other_partners, partner_reasons
from hetlink.pipeline.reviewing.live_model import LARGE_RELATION, LiveModel
from hetlink.progress import track

LEAST_EFFECT = 0.05  # in log-odds: a twentieth of the score
MOST_COMPARED = 256  # partners whose lists are compared with an end's


def tested_reasons(
    adjacency: Adjacency, model: LiveModel, pair: Edge, hidden: Sequence[Edge], log_odds: float
) -> list[Reason]:
    """Those without which the score falls, the most first. `log_odds` is the pair's without the edges `hidden`.

    In a large relation, only the likeliest reason of each sort is tested.
    """
    tested = []
    groups = [
        *(_partners(adjacency, pair, model, at_target) for at_target in (False, True)),
        bridge_reasons(adjacency, pair),
    ]
    most = 1 if adjacency.graph[model.relation].num_edges > LARGE_RELATION else None
    for reason in track([reason for group in groups for reason in group[:most]], "Testing reasons"):
        estimate, lowered = model.estimate(pair, without=[*hidden, *reason.edges])
        tested.append(replace(reason, score_without=estimate.score, effect=log_odds - lowered))
    effective = (reason for reason in tested if (reason.effect or 0) >= LEAST_EFFECT)
    return sorted(effective, key=lambda reason: -(reason.effect or 0))


def untested_reasons(adjacency: Adjacency, pair: Edge, model: LiveModel | None = None) -> list[Reason]:
    """The known partners of either end that are like the other."""
    return [reason for at_target in (False, True) for reason in _partners(adjacency, pair, model, at_target)]


def _partners(adjacency: Adjacency, pair: Edge, model: LiveModel | None, at_target: bool) -> list[Reason]:
    scored_alike = _scored_alike(adjacency, model, pair, at_target) if model else []
    return partner_reasons(adjacency, pair, at_target, scored_alike)


def _scored_alike(adjacency: Adjacency, model: LiveModel, pair: Edge, at_target: bool) -> list[int]:
    """The partner whose list is most like that of one end, once what all of their lists share is taken out."""
    seen = adjacency.turned(pair) if at_target else pair
    partners = [partner for partner in other_partners(adjacency, seen)[:MOST_COMPARED].tolist() if model.knows(partner)]
    if len(partners) <= 1:
        return partners
    lists = model.log_odds([seen.start, *partners], as_source=not at_target)
    lists = lists[:, np.isfinite(lists[0])]
    lists -= lists.mean(axis=0)
    lists -= lists.mean(axis=1, keepdims=True)
    likeness = lists[1:] @ lists[0] / np.linalg.norm(lists[1:], axis=1).clip(min=np.finfo(float).tiny)
    return [partners[likeness.argmax()]]
