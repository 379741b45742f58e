"""The attributes that a method learns from: their types, their matrices, and what could not be read."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hetlink.embed.attributes import numeric, tokens
from hetlink.embed.attributes.detection import detect_type
from hetlink.embed.attributes.numeric import Rows
from hetlink.embed.attributes.sentences import SentenceEncoder
from hetlink.errors import InputError
from hetlink.graph.in_memory import AnyGraph
from hetlink.progress import notice

NAMED = 20  # nodes with an unreadable value that a report names
FOLDED_WIDTH = 512  # of a bag of tokens as a dense vector


class Encoding(NamedTuple):
    read: Callable[[Any], Any]  # one value, or None if it is unreadable
    rows: Callable[[Sequence[Any]], Rows]  # of all the values that were read


ENCODINGS = {
    "text": Encoding(tokens.read_text, tokens.text_rows),
    "smiles": Encoding(tokens.read_smiles, tokens.structure_rows),
    "sequence": Encoding(tokens.read_sequence, tokens.sequence_rows),
    "category": Encoding(tokens.read_categories, tokens.category_rows),
    "vector": Encoding(numeric.read_vector, numeric.vector_rows),
}


class NodeAttributes:
    """Turns `graph[kind].attributes` into matrices, in training and for any graph that is scored later.

    Args:
        types: By kind, the type of each attribute.
        text_encoder: A sentence encoder's name or folder. Without one, text is compared by fragments of words.

    Example:
        >>> attributes = NodeAttributes.of(task.graph, {"smiles": None})
        >>> rows = attributes.rows(task.graph, "Compound", "smiles")
        >>> cosines = rows @ rows.T
    """

    def __init__(self, types: Mapping[str, Mapping[str, str]] | None = None, text_encoder: str = "") -> None:
        self.types = {kind: dict(names) for kind, names in (types or {}).items()}
        self.report: dict[str, dict[str, Any]] = {}  # of each attribute that has been read, by `kind.name`
        self._latest: dict[tuple[str, str], tuple[list[Any], Rows]] = {}  # an attribute's values, and their rows
        self._sentences = SentenceEncoder(text_encoder) if text_encoder else None

    @classmethod
    def of(cls, graph: AnyGraph, features: Mapping[str, str | None], text_encoder: str = "") -> "NodeAttributes":
        """For each kind that has a value of one of the `features`, which map names to types or to None."""
        types: dict[str, dict[str, str]] = {}
        for kind, nodes in graph.node_items():
            for name, declared in features.items():
                if values := [value for value in nodes.get("attributes", {}).get(name, ()) if not _is_gap(value)]:
                    types.setdefault(kind, {})[name] = declared or detect_type(values)
        if text_encoder and not any("text" in names.values() for names in types.values()):
            raise InputError("text_encoder has no text to encode. Name a text property with --features.")
        return cls(types, text_encoder)

    def names(self, kind: str) -> list[str]:
        return list(self.types.get(kind, ()))

    def rows(self, graph: AnyGraph, kind: str, name: str) -> Rows:
        """A row of unit length for each node, or of zeros where its value is missing or unreadable."""
        if name not in graph[kind].get("attributes", {}):
            raise InputError(f"This model learned from the property {name!r} of {kind} nodes, which the graph lacks.")
        values = list(graph[kind].attributes[name])
        if (kind, name) not in self._latest or self._latest[kind, name][0] != values:
            self._latest[kind, name] = values, self._encode(graph, kind, name)
        return self._latest[kind, name][1]

    def present(self, graph: AnyGraph, kind: str, name: str) -> np.ndarray:
        """A mask of the nodes that have a readable value."""
        return abs(self.rows(graph, kind, name)).sum(1) > 0

    def _encode(self, graph: AnyGraph, kind: str, name: str) -> Rows:
        type_, values = self.types[kind][name], graph[kind].attributes[name]
        read, rows_of = ENCODINGS[type_]
        present = {node: read(value) for node, value in enumerate(values) if not _is_gap(value)}
        readable = {node: value for node, value in present.items() if value is not None}
        if type_ == "vector" and readable:
            ((width, _),) = Counter(map(len, readable.values())).most_common(1)
            readable = {node: vector for node, vector in readable.items() if len(vector) == width}
        self._record(graph, kind, name, len(readable), [node for node in present if node not in readable])
        if not readable:
            return sparse.csr_array((graph[kind].num_nodes, tokens.COLUMNS), dtype=np.float32)
        if type_ == "text" and self._sentences:
            found: Rows = numeric.vector_rows(list(self._sentences.rows(list(readable.values()))))
        else:
            found = rows_of(list(readable.values()))
        nodes = sparse.eye_array(graph[kind].num_nodes, format="csc")[:, list(readable)].tocsr()
        return (nodes @ numeric.unit_rows(found)).astype(np.float32)

    def matrix(self, graph: AnyGraph, kind: str) -> np.ndarray:
        """All of a kind's attributes side by side, as the dense input of a network: [nodes, columns]."""
        parts = [_folded(self.rows(graph, kind, name)) for name in self.names(kind)]
        return np.hstack([np.empty((graph[kind].num_nodes, 0), np.float32), *parts])

    def state(self) -> dict[str, Any]:
        """For `flatten`."""
        return {"types": self.types, "sentences": self._sentences.state() if self._sentences else {}}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], text_encoder: str) -> "NodeAttributes":
        attributes = cls(state["types"], text_encoder)
        if attributes._sentences:
            attributes._sentences.load_state(state["sentences"])
        return attributes

    def _record(self, graph: AnyGraph, kind: str, name: str, read: int, unreadable: list[int]) -> None:
        identifiers = graph[kind].get("identifier", range(graph[kind].num_nodes))
        named, type_ = [str(identifiers[node]) for node in unreadable[:NAMED]], self.types[kind][name]
        earlier = self.report.get(f"{kind}.{name}", {})
        if unreadable and earlier.get("unreadable") != len(unreadable):
            more = ", …" if len(unreadable) > NAMED else "."
            notice(
                f"{len(unreadable):,} {kind} nodes have a value of {name!r} that cannot be read as {type_}, "
                f"and counts as missing: {', '.join(named)}{more}"
            )
        self.report[f"{kind}.{name}"] = {"type": type_, "read": read, "unreadable": len(unreadable), "such_as": named}


def _is_gap(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, list | tuple) and not value)


def _folded(rows: Rows) -> np.ndarray:
    """Sparse rows hashed into few columns. Each token has a sign, so that collisions cancel on average."""
    if isinstance(rows, np.ndarray):
        return rows
    from sklearn.utils import murmurhash3_32

    turns, columns = np.divmod(murmurhash3_32(rows.indices.astype(np.int32)), FOLDED_WIDTH)
    signed = rows.data * (1 - 2 * (turns % 2)).astype(np.float32)
    return sparse.csr_array((signed, columns, rows.indptr), shape=(rows.shape[0], FOLDED_WIDTH)).toarray()
