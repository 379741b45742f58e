"""Ranks of held-out edges under the `filtered` and `paper` protocols. Ties share their mean rank."""

from dataclasses import replace

import numba
import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import Scorer, rows_of, sweep


class Ranks:
    """Collects each held-out edge's rank among its source's candidates, which include the held-out edges.

    `paper` ranks an edge against all of them; `filtered` first removes the source's other held-out edges.
    """

    def __init__(self, held_out: np.ndarray, candidates: Candidates) -> None:
        edges = candidates.directed(held_out)
        self.order = np.lexsort(edges[::-1])  # where each of `self.edges` stands among the directed held-out edges
        self.edges = np.ascontiguousarray(edges[:, self.order])
        self.sources = np.unique(self.edges[0])
        self.filtered = np.zeros(self.edges.shape[1])
        self.paper = np.zeros(self.edges.shape[1])
        self.rivals = np.zeros(self.edges.shape[1], dtype=np.int64)  # the false candidates of each edge's source
        self.candidate_counts = np.zeros(candidates.shape[0], dtype=np.int64)  # 0 without a held-out edge
        self._candidates = candidates

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        here, rows = rows_of(self.edges[0], sources)
        targets = self.edges[1, here]
        is_open = self._candidates.mask(sources)
        is_open[rows, targets] = False
        false_pairs = np.count_nonzero(is_open, axis=1)
        self.filtered[here], self.paper[here] = _rank(scores, is_open, rows, targets)
        self.rivals[here] = false_pairs[rows]
        self.candidate_counts[sources[rows]] = false_pairs[rows] + np.bincount(rows)[rows]


def rank_edges(scorer: Scorer, held_out: np.ndarray, candidates: Candidates) -> Ranks:
    ranks = Ranks(held_out, candidates)
    sweep(scorer, ranks.sources, candidates.shape[1], ranks)
    return ranks


def places(scorer: Scorer, pairs: np.ndarray, candidates: Candidates) -> np.ndarray:
    """Each pair's place among all of its source's candidates, or NaN if it is no candidate."""
    result, is_open = np.full(pairs.shape[1], np.nan), candidates.holds(pairs)
    known, denied = candidates.directed(candidates.known), candidates.directed(candidates.denied)
    one_way = replace(candidates, known=known, denied=denied, symmetric=False)
    # Distinct pairs come sorted, as `Ranks` keeps them.
    distinct, rows = np.unique(pairs[:, is_open], axis=1, return_inverse=True)
    result[is_open] = rank_edges(scorer, distinct, one_way).paper[rows.ravel()]
    return result


def _rank(
    scores: np.ndarray, is_false: np.ndarray, rows: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both ranks of each true (row, target). The rows ascend."""
    false_ahead, true_ahead = np.empty((2, len(rows)))
    starts, buffer = np.searchsorted(rows, np.arange(len(scores) + 1)), np.empty(scores.shape[1], dtype=np.float32)
    _count_ahead(scores, is_false, starts, scores[rows, targets], buffer, false_ahead, true_ahead)
    return 1 + false_ahead, 0.5 + false_ahead + true_ahead  # an edge ties with itself


@numba.njit(cache=True, nogil=True)
def _count_ahead(
    scores: np.ndarray,
    is_false: np.ndarray,
    starts: np.ndarray,
    true_scores: np.ndarray,
    false_scores: np.ndarray,
    false_ahead: np.ndarray,
    true_ahead: np.ndarray,
) -> None:
    """`starts` are those of each row's true scores."""
    for row in range(len(scores)):
        start, stop = starts[row], starts[row + 1]
        for column in range(len(false_scores) if start < stop else 0):
            false_scores[column] = scores[row, column] if is_false[row, column] else -np.inf
        for edge in range(start, stop):
            false_ahead[edge] = _ahead(false_scores, true_scores[edge])
            true_ahead[edge] = _ahead(true_scores[start:stop], true_scores[edge])


@numba.njit(cache=True, nogil=True)
def _ahead(scores: np.ndarray, score: float) -> float:
    """How many scores are higher, with each tie counted as a half."""
    halves = 0
    for index in range(len(scores)):
        halves += (scores[index] > score) + (scores[index] >= score)
    return halves / 2
