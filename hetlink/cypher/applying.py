"""Writes the changes that bring a graph to new tables. All that is new goes in before anything is deleted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from hetlink.cypher import bulk
from hetlink.cypher.bulk import batches
from hetlink.cypher.changes import Changes, node_properties, records
from hetlink.cypher.database import Execute
from hetlink.cypher.predictions import OWN_PROPERTIES
from hetlink.cypher.templates import statement
from hetlink.loaders.tables import GraphTables
from hetlink.progress import track


def apply_changes(
    execute: Execute, label: str, tables: GraphTables, of_nodes: Changes, of_edges: Changes, *, threads: int
) -> int:
    """Returns how many nodes were deleted: one that still has a user's edges or notes stays."""
    node_ids = _create_nodes(execute, label, tables, of_nodes)
    _create_edges(execute, tables, of_edges.creations, node_ids, threads)
    for file, updates in (("update_nodes", of_nodes.updates), ("update_edges", of_edges.updates)):
        for batch in batches(len(updates)):
            execute(statement(file), updates=updates[batch])
    for batch in track(list(batches(len(of_edges.deletions))), "Deleting edges"):
        execute(statement("delete_edges"), ids=of_edges.deletions[batch])
    return sum(
        execute(statement("delete_nodes"), ids=of_nodes.deletions[batch], **OWN_PROPERTIES)[0]["deleted"]
        for batch in batches(len(of_nodes.deletions))
    )


def _create_nodes(execute: Execute, label: str, tables: GraphTables, changes: Changes) -> np.ndarray:
    """Returns the id of every node in the table."""
    ids = changes.ids.copy()
    for kind, rows in track(_batches_by(tables.nodes["kind"], changes.creations), "Loading nodes"):
        text = statement("create_nodes", graph=label, kind=str(kind))
        ids[rows] = execute(text, properties=node_properties(tables, rows))[0]["nodes"]
    return ids


def _create_edges(execute: Execute, tables: GraphTables, rows: np.ndarray, node_ids: np.ndarray, threads: int) -> None:
    ends = tables.edges[["source", "target"]].to_numpy(dtype=np.int64).T

    def create(part: tuple[int, np.ndarray]) -> None:
        relation, batch = part
        properties = records(tables.edge_properties, batch) if tables.edge_properties.size else None
        bulk.create_edges(execute, tables.relations[relation].type, node_ids[ends[:, batch]], properties)

    parts = _batches_by(tables.edges["relation"], rows)
    with ThreadPoolExecutor(threads) as pool:
        try:
            for _ in track(pool.map(create, parts) if threads > 1 else map(create, parts), "Loading edges", len(parts)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)


def _batches_by(column: pd.Series, rows: np.ndarray) -> list[tuple]:
    """The rows in batches that each have one value of the column, with that value."""
    groups = pd.Series(rows).groupby(column.to_numpy()[rows], sort=False)
    return [(value, group.to_numpy()[batch]) for value, group in groups for batch in batches(len(group))]
