"""Between nodes' positions, which models use, and their identifiers and names, which people use."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from torch_geometric.data import HeteroData

from hetlink.errors import InputError, near_matches
from hetlink.schema import EdgeType


def named_pairs(graph: HeteroData, relation: EdgeType, pairs: pd.DataFrame) -> pd.DataFrame:
    """The frame with identifiers in place of its `source` and `target` positions, and their names and kinds."""
    columns: dict[str, Any] = {}
    for end, kind in (("source", relation[0]), ("target", relation[2])):
        positions = pairs[end].to_numpy()
        columns[end] = np.array(graph[kind].identifier, dtype=object)[positions]
        columns[f"{end}_name"] = np.array(graph[kind].name, dtype=object)[positions]
    kinds = {"source_kind": relation[0], "relation": relation[1], "target_kind": relation[2]}
    return pd.DataFrame(columns, index=pairs.index).join(pairs.drop(columns=["source", "target"])).assign(**kinds)


def find_pairs(
    graph: HeteroData, relations: list[EdgeType], pairs: pd.DataFrame | Iterable[tuple[Any, Any]]
) -> dict[EdgeType, tuple[list[int], np.ndarray]]:
    """For each relation, which of the pairs are of its kinds, and their [2, n] positions."""
    if isinstance(pairs, pd.DataFrame):
        if not {"source", "target"} <= set(pairs.columns):
            raise InputError("A frame of pairs needs the columns `source` and `target`.")
        pairs = zip(pairs["source"], pairs["target"], strict=True)
    sources, targets = (_Finder(graph, {relation[end] for relation in relations}) for end in (0, 2))
    by_kinds = {relation[::2]: relation for relation in relations}
    found = defaultdict(list)
    for row, (source, target) in enumerate(pairs):
        (source_kind, from_), (target_kind, to) = sources.find(source), targets.find(target)
        if (source_kind, target_kind) not in by_kinds:
            raise InputError(f"The model does not score a {source_kind} ({source}) with a {target_kind} ({target}).")
        found[by_kinds[source_kind, target_kind]].append((row, from_, to))
    if not found:
        raise InputError("There are no pairs to score.")
    return {r: ([row[0] for row in rows], np.array(rows).T[1:].copy()) for r, rows in found.items()}


class _Finder:
    """Finds a node by its exact identifier, else by its identifier or name in any letter case."""

    def __init__(self, graph: HeteroData, kinds: set[str]) -> None:
        self._graph, self._kinds = graph, sorted(kinds)
        self._exact, self._folded = defaultdict(set), defaultdict(set)
        for kind in self._kinds:
            for position, (identifier, name) in enumerate(zip(graph[kind].identifier, graph[kind].name, strict=True)):
                self._exact[str(identifier)].add((kind, position))
                for text in (str(identifier), name, f"{kind}::{identifier}"):
                    self._folded[text.casefold()].add((kind, position))

    def find(self, node: Any) -> tuple[str, int]:
        text = str(node)
        matches = self._exact.get(text) or self._folded.get(text.strip().casefold())
        if not matches:
            names = (name for kind in self._kinds for name in self._graph[kind].name)
            raise InputError(f"No {' or '.join(self._kinds)} is called {text!r}.{near_matches(text, names)}")
        if len(matches) > 1:
            choices = sorted(f"{kind}::{self._graph[kind].identifier[position]}" for kind, position in matches)
            raise InputError(f"{text!r} is ambiguous. Use one of: {', '.join(choices)}.")
        return next(iter(matches))
