"""One relation's test edges, as a yardstick for anything that suggests pairs."""

import numpy as np
from scipy.special import bdtrc

from hetlink.evaluate.candidates import Candidates
from hetlink.graph.edges import adjacency_matrix, joins, mirrored

FALSE_ALARMS = 0.001  # the chance that a search reports something on a graph of pure noise
LEAST_ENRICHMENT = 3  # times the share of test edges among all candidates; popular ends alone can give less


class HeldOut:
    """Pairs are judged as they are ranked: among the candidates of the sources that have a test edge."""

    def __init__(self, candidates: Candidates, edges: np.ndarray) -> None:
        self.candidates, self.edges = candidates, edges
        asked = mirrored(edges, candidates.symmetric)
        self.sources = np.random.default_rng(0).permutation(np.unique(asked[0]))  # any first few are a fair sample
        self._matrix = adjacency_matrix(asked, candidates.shape)

    def reversed(self) -> "HeldOut":
        return HeldOut(self.candidates.reversed(), self.edges[::-1])

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        return joins(self._matrix, *pairs)

    def among(self, pairs: np.ndarray) -> np.ndarray:
        """Which test edges are among the pairs."""
        matrix = adjacency_matrix(mirrored(pairs, self.candidates.symmetric), self.candidates.shape)
        return joins(matrix, *self.edges)

    def beyond_chance(self, hits: np.ndarray, suggested: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """For each of several rules: whether its hits, among the candidates it suggests for `sources`, are no luck."""
        chance = min(self._matrix[sources].nnz / max(self.candidates.counts(sources).sum(), 1), 1)
        p_values = bdtrc(hits - 1, suggested, chance)
        is_enriched = hits >= min(LEAST_ENRICHMENT * chance, (1 + chance) / 2) * suggested
        return (hits > 0) & is_enriched & (p_values * len(hits) < FALSE_ALARMS)

    def precision(self, pairs: np.ndarray, sources: np.ndarray) -> float | None:
        """The share of test edges among the candidates that a rule suggests for `sources`. None if it may be luck."""
        suggested = pairs[:, np.isin(pairs[0], sources) & self.candidates.holds(pairs)]
        hits, count = self.holds(suggested).sum(), suggested.shape[1]
        return float(hits / count) if self.beyond_chance(np.array([hits]), np.array([count]), sources)[0] else None
