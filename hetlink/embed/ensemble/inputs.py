"""What the networks read about a pair."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.ensemble.factors import detours
from hetlink.embed.ensemble.families import Feature, PathCount
from hetlink.embed.ensemble.products import Products
from hetlink.embed.ensemble.visible import Step, VisibleGraph, adjacency
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Inputs:
    features: tuple[Feature, ...]
    source_steps: tuple[Step, ...]  # in which the source's degree counts. The first is the relation to predict
    target_steps: tuple[Step, ...]

    def relations(self) -> set[EdgeType]:
        """Those whose edges are read."""
        return {step.relation for step in _steps_within(astuple(self))}

    def products(self, graph: VisibleGraph) -> Products:
        counts = {place: f.steps for place, f in enumerate(self.features) if isinstance(f, PathCount)}
        walks = {place: detours(graph, path, graph.own_step()) for place, path in counts.items()}
        subtracted = {place: matrix for place, matrix in walks.items() if matrix}
        return Products(tuple(feature.chain(graph) for feature in self.features), graph.shape, subtracted)

    def degrees(self, graph: VisibleGraph) -> tuple[Tensor, Tensor]:
        """For sources, then targets, [1 + steps, nodes]: 1 if the node is cold, then its log degree in each step."""
        return _log_degrees(graph, self.source_steps), _log_degrees(graph, self.target_steps)


def _log_degrees(graph: VisibleGraph, steps: tuple[Step, ...]) -> Tensor:
    counts = np.stack([adjacency(graph, step).sum(1) * graph.edge_scale(step) for step in steps])
    return torch.from_numpy(np.concatenate([counts[:1] == 0, np.log1p(counts)])).float()


def _steps_within(value: object) -> Iterator[Step]:
    if isinstance(value, Step):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _steps_within(item)
