"""A digest of the data that a split or a model is made from."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from hetlink.cypher.bulk import in_parallel
from hetlink.cypher.stored import StoredGraph
from hetlink.progress import working
from hetlink.schema import Relation


def kinds_of(relations: Sequence[Relation]) -> list[str]:
    return sorted({kind for relation in relations for kind in (relation.source, relation.target)})


def fingerprint_of(
    graph: StoredGraph,
    relations: Sequence[Relation],
    node_attributes: Sequence[str] = (),
    edge_attributes: Sequence[str] = (),
) -> str:
    """Covers the relations' edges, the identifiers of all nodes of their kinds, and these properties."""
    ordered = sorted(relations, key=lambda relation: relation.edge_type)
    key = tuple(ordered), tuple(sorted(node_attributes)), tuple(sorted(edge_attributes))
    if key not in graph.fingerprints:
        graph.fingerprints[key] = _digest(graph, *key)
    return graph.fingerprints[key]


@working("Reading the graph")
def _digest(
    graph: StoredGraph, relations: Sequence[Relation], node_attributes: Sequence[str], edge_attributes: Sequence[str]
) -> str:
    digest, kinds = hashlib.sha256(), kinds_of(relations)
    _read_ahead(graph, kinds, relations, edge_attributes)
    for kind in kinds:
        digest.update(json.dumps([kind, graph.nodes(kind).identifiers]).encode())
    for relation in relations:
        edges = graph.edges(relation)
        digest.update(json.dumps([relation.edge_type, relation.symmetric, edges.shape]).encode())
        digest.update(np.ascontiguousarray(edges, dtype="<i8").data)
    for name in node_attributes:
        digest.update(json.dumps([name, [graph.node_values(kind, name) for kind in kinds]]).encode())
    for name in edge_attributes:
        digest.update(json.dumps([name, [graph.edge_values(relation, name) for relation in relations]]).encode())
    return digest.hexdigest()[:16]


def _read_ahead(
    graph: StoredGraph, kinds: Sequence[str], relations: Sequence[Relation], edge_attributes: Sequence[str]
) -> None:
    """In parallel, and the largest relations first, so that the threads finish together."""

    def size(relation: Relation) -> int:
        return graph.record.counts.get(relation.type, 1)

    def read(relation: Relation) -> None:
        for name in edge_attributes:  # first, since that reads the edges too
            graph.value_groups(relation, name)
        graph.edges(relation)

    in_parallel(graph.nodes, kinds, "Reading nodes", [1] * len(kinds))
    ordered = sorted(relations, key=size, reverse=True)
    in_parallel(read, ordered, "Reading edges", list(map(size, ordered)))
