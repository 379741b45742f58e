"""Finds each source's best candidates by scoring only its nominees, and measures how many of the best that finds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.highest import highest
from hetlink.evaluate.node_sample import draw_weights
from hetlink.evaluate.nomination import Nominator
from hetlink.evaluate.scorer import Scorer, Table, score_pairs, sweep
from hetlink.progress import track

FITTED_SOURCES, CHECKED_SOURCES = 128, 256  # whose rows are scored whole
LEAST_RECALL = 0.995  # among the checked ones, which leaves room for chance above 99%
FEWEST_SPARE, GROWTH = 20, 1.5  # the nominees beyond the best, and the step by which they grow until the recall holds
# A source gets so many times the nominees while one of its best is not among this first share of them.
WIDENING, SAFE_SHARE = 3, 0.7
PAIR_COST = 8  # a listed pair takes about as long as this many in whole rows
PAIRS_AT_ONCE = 1 << 21
TIE = 1e-4  # a score this close to the last of the best is as good

PairScorer = Callable[[np.ndarray], np.ndarray]


class Best(NamedTuple):
    pairs: np.ndarray  # [2, n]
    scores: np.ndarray
    scored: int  # how many pairs it took


@dataclass(frozen=True)
class Retrieval:
    scorer: Scorer
    nominator: Nominator
    count: int  # of the best
    nominees: int  # that each source starts with
    recall: float = 0.0  # the share of the checked sources' best candidates that were found

    @classmethod
    def plan(cls, scorer: Scorer, candidates: Candidates, count: int) -> "Retrieval | None":
        """With as few nominees as keep the recall. None if the scorer has no hints, or if a sweep would cost less."""
        hints, width, sampled = scorer.hints(), candidates.shape[1], _sample(candidates)
        if hints is None or (count + FEWEST_SPARE) * PAIR_COST > width or len(sampled) == candidates.sources().sum():
            return None
        sweep(scorer, sampled, width, rows := Table((len(sampled), width)))
        fitted, checked = np.split(np.random.default_rng(0).permutation(len(sampled)), [FITTED_SOURCES])
        plan = cls(
            scorer, Nominator.fit(hints, candidates, sampled[fitted], rows.scores[fitted]), count, count + FEWEST_SPARE
        )
        sources, scores = sampled[np.sort(checked)], rows.scores[np.sort(checked)]
        scores[~candidates.mask(sources)] = -np.inf
        while True:
            found = plan._search(sources, lambda pairs: scores[np.searchsorted(sources, pairs[0]), pairs[1]])
            if found.scored * PAIR_COST > scores.size or plan.nominees * PAIR_COST > width:
                return None
            recall = _recall(scores, np.searchsorted(sources, found.pairs[0]), found.scores, count)
            if recall >= LEAST_RECALL:
                return replace(plan, recall=recall)
            plan = replace(plan, nominees=round(plan.nominees * GROWTH))

    def best(self) -> Best:
        return self._search(np.flatnonzero(self.nominator.candidates.sources()), partial(score_pairs, self.scorer))

    def _search(self, sources: np.ndarray, score: PairScorer) -> Best:
        parts, nominees = [], self.nominees
        while len(sources):
            blocks = np.array_split(sources, 1 + len(sources) * nominees // PAIRS_AT_ONCE)
            results = [self._try(block, nominees, score) for block in track(blocks, "Scoring likely candidates")]
            parts += [best for best, _ in results]
            sources, nominees = np.concatenate([unsure for _, unsure in results]), nominees * WIDENING
        pairs, scores, scored = zip(*parts, strict=True)
        return Best(np.concatenate(pairs, axis=1), np.concatenate(scores), sum(scored))

    def _try(self, sources: np.ndarray, nominees: int, score: PairScorer) -> tuple[Best, np.ndarray]:
        """The best pairs of the sources that need no more nominees, and the other sources."""
        listed = self.nominator.nominees(sources, nominees).sorted_indices()
        counts = np.diff(listed.indptr)
        is_filled, pairs = np.arange(nominees) < counts[:, None], np.stack([sources.repeat(counts), listed.indices])
        scores, priorities = np.full((2, *is_filled.shape), -np.inf, dtype=np.float32)
        scores[is_filled], priorities[is_filled] = (found := score(pairs)), listed.data
        places, unsafe = highest(scores, self.count), round((1 - SAFE_SHARE) * nominees)
        least_safe = np.partition(priorities, unsafe, axis=1)[:, unsafe]
        is_sure = (np.take_along_axis(priorities, places, axis=1).min(axis=1) >= least_safe) | (counts < nominees)
        best = (places + listed.indptr[:-1, None])[np.take_along_axis(is_filled, places, axis=1) & is_sure[:, None]]
        return Best(pairs[:, best], found[best], listed.nnz), sources[~is_sure]


def _sample(candidates: Candidates) -> np.ndarray:
    """Half have a known edge. The others are often the many, and their lists are the easy ones."""
    is_allowed = candidates.sources()
    is_linked = is_allowed & (candidates.degrees() > 0)
    sizes = sum(group / max(group.sum(), 1) for group in (is_linked, is_allowed & ~is_linked))
    return np.flatnonzero(draw_weights(np.asarray(sizes), FITTED_SOURCES + CHECKED_SOURCES))


def _recall(scores: np.ndarray, found_rows: np.ndarray, found_scores: np.ndarray, count: int) -> float:
    """`scores` are whole rows, with minus infinity where a pair is no candidate."""
    best = np.partition(scores, -count, axis=1)[:, -count:]
    wanted = np.isfinite(best).sum()
    return float((found_scores >= best[found_rows, 0] - TIE).sum() / wanted) if wanted else 1.0
