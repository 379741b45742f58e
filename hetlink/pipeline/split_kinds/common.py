"""What every kind of split has."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from hetlink.cypher import sampling
from hetlink.cypher.stored import StoredGraph
from hetlink.graph.folds import Seen
from hetlink.graph.in_memory import Graph
from hetlink.graph.visibility import Visibility
from hetlink.pipeline.options import SplitOptions
from hetlink.schema import EdgeType, Relation


class FoldPositions(NamedTuple):
    """Positions in a relation's exported edges."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def held_out(self) -> list[tuple[np.ndarray, Seen]]:
        return [(self.validation, Seen.VALIDATION), (self.test, Seen.ALL)]


class SplitKind(ABC):
    """Draws one split. `hide` is called for each relation whose `draw` fills every fold."""

    def __init__(
        self, stored: StoredGraph, graph: Graph, predicted: list[EdgeType], options: SplitOptions, seed: int
    ) -> None:
        self.stored, self.predicted, self.options, self.seed = stored, predicted, options, seed
        self.relations = [relation for relation in stored.record.relations if relation.edge_type in graph.edge_types]
        self.visibility = Visibility(graph)
        self.counts: dict[str, int] = {}  # of edges that needed special treatment, for the run's record

    @abstractmethod
    def draw(self, relation: Relation) -> FoldPositions:
        """Every edge but the self-loops is in one fold. Several relations are drawn at once, in threads."""

    def hide(self, relation: Relation, folds: FoldPositions) -> None:
        """Hide what would give the held-out edges away."""
        for edges, until in folds.held_out():
            self.visibility.hide_parallel(relation.edge_type, edges, until)

    def why_empty(self, relation: Relation) -> str:
        return f"{relation.type} has only {self.stored.edges(relation).shape[1]} edges to split"

    def is_loop(self, relation: Relation) -> np.ndarray:
        sources, targets = self.stored.edges(relation)
        return (sources == targets) & (relation.source == relation.target)

    def shuffled(self, relation: Relation) -> np.ndarray:
        """The relation's edges, in the seed's order."""
        return sampling.draw_folds(self.stored, relation, self.seed, validation=0, test=0)[0]

    def validation_count(self, training_count: int) -> int:
        """How many training edges to validate on where a split names none. One is always left to learn from."""
        return max(0, min(training_count - 1, max(1, round(self.options.validation * training_count))))


class RandomSplit(SplitKind):
    def draw(self, relation: Relation) -> FoldPositions:
        shares = self.options.validation, self.options.test
        return FoldPositions(*sampling.draw_folds(self.stored, relation, self.seed, *shares))
