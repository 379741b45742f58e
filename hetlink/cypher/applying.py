"""Writes the changes that bring a graph to new tables. All that is new goes in before anything is deleted."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.cypher import bulk
from hetlink.cypher.bulk import Columns, batches
from hetlink.cypher.changes import Changes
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
    for noun, updates in (("nodes", of_nodes.updates), ("edges", of_edges.updates)):
        for batch in track(batches(len(updates)), f"Updating {noun}"):
            execute(statement(f"update_{noun}"), updates=updates[batch])
    for batch in track(batches(len(of_edges.deletions)), "Deleting edges"):
        execute(statement("delete_edges"), ids=of_edges.deletions[batch])
    return sum(
        execute(statement("delete_nodes"), ids=of_nodes.deletions[batch], **OWN_PROPERTIES)[0]["deleted"]
        for batch in track(batches(len(of_nodes.deletions)), "Deleting nodes")
    )


def _create_nodes(execute: Execute, label: str, tables: GraphTables, changes: Changes) -> np.ndarray:
    """Returns the id of every node in the table."""
    ids = changes.ids.copy()

    def create(part: tuple[str, np.ndarray]) -> None:
        kind, rows = part
        names = {key: tables.nodes[key].iloc[rows].tolist() for key in ("identifier", "name")}
        columns = _columns(tables.node_properties, rows) | names
        created = bulk.execute_columns(execute, "create_nodes", columns, labels=[label, kind], count=len(rows))
        ids[rows] = created[0]["nodes"]

    parts = [
        (str(kind), rows[batch])
        for kind, rows in _grouped(changes.creations, tables.nodes["kind"]).items()
        for batch in batches(len(rows))
    ]
    bulk.in_parallel(create, parts, "Loading nodes", [len(rows) for _, rows in parts], threads=1)
    return ids


def _create_edges(execute: Execute, tables: GraphTables, new: np.ndarray, node_ids: np.ndarray, threads: int) -> None:
    ends = tables.edges[["source", "target"]].to_numpy(dtype=np.int64).T

    def create(part: tuple[str, np.ndarray]) -> None:
        type_, rows = part
        bulk.create_edges(execute, type_, node_ids[ends[:, rows]], _columns(tables.edge_properties, rows))

    parts = []
    for relation, rows in _grouped(new, tables.edges["relation"]).items():
        rows = rows[bulk.creation_order(ends[:, rows])]
        parts += [(tables.relations[relation].type, rows[batch]) for batch in batches(len(rows))]
    bulk.in_parallel(create, parts, "Loading edges", [len(rows) for _, rows in parts], threads)


def _grouped(rows: np.ndarray, column: pd.Series) -> dict[Any, np.ndarray]:
    """The rows, by their value of the column."""
    groups = pd.Series(rows).groupby(column.array.take(rows), sort=False, observed=True)
    return {value: group.to_numpy() for value, group in groups}


def _columns(properties: pd.DataFrame, rows: np.ndarray) -> Columns:
    """The properties that any of these rows has."""
    columns = {name: pa.array(column.iloc[rows]) for name, column in properties.items()}
    return {name: column.to_pylist() for name, column in columns.items() if column.null_count < len(rows)}
