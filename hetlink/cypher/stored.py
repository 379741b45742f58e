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
        self.fingerprints: dict[tuple, str] = {}  # by the relations and properties that each covers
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
            self._edges[relation] = _distinct(pairs, relation.symmetric)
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
        lowest = np.full(self.edges(relation).shape[1], len(grouped.values))
        np.minimum.at(lowest, grouped.edges, grouped.groups)
        return list(map([*grouped.values, None].__getitem__, lowest.tolist()))

    def value_groups(self, relation: Relation, name: str) -> ValueGroups:
        if (relation, name) not in self._value_groups:
            rows = self.read("edges_by_value", relation, names={"property": name})["groups"]
            pairs = self.positions(relation, [pair for _, group in rows for pair in group])
            groups = np.repeat(np.arange(len(rows)), np.array([len(group) for _, group in rows], dtype=int))
            if relation not in self._edges:
                self._edges[relation] = _distinct(pairs, relation.symmetric)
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
        other_targets = any(r.edge_type[:2] == (source, type_) and r.target != target for r in self.record.relations)
        parameters |= {"symmetric": relation.symmetric, "other_targets": other_targets}
        return self.db.read(statement(file, **slots), **parameters)[0]

    def positions(self, relation: Relation, packed_ids: list[int] | np.ndarray) -> np.ndarray:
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
        keys = {"identifier": record.identifier_property, "name": record.name_property}
        others = foreign_labels(self.db, record)
        text = statement("nodes", graph=record.label or kind, kind=kind, other_labels=others, **keys)
        row = self.db.read(text, attached=record.attached)[0]
        ids, texts = np.array(row["ids"], dtype=np.int64), list(map(str, row["identifiers"]))
        _check_identifiers(kind, record.identifier_property, row["identifiers"], texts)
        if ids.max(initial=0) >= ID_SPAN:
            raise InputError(f"hetlink works in databases of up to {ID_SPAN:,} nodes, and this one has had more.")
        order = sorted(range(len(texts)), key=texts.__getitem__)
        ids, synonyms = ids[order], dict(row["synonyms"])
        return Nodes(
            ids=ids,
            identifiers=[row["identifiers"][i] for i in order],
            names=[str(row["names"][i]) for i in order],
            synonyms=[_listed(synonyms.get(id_)) for id_ in ids.tolist()] if any(synonyms.values()) else None,
        )


def _distinct(pairs: np.ndarray, symmetric: bool) -> np.ndarray:
    """The pairs within the graph, each once and sorted."""
    packed = np.sort(pack(pairs, symmetric)[(pairs != ABSENT).all(axis=0)])
    return unpack(packed[np.diff(packed, prepend=-1) > 0])


def _listed(synonyms: Any) -> list[str]:
    """From a list, or from text in which `|` parts them."""
    texts = map(str, synonyms) if isinstance(synonyms, list) else str(synonyms or "").split("|")
    return [text.strip() for text in texts if text.strip()]


def _check_identifiers(kind: str, key: str, identifiers: Sequence[Any], texts: Sequence[str]) -> None:
    if unusable := sum(count for type_, count in Counter(map(type, identifiers)).items() if type_ not in (str, int)):
        raise InputError(f"{unusable} {kind} nodes have no text or integer in the property {key!r}.")
    if len(set(texts)) < len(texts):
        ((identifier, count),) = Counter(texts).most_common(1)
        raise InputError(
            f"{key!r} does not identify {kind} nodes: {count} of them have {identifier!r}. Give each its own."
        )
