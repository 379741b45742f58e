"""Between nodes' positions, which models use, and their identifiers and names, which people use."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hetlink.graph.in_memory import Graph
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
        columns[end] = np.array(graph[kind].identifier, dtype=object)[positions]
        columns[f"{end}_name"] = np.array(graph[kind].name, dtype=object)[positions]
    kinds = {"source_kind": relation[0], "relation": relation[1], "target_kind": relation[2]}
    return pd.DataFrame(columns, index=pairs.index).join(pairs.drop(columns=["source", "target"])).assign(**kinds)


class NodeFinder:
    """Finds the nodes of one kind that a text stands for.

    The first of these to match counts: the exact identifier, the exact name, either in any letter case, a synonym,
    and a built-in graph's own spelling of an identifier. `Kind::` may come before any of them.
    """

    def __init__(self, graph: Graph, kind: str) -> None:
        nodes = graph[kind]
        identifiers = [str(identifier) for identifier in nodes.identifier]
        self._kind = kind
        self._exact = [_index(enumerate(identifiers)), _index(enumerate(nodes.name))]
        synonyms = (
            (position, text) for position, texts in enumerate(nodes.get("synonyms", [])) for text in texts or []
        )
        self._folded = [
            _index((position, _folded(text)) for position, text in texts)
            for texts in ([*enumerate(identifiers), *enumerate(nodes.name)], synonyms)
        ]

    def find(self, text: str) -> list[int]:
        """The positions of the nodes: one, none, or several if the text is ambiguous."""
        folded = _folded(text)
        lookups = [*((index, text) for index in self._exact), *((index, folded) for index in self._folded)]
        for index, key in lookups:
            if key and key in index:
                return sorted(index[key])
        kind, separator, rest = text.partition("::")
        if separator and is_kind(kind, self._kind):
            return self.find(rest)
        for pattern, spelling in _SPELLINGS:
            if match := pattern.fullmatch(folded):
                return self.find(match.expand(spelling))
        return []


def _index(texts: Iterable[tuple[int, str]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for position, text in texts:
        index[text].add(position)
    return index


def _folded(text: str) -> str:
    """Without the differences that pasting brings: letter case, odd spaces and curly apostrophes."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())
