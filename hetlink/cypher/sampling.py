"""Random folds and negatives, drawn by Cypher from a seeded hash of the nodes' identifiers."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from hetlink.cypher.database import Row
from hetlink.cypher.stored import StoredGraph
from hetlink.graph.lookup import locate, pack, unpack
from hetlink.schema import Relation

PRIME = 2147483647
FOLDS = ("train", "validation", "test")
# Packs a pair of ids that Neo4j is to group by. It hashes an integer by XOR of its halves, so under a power of two
# most pairs would collide, and grouping would take ten times as long.
GROUPING_SPAN = 2654435761
SPARE_TRIES = 100  # with a tenth more than are expected, so that a second round is rare


def draw_folds(graph: StoredGraph, relation: Relation, seed: int, validation: float, test: float) -> list[np.ndarray]:
    """The training, validation and test edges as positions in `graph.edges`, each in random order.

    A self-loop is in no fold, since none is ever predicted.
    """
    hashing = _hash_parameters(graph, relation, seed)
    row = graph.read("split", relation, validation=validation, test=test, span=GROUPING_SPAN, **hashing)
    return [graph.edge_positions(relation, _positions(graph, relation, row[fold])) for fold in FOLDS]


def draw_nodes(
    graph: StoredGraph, relation: Relation, seed: int, validation: float, test: float, *, sources: bool
) -> list[np.ndarray]:
    """The validation and test nodes, among the sources or else the targets that have an edge."""
    hashing = _hash_parameters(graph, relation, seed)
    row = graph.read("split_nodes", relation, validation=validation, test=test, sources=sources, **hashing)
    ids = graph.nodes(relation.source if sources else relation.target).ids
    return [locate(np.array(row[fold], dtype=np.int64), ids) for fold in FOLDS[1:]]


def negative_count(graph: StoredGraph, relations: Sequence[Relation]) -> int:
    """How many typed pairs are an edge of none of the relations, which join the same two kinds."""
    edges = np.concatenate([graph.edges(relation) for relation in relations], axis=1)
    if relations[0].source == relations[0].target:
        edges = edges[:, edges[0] != edges[1]]
    return _pair_count(graph, relations[0]) - (len(np.unique(pack(edges))) if len(relations) > 1 else edges.shape[1])


def draw_negatives(
    graph: StoredGraph, relations: Sequence[Relation], count: int, seed: int, *, first: int | None = None
) -> np.ndarray:
    """`count` of those pairs, or all that exist, in random order. `first` stops after that many of them."""
    relation, existing = relations[0], negative_count(graph, relations)
    sources, targets = graph.nodes(relation.source).ids, graph.nodes(relation.target).ids
    # Drawing with rejection would take too long where most negatives are wanted, so every pair is shuffled.
    exhaustive = 2 * count >= existing
    count = first or count
    if exhaustive:
        tries = len(sources) * len(targets)
    else:
        expected_tries = _pair_count(graph, relation) * -math.log1p(-count / existing)
        tries = math.ceil(1.1 * expected_tries) + SPARE_TRIES
    while True:
        pairs = graph.read(
            "negatives",
            relation,
            names={"type": [r.type for r in relations]},
            sources=sources.tolist(),
            targets=targets.tolist(),
            c=hash_constants(seed, "negative source"),
            d=hash_constants(seed, "negative target"),
            exhaustive=exhaustive,
            tries=tries,
            count=count,
            span=GROUPING_SPAN,
        )["pairs"]
        if len(pairs) == count or exhaustive:
            return unpack(pack(_positions(graph, relation, pairs), relation.symmetric))
        tries *= 2


def hash_constants(seed: int, purpose: str) -> list[int]:
    """Six constants for the hash. SHA-256 gives the same ones in every version of every library."""
    digest = hashlib.sha256(f"{seed}/{purpose}".encode()).digest()
    return [1 + int.from_bytes(digest[start : start + 5]) % (PRIME - 1) for start in range(0, 30, 5)]


def identifier_hash(identifier: object) -> int:
    """Cypher has no hash of text, so it is handed this one."""
    return int.from_bytes(hashlib.sha256(str(identifier).encode()).digest()[:8]) % PRIME


def _positions(graph: StoredGraph, relation: Relation, grouped: list[int]) -> np.ndarray:
    return graph.positions(relation, pack(np.stack(np.divmod(np.array(grouped, dtype=np.int64), GROUPING_SPAN))))


def _hash_parameters(graph: StoredGraph, relation: Relation, seed: int) -> Row:
    hashes: dict[str, int] = {}
    for kind, ends in zip((relation.source, relation.target), graph.edges(relation), strict=True):
        nodes = graph.nodes(kind)
        linked = np.flatnonzero(np.bincount(ends)).tolist()
        hashes |= {str(nodes.ids[node]): identifier_hash(nodes.identifiers[node]) for node in linked}
    return {"hashes": hashes, "c": hash_constants(seed, "split")}


def _pair_count(graph: StoredGraph, relation: Relation) -> int:
    sources, targets = len(graph.nodes(relation.source).ids), len(graph.nodes(relation.target).ids)
    ordered = sources * (targets - (relation.source == relation.target))
    return ordered // 2 if relation.symmetric else ordered
