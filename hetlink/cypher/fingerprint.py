"""A digest of the data that a split or a model is made from."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from hetlink.cypher.stored import StoredGraph
from hetlink.progress import track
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
    digest, kinds, relations = hashlib.sha256(), kinds_of(relations), sorted(relations, key=lambda r: r.edge_type)
    with ThreadPoolExecutor(2) as pool:
        for kind, nodes in zip(kinds, pool.map(graph.nodes, kinds), strict=True):
            digest.update(json.dumps([kind, nodes.identifiers]).encode())
        edge_lists = track(pool.map(graph.edges, relations), "Reading the graph", len(relations))
        for edges, relation in zip(edge_lists, relations, strict=True):
            digest.update(json.dumps([relation.edge_type, relation.symmetric, edges.shape]).encode())
            digest.update(edges.astype("<i8").tobytes())
    for name in sorted(node_attributes):
        digest.update(json.dumps([name, [graph.node_values(kind, name) for kind in kinds]]).encode())
    for name in sorted(edge_attributes):
        digest.update(json.dumps([name, [graph.edge_values(relation, name) for relation in relations]]).encode())
    return digest.hexdigest()[:16]
