"""Cross-fitting: training pairs whose features come from a graph without their edges."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numba
import numpy as np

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

    pairs: np.ndarray
    values: np.ndarray  # [features, n]
    source_degrees: np.ndarray
    target_degrees: np.ndarray
    made_cold: np.ndarray  # [2, n]: whether the fold hid every edge of the source, and of the target
    is_edge: np.ndarray
    importance: np.ndarray  # in the loss: an edge's confidence, and more than 1 for a known negative
    lists: np.ndarray
    weights: np.ndarray  # how many pairs of its list each stands for
    list_weights: np.ndarray  # how many lists its list stands for

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    def keeping(self, features: np.ndarray) -> "Examples":
        return replace(self, values=self.values[features])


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

    def of_chunk(chunk: slice, values: np.ndarray) -> Examples:
        nodes, confidences = askers[chunk], hidden_edges[askers[chunk]].toarray()
        edges, denials = hidden_edges[nodes].nonzero(), known_negatives[nodes].nonzero()
        wanted = NEGATIVES * (1 + np.bincount(edges[0], minlength=len(nodes))).astype(np.float32)
        chances = _hardness(values)[: len(nodes)] * candidates.mask(nodes)
        chances *= (wanted / np.maximum(chances.sum(1), 1e-9))[:, None]
        chances[denials] = wanted[denials[0]] / np.bincount(denials[0])[denials[0]]
        chances[edges] = 1
        draws = np.random.default_rng([first_list, chunk.start]).random(chances.shape, dtype=np.float32)
        drawn = rows, answers = np.divmod(np.flatnonzero(draws < chances), chances.shape[1])
        sources, targets = (answers, nodes[rows]) if fold.from_target else (nodes[rows], answers)
        importance = np.ones(chances.shape, dtype=np.float32)
        importance[denials], importance[edges] = DENIED_IMPORTANCE, confidences[edges]
        return Examples(
            pairs=np.stack([sources, targets]),
            values=values[:, answers, rows],
            source_degrees=source_degrees[:, sources],
            target_degrees=target_degrees[:, targets],
            made_cold=np.stack([fold.made_cold[0][sources], fold.made_cold[1][targets]], dtype=np.float32),
            is_edge=confidences[drawn] > 0,
            importance=importance[drawn],
            lists=first_list + nodes[rows],
            weights=1 / np.minimum(chances[drawn], 1),
            list_weights=list_weights[chunk][rows],
        )

    examples = Examples.joined(products.map_rows(askers, of_chunk))
    _forget_edges_of_new_nodes(examples, fold, inputs)
    return examples


def _forget_edges_of_new_nodes(examples: Examples, fold: Fold, inputs: Inputs) -> None:
    """Zero what a node that was made new has by its other edges. That is far cheaper than a graph without them."""
    for end, degrees in enumerate((examples.source_degrees, examples.target_degrees)):
        if fold.made_new[end].any():
            is_new = fold.made_new[end][examples.pairs[end]]
            lost = np.array([needs_other_edges(feature, bool(end)) for feature in inputs.features], dtype=bool)
            examples.values[np.ix_(lost, is_new)] = 0
            degrees[1:, is_new] = 0


def _sample_askers(has_edge: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes with a hidden edge, half as many without, and how many nodes each stands for."""
    linked, unlinked = (rng.permutation(np.flatnonzero(mask)) for mask in (has_edge, ~has_edge))
    count = min(len(linked), most * 2 // 3)
    askers = np.concatenate([linked[:count], unlinked[: count // 2 + 1]])
    weights = np.ones(len(askers), dtype=np.float32)
    if count and len(unlinked):
        weights[count:] = len(unlinked) / (len(askers) - count) * count / len(linked)
    return askers, weights


def _hardness(values: np.ndarray) -> np.ndarray:
    """[askers, answers]: a fifth spread evenly, and the rest where the features have their mass."""
    mass = np.zeros(values.shape[1:], dtype=np.float32)
    _add_shares(values, mass, np.empty(values.shape[2], dtype=np.float32))
    mass = np.ascontiguousarray(mass.T)
    mass *= np.sqrt(mass)
    return mass * (4 / (mass.sum(1, keepdims=True) + 1e-20)) + 1 / values.shape[1]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_shares(values: np.ndarray, mass: np.ndarray, scales: np.ndarray) -> None:
    """Add each pair's share of the positive values that each feature has in its asker's list."""
    features, answers, lanes = values.shape
    for feature in range(features):
        for lane in range(lanes):
            scales[lane] = 1e-20
        for answer in range(answers):
            for lane in range(lanes):
                scales[lane] += max(values[feature, answer, lane], np.float32(0))
        for lane in range(lanes):
            scales[lane] = 1 / scales[lane]
        for answer in range(answers):
            for lane in range(lanes):
                mass[answer, lane] += max(values[feature, answer, lane], np.float32(0)) * scales[lane]
