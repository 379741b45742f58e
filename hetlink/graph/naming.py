"""Between nodes' positions, which models use, and their identifiers and names, which people use."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from hetlink.graph.in_memory import Graph
from hetlink.graph.lookup import values_at
from hetlink.schema import EdgeType, is_kind

# How the built-in graphs' own files spell an identifier, and what it is here.
_SPELLINGS = (
    (re.compile(r"https?://.*[/#]([a-z]+)_(\d+)"), r"\1:\2"),
    (re.compile(r"https?://.*[/#](.+)"), r"\1"),
    (re.compile(r"ncbigene:(\d+)"), r"\1"),
)


def named_pairs(graph: Graph, relation: EdgeType, pairs: pd.DataFrame) -> pd.DataFrame:
    """The frame with identifiers in place of its `source` and `target` positions, and their names and kinds."""
    columns: dict[str, Any] = {}
    for end, kind in (("source", relation[0]), ("target", relation[2])):
        positions = pairs[end].to_numpy()
        columns[end] = values_at(graph[kind].identifier, positions)
        columns[f"{end}_name"] = values_at(graph[kind].name, positions)
    kinds = {"source_kind": relation[0], "relation": relation[1], "target_kind": relation[2]}
    return pd.DataFrame(columns, index=pairs.index).join(pairs.drop(columns=["source", "target"])).assign(**kinds)


class NodeFinder:
    """Finds the nodes of one kind that a text stands for.

    The first of these to match counts: the exact identifier, the exact name, either in any letter case, a synonym,
    and a built-in graph's own spelling of an identifier. `Kind::` may come before any of them.
    """

    def __init__(self, graph: Graph, kind: str) -> None:
        self._nodes, self._kind = graph[kind], kind

    @cached_property
    def _identifiers(self) -> "_Texts":
        return _Texts(list(map(str, self._nodes.identifier)))

    @cached_property
    def _names(self) -> "_Texts":
        return _Texts(list(self._nodes.name))

    @cached_property
    def _in_any_case(self) -> "_Texts":
        texts = self._identifiers.texts + self._names.texts
        return _Texts(list(map(_folded, texts)), [*range(len(self._names.texts))] * 2)

    @cached_property
    def _synonyms(self) -> "_Texts":
        listed = [
            (position, text) for position, texts in enumerate(self._nodes.get("synonyms", [])) for text in texts or []
        ]
        return _Texts([_folded(text) for _, text in listed], [position for position, _ in listed])

    def find(self, text: str) -> list[int]:
        """The positions of the nodes: one, none, or several if the text is ambiguous."""
        if found := self._identifiers.find(text) or self._names.find(text):
            return found
        folded = _folded(text)
        if found := self._in_any_case.find(folded) or self._synonyms.find(folded):
            return found
        kind, separator, rest = text.partition("::")
        if separator and is_kind(kind, self._kind):
            return self.find(rest)
        for pattern, spelling in _SPELLINGS:
            if match := pattern.fullmatch(folded):
                return self.find(match.expand(spelling))
        return []


_finders: WeakKeyDictionary[Graph, dict[str, NodeFinder]] = WeakKeyDictionary()


def finder_of(graph: Graph, kind: str) -> NodeFinder:
    """It is kept as long as the graph is, since indexing a large kind takes a while."""
    return _finders.setdefault(graph, {}).setdefault(kind, NodeFinder(graph, kind))


class _Texts:
    """Texts, and the position of the node that has each."""

    def __init__(self, texts: list[str], positions: Sequence[int] | None = None) -> None:
        self.texts, positions = texts, range(len(texts)) if positions is None else positions
        self._last = dict(zip(texts, positions, strict=True))
        self._others: dict[str, set[int]] = defaultdict(set)  # of the few texts that several nodes have
        if len(self._last) < len(texts):
            for text, position in zip(texts, positions, strict=True):
                if self._last[text] != position:
                    self._others[text].add(position)

    def find(self, text: str) -> list[int]:
        return sorted({self._last[text], *self._others.get(text, ())}) if text and text in self._last else []


def _folded(text: str) -> str:
    """Without the differences that pasting brings: letter case, odd spaces and curly apostrophes."""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())
