"""Splits and negatives, drawn by Cypher from a seeded hash of the nodes' keys."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from hetlink.cypher.stored import StoredGraph
from hetlink.schema import Relation

PRIME = 2147483647
FOLDS = ("train", "validation", "test")


def draw_folds(graph: StoredGraph, relation: Relation, seed: int, validation: float, test: float) -> list[np.ndarray]:
    """The training, validation and test edges. A self-loop is in none, since none is ever predicted."""
    constants = hash_constants(seed, "split", relation)
    row = graph.read("split", relation, c=constants, validation=validation, test=test)
    return [graph.positions(relation, row[fold]) for fold in FOLDS]


def draw_negatives(graph: StoredGraph, relations: Sequence[Relation], count: int, seed: int) -> np.ndarray:
    """`count` distinct typed pairs, or all that exist, in random order, that are an edge of none of the relations.

    The relations join the same two kinds.
    """
    relation, types = relations[0], [r.type for r in relations]
    existing = _pair_count(graph, relation) - graph.read("count_edges", relation, types)["edges"]
    cells = len(graph.nodes(relation.source).keys) * len(graph.nodes(relation.target).keys)
    # Drawing with rejection would take too long where most negatives are wanted, so every pair is shuffled.
    exhaustive = 2 * count >= existing
    expected_tries = _pair_count(graph, relation) * -math.log1p(-count / existing) if not exhaustive else 0
    tries = cells if exhaustive else math.ceil(1.1 * expected_tries) + 100
    while True:
        pairs = graph.read(
            "negatives",
            relation,
            types,
            c=hash_constants(seed, "negative source", relation),
            d=hash_constants(seed, "negative target", relation),
            same_kind=relation.source == relation.target,
            exhaustive=exhaustive,
            tries=tries,
            count=count,
        )["pairs"]
        if len(pairs) == count or exhaustive:
            return graph.positions(relation, pairs)
        tries *= 2


def _pair_count(graph: StoredGraph, relation: Relation) -> int:
    sources, targets = len(graph.nodes(relation.source).keys), len(graph.nodes(relation.target).keys)
    ordered = sources * (targets - (relation.source == relation.target))
    return ordered // 2 if relation.symmetric else ordered


def hash_constants(seed: int, purpose: str, relation: Relation) -> list[int]:
    """Six constants for the hash. SHA-256 gives the same ones in every version of every library."""
    digest = hashlib.sha256(f"{seed}/{purpose}/{relation.full_name}".encode()).digest()
    return [1 + int.from_bytes(digest[start : start + 5]) % (PRIME - 1) for start in range(0, 30, 5)]
