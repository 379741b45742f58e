"""What a sample of a model's lists shows: how far its ranks can be trusted, and which candidates top all of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

SAMPLED_LISTS = 64
TOP, TOP_SHARE = 20, 0.05  # the top of a list is its first 20 candidates, or the first twentieth of a short one
USUAL_SHARE = 0.25  # a candidate that tops so many lists says little about any one of them
LEAST_LISTS = 8  # to tell that from chance
COMPARED_LISTS, COMPARED_DEPTH = 16, 200  # where the noise is measured
LEAST_COMPARISONS = 10
RANGE_DEVIATIONS = ndtri(0.9)  # a range holds the middle 80% of the noise
MEDIAN_DEVIATION = ndtri(0.75)  # of a standard normal variable


@dataclass(frozen=True)
class ListHabits:
    noise: float  # the standard deviation of a pair's log-odds
    top_shares: np.ndarray  # for each candidate, the share of the lists whose top it is in
    list_count: int

    def tops_all(self, candidate: int) -> bool:
        return self.list_count >= LEAST_LISTS and bool(self.top_shares[candidate] >= USUAL_SHARE)

    def rank_ranges(self, descending: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best and the worst rank that the noise allows the candidates at these places of a list, ties included."""
        margin, ascending = RANGE_DEVIATIONS * self.noise, -descending
        best = np.searchsorted(ascending, ascending[places] - margin, side="left") + 1
        return best, np.searchsorted(ascending, ascending[places] + margin, side="right")


def best_candidates(log_odds: np.ndarray, count: int) -> np.ndarray:
    """Of one list, in which a pair that is no candidate has minus infinity."""
    return np.argsort(-log_odds, kind="stable")[: min(count, np.isfinite(log_odds).sum())]


def top_shares(lists: np.ndarray) -> np.ndarray:
    """`lists` is [lists, candidates] log-odds. A list in which a node is no candidate does not count for it."""
    depth = int(np.clip(TOP_SHARE * lists.shape[1], 1, TOP))
    tops = np.concatenate([best_candidates(row, depth) for row in lists])
    return np.bincount(tops, minlength=lists.shape[1]) / np.isfinite(lists).sum(axis=0).clip(min=1)


def score_noise(lists: np.ndarray, nearest_copies: np.ndarray) -> float:
    """How differently the model scores candidates that the graph can hardly tell apart.

    `nearest_copies` has each candidate's, or -1. Where too few have one, all of the best scores' spread counts.
    """
    gaps, spreads = [], []
    for row in lists:
        best = best_candidates(row, COMPARED_DEPTH)
        copied = best[nearest_copies[best] >= 0]
        gaps.append(row[copied] - row[nearest_copies[copied]])
        spreads.append(row[best].std() if len(best) else 0)
    sizes = np.abs(np.concatenate(gaps))
    if len(sizes := sizes[np.isfinite(sizes)]) < LEAST_COMPARISONS:
        return float(np.mean(spreads))
    return float(np.median(sizes) / MEDIAN_DEVIATION / np.sqrt(2))
