"""What must change in Neo4j for a graph to hold new tables: a three-way comparison with the old ones.

Whatever differs between the old tables and the database is a user's work, and is left as it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.cypher.bulk import batches
from hetlink.cypher.database import Database, Row
from hetlink.cypher.manifest import Manifest
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.graph.lookup import ABSENT, locate, pack, unpack
from hetlink.loaders.tables import GraphTables
from hetlink.progress import track, working
from hetlink.schema import Relation

FORMAT_1_KEY = "hetlink_key"  # a property of nodes that is no longer read


@dataclass
class Changes:
    """Of the nodes, or of the edges."""

    ids: np.ndarray  # in Neo4j, of each row of the new table; ABSENT for one to create
    is_users: np.ndarray  # for each row: it was there, and not from the old files
    old_rows: np.ndarray  # for each row: its row in the old table, or ABSENT
    creations: np.ndarray  # rows
    updates: list[tuple[int, Row]] = field(default_factory=list)
    deletions: list[int] = field(default_factory=list)
    annotated: int = 0  # no longer listed, but kept for a user's properties

    @property
    def count(self) -> int:
        return len(self.creations) + len(self.updates) + len(self.deletions)


@dataclass(frozen=True)
class _Side:
    """The nodes or the edges of one version of the tables."""

    ids: np.ndarray
    is_users: np.ndarray
    properties: Callable[[np.ndarray], list[Row]] | None  # of these rows; None if there are none


@working("Comparing the files with the database")
def compare(graph: StoredGraph, old: Manifest, new: Manifest) -> tuple[Changes, Changes]:
    """The changes of the nodes and of the edges."""
    node_ids = [_node_ids(graph, version.tables) for version in (old, new)]
    edge_ids = _edge_ids(graph, [old.tables, new.tables], node_ids)
    nodes, edges = [], []
    for version, of_nodes, of_edges in zip((old, new), node_ids, edge_ids, strict=True):
        columns = version.tables.edge_properties
        nodes.append(_Side(of_nodes, version.users_nodes, partial(_node_properties, version.tables)))
        edges.append(_Side(of_edges, version.users_edges, partial(_records, columns) if columns.size else None))
    return (
        _changes(partial(_stored_properties, graph.db, "node_properties"), nodes[0], nodes[1], new.is_addition),
        _changes(partial(_stored_properties, graph.db, "edge_properties"), edges[0], edges[1], new.is_addition),
    )


def _node_properties(tables: GraphTables, rows: np.ndarray) -> list[Row]:
    nodes = tables.nodes.iloc[rows]
    parts = zip(_records(tables.node_properties, rows), nodes["identifier"].tolist(), nodes["name"], strict=True)
    return [extra | {"identifier": identifier, "name": name} for extra, identifier, name in parts]


def _records(properties: pd.DataFrame, rows: np.ndarray) -> list[Row]:
    """These rows as Neo4j's maps, without their gaps."""
    if not properties.size:
        return [{} for _ in rows]
    table = pa.Table.from_pandas(properties.iloc[rows], preserve_index=False)
    return [{key: value for key, value in row.items() if value is not None} for row in table.to_pylist()]


