"""95% intervals by a cluster bootstrap: nodes are resampled with all their edges, which rise and fall together."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

Interval = list[float]  # [low, high]
Statistic = Callable[[np.ndarray], np.ndarray]  # from sums of rows, [resamples, columns], to [resamples, figures]

TAIL = 0.025  # beyond each end of an interval
RESAMPLES = 1000
MOST_CLUSTERS = 200  # more nodes are dealt into this many clusters, which gives the same spread for less work
FEW_NODES = 10  # so few say little about others


class Bootstrap:
    """Resamples rows by the node that asks, and again by the node at the other end. The wider result counts.

    An other end of only a few nodes, such as three classes, is taken as fixed.
    """

    def __init__(self, askers: np.ndarray, other_ends: np.ndarray) -> None:
        ends = [np.unique(nodes, return_inverse=True)[1] for nodes in (askers, other_ends)]
        asker_count, other_count = (int(nodes.max()) + 1 for nodes in ends)
        self.node_count = max(asker_count, other_count)
        resampled = ends[:1] if asker_count > 1 else []
        if other_count >= FEW_NODES or not resampled:
            resampled.append(ends[1])
        self.clusterings = [_clustered(nodes) for nodes in resampled]

    def resampled_sums(self, rows: np.ndarray | sparse.csr_array) -> list[np.ndarray]:
        """For each resampled end, the sums of the rows in each resample: [RESAMPLES, columns]."""
        return [_draws(clusters.shape[0]) @ (clusters @ rows) for clusters in self.clusterings]

    def margins(self, rows: np.ndarray | sparse.csr_array, statistic: Statistic) -> np.ndarray:
        """[2, figures]: how far below and above a statistic of the rows' sums its interval reaches."""
        margins = []
        with np.errstate(divide="ignore", invalid="ignore"):  # a small resample may lack what a figure needs
            whole = statistic(rows.sum(axis=0)[None])
            for clusters, sums in zip(self.clusterings, self.resampled_sums(rows), strict=True):
                spread = np.nanquantile(statistic(sums) - whole, [TAIL, 1 - TAIL], axis=0)
                margins.append(spread * _widening(clusters.shape[0]))
        return np.stack([np.min(margins, axis=(0, 1), initial=0), np.max(margins, axis=(0, 1), initial=0)])

    def mean_margins(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The margins of the weighted mean of each column of `values`."""
        counted = np.column_stack([values * weights[:, None], weights])
        return self.margins(counted, lambda sums: sums[:, :-1] / sums[:, -1:])

    def interval(self, value: float, margins: np.ndarray, lowest: float = 0.0, highest: float = 1.0) -> Interval:
        """The interval of a figure that lies between two bounds.

        Resampling finds no spread where all nodes agree, however few they are. So the interval also allows for the
        share of contrary nodes that a sample of this size can miss: about 3.7 / n, as in the rule of three.
        """
        missed = 1 - TAIL ** (1 / self.node_count)
        low = min(value + margins[0], value + missed * (lowest - value))
        high = max(value + margins[1], value + missed * (highest - value))
        return [float(max(low, lowest)), float(min(high, highest))]


def histogram_rows(bins: np.ndarray, bin_count: int) -> sparse.csr_array:
    """A row for each value, with a 1 in its bin, so that a sum of rows is a histogram."""
    return sparse.csr_array((np.ones(len(bins)), bins, np.arange(len(bins) + 1)), shape=(len(bins), bin_count))


def _clustered(nodes: np.ndarray) -> sparse.csr_array:
    """[clusters, rows], with a 1 where a row's node is in the cluster. The nodes are numbered from 0."""
    count = int(nodes.max()) + 1
    cluster_of_node = np.random.default_rng(0).permutation(count) % MOST_CLUSTERS
    return histogram_rows(cluster_of_node[nodes], min(count, MOST_CLUSTERS)).T


@lru_cache(maxsize=16)
def _draws(cluster_count: int) -> np.ndarray:
    """[RESAMPLES, clusters]: how often each resample holds each cluster."""
    drawn = np.random.default_rng(0).integers(cluster_count, size=(RESAMPLES, cluster_count))
    drawn += cluster_count * np.arange(RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def _widening(cluster_count: int) -> float:
    """A bootstrap of few clusters is too narrow, by Bessel's correction and by Student's t against the normal."""
    if cluster_count == 1:
        return 1.0
    student = stdtrit(cluster_count - 1, 1 - TAIL) / ndtri(1 - TAIL)
    return float(student * np.sqrt(cluster_count / (cluster_count - 1)))
