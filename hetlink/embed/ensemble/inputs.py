"""What the networks read about a pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass, replace

import numpy as np

from hetlink.embed.ensemble.edge_matrices import weighted
from hetlink.embed.ensemble.factors import detours
from hetlink.embed.ensemble.families import Feature, PathCount
from hetlink.embed.ensemble.likeness import AttributeView
from hetlink.embed.ensemble.products import Products
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.graph.edges import has_edge
from hetlink.graph.steps import Step
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Inputs:
    features: tuple[Feature, ...]
    source_steps: tuple[Step, ...]  # in which the source's degree counts. The first is the relation to predict
    target_steps: tuple[Step, ...]

    def keeping(self, places: Iterable[int]) -> "Inputs":
        return replace(self, features=tuple(self.features[place] for place in places))

    def names(self) -> list[str]:
        return list(map(str, self.features))

    def relations(self) -> set[EdgeType]:
        """Those whose edges are read."""
        return {part.relation for part in _parts(self) if isinstance(part, Step)}

    def attributes(self) -> set[AttributeView]:
        return {part for part in _parts(self) if isinstance(part, AttributeView)}

    def uninformed(self, graph: VisibleGraph, kind: str) -> np.ndarray:
        """A mask of the nodes that have none of the edges and attributes that are read."""
        is_known = has_edge(graph.data, kind, self.relations())
        for view in self.attributes():
            if view.kind == kind:
                is_known |= graph.attributes.present(graph.data, kind, view.name)
        return ~is_known

    def products(self, graph: VisibleGraph) -> Products:
        counts = {place: f.steps for place, f in enumerate(self.features) if isinstance(f, PathCount)}
        walks = {place: detours(graph, path, graph.own_step()) for place, path in counts.items()}
        subtracted = {place: matrix for place, matrix in walks.items() if matrix}
        return Products(tuple(feature.chain(graph) for feature in self.features), graph.shape, subtracted)

    def degrees(self, graph: VisibleGraph) -> tuple[np.ndarray, np.ndarray]:
        """For sources, then targets, [1 + steps, nodes]: 1 if the node is cold, then its log degree in each step."""
        return _log_degrees(graph, self.source_steps), _log_degrees(graph, self.target_steps)


def _log_degrees(graph: VisibleGraph, steps: tuple[Step, ...]) -> np.ndarray:
    counts = np.stack([weighted(graph, step).sum(1) * graph.edge_scale(step) for step in steps])
    return np.concatenate([counts[:1] == 0, np.log1p(counts)], dtype=np.float32)


def _parts(value: object) -> Iterator[object]:
    """The value and all that is nested in it."""
    yield value
    for item in vars(value).values() if is_dataclass(value) else value if isinstance(value, tuple) else ():
        yield from _parts(item)
