"""Finds each source's best candidates by scoring only its nominees, and measures how many of the best that finds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.highest import highest
from hetlink.evaluate.node_sample import draw_weights
from hetlink.evaluate.nomination import Nominator
from hetlink.evaluate.scorer import Scorer, Table, score_pairs, sweep
from hetlink.progress import track

FITTED_SOURCES, CHECKED_SOURCES = 128, 256  # whose rows are scored whole
LEAST_RECALL = 0.995  # among the checked ones, which leaves room for chance above 99%
FEWEST_SPARE, GROWTH = 10, 1.4  # the nominees beyond the best, and the step by which they grow
PAIR_COST = 8  # a listed pair takes about as long as this many in whole rows
PAIRS_AT_ONCE = 1 << 22
TIE = 1e-4  # a score this close to the last of the best is as good


@dataclass(frozen=True)
class Retrieval:
    scorer: Scorer
    nominator: Nominator
    count: int  # of the best
    nominees: int  # for each source
    recall: float  # the share of the checked sources' best candidates that were nominated

    @classmethod
    def plan(cls, scorer: Scorer, candidates: Candidates, count: int) -> "Retrieval | None":
        """With as few nominees as keep the recall. None if the scorer has no hints, or if a sweep would cost less."""
        hints, most = scorer.hints(), candidates.shape[1] // PAIR_COST
        sampled = _sample(candidates)
        if hints is None or count + FEWEST_SPARE > most or len(sampled) == candidates.sources().sum():
            return None
        sweep(scorer, sampled, candidates.shape[1], rows := Table((len(sampled), candidates.shape[1])))
        fitted, checked = np.split(np.random.default_rng(0).permutation(len(sampled)), [FITTED_SOURCES])
        nominator = Nominator.fit(hints, candidates, sampled[fitted], rows.scores[fitted])
        scores = np.where(candidates.mask(sampled[checked]), rows.scores[checked], -np.inf)
        nominees = count + FEWEST_SPARE
        while (recall := _recall(scores, nominator.nominees(sampled[checked], nominees), count)) < LEAST_RECALL:
            if (nominees := round(nominees * GROWTH)) > most:
                return None
        return cls(scorer, nominator, count, nominees, recall)

    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """The [2, n] pairs, and their scores."""
        sources = np.flatnonzero(self.nominator.candidates.sources())
        blocks = np.array_split(sources, 1 + len(sources) * self.nominees // PAIRS_AT_ONCE)
        pairs, scores = zip(*map(self._best_of, track(blocks, "Scoring likely candidates")), strict=True)
        return np.concatenate(pairs, axis=1), np.concatenate(scores)

    def _best_of(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nominees = self.nominator.nominees(sources, self.nominees).sorted_indices()
        is_filled = np.arange(self.nominees) < np.diff(nominees.indptr)[:, None]
        scores = np.full(is_filled.shape, -np.inf, dtype=np.float32)
        pairs = np.stack([sources.repeat(is_filled.sum(axis=1)), nominees.indices])
        scores[is_filled] = found = score_pairs(self.scorer, pairs)
        places = highest(scores, self.count)
        best = (places + nominees.indptr[:-1, None])[np.take_along_axis(is_filled, places, axis=1)]
        return pairs[:, best], found[best]


def _sample(candidates: Candidates) -> np.ndarray:
    """Half have a known edge. The others are often the many, and their lists are the easy ones."""
    is_allowed = candidates.sources()
    is_linked = is_allowed & (candidates.degrees() > 0)
    sizes = sum(group / max(group.sum(), 1) for group in (is_linked, is_allowed & ~is_linked))
    return np.flatnonzero(draw_weights(np.asarray(sizes), FITTED_SOURCES + CHECKED_SOURCES))


def _recall(scores: np.ndarray, nominees: sparse.csr_array, count: int) -> float:
    """`scores` are whole rows, with minus infinity where a pair is no candidate."""
    best = np.partition(scores, -count, axis=1)[:, -count:]
    rows, targets = nominees.nonzero()
    found = np.bincount(rows, scores[rows, targets] >= best[rows, 0] - TIE, len(scores))
    wanted = np.isfinite(best).sum(axis=1)
    return float(np.minimum(found, wanted).sum() / wanted.sum()) if wanted.any() else 1.0
