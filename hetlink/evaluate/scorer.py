"""What every method yields, and how its scores are visited without holding them all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from hetlink.errors import TrainingError
from hetlink.progress import track

BLOCK_CELLS = 1 << 23
TABLE_CELLS = 1 << 26
SOURCES_OF_PAIRS = 128  # in one block, when listed pairs are scored

Hint = tuple[sparse.sparray | np.ndarray, ...]  # matrices whose product has the shape [sources, targets]


class Scorer(ABC):
    """Scores pairs of one relation. Nodes are positions within their kind; a higher score is better."""

    @abstractmethod
    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The float32 scores of every source against every target: [len(sources), len(targets)]."""

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        """The scores of [2, n] pairs."""
        scores, order = np.empty(pairs.shape[1], dtype=np.float32), np.argsort(pairs[0], kind="stable")
        firsts = np.flatnonzero(np.diff(pairs[0, order], prepend=-1))[::SOURCES_OF_PAIRS]
        for part in np.split(order, firsts)[1:]:
            (sources, rows), (targets, columns) = (np.unique(nodes, return_inverse=True) for nodes in pairs[:, part])
            scores[part] = self.block(sources, targets)[rows, columns]
        return scores

    def hints(self) -> list[Hint] | None:
        """Products that are high where a score rises above its target's usual one. With None, only a sweep tells."""
        return None


@dataclass(frozen=True)
class Reversed(Scorer):
    """The same scores, asked from the target's end."""

    scorer: Scorer

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.scorer.block(targets, sources).T

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        return self.scorer.pairs(pairs[::-1])

    def hints(self) -> list[Hint] | None:
        hints = self.scorer.hints()
        return hints and [tuple(matrix.T for matrix in reversed(hint)) for hint in hints]


@dataclass(frozen=True)
class BothWays(Scorer):
    """One score for a pair of a symmetric relation, whichever end asks."""

    scorer: Scorer

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (self.scorer.block(sources, targets) + self.scorer.block(targets, sources).T) / 2

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        return self.scorer.pairs(np.concatenate([pairs, pairs[::-1]], axis=1)).reshape(2, -1).mean(axis=0)

    def hints(self) -> list[Hint] | None:
        hints = self.scorer.hints()
        return hints and [*hints, *(Reversed(self.scorer).hints() or [])]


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
    for start in track(range(0, len(sources), rows), "Scoring"):
        block = sources[start : start + rows]
        scores = _finite(np.ascontiguousarray(scorer.block(block, targets), dtype=np.float32))
        for collector in collectors:
            collector.add(block, scores)


def score_pairs(scorer: Scorer, pairs: np.ndarray) -> np.ndarray:
    """The scores of a [2, n] array of pairs."""
    return _finite(scorer.pairs(pairs)) if pairs.size else np.empty(0, dtype=np.float32)


def _finite(scores: np.ndarray) -> np.ndarray:
    if not (np.isfinite(scores.min()) and np.isfinite(scores.max())):
        raise TrainingError("The model diverged: some scores are not finite. Try a lower learning rate.")
    return scores


class Table(Scorer):
    """Collects the rows of ascending sources, and is then their scorer."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.scores, self._filled = np.empty(shape, dtype=np.float32), 0

    def add(self, sources: np.ndarray, scores: np.ndarray) -> None:
        self.scores[self._filled : self._filled + len(sources)] = scores
        self._filled += len(sources)

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if len(sources) < len(self.scores):
            return self.scores.take(sources, axis=0).take(targets, axis=1)
        return self.scores.take(targets, axis=1).take(sources, axis=0)

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        return self.scores[pairs[0], pairs[1]]


def tabulated(scorer: Scorer, shape: tuple[int, int], most_cells: int = TABLE_CELLS) -> Scorer:
    """For several sweeps: the scores held in memory if they fit, and computed from the end with fewer nodes."""
    is_table = isinstance(scorer.scorer if isinstance(scorer, Reversed) else scorer, Table)
    if is_table or shape[0] * shape[1] > most_cells:
        return scorer
    if shape[0] > shape[1]:
        return Reversed(tabulated(Reversed(scorer), shape[::-1], most_cells))
    one_way = scorer.scorer if isinstance(scorer, BothWays) else scorer
    sweep(one_way, np.arange(shape[0]), shape[1], table := Table(shape))
    if one_way is not scorer:
        table.scores = (table.scores + table.scores.T) / 2
    return table


def rows_of(nodes: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `nodes` are among a block's ascending `sources`, and the row of each."""
    near = np.flatnonzero((nodes >= sources[0]) & (nodes <= sources[-1]))
    rows = np.searchsorted(sources, nodes[near])
    found = sources[rows] == nodes[near]
    return near[found], rows[found]
