"""A fitted method on a later export of its graph, in which nodes have come, gone and changed their positions."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.flat_arrays import Arrays
from hetlink.embed.interface import ArrayMethod, EvidenceScorer
from hetlink.errors import UnsavableError
from hetlink.evaluate.scorer import Hint, Scorer
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType, PathKind

ONLY_SCORES = "A model on a changed graph only scores. Save the model that it was made from."


class Realigned(ArrayMethod[Any]):
    """Hands the method each graph as it expects it: the training nodes at their positions, and new nodes after them.

    Nodes are matched by identifier. A deleted one keeps its position without edges, and is never asked about.
    """

    def __init__(self, method: ArrayMethod[Any], training_graph: Graph) -> None:
        self.method, self.training_graph = method, training_graph
        self.config, self.abilities, self.details = method.config, method.abilities, method.details

    def scorer(self, graph: Graph, relation: EdgeType) -> Scorer:
        aligned, positions = self._aligned(graph)
        return _RealignedScorer(self.method.scorer(aligned, relation), positions[relation[0]], positions[relation[2]])

    def embeddings(self, graph: Graph) -> dict[str, np.ndarray]:
        aligned, positions = self._aligned(graph)
        return {kind: vectors[positions[kind]] for kind, vectors in self.method.embeddings(aligned).items()}

    def uninformed(self, graph: Graph, relation: EdgeType, kind: str) -> np.ndarray:
        aligned, positions = self._aligned(graph)
        return self.method.uninformed(aligned, relation, kind)[positions[kind]]

    def fit(self, task: ArrayTask) -> Self:
        raise NotImplementedError(ONLY_SCORES)

    def state_dict(self) -> Arrays:
        raise UnsavableError(ONLY_SCORES)

    def load_state_dict(self, state: Arrays) -> Self:
        raise NotImplementedError(ONLY_SCORES)

    def _aligned(self, graph: Graph) -> tuple[Graph, dict[str, np.ndarray]]:
        """The graph as the method expects it, and the position there of each of `graph`'s nodes."""
        aligned, positions = Graph(), {}
        for kind, trained in self.training_graph.node_items():
            nodes = graph[kind]
            places = {node: place for place, node in enumerate(dict.fromkeys([*trained.identifier, *nodes.identifier]))}
            positions[kind] = np.array([places[node] for node in nodes.identifier], dtype=np.int64)
            aligned[kind].update({"num_nodes": len(places), "identifier": list(places)})
            aligned[kind].name = _placed(nodes.name, positions[kind], len(places), gap="")
            if attributes := nodes.get("attributes"):
                columns = attributes.items()
                aligned[kind].attributes = {
                    name: _placed(values, positions[kind], len(places)) for name, values in columns
                }
        for relation in self.training_graph.edge_types:
            sources, targets = graph[relation].edge_index
            edges = np.stack([positions[relation[0]][sources], positions[relation[2]][targets]])
            aligned[relation].update(graph[relation])
            # A symmetric edge is listed with its lower position first.
            aligned[relation].edge_index = np.sort(edges, axis=0) if graph[relation].symmetric else edges
        return aligned, positions


def _placed(values: list[Any], positions: np.ndarray, count: int, gap: Any = None) -> list[Any]:
    placed = [gap] * count
    for position, value in zip(positions.tolist(), values, strict=True):
        placed[position] = value
    return placed


@dataclass(frozen=True)
class _RealignedScorer(Scorer):
    scorer: Scorer
    source_positions: np.ndarray
    target_positions: np.ndarray

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.scorer.block(self.source_positions[sources], self.target_positions[targets])

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        return self.scorer.pairs(self._aligned(pairs))

    def hints(self) -> list[Hint] | None:
        hints = self.scorer.hints()
        from_sources = [(first[self.source_positions], *rest) for first, *rest in hints or ()]
        return hints and [(*rest, last[:, self.target_positions]) for *rest, last in from_sources]

    def evidence(self, pairs: np.ndarray) -> tuple[list[PathKind], np.ndarray]:
        return cast(EvidenceScorer, self.scorer).evidence(self._aligned(pairs))

    def _aligned(self, pairs: np.ndarray) -> np.ndarray:
        return np.stack([self.source_positions[pairs[0]], self.target_positions[pairs[1]]])
