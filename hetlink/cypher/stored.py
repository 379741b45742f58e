"""Reads the nodes and known edges of one graph, whether hetlink loaded it or a user attached it.

Nodes and edges cross the wire as Neo4j's integer `id()`, which packs where an `elementId()` does not.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hetlink.cypher.answers import plain
from hetlink.cypher.catalog import GraphRecord, foreign_labels, last_commit
from hetlink.cypher.database import Database, Row
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.graph.lookup import ABSENT, ID_SPAN, locate, pack, unpack
from hetlink.schema import Relation


@dataclass(frozen=True)
class Nodes:
    """The nodes of one kind, ordered by identifier as text. A node's position is its place in that order."""

    ids: np.ndarray
    identifiers: list[Any]
    names: list[str]
    synonyms: list[list[str]] | None  # None if no node has any


@dataclass(frozen=True)
class ValueGroups:
    """A relation's edges by the value of a property. Parallel edges make a pair stand several times."""

    values: list[Any]  # ascending, with None last
    edges: np.ndarray  # positions in `StoredGraph.edges`, in the order of their values
    groups: np.ndarray  # for each of those, its value's position in `values`


class StoredGraph:
    """A view that reads each kind and relation once. Make a new one after the graph changes."""

    def __init__(self, db: Database, record: GraphRecord) -> None:
        self.db = db
        self.record = record
        self.last_commit = last_commit(db)
        self._nodes: dict[str, Nodes] = {}
        self._edges: dict[Relation, np.ndarray] = {}
        self._node_values: dict[tuple[str, str], list[Any]] = {}
        self._value_groups: dict[tuple[Relation, str], ValueGroups] = {}

    def is_current(self) -> bool:
        """Whether nothing at all has been written to the database since this view was made."""
        return bool(self.last_commit) and self.last_commit == last_commit(self.db)

    def nodes(self, kind: str) -> Nodes:
        if kind not in self._nodes:
            self._nodes[kind] = self._read_nodes(kind)
        return self._nodes[kind]

    def edges(self, relation: Relation) -> np.ndarray:
        """The distinct known edges as [2, n] positions, sorted. A symmetric one has its lower position first."""
        if relation not in self._edges:
            pairs = self.positions(relation, self.read("edges", relation)["pairs"])
            packed = np.sort(pack(pairs[:, (pairs != ABSENT).all(axis=0)], relation.symmetric))
            self._edges[relation] = unpack(packed[np.diff(packed, prepend=-1) > 0])
        return self._edges[relation]

    def node_values(self, kind: str, name: str) -> list[Any]:
        """Each node's value of a property, or None."""
        if (kind, name) not in self._node_values:
            row = self.db.read(statement("node_values", graph=self.record.label or kind, kind=kind, property=name))[0]
            by_id = dict(zip(row["nodes"], row["values"], strict=True))
            self._node_values[kind, name] = [plain(by_id.get(id_)) for id_ in self.nodes(kind).ids.tolist()]
        return self._node_values[kind, name]

    def edge_values(self, relation: Relation, name: str) -> list[Any]:
        """Each edge's value of a property, or None. Of parallel edges, the lowest counts."""
        grouped = self.value_groups(relation, name)
        first = np.unique(grouped.edges, return_index=True)[1]
        return [grouped.values[group] for group in grouped.groups[first].tolist()]

    def value_groups(self, relation: Relation, name: str) -> ValueGroups:
        if (relation, name) not in self._value_groups:
            rows = self.read("edges_by_value", relation, names={"property": name})["groups"]
            pairs = self.positions(relation, [pair for _, group in rows for pair in group])
            groups = np.repeat(np.arange(len(rows)), np.array([len(group) for _, group in rows], dtype=int))
            inside = (pairs != ABSENT).all(axis=0)
            edges = self.edge_positions(relation, pairs[:, inside])
            self._value_groups[relation, name] = ValueGroups([plain(row[0]) for row in rows], edges, groups[inside])
        return self._value_groups[relation, name]

    def read(self, file: str, relation: Relation, *, names: Row | None = None, **parameters: Any) -> Row:
        """The one row of a statement about a relation. `names` fill its other slots."""
        source, type_, target = relation.edge_type
        label = self.record.label
        slots = {"source": source, "type": type_, "target": target}
        slots |= {"graph_source": label or source, "graph_target": label or target} | (names or {})
        return self.db.read(statement(file, **slots), symmetric=relation.symmetric, **parameters)[0]

    def positions(self, relation: Relation, packed_ids: list[int]) -> np.ndarray:
        """Packed pairs of ids as [2, n] positions. An end outside the graph is ABSENT."""
        sources, targets = unpack(packed_ids)
        return np.stack(
            [locate(sources, self.nodes(relation.source).ids), locate(targets, self.nodes(relation.target).ids)]
        )

    def edge_positions(self, relation: Relation, pairs: np.ndarray) -> np.ndarray:
        """Where each of these known edges stands in `edges`."""
        found = locate(pack(pairs, relation.symmetric), pack(self.edges(relation)))
        if (found == ABSENT).any():
            raise InputError(f"The {relation.type} edges changed while they were being read. Try again.")
        return found

    def _read_nodes(self, kind: str) -> Nodes:
        record = self.record
        names = {"identifier": record.identifier_property, "name": record.name_property}
        text = statement("nodes", graph=record.label or kind, kind=kind, **names)
        rows = self.db.read(text, other_labels=foreign_labels(self.db, record))[0]["nodes"]
        if not record.attached:  # as in a file, a name can stand for an identifier
            rows = [row if row[1] is not None else [row[0], row[2], *row[2:]] for row in rows]
        _check_identifiers(kind, record.identifier_property, [row[1] for row in rows])
        rows.sort(key=lambda row: str(row[1]))
        ids, identifiers, names_, synonyms = ([row[column] for row in rows] for column in range(4))
        if max(ids, default=0) >= ID_SPAN:
            raise InputError(f"hetlink works in databases of up to {ID_SPAN:,} nodes, and this one has had more.")
        return Nodes(
            ids=np.array(ids, dtype=np.int64),
            identifiers=identifiers,
            names=[str(id_ if name is None else name) for id_, name in zip(identifiers, names_, strict=True)],
            synonyms=[_listed(value) for value in synonyms] if any(synonyms) else None,
        )


def _listed(synonyms: Any) -> list[str]:
    """From a list, or from text in which `|` parts them."""
    texts = map(str, synonyms) if isinstance(synonyms, list) else str(synonyms or "").split("|")
    return [text.strip() for text in texts if text.strip()]


def _check_identifiers(kind: str, key: str, identifiers: Sequence[Any]) -> None:
    if unusable := sum(type(identifier) not in (str, int) for identifier in identifiers):
        raise InputError(f"{unusable} {kind} nodes have no text or integer in the property {key!r}.")
    for identifier, count in Counter(map(str, identifiers)).most_common(1):
        if count > 1:
            raise InputError(
                f"{key!r} does not identify {kind} nodes: {count} of them have {identifier!r}. Give each its own."
            )
