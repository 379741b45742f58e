"""Cross-fitting: training pairs whose features come from a graph without their edges."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.ensemble.hiding import Fold
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.evaluate.candidates import Candidates

NEGATIVES = 24  # for each positive of a source, and as many again for the source itself


@dataclass(frozen=True)
class Examples:
    """Pairs along the last axis. Those of one source in one fold are a list."""

    pairs: Tensor
    values: Tensor  # [features, n]
    source_degrees: Tensor
    target_degrees: Tensor
    made_cold: Tensor  # [2, n]: whether the fold hid every edge of the source, and of the target
    is_edge: Tensor
    lists: Tensor
    weights: Tensor  # how many pairs of its list each stands for
    list_weights: Tensor  # how many lists its list stands for

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts], dim=-1) for f in fields(cls)))

    def keeping(self, features: Sequence[int]) -> "Examples":
        return replace(self, values=self.values[features])


def sample_examples(
    fold: Fold, candidates: Candidates, inputs: Inputs, most_sources: int, rng: np.random.Generator
) -> Examples:
    """A fold's hidden edges and a weighted sample of non-edges, described by the graph without the hidden edges."""
    rest, positives, cold = fold.graph, fold.hidden_edges, fold.made_cold
    source_degrees, target_degrees = inputs.degrees(rest)
    sources, list_weights = _sample_sources(positives.sum(1) > 0, most_sources, rng)
    first_list = int(rng.integers(1 << 60))
    parts = []
    for chunk, values in inputs.products(rest).rows(torch.from_numpy(sources)):
        is_edge = positives[sources[chunk]].toarray() > 0
        chances = _hardness(values)[: len(is_edge)] * candidates.mask(sources[chunk])
        wanted = NEGATIVES * (1 + is_edge.sum(1, dtype=np.float32))
        chances *= (wanted / np.maximum(chances.sum(1), 1e-9))[:, None]
        chances[is_edge] = 1
        rows, targets = np.nonzero(rng.random(chances.shape, dtype=np.float32) < chances)
        nodes = sources[chunk][rows]
        part = Examples(
            torch.from_numpy(np.stack([nodes, targets])),
            values[:, targets, rows],
            source_degrees[:, nodes],
            target_degrees[:, targets],
            torch.from_numpy(np.stack([cold[0][nodes], cold[1][targets]])).float(),
            torch.from_numpy(is_edge[rows, targets]),
            torch.from_numpy(first_list + nodes),
            torch.from_numpy(1 / np.minimum(chances[rows, targets], 1)),
            torch.from_numpy(list_weights[chunk][rows]).float(),
        )
        parts.append(part)
    return Examples.joined(parts)


def _sample_sources(has_edge: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sources with a hidden edge, half as many without, and how many sources each stands for."""
    linked, unlinked = (rng.permutation(np.flatnonzero(mask)) for mask in (has_edge, ~has_edge))
    count = min(len(linked), most * 2 // 3)
    sources = np.concatenate([linked[:count], unlinked[: count // 2 + 1]])
    weights = np.ones(len(sources))
    if count and len(unlinked):
        weights[count:] = len(unlinked) / (len(sources) - count) * count / len(linked)
    return sources, weights


def _hardness(values: Tensor) -> np.ndarray:
    """[sources, targets]: a fifth spread evenly, and the rest where the features have their mass."""
    mass = torch.zeros(values.shape[1:])
    for feature in values:
        size = feature.clamp(min=0)
        mass.addcmul_(size, 1 / (size.sum(0) + 1e-20))
    mass = mass**1.5
    return (4 * mass / (mass.sum(0) + 1e-20) + 1 / len(mass)).T.contiguous().numpy()
