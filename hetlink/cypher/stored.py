"""Reads the nodes and known edges of one graph, whether hetlink loaded it or a user attached it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database, Row
from hetlink.cypher.templates import fill, template
from hetlink.errors import InputError
from hetlink.schema import Relation

KEY_SPAN = 1 << 31  # statements pack a pair as source key * KEY_SPAN + target key


@dataclass(frozen=True)
class Nodes:
    """The nodes of one kind, ordered by identifier as text. A node's key is its place in that order at load."""

    element_ids: np.ndarray
    keys: np.ndarray
    identifiers: list[Any]
    names: list[str]

    @cached_property
    def positions(self) -> np.ndarray:
        """By key."""
        return np.searchsorted(self.keys, np.arange(self.keys.max(initial=-1) + 1))


class StoredGraph:
    """A view that reads each kind's nodes once. Make a new one after the graph changes."""

    def __init__(self, db: Database, record: GraphRecord) -> None:
        self.db = db
        self.record = record
        self._nodes: dict[str, Nodes] = {}

    def nodes(self, kind: str) -> Nodes:
        if kind not in self._nodes:
            self._nodes[kind] = self._read_nodes(kind)
        return self._nodes[kind]

    def edges(self, relation: Relation) -> np.ndarray:
        """The distinct known edges, sorted; a symmetric one has its lower position first."""
        sources, targets = self.positions(relation, self.read("edges", relation)["pairs"])
        if relation.symmetric:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        packed = np.sort(sources * KEY_SPAN + targets)
        return np.stack(np.divmod(packed[np.diff(packed, prepend=-1) > 0], KEY_SPAN))

    def read(self, file: str, relation: Relation, types: Sequence[str] = (), **parameters: Any) -> Row:
        """The one row of a statement about a relation, or about `types` between its two kinds."""
        text = template(file)
        if self.record.attached:
            # The nodes of an attached graph are never changed, so their keys come as a parameter.
            text = re.sub(r"(\w+)\.hetlink_key", r"$keys[elementId(\1)]", text)
            ends = self.nodes(relation.source), self.nodes(relation.target)
            parameters["keys"] = {id_: key for nodes in ends for key, id_ in enumerate(nodes.element_ids)}
        text = self._fill(text, source=relation.source, target=relation.target, type=types or relation.type)
        return self.db.read(text, symmetric=relation.symmetric, **parameters)[0]

    def positions(self, relation: Relation, packed: list[int]) -> np.ndarray:
        """Packed pairs of keys as a [2, n] array of positions. The two differ once a user deletes a node."""
        keys = np.divmod(np.array(packed, dtype=np.int64), KEY_SPAN)
        ends = self.nodes(relation.source), self.nodes(relation.target)
        return np.stack([nodes.positions[end] for nodes, end in zip(ends, keys, strict=True)])

    def _fill(self, text: str, **names: str | Sequence[str]) -> str:
        if self.record.label is None:
            return fill(text.replace(":`<graph>`", ""), **names)
        return fill(text, graph=self.record.label, **names)

    def _read_nodes(self, kind: str) -> Nodes:
        record = self.record
        text = self._fill(
            template("nodes"), kind=kind, identifier=record.identifier_property, name=record.name_property
        )
        rows = self.db.read(text, attached=record.attached)[0]["nodes"]
        if record.attached:
            _check_identifiers(kind, record.identifier_property, [row[2] for row in rows])
            rows = [(row[0], key, *row[2:]) for key, row in enumerate(sorted(rows, key=lambda r: str(r[2])))]
        rows.sort(key=lambda row: row[1])
        return Nodes(
            element_ids=np.array([row[0] for row in rows], dtype=object),
            keys=np.array([row[1] for row in rows], dtype=np.int64),
            identifiers=[row[2] for row in rows],
            names=[str(row[2] if row[3] is None else row[3]) for row in rows],
        )


def _check_identifiers(kind: str, key: str, identifiers: list[Any]) -> None:
    if unusable := sum(type(identifier) not in (str, int) for identifier in identifiers):
        raise InputError(f"{unusable} {kind} nodes have no text or integer in the property {key!r}.")
    for identifier, count in Counter(map(str, identifiers)).most_common(1):
        if count > 1:
            raise InputError(f"{key!r} does not identify {kind} nodes: {count} of them have {identifier!r}.")
