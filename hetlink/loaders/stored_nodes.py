"""The nodes of a loaded graph, under every spelling by which a file may call them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import pandas as pd

from hetlink.loaders.node_index import suggestions
from hetlink.loaders.sheet import folded

TYPO_LIKENESS = 0.85  # one wrong letter in seven
Node = tuple[str, str]  # kind and identifier


@dataclass(frozen=True)
class Mention:
    """What a cell may stand for."""

    kind: str  # as the file states it, or empty
    identifier: str  # that a new node would get
    by_identifier: list[Node]
    by_name: list[Node]

    def nodes(self, kind: str = "") -> list[Node]:
        """An identifier counts before a name."""
        tiers = ([node for node in tier if kind in ("", node[0])] for tier in (self.by_identifier, self.by_name))
        return next(filter(None, tiers), [])


class StoredNodes:
    def __init__(self, nodes: pd.DataFrame) -> None:
        self.table = nodes.astype(str)
        self.kinds = {folded(kind): kind for kind in self.table.kind.unique()}
        self._keeps_prefix = self.table.identifier.str.contains("::", regex=False).mean() > 0.5
        self._by_identifier: dict[str, list[Node]] = defaultdict(list)
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        self._by_key: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for kind, identifier, name in self.table[["kind", "identifier", "name"]].to_numpy().tolist():
            self.register((kind, identifier), name)
        self._stored = set(zip(self.table.kind.tolist(), self.table.identifier.tolist(), strict=True))

    def is_stored(self, node: Node) -> bool:
        """Whether the node is in the graph, and was not only registered since."""
        return node in self._stored

    def register(self, node: Node, name: str = "") -> None:
        identifier = node[1]
        for spelling in {identifier, identifier.partition("::")[2] or identifier}:
            self._by_identifier[spelling].append(node)
        if name:
            self._by_name[name.casefold()].append(node)

    def register_key(self, node: Node, space: str, key: str) -> None:
        """The edges of some formats call a node by a key that only its file knows."""
        if node not in self._by_key[space, key]:
            self._by_key[space, key].append(node)

    def mention(self, text: str, kind: str = "", space: str = "") -> Mention:
        prefix, _, local = text.partition("::")
        has_prefix = bool(local) and ":" not in prefix and folded(kind or prefix) == folded(prefix)
        found = self._by_key.get((space, text)) or self._by_identifier.get(text)
        if has_prefix and not found:
            kind, found = prefix, self._by_identifier.get(local)
        kind = self.kinds.get(folded(kind), kind)
        named = self._by_name.get(text.casefold()) or (self._by_name.get(local.casefold()) if has_prefix else None)
        tiers = ([node for node in tier or [] if kind in ("", node[0])] for tier in (found, named))
        return Mention(kind, local if has_prefix and not self._keeps_prefix else text, *tiers)

    def hint(self, text: str, kind: str = "") -> str:
        nodes = self.table[(self.table.kind == kind) | (not kind)]
        return suggestions(text, pd.concat([nodes.identifier, nodes.name]))

    def is_likely_typo(self, text: str, kind: str) -> bool:
        """Whether the text nearly spells a node. Identifiers that differ in their digits alone are no sign of that."""
        spellings = self._spellings.get((kind, text.casefold()[:1]), set())
        close = get_close_matches(text.casefold(), spellings, cutoff=TYPO_LIKENESS) if not _is_code(text) else []
        return text.casefold() in spellings or any(_letters(other) != _letters(text.casefold()) for other in close)

    @cached_property
    def _spellings(self) -> dict[tuple[str, str], set[str]]:
        """By kind and first letter, which keeps the comparisons few."""
        spellings: dict[tuple[str, str], set[str]] = defaultdict(set)
        for kind, *texts in self.table[["kind", "identifier", "name"]].to_numpy().tolist():
            for text in texts:
                spellings[kind, text.casefold()[:1]].add(text.casefold())
        return spellings


def _letters(text: str) -> str:
    return re.sub(r"\d", "", text)


def _is_code(text: str) -> bool:
    return bool(re.search(r"\d{3}|^\d+$", text))
