"""The best unknown pairs of a relation, from both of its ends."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.highest import highest
from hetlink.evaluate.ranking import Ranks
from hetlink.evaluate.retrieval import Retrieval
from hetlink.evaluate.scorer import Reversed, Scorer, sweep, tabulated
from hetlink.graph.lookup import pack
from hetlink.progress import announce_if_long

SWEPT_PAIRS = 1 << 24  # a relation with more has its best pairs retrieved
SECONDS_PER_PAIR = 3e-8  # at least, on two cores, to score it from both ends


class TopPairs(NamedTuple):
    """`pairs` has `source`, `target`, `score`, `rank` and `reverse_rank`.

    `rank` is a pair's place among its source's candidates, and `reverse_rank` that among its target's. Beyond the
    best, `reverse_rank` is missing, and so is `rank` if the pairs were retrieved. A symmetric pair is listed once, from
    the end that ranks it higher.
    """

    pairs: pd.DataFrame
    recall: float | None = None  # of a retrieval, at its worse end


class Top:
    """Collects each source's `count` best candidates."""

    def __init__(self, count: int, candidates: Candidates) -> None:
        self._count = min(count, candidates.shape[1])
        self._candidates = candidates
        self._parts: list[pd.DataFrame] = []

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        scores = np.where(self._candidates.mask(sources), scores, -np.inf)
        targets = highest(scores, self._count)
        values = np.take_along_axis(scores, targets, axis=1)
        rows, places = np.nonzero(values > -np.inf)
        columns = {"source": sources[rows], "target": targets[rows, places], "score": values[rows, places]}
        self._parts.append(pd.DataFrame(columns | {"rank": places + 1}))

    def pairs(self) -> pd.DataFrame:
        return pd.concat(self._parts, ignore_index=True)


def top_pairs(scorer: Scorer, candidates: Candidates, count: int, *, exact: bool = False) -> TopPairs:
    """Each source's and each target's best `count` pairs. With `exact`, every pair is scored, however many."""
    if not exact and math.prod(candidates.shape) > SWEPT_PAIRS:
        ends = [(scorer, candidates), (Reversed(scorer), candidates.reversed())][: 1 if candidates.symmetric else 2]
        plans = [plan for end in ends if (plan := Retrieval.plan(*end, count))]
        if len(plans) == len(ends):
            return TopPairs(_retrieved(plans, count), min(plan.recall for plan in plans))
    announce_if_long("Scoring every pair", SECONDS_PER_PAIR * math.prod(candidates.shape))
    return TopPairs(_swept(tabulated(scorer, candidates.shape), candidates, count))


def _retrieved(plans: list[Retrieval], count: int) -> pd.DataFrame:
    """What either end finds counts for both."""
    symmetric = len(plans) == 1
    found = [plan.best() for plan in plans]
    pairs = np.concatenate([best.pairs[::way] for best, way in zip(found, (1, -1), strict=False)], axis=1)
    distinct = np.unique(pack(pairs, symmetric), return_index=True)[1]
    pairs, scores = pairs[:, distinct], np.concatenate([best.scores for best in found])[distinct]
    if symmetric:
        ranks = _places(np.concatenate([pairs, pairs[::-1]], axis=1), np.tile(scores, 2)).reshape(2, -1)
        pairs, ranks = np.where(ranks[0] <= ranks[1], pairs, pairs[::-1]), np.sort(ranks, axis=0)
    else:
        ranks = np.stack([_places(pairs, scores), _places(pairs[::-1], scores)])
    rank, reverse_rank = (pd.arrays.IntegerArray(places, mask=places > count) for places in ranks)
    columns = {"source": pairs[0], "target": pairs[1], "score": scores, "rank": rank, "reverse_rank": reverse_rank}
    return pd.DataFrame(columns)[ranks.min(axis=0) <= count]


def _places(pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each pair's place among those of its first node, from 1."""
    order, places = np.lexsort((pairs[1], -scores, pairs[0])), np.empty(len(scores), dtype=np.int64)
    places[order] = 1 + np.arange(len(order)) - np.searchsorted(pairs[0, order], pairs[0, order])
    return places


def _swept(scorer: Scorer, candidates: Candidates, count: int) -> pd.DataFrame:
    sources, targets = (np.arange(size) for size in candidates.shape)
    by_source = Top(count, candidates)
    if candidates.symmetric:
        sweep(scorer, sources, len(targets), by_source)
        by_target = _swapped(by_source.pairs())
        pairs = by_source.pairs().merge(by_target.drop(columns="score"), how="left").sort_values("rank", kind="stable")
        return pairs[~pd.DataFrame(np.sort(pairs[["source", "target"]])).duplicated().to_numpy()]

    from_targets = Top(count, candidates.reversed())
    sweep(Reversed(scorer), targets, len(sources), from_targets)
    by_target = _swapped(from_targets.pairs()).sort_values(["source", "target"])
    ranks = Ranks(by_target[["source", "target"]].to_numpy().T, candidates)
    sweep(scorer, sources, len(targets), by_source, ranks)
    by_target["rank"] = np.maximum(np.ceil(ranks.paper), count + 1).astype(np.int64)
    both = by_source.pairs().merge(by_target[["source", "target", "reverse_rank"]], how="left")
    return pd.concat([both, by_target]).drop_duplicates(["source", "target"])


def _swapped(pairs: pd.DataFrame) -> pd.DataFrame:
    swapped = pairs.rename(columns={"source": "target", "target": "source", "rank": "reverse_rank"})
    return swapped.astype({"reverse_rank": "Int64"})
