"""A weighted sample that stands for the scores of all of a relation's candidates."""

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import Collector, Scorer, sweep, tabulated

SAMPLED_CELLS = 1 << 25  # a larger relation is sampled by source
LEAST_SOURCES = 500
FAVOURED_SHARE = 0.75  # of the sampled sources, if there are so many
KEPT_PER_BLOCK = 20_000


class ScoreSample:
    """Collects each block's highest scores, and a draw from the rest."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._random = np.random.default_rng(0)
        self.scores = np.empty(0)
        self.weights = np.empty(0)  # how many candidates each score stands for
        self.source_weights = np.zeros(candidates.shape[0])  # how many sources each stands for; 0 if it is not sampled

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        kept = scores[self._candidates.mask(sources)]
        weights = np.ones(min(len(kept), 2 * KEPT_PER_BLOCK))
        if len(kept) > len(weights):
            lower = len(kept) - KEPT_PER_BLOCK
            kept.partition(lower)
            kept = np.concatenate([kept[self._random.integers(lower, size=KEPT_PER_BLOCK)], kept[lower:]])
            weights[:KEPT_PER_BLOCK] = lower / KEPT_PER_BLOCK
        self.scores = np.concatenate([self.scores, kept])
        self.weights = np.concatenate([self.weights, weights])


def sample_scores(scorer: Scorer, candidates: Candidates, favoured: np.ndarray, *collectors: Collector) -> ScoreSample:
    """Sample the candidates of all sources or, if those are too many, of a stratified sample of them.

    In a large sparse relation few sources have an edge, and a blind draw could miss them all. So the `favoured`
    sources are drawn apart from the others, and each stratum is weighted by its size.
    """
    sources = np.arange(candidates.shape[0])
    if candidates.allowed_sources is None:
        scorer = tabulated(scorer, candidates.shape, SAMPLED_CELLS)
    else:
        sources = sources[candidates.allowed_sources]
    count = max(LEAST_SOURCES, SAMPLED_CELLS // candidates.shape[1])
    strata = [(sources, count)]
    if len(sources) > count:
        first, rest = np.intersect1d(sources, favoured), np.setdiff1d(sources, favoured)
        first_count = min(len(first), max(int(FAVOURED_SHARE * count), count - len(rest)))
        strata = [(first, first_count), (rest, count - first_count)]
    sample = ScoreSample(candidates)
    for stratum, size in strata:
        drawn, start = np.sort(np.random.default_rng(0).permutation(stratum)[:size]), len(sample.scores)
        sweep(scorer, drawn, candidates.shape[1], sample, *collectors)
        sample.source_weights[drawn] = weight = len(stratum) / max(len(drawn), 1)
        sample.weights[start:] *= weight
    return sample