def _changes(stored: Callable[[list[int]], dict[int, Row]], old: _Side, new: _Side, is_addition: bool) -> Changes:
    present = np.flatnonzero(new.ids != ABSENT)
    old_rows = np.full(len(new.ids), ABSENT)
    old_rows[present] = locate(new.ids[present], old.ids)
    is_users = (new.ids != ABSENT) & np.append(old.is_users, True)[old_rows]  # ABSENT is the last
    changes = Changes(new.ids, is_users, old_rows, np.flatnonzero(new.ids == ABSENT))

    if old.properties or new.properties:
        for batch in track(batches(len(present)), "Comparing properties"):
            rows = present[batch]
            before = _properties(old, np.full(len(rows), ABSENT) if is_addition else old_rows[rows])
            versions = zip(new.ids[rows].tolist(), before, _properties(new, rows), strict=True)
            differing = {id_: (was, now) for id_, was, now in versions if was != now}
            for id_, current in stored(list(differing)).items():
                was, now = differing[id_]
                if update := _added(current, now) if is_addition else _merged(current, was, now):
                    changes.updates.append((id_, update))

    if not is_addition:
        unlisted = np.flatnonzero((old.ids != ABSENT) & ~old.is_users & (locate(old.ids, new.ids) == ABSENT))
        for batch in track(batches(len(unlisted)), "Checking deletions"):
            listed = dict(zip(old.ids[unlisted[batch]].tolist(), _properties(old, unlisted[batch]), strict=True))
            untouched = [id_ for id_, current in stored(list(listed)).items() if _is_within(current, listed[id_])]
            changes.deletions += untouched
            changes.annotated += len(listed) - len(untouched)
    return changes


def _merged(current: Row, old: Row, new: Row) -> Row:
    """The properties that the files changed and a user did not. None removes one."""
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key) and current.get(key) == old.get(key)}


def _added(current: Row, given: Row) -> Row:
    """A user's values win, but for the identifier and a name that only repeats it."""
    unnamed = "identifier" in given and given["name"] == str(given["identifier"])
    fixed = ["identifier", "name"] if unnamed else ["identifier"]
    return {key: value for key, value in given.items() if key not in fixed and current.get(key) != value}


def _is_within(current: Row, listed: Row) -> bool:
    return all(key == FORMAT_1_KEY or listed.get(key) == value for key, value in current.items())


def _properties(side: _Side, rows: np.ndarray) -> list[Row]:
    """Empty for a row that is ABSENT."""
    if side.properties is None:
        return [{}] * len(rows)
    found = iter(side.properties(rows[rows != ABSENT]))
    return [{} if row == ABSENT else next(found) for row in rows.tolist()]


def _stored_properties(db: Database, file: str, ids: list[int]) -> dict[int, Row]:
    return dict(db.read(statement(file), ids=ids)[0]["found"]) if ids else {}


def _node_ids(graph: StoredGraph, tables: GraphTables) -> np.ndarray:
    ids = np.full(len(tables.nodes), ABSENT)
    for kind, nodes in tables.nodes.groupby("kind", observed=True):
        stored = graph.nodes(str(kind))
        by_identifier = dict(zip(map(str, stored.identifiers), stored.ids.tolist(), strict=True))
        ids[nodes.index] = [by_identifier.get(str(identifier), ABSENT) for identifier in nodes["identifier"].tolist()]
    return ids


def _edge_ids(graph: StoredGraph, versions: Sequence[GraphTables], node_ids: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each version of the tables, the relationship that stands for each row."""
    stored: dict[tuple[str, ...], Row] = {}

    def ids_of(relation: Relation, ends: np.ndarray) -> np.ndarray:
        if relation.edge_type not in stored:
            stored[relation.edge_type] = {k: np.array(v, np.int64) for k, v in graph.read("edge_ids", relation).items()}
        pairs, edges = stored[relation.edge_type]["pairs"], stored[relation.edge_type]["edges"]
        found = locate(pack(ends), pairs)
        if relation.symmetric:
            found = np.where(found == ABSENT, locate(pack(ends), pack(unpack(pairs)[::-1])), found)
        return np.append(edges, ABSENT)[found]

    result = []
    for tables, of_nodes in zip(versions, node_ids, strict=True):
        ends = of_nodes[tables.edges[["source", "target"]].to_numpy(dtype=np.int64).T]
        possible = np.flatnonzero((ends != ABSENT).all(axis=0))
        ids = np.full(len(tables.edges), ABSENT)
        for relation, rows in pd.Series(possible).groupby(tables.edges["relation"].to_numpy()[possible]):
            ids[rows] = ids_of(tables.relations[relation], ends[:, rows])
        result.append(ids)
    return result
