"""Matches a user's list of pairs with the nodes of a model's relations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hetlink.errors import InputError, near_matches
from hetlink.graph.in_memory import Graph
from hetlink.graph.naming import finder_of
from hetlink.schema import EdgeType, Relation, find_relation

PairList: TypeAlias = pd.DataFrame | Iterable[tuple[Any, Any]]

NAMES_WITH_HINTS = 10  # looking for near matches takes a pass over all names


@dataclass(frozen=True)
class Matches:
    """A row may match several relations, or none."""

    pairs: dict[EdgeType, pd.DataFrame]  # `source` and `target` positions, indexed by the list's rows
    problems: dict[int, list[str]]  # for each row that matches none, why
    names: list[str]  # the texts that name no node, or several

    def messages(self) -> list[str]:
        """Each problem once, in the list's order."""
        return list(dict.fromkeys(message for messages in self.problems.values() for message in messages))


def as_pair_frame(pairs: PairList) -> pd.DataFrame:
    """A frame with the text columns `source` and `target`, whose rows are numbered from 0."""
    if not isinstance(pairs, pd.DataFrame):
        listed = list(pairs)
        if any(isinstance(pair, str) or len(pair) != 2 for pair in listed):
            raise InputError("Give the pairs as a list, such as [('Topiramate', 'epilepsy syndrome')].")
        pairs = pd.DataFrame(listed, columns=["source", "target"], dtype=object)
    if not {"source", "target"} <= set(pairs.columns):
        raise InputError("A frame of pairs needs the columns `source` and `target`.")
    if pairs.empty:
        raise InputError("There are no pairs to score.")
    return pairs.assign(source=pairs["source"].map(cell_text), target=pairs["target"].map(cell_text)).reset_index(
        drop=True
    )


def match_pairs(graph: Graph, relations: Sequence[Relation], pairs: pd.DataFrame) -> Matches:
    """Match each row in either order. A `relation` column that names some of the relations keeps its rows to them."""
    lookup = _Lookup(graph, relations)
    matched = {}
    for relation in relations:
        positions = _positions(lookup, relation, pairs[_may_be_of(pairs, relation, relations)])
        if len(positions):
            matched[relation.edge_type] = positions
    rows = {row for positions in matched.values() for row in positions.index}
    unmatched = pairs.loc[~pairs.index.isin(rows), ["source", "target"]]
    problems = {row: lookup.problems(source, target) for row, source, target in unmatched.itertuples()}
    names = [text for text in pd.unique(unmatched.to_numpy().ravel()) if lookup.problem(text)]
    return Matches(matched, problems, names)


def cell_text(cell: Any) -> str:
    """pandas makes floats of a column of whole numbers that has a gap."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell)


def _may_be_of(pairs: pd.DataFrame, relation: Relation, relations: Sequence[Relation]) -> np.ndarray:
    @cache
    def allows(name: str) -> bool:
        try:
            return relation in find_relation(relations, name)
        except InputError:  # the user's own word, which says nothing of the model's relations
            return True

    names = pairs["relation"].map(cell_text) if "relation" in pairs else [""] * len(pairs)
    return np.array([allows(name) for name in names], dtype=bool)


def _positions(lookup: "_Lookup", relation: Relation, pairs: pd.DataFrame) -> pd.DataFrame:
    """The rows that name one node of each of the relation's kinds.

    Two kinds may share identifiers, such as numbers. So the list is read in the order that fits most of its rows,
    and a row is turned round only if neither of its names fits that order.
    """

    def read(source_column: str, target_column: str) -> pd.DataFrame:
        ends = {"source": (relation.source, source_column), "target": (relation.target, target_column)}
        positions = {end: [lookup.only(kind, text) for text in pairs[column]] for end, (kind, column) in ends.items()}
        return pd.DataFrame(positions, index=pairs.index, dtype=float)

    usual, turned = read("source", "target"), read("target", "source")
    if len(turned.dropna()) > len(usual.dropna()):
        usual, turned = turned, usual
    return pd.concat([usual.dropna(), turned[usual.isna().all(axis=1)].dropna()]).sort_index().astype(np.int64)


class _Lookup:
    """Looks each text up once in each kind."""

    def __init__(self, graph: Graph, relations: Sequence[Relation]) -> None:
        self._graph, self._relations = graph, relations
        kinds = dict.fromkeys(kind for relation in relations for kind in (relation.source, relation.target))
        self._find = {kind: cache(finder_of(graph, kind).find) for kind in kinds}
        self._unknown: dict[str, str] = {}

    def only(self, kind: str, text: str) -> int | None:
        positions = self._find[kind](text)
        return positions[0] if len(positions) == 1 else None

    def problems(self, source: str, target: str) -> list[str]:
        """Why a pair matches no relation."""
        messages = [message for texts in ((source, target), (target, source)) if (message := self.problem(*texts))]
        if messages:
            return messages
        first, second = (" or ".join(self._kinds_of(text)) for text in (source, target))
        return [f"The model does not score a {first} ({source}) with a {second} ({target})."]

    def _kinds_of(self, text: str) -> list[str]:
        return [kind for kind, find in self._find.items() if find(text)]

    def problem(self, text: str, other_end: str = "") -> str:
        """Why a text does not name one node, or nothing if it does."""
        if not text.strip():
            return "A name is empty."
        if not self._kinds_of(text):
            return self._unknown_name(text, other_end)
        for kind in self._kinds_of(text):
            if len(positions := self._find[kind](text)) > 1:
                nodes = self._graph[kind]
                choices = ", ".join(f"{nodes.identifier[position]} ({nodes.name[position]})" for position in positions)
                return f"{text!r} is ambiguous. Use the identifier of one {kind}: {choices}."
        return ""

    def _unknown_name(self, text: str, other_end: str) -> str:
        if text not in self._unknown:
            ends = [ends for r in self._relations for ends in ((r.source, r.target), (r.target, r.source))]
            kinds = list(dict.fromkeys(kind for kind, other in ends if self._find[other](other_end)) or self._find)
            names = (name for kind in kinds for name in self._graph[kind].name)
            hint = near_matches(text, names) if len(self._unknown) < NAMES_WITH_HINTS else ""
            self._unknown[text] = f"No {' or '.join(kinds)} is called {text!r}.{hint}"
        return self._unknown[text]
