"""Builds a `Split` from an exported graph, its folds and the stage at which each edge may be seen."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hetlink.graph.folds import Folds, Origin, Seen, Split, attributes_at
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType


def assemble_split(
    origin: Origin,
    whole: Graph,
    folds: Mapping[EdgeType, Sequence[np.ndarray]],
    stages: Mapping[EdgeType, np.ndarray],
    *,
    denials: Mapping[EdgeType, list[EdgeType]],
    setting: str,
    **fields: Any,
) -> Split:
    """`folds` holds positions in each relation's edges. The split has no negatives yet, and its shares as drawn."""
    graph, edges, withheld = copy.copy(whole), {}, {}
    for relation, stage in stages.items():
        pairs = whole[relation].edge_index
        visible, by_fold = np.arange(len(stage)), np.full(len(stage), Seen.TRAINING)
        if relation in folds:
            train, validation, test = folds[relation]
            edges[relation] = Folds(*(pairs.take(fold, axis=1) for fold in folds[relation]))
            visible, by_fold[:] = train if setting == "partial" else train[:0], Seen.ALL  # a self-loop never returns
            by_fold[train], by_fold[validation] = Seen.TRAINING, Seen.VALIDATION
        if (is_late := stage > by_fold).any():
            withheld[relation] = _by_stage(pairs[:, is_late], stage[is_late])
        if relation in folds or relation in withheld:
            visible = visible[stage[visible] == Seen.TRAINING]
            graph[relation].edge_index = pairs.take(visible, axis=1)
            graph[relation].attributes = attributes_at(whole[relation].get("attributes"), visible)

    sizes = np.sum([list(map(len, positions)) for positions in folds.values()] or [[1, 0, 0]], axis=0)
    _, validation_share, test_share = (sizes / sizes.sum()).tolist()
    return Split(
        origin=origin,
        arrays=graph,
        edges={relation: edges[relation] for relation in folds},
        negatives={},
        setting=setting,
        validation_share=validation_share,
        test_share=test_share,
        withheld=withheld,
        known_negatives={r: _denied(whole, r, others, stages) for r, others in denials.items() if others},
        denials={relation: others for relation, others in denials.items() if others},
        edge_attributes={
            relation: (whole[relation].edge_index, whole[relation].attributes)
            for relation in (*edges, *withheld)
            if "attributes" in whole[relation]
        },
        **fields,
    )


def _by_stage(pairs: np.ndarray, stages: np.ndarray) -> Folds:
    return Folds(*(pairs.compress(stages == stage, axis=1) for stage in Seen))


def _denied(whole: Graph, relation: EdgeType, denials: list[EdgeType], stages: Mapping[EdgeType, np.ndarray]) -> Folds:
    """The denials' pairs, turned to run as the relation does."""
    pairs = [whole[r].edge_index if r[0] == relation[0] else whole[r].edge_index[::-1] for r in denials]
    return _by_stage(np.concatenate(pairs, axis=1), np.concatenate([stages[r] for r in denials]))
