"""When each edge of a graph may first be seen, while a split is being drawn."""

from collections.abc import Mapping

import numpy as np

from hetlink.graph.folds import Seen
from hetlink.graph.in_memory import Graph
from hetlink.graph.lookup import is_among, pack
from hetlink.schema import EdgeType


class Visibility:
    """`stages` has a `Seen` for each edge of each relation. Hiding an edge never makes it visible sooner."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.stages = {r: np.full(graph[r].num_edges, Seen.TRAINING, dtype=np.int8) for r in graph.edge_types}

    def hide(self, relation: EdgeType, edges: np.ndarray, until: Seen) -> None:
        """`edges` are positions or a mask."""
        self.stages[relation][edges] = np.maximum(self.stages[relation][edges], until)

    def hide_nodes(self, kind: str, nodes: np.ndarray, until: Seen) -> None:
        """Hide every edge of these nodes."""
        for relation in self.stages:
            for end_kind, ends in zip(relation[::2], self._graph[relation].edge_index, strict=True):
                if end_kind == kind:
                    self.hide(relation, np.isin(ends, nodes), until)

    def hide_parallel(
        self, relation: EdgeType, edges: np.ndarray, until: Seen, among: Mapping[EdgeType, np.ndarray] | None = None
    ) -> None:
        """Hide all that joins the same two nodes as one of these edges, in any relation and either direction.

        Whether such an edge restates the held-out one cannot be told from a threshold, so none is trusted.
        `among` has a mask of the edges that may be hidden, for each relation.
        """
        source, _, target = relation
        same_kind = source == target
        held_out = pack(self._graph[relation].edge_index[:, edges], same_kind)
        for other in self.stages:
            if other[::2] in ((source, target), (target, source)):
                theirs = self._graph[other].edge_index
                aligned = theirs if other[0] == source else theirs[::-1]
                is_parallel = is_among(pack(aligned, same_kind), held_out)
                self.hide(other, is_parallel & among[other] if among else is_parallel, until)
