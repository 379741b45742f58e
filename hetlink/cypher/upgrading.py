"""Infers the manifest of a graph that was stored in format 1, which had none."""

import numpy as np
import pandas as pd

from hetlink.cypher.changes import FORMAT_1_KEY
from hetlink.cypher.manifest import Manifest
from hetlink.cypher.stored import StoredGraph
from hetlink.graph.lookup import ABSENT, pack, unpack
from hetlink.loaders.tables import GraphTables


def inferred_manifest(graph: StoredGraph) -> Manifest:
    """The nodes that have format 1's key, and all edges between them: those may be a user's too."""
    rows_of: dict[str, np.ndarray] = {}  # each node's row in the table, by kind and position
    nodes: list[tuple] = []
    for kind in sorted(graph.record.kinds):
        stored = graph.nodes(kind)
        loaded = np.flatnonzero([key is not None for key in graph.node_values(kind, FORMAT_1_KEY)])
        rows_of[kind] = np.full(len(stored.ids) + 1, ABSENT)  # the last is for a position that is ABSENT
        rows_of[kind][loaded] = len(nodes) + np.arange(len(loaded))
        nodes += [(kind, stored.identifiers[position], stored.names[position]) for position in loaded]
    edges = [np.empty((3, 0), dtype=np.int64)]
    for number, relation in enumerate(graph.record.relations):
        sources, targets = graph.positions(relation, graph.read("edges", relation)["pairs"])
        ends = np.stack([rows_of[relation.source][sources], rows_of[relation.target][targets]])
        ends = unpack(np.unique(pack(ends[:, (ends != ABSENT).all(axis=0)])))
        edges.append(np.vstack([np.full(ends.shape[1], number), ends]))
    return Manifest.of(
        GraphTables(
            pd.DataFrame(nodes, columns=["kind", "identifier", "name"], dtype=object),
            pd.DataFrame(np.hstack(edges).T, columns=["relation", "source", "target"]),
            graph.record.relations,
        )
    )
