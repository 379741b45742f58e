"""Figures that set edges against negatives, from histograms of their scores, for many resamples at once.

Each takes [resamples, 2 * bins]: the negatives in each bin from the lowest score up, and then the edges likewise.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from hetlink.evaluate.intervals import histogram_rows

Curve = Callable[[np.ndarray], np.ndarray]

POOLED_TOP = 20  # the Open Graph Benchmark's choice for ogbl-ddi
COARSE_BINS = 100


def score_rows(scores: np.ndarray, is_edge: np.ndarray, cuts: np.ndarray) -> sparse.csr_array:
    """Rows that add up to the two histograms. A bin holds the scores above one cut, up to and with the next."""
    bin_count = len(cuts) + 1
    return histogram_rows(np.searchsorted(cuts, scores) + bin_count * is_edge, 2 * bin_count)


def quantile_cuts(scores: np.ndarray) -> np.ndarray:
    return np.unique(np.quantile(scores, np.linspace(0, 1, COARSE_BINS), method="lower"))


def top_cuts(negative_scores: np.ndarray) -> np.ndarray:
    """The best negatives, among which a resample's 20th best is all but sure to be."""
    return np.unique(np.sort(negative_scores)[-COARSE_BINS:])


def auroc(histograms: np.ndarray) -> np.ndarray:
    negatives, edges = np.hsplit(histograms, 2)
    beaten = negatives.cumsum(axis=1) - negatives / 2  # a tie counts as a half
    return (edges * beaten).sum(axis=1) / (edges.sum(axis=1) * negatives.sum(axis=1))


def average_precision(histograms: np.ndarray) -> np.ndarray:
    negatives, edges = (half[:, ::-1] for half in np.hsplit(histograms, 2))
    precision = edges.cumsum(axis=1) / (edges + negatives).cumsum(axis=1).clip(min=1)
    return (edges * precision).sum(axis=1) / edges.sum(axis=1)


def f1_of_top_bin(histograms: np.ndarray) -> np.ndarray:
    """The F1 of calling the pairs of the last bin edges."""
    negatives, edges = np.hsplit(histograms, 2)
    return 2 * edges[:, -1] / (edges[:, -1] + negatives[:, -1] + edges.sum(axis=1))


def pooled_hits(histograms: np.ndarray) -> np.ndarray:
    """The share of edges that score above the 20th best of all negatives."""
    negatives, edges = (half[:, ::-1] for half in np.hsplit(histograms, 2))
    return (edges * (negatives.cumsum(axis=1) < POOLED_TOP)).sum(axis=1) / edges.sum(axis=1)
