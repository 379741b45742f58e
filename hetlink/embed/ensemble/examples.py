"""Cross-fitting: training pairs whose features come from a graph without their edges."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.ensemble.edge_matrices import denied
from hetlink.embed.ensemble.families import needs_other_edges
from hetlink.embed.ensemble.hiding import Fold
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.evaluate.candidates import Candidates

NEGATIVES = 24  # for each positive of a list, and as many again for the list itself
DENIED_IMPORTANCE = 4.0  # a known negative is certain, while any other pair may be an edge that nobody has found


@dataclass(frozen=True)
class Examples:
    """Pairs along the last axis. Those that one node asks about in one fold are a list."""

    pairs: Tensor
    values: Tensor  # [features, n]
    source_degrees: Tensor
    target_degrees: Tensor
    made_cold: Tensor  # [2, n]: whether the fold hid every edge of the source, and of the target
    is_edge: Tensor
    importance: Tensor  # in the loss: an edge's confidence, and more than 1 for a known negative
    lists: Tensor
    weights: Tensor  # how many pairs of its list each stands for
    list_weights: Tensor  # how many lists its list stands for

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts], dim=-1) for f in fields(cls)))


def sample_examples(
    fold: Fold, candidates: Candidates, inputs: Inputs, most_lists: int, rng: np.random.Generator
) -> Examples:
    """A fold's hidden edges and a weighted sample of non-edges, described by the graph without the hidden edges."""
    products, hidden_edges = inputs.products(fold.graph), fold.hidden_edges
    if fold.from_target:
        products, hidden_edges, candidates = products.reversed(), hidden_edges.T.tocsr(), candidates.reversed()
    known_negatives = denied(fold.graph, fold.graph.own_step(fold.from_target))
    source_degrees, target_degrees = inputs.degrees(fold.graph)
    askers, list_weights = _sample_askers(hidden_edges.sum(1) > 0, most_lists, rng)
    first_list = int(rng.integers(1 << 60))
    parts = []
    for chunk, values in products.rows(torch.from_numpy(askers)):
        confidences = hidden_edges[askers[chunk]].toarray()
        is_edge, is_denied = confidences > 0, known_negatives[askers[chunk]].toarray() > 0
        chances = _hardness(values)[: len(is_edge)] * candidates.mask(askers[chunk])
        wanted = NEGATIVES * (1 + is_edge.sum(1, dtype=np.float32))
        chances *= (wanted / np.maximum(chances.sum(1), 1e-9))[:, None]
        np.copyto(chances, (wanted / np.maximum(is_denied.sum(1), 1))[:, None], where=is_denied)
        chances[is_edge] = 1
        drawn = rows, answers = np.nonzero(rng.random(chances.shape, dtype=np.float32) < chances)
        sources, targets = (answers, askers[chunk][rows]) if fold.from_target else (askers[chunk][rows], answers)
        importance = np.where(is_edge[drawn], confidences[drawn], np.where(is_denied[drawn], DENIED_IMPORTANCE, 1))
        part = Examples(
            pairs=torch.from_numpy(np.stack([sources, targets])),
            values=values[:, answers, rows],
            source_degrees=source_degrees[:, sources],
            target_degrees=target_degrees[:, targets],
            made_cold=torch.from_numpy(np.stack([fold.made_cold[0][sources], fold.made_cold[1][targets]])).float(),
            is_edge=torch.from_numpy(is_edge[drawn]),
            importance=torch.from_numpy(importance).float(),
            lists=torch.from_numpy(first_list + askers[chunk][rows]),
            weights=torch.from_numpy(1 / np.minimum(chances[drawn], 1)),
            list_weights=torch.from_numpy(list_weights[chunk][rows]).float(),
        )
        parts.append(part)
    examples = Examples.joined(parts)
    _forget_edges_of_new_nodes(examples, fold, inputs)
    return examples


def _forget_edges_of_new_nodes(examples: Examples, fold: Fold, inputs: Inputs) -> None:
    """Zero what a node that was made new has by its other edges. That is far cheaper than a graph without them."""
    for end, degrees in enumerate((examples.source_degrees, examples.target_degrees)):
        if fold.made_new[end].any():
            is_new = torch.from_numpy(fold.made_new[end])[examples.pairs[end]]
            lost = torch.tensor(
                [needs_other_edges(feature, bool(end)) for feature in inputs.features], dtype=torch.bool
            )
            examples.values.masked_fill_(lost[:, None] & is_new, 0)
            degrees[1:, is_new] = 0


def _sample_askers(has_edge: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes with a hidden edge, half as many without, and how many nodes each stands for."""
    linked, unlinked = (rng.permutation(np.flatnonzero(mask)) for mask in (has_edge, ~has_edge))
    count = min(len(linked), most * 2 // 3)
    askers = np.concatenate([linked[:count], unlinked[: count // 2 + 1]])
    weights = np.ones(len(askers))
    if count and len(unlinked):
        weights[count:] = len(unlinked) / (len(askers) - count) * count / len(linked)
    return askers, weights


def _hardness(values: Tensor) -> np.ndarray:
    """[askers, answers]: a fifth spread evenly, and the rest where the features have their mass."""
    mass = torch.zeros(values.shape[1:])
    for feature in values:
        size = feature.clamp(min=0)
        mass.addcmul_(size, 1 / (size.sum(0) + 1e-20))
    mass = mass**1.5
    return (4 * mass / (mass.sum(0) + 1e-20) + 1 / len(mass)).T.contiguous().numpy()
