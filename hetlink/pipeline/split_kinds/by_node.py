"""Splits that hold out all of a relation's edges for a share of its sources or targets."""

from typing import Any

import numpy as np

from hetlink.cypher import sampling
from hetlink.graph.folds import Seen
from hetlink.pipeline.split_kinds.common import FoldPositions, SplitKind
from hetlink.schema import Relation

STAGES = (Seen.VALIDATION, Seen.ALL)


class ColdSplit(SplitKind):
    """The nodes keep their other edges. In a symmetric relation, both ends of an edge count."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.end = int(self.options.kind.endswith("target"))  # 0 for sources, 1 for targets
        # The validation nodes and the test nodes of each relation that has been drawn.
        self.held_out_nodes: dict[Relation, list[np.ndarray]] = {}

    def draw(self, relation: Relation) -> FoldPositions:
        shares = self.options.validation, self.options.test
        nodes = sampling.draw_nodes(self.stored, relation, self.seed, *shares, sources=self.end == 0)
        self.held_out_nodes[relation] = nodes
        edges = self.stored.edges(relation)
        ends = edges if relation.symmetric else edges[[self.end]]
        stages = np.full(edges.shape[1], Seen.TRAINING)
        for held_out, stage in zip(nodes, STAGES, strict=True):
            stages[np.isin(ends, held_out).any(axis=0)] = stage
        is_loop = self.is_loop(relation)
        return FoldPositions(*(np.flatnonzero((stages == stage) & ~is_loop) for stage in Seen))

    def why_empty(self, relation: Relation) -> str:
        count = len(np.unique(self.stored.edges(relation)[self.end]))
        return f"only {count} {relation.edge_type[::2][self.end]} nodes have a {relation.type} edge"


class NewNodeSplit(ColdSplit):
    """The nodes lose every other edge too, so that only their attributes remain."""

    def hide(self, relation: Relation, folds: FoldPositions) -> None:
        for nodes, until in zip(self.held_out_nodes[relation], STAGES, strict=True):
            self.visibility.hide_nodes(relation.edge_type[::2][self.end], nodes, until)
