"""A split: a training graph, and the edges and negatives held out from it. It needs no database."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from hetlink.embed.array_task import ArrayTask
from hetlink.errors import HetlinkError
from hetlink.evaluate.candidates import Candidates
from hetlink.graph.edges import mirrored
from hetlink.graph.in_memory import Graph, Store
from hetlink.graph.lookup import is_among, locate, pack, values_at
from hetlink.graph.naming import named_pairs
from hetlink.schema import EdgeType, PathKind, Relation

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

Value = TypeVar("Value")
Attributes = dict[str, list[Any]]  # by property: a value for each node or edge, or None


class Seen(IntEnum):
    """Which folds a model learns from. Each stage includes those before it."""

    TRAINING = 1
    VALIDATION = 2
    ALL = 3


@dataclass(frozen=True)
class Origin:
    """The data that a split or a model was made from."""

    graph: str
    relations: list[Relation]  # those exported
    fingerprint: str
    is_whole: bool = False  # no relation was left out
    node_attributes: list[str] = field(default_factory=list)  # the properties that the fingerprint covers
    edge_attributes: list[str] = field(default_factory=list)

    def relation(self, edge_type: EdgeType) -> Relation:
        return next(r for r in self.relations if r.edge_type == edge_type)

    def describe(self, path: PathKind) -> str:
        """Such as `Compound -binds-> Gene <-associates- Disease`."""
        first, forward = path[0]
        words = [first[0] if forward else first[2]]
        for edge_type, forward in path:
            relation = self.relation(edge_type)
            arrow = "-{}-" if relation.symmetric else "-{}->" if forward else "<-{}-"
            words += [arrow.format(relation.verb or relation.type), relation.target if forward else relation.source]
        return " ".join(words)


@dataclass(frozen=True)
class Folds:
    """Pairs as [2, n] positions within their two kinds."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def up_to(self, seen: Seen) -> np.ndarray:
        return np.concatenate([self.train, self.validation, self.test][:seen], axis=1)

    def after(self, seen: Seen) -> np.ndarray:
        return np.concatenate([self.train[:, :0], *[self.train, self.validation, self.test][seen:]], axis=1)


