"""A weighted sample that stands for the scores of all of a relation's candidates."""

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.node_sample import draw_weights
from hetlink.evaluate.scorer import Scorer, sweep, tabulated

WHOLE_CELLS = 1 << 23  # a larger relation is sampled by source
SAMPLED_CELLS = 1 << 21
SAMPLED_SHARE, LEAST_SOURCES, MOST_SOURCES = 1 / 32, 400, 1500  # where those cells are fewer sources
FAVOURED_SHARE = 0.75  # of the sampled sources, if there are so many
KEPT_PER_BLOCK = 20_000


class ScoreSample:
    """Collects each block's highest scores, and a draw from the rest."""

    def __init__(self, candidates: Candidates, source_weights: np.ndarray) -> None:
        self._candidates = candidates
        self._random = np.random.default_rng(0)
        self.scores = np.empty(0)
        self.weights = np.empty(0)  # how many candidates each score stands for
        self.source_weights = source_weights  # how many sources each stands for; 0 if it is not sampled

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        flat = scores.ravel()
        if len(flat) <= 2 * KEPT_PER_BLOCK:
            cells, weights = np.arange(len(flat)), np.ones(len(flat))
        else:
            drawn = self._random.integers(len(flat), size=KEPT_PER_BLOCK)
            high = np.quantile(flat[drawn], 1 - KEPT_PER_BLOCK / len(flat), method="higher")
            above, drawn = np.flatnonzero(flat > high), drawn[flat[drawn] <= high]
            cells = np.concatenate([above, drawn])
            weights = np.repeat([1, (len(flat) - len(above)) / len(drawn)], [len(above), len(drawn)])
        rows, targets = np.divmod(cells, scores.shape[1])
        weights *= self.source_weights[sources[rows]] * self._candidates.holds(np.stack([sources[rows], targets]))
        self.scores = np.concatenate([self.scores, flat[cells[weights > 0]]])
        self.weights = np.concatenate([self.weights, weights[weights > 0]])


def sampled_sources(is_allowed: np.ndarray, favoured: np.ndarray, target_count: int) -> np.ndarray:
    """How many of the allowed sources each stands for: 1 or, if they are too many, as in a sample.

    In a large sparse relation few sources have an edge, and a blind draw could miss them all. So a source is likelier
    the more it is `favoured`, such as by its number of edges.
    """
    if is_allowed.sum() * target_count <= WHOLE_CELLS:
        return is_allowed.astype(float)
    favoured = favoured * is_allowed
    sizes = FAVOURED_SHARE * favoured / max(favoured.sum(), 1) + (1 - FAVOURED_SHARE) * is_allowed / is_allowed.sum()
    least = np.clip(round(SAMPLED_SHARE * is_allowed.sum()), LEAST_SOURCES, MOST_SOURCES)
    return draw_weights(sizes, max(least, SAMPLED_CELLS // target_count))


def sample_scores(scorer: Scorer, candidates: Candidates, favoured: np.ndarray | None = None) -> ScoreSample:
    """Sample the candidates of all sources, or of those that `sampled_sources` draws."""
    source_count, target_count = candidates.shape
    if candidates.allowed_sources is None:
        scorer = tabulated(scorer, candidates.shape, WHOLE_CELLS)
    weights = sampled_sources(
        candidates.sources(), np.zeros(source_count) if favoured is None else favoured, target_count
    )
    sweep(scorer, np.flatnonzero(weights), target_count, sample := ScoreSample(candidates, weights))
    return sample
