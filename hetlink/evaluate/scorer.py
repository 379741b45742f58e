"""What every method yields, and how its scores are visited without holding them all."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hetlink.errors import TrainingError
from hetlink.progress import track

BLOCK_CELLS = 1 << 23
TABLE_CELLS = 1 << 26


class Scorer(Protocol):
    """Scores pairs of one relation. Nodes are positions within their kind; a higher score is better."""

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The float32 scores of every source against every target: [len(sources), len(targets)]."""
        ...


@dataclass(frozen=True)
class Reversed:
    """The same scores, asked from the target's end."""

    scorer: Scorer

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.scorer.block(targets, sources).T


@dataclass(frozen=True)
class BothWays:
    """One score for a pair of a symmetric relation, whichever end asks."""

    scorer: Scorer

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (self.scorer.block(sources, targets) + self.scorer.block(targets, sources).T) / 2


def oriented(scorer: Scorer, symmetric: bool) -> Scorer:
    """The scorer, made symmetric if its relation is."""
    return BothWays(scorer) if symmetric else scorer


class Collector(Protocol):
    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        """Take what is needed from the rows of these sources, and leave them unchanged."""
        ...


def sweep(scorer: Scorer, sources: np.ndarray, target_count: int, *collectors: Collector) -> None:
    """Score ascending `sources` against all targets, a block at a time, for the collectors."""
    targets = np.arange(target_count)
    rows = max(1, BLOCK_CELLS // target_count)
    starts = range(0, len(sources), rows)
    for start in track(starts, "Scoring") if len(starts) > 4 else starts:
        block = sources[start : start + rows]
        scores = np.ascontiguousarray(scorer.block(block, targets), dtype=np.float32)
        if not (np.isfinite(scores.min()) and np.isfinite(scores.max())):
            raise TrainingError("The model diverged: some scores are not finite. Try a lower learning rate.")
        for collector in collectors:
            collector.add(block, scores)


class _Table:
    """Collects all scores, and is then their scorer."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._scores = np.empty(shape, dtype=np.float32)

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        self._scores[sources] = scores

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if len(sources) < len(self._scores):
            return self._scores.take(sources, axis=0).take(targets, axis=1)
        return self._scores.take(targets, axis=1).take(sources, axis=0)


def tabulated(scorer: Scorer, shape: tuple[int, int], most_cells: int = TABLE_CELLS) -> Scorer:
    """For several sweeps: the scores held in memory if they fit, and computed from the end with fewer nodes."""
    is_table = isinstance(scorer.scorer if isinstance(scorer, Reversed) else scorer, _Table)
    if is_table or shape[0] * shape[1] > most_cells:
        return scorer
    if shape[0] > shape[1]:
        return Reversed(tabulated(Reversed(scorer), shape[::-1], most_cells))
    sweep(scorer, np.arange(shape[0]), shape[1], table := _Table(shape))
    return table


class PairScores:
    """Collects the scores of listed pairs, in their order."""

    def __init__(self, pairs: np.ndarray) -> None:
        self._pairs = pairs
        self.scores = np.full(pairs.shape[1], np.nan, dtype=np.float32)

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        here, rows = rows_of(self._pairs[0], sources)
        self.scores[here] = scores[rows, self._pairs[1, here]]


def score_pairs(scorer: Scorer, pairs: np.ndarray) -> np.ndarray:
    """The scores of a [2, n] array of pairs."""
    collector = PairScores(pairs)
    if pairs.size:
        sweep(scorer, np.unique(pairs[0]), int(pairs[1].max()) + 1, collector)
    return collector.scores


def rows_of(nodes: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `nodes` are among a block's ascending `sources`, and the row of each."""
    near = np.flatnonzero((nodes >= sources[0]) & (nodes <= sources[-1]))
    rows = np.searchsorted(sources, nodes[near])
    found = sources[rows] == nodes[near]
    return near[found], rows[found]