@dataclass(frozen=True)
class Split:
    """A training graph, and the edges and negatives that are held out from it.

    Example:
        >>> split = hetlink.split(db, "hetionet", "treats")
        >>> split.graph["Compound", "TREATS_CtD", "Disease"].edge_index
        >>> split.to_frame()
    """

    origin: Origin
    arrays: Graph  # the training graph, which holds no validation, test or withheld edge
    edges: dict[EdgeType, Folds]  # of the relations to predict
    negatives: dict[EdgeType, Folds]
    seed: int
    setting: str
    validation_share: float
    test_share: float
    kind: str = "random"
    details: dict[str, Any] = field(default_factory=dict)  # its property and dates, and how many edges lacked them
    # Edges of any relation that are hidden for longer than their own fold is, by the fold that they return with.
    withheld: dict[EdgeType, Folds] = field(default_factory=dict)
    denials: dict[EdgeType, list[EdgeType]] = field(default_factory=dict)  # the relations that list known negatives
    known_negatives: dict[EdgeType, Folds] = field(default_factory=dict)  # their pairs, as for `withheld`
    features: dict[str, str | None] = field(default_factory=dict)  # node attributes to learn from, and their types
    weight: str | None = None  # the edge attribute of confidence
    # All the edges of a relation that has hidden ones, and their attributes.
    edge_attributes: dict[EdgeType, tuple[np.ndarray, Attributes]] = field(default_factory=dict)

    @cached_property
    def graph(self) -> "HeteroData":
        """The training graph as PyG data, to read. Asking for it imports PyG."""
        from hetlink.embed.tensors import hetero_data

        return hetero_data(self.arrays)

    def task(self, seen: Seen = Seen.TRAINING) -> ArrayTask:
        """What a method may see when it learns from these folds. Only at `TRAINING` is any left to validate."""
        train = {relation: self._learned(relation, seen) for relation in self.edges}
        graph = copy.copy(self.arrays)
        for relation in self.edges | self.withheld:
            store = graph[relation]
            if relation not in self.edges:
                store.edge_index = np.concatenate([store.edge_index, self.withheld[relation].up_to(seen)], axis=1)
            elif self.setting == "partial":
                store.edge_index = train[relation]
            if relation in self.edge_attributes:
                store.attributes = self._kept(
                    ("attributes", relation, seen), partial(self._attributes, relation, store)
                )
        return ArrayTask(
            graph=graph,
            train=train,
            validation={r: edges.validation for r, edges in self.edges.items() if seen == Seen.TRAINING},
            free=self.setting == "free",
            train_negatives={r: pairs.up_to(seen) for r, pairs in self.negatives.items()},
            validation_negatives={r: pairs.validation for r, pairs in self.negatives.items() if seen == Seen.TRAINING},
            split_kind=self.kind,
            known_negatives={r: without(pairs.up_to(seen), train[r]) for r, pairs in self.known_negatives.items()},
            features=self.features,
            weight=self.weight,
            dated_by=self.details.get("by") if self.kind == "time" else None,
        )

    def _attributes(self, relation: EdgeType, store: Store) -> Attributes | None:
        every, attributes = self.edge_attributes[relation]
        return attributes_at(attributes, locate(pack(store.edge_index), pack(every)))

    def _kept(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """A run asks for the same things many times."""
        kept = vars(self).setdefault("_values", {})
        if key not in kept:
            kept[key] = make()
        return kept[key]

    def _learned(self, relation: EdgeType, seen: Seen) -> np.ndarray:
        edges = self.edges[relation].up_to(seen)
        return without(edges, self.withheld[relation].after(seen)) if relation in self.withheld else edges

    def to_frame(self) -> pd.DataFrame:
        """Every edge and negative of every fold, with identifiers and names.

        Example:
            >>> split.to_frame().query("fold == 'test' and not negative")
        """
        parts = [
            self.frame(relation, fold, negatives=negatives).assign(fold=fold, negative=negatives)
            for negatives in (False, True)
            for relation in (self.negatives if negatives else self.edges)
            for fold in Folds.__dataclass_fields__
        ]
        return pd.concat(parts, ignore_index=True)

    def frame(self, relation: EdgeType, fold: str, *, negatives: bool = False) -> pd.DataFrame:
        pairs = getattr((self.negatives if negatives else self.edges)[relation], fold)
        return named_pairs(self.arrays, relation, pd.DataFrame(pairs.T, columns=["source", "target"]))

    def shape(self, relation: EdgeType) -> tuple[int, int]:
        return self.arrays[relation[0]].num_nodes, self.arrays[relation[2]].num_nodes

    def candidates(self, relation: EdgeType, seen: Seen, choice: str = "all") -> Candidates:
        """The pairs outside the folds seen, withheld or not. `linked` keeps only targets with an edge in some fold."""
        return self._kept((relation, seen, choice), partial(self._candidates, relation, seen, choice))

    def _candidates(self, relation: EdgeType, seen: Seen, choice: str) -> Candidates:
        negatives = {r: pairs.up_to(seen) for r, pairs in self.known_negatives.items() if r == relation}
        known = ArrayTask(self.arrays, {relation: self.edges[relation].up_to(seen)}, {}, known_negatives=negatives)
        candidates = known.candidates(relation)
        if choice == "linked":
            linked = np.zeros(candidates.shape[1], dtype=bool)
            linked[candidates.directed(self.edges[relation].up_to(Seen.ALL))[1]] = True
            return replace(candidates, allowed_targets=linked, allowed_sources=linked if candidates.symmetric else None)
        return candidates

    def check_hidden(self) -> None:
        """Fail if a held-out edge can be read from the training data, in either direction."""
        for relation, folds in self.edges.items():
            held_out = np.concatenate([folds.validation, folds.test], axis=1)
            seen = np.concatenate([self.arrays[relation].edge_index, folds.train], axis=1)
            seen = mirrored(seen, self.arrays[relation].symmetric)
            if among(held_out, seen).any() or among(folds.test, folds.validation).any():
                raise HetlinkError(f"Held-out {relation[1]} edges are in the training data. Draw the split again.")

    def without_other_edges(self) -> "Split":
        """The nodes and the folds alone, which is all that a saved model needs."""
        graph = copy.copy(self.arrays)
        for store in graph.edge_stores:
            store.edge_index, store.attributes = store.edge_index[:, :0], None
        withheld = {relation: folds for relation, folds in self.withheld.items() if relation in self.edges}
        return replace(self, arrays=graph, negatives={}, withheld=withheld, edge_attributes={})

    def save(self, path: str | Path) -> Path:
        """Write an export, which `open_export` and `hetlink train` read.

        Example:
            >>> split.save("treats.export")
        """
        from hetlink.formats.split_file import save_export  # which imports this module

        return save_export(self, path)


def among(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of the pairs are also in `others`."""
    found = np.isin(pairs[0], others[0], kind="table")  # quick, and enough for most pairs where the others are few
    found[found] = is_among(pack(pairs.compress(found, axis=1)), pack(others))
    return found


def attributes_at(attributes: Attributes | None, positions: np.ndarray) -> Attributes | None:
    return attributes and {name: values_at(values, positions).tolist() for name, values in attributes.items()}


def without(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pairs.compress(~among(pairs, others), axis=1)
