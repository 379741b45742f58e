"""The edges that features may read, and a cache of the matrices that are made from them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import compress
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from hetlink.embed.attributes.node_attributes import NodeAttributes
from hetlink.embed.attributes.numeric import Rows
from hetlink.graph.edges import mirrored
from hetlink.graph.in_memory import Graph
from hetlink.graph.steps import Path, Step
from hetlink.schema import EdgeType

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Name = str | EdgeType  # of a kind or of a relation


class Entry(NamedTuple):
    value: Any
    made_from: frozenset[Name]


class SharedCache:
    """Matrices of edges that no fold changes. They serve every fold, relation and refit."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, Entry] = {}
        self._stores: dict[Name, dict[str, Any]] = {}

    def follow(self, graph: Graph) -> None:
        """Forget what was made from a kind or a relation that is different in this graph."""
        stores = {name: dict(store) for name, store in graph.stores.items()}
        same = {name for name, store in stores.items() if _same_store(store, self._stores.get(name, {}))}
        self.entries = {key: entry for key, entry in self.entries.items() if entry.made_from <= same}
        self._stores = stores


def _same_store(new: dict[str, Any], old: dict[str, Any]) -> bool:
    if "edge_index" in new and not ("edge_index" in old and np.array_equal(new["edge_index"], old["edge_index"])):
        return False
    return all(new.get(key) == old.get(key) for key in ("num_nodes", "symmetric", "attributes"))


@dataclass(frozen=True)
class VisibleGraph:
    """A graph as the features of one relation see it."""

    data: Graph  # holds the relation's edges, in the free setting too
    relation: EdgeType  # to predict
    free: bool  # its edges give only labels and degrees
    usual_count: float  # how many of its edges are visible in training
    shared: SharedCache
    attributes: NodeAttributes = field(default_factory=NodeAttributes)
    weight: str | None = None  # the edge attribute of confidence
    known_negatives: np.ndarray | None = None
    hidden: Mapping[EdgeType, np.ndarray] = field(default_factory=dict)  # masks of edges
    _entries: dict[Hashable, Entry] = field(default_factory=dict)  # made from the relation, or from one in `hidden`
    _being_made: list[set[Name]] = field(default_factory=list)  # what each unfinished matrix has read so far

    def __post_init__(self) -> None:
        if not self.hidden:
            self.shared.follow(self.data)

    def hiding(self, hidden: Mapping[EdgeType, np.ndarray]) -> "VisibleGraph":
        return replace(self, hidden=hidden, _entries={}, _being_made=[])

    @property
    def shape(self) -> tuple[int, int]:
        return self.data[self.relation[0]].num_nodes, self.data[self.relation[2]].num_nodes

    @property
    def symmetric(self) -> bool:
        return bool(self.data[self.relation].symmetric)

    def own_step(self, from_target: bool = False) -> Step:
        """The relation to predict, from one of its ends."""
        return self.back(Step(self.relation)) if from_target else Step(self.relation)

    def back(self, step: Step) -> Step:
        return Step(step.relation, bool(self.data[step.relation].symmetric) or not step.forward)

    def steps_from(self, kind: str) -> list[Step]:
        """The steps that paths may take from a kind: those of the relation to predict, then in the graph's order."""
        relations = [r for r in self.data.edge_types if r != self.relation and self.data[r].edge_index.shape[1]]
        forward = map(Step, relations if self.free else [self.relation, *relations])
        both_ways = dict.fromkeys(way for step in forward for way in (step, self.back(step)))
        return [step for step in both_ways if step.start == kind]

    def through_similar(self, step: Step, from_target: bool) -> Path:
        """From one end to a node with which it shares a neighbour by `step`, and on by the relation to the other."""
        if from_target:
            return self.own_step(), step, self.back(step)
        return step, self.back(step), self.own_step()

    def climbs(self, step: Step) -> bool:
        """Whether the step leads from a class to its parent."""
        return step.forward and step.start == step.end and self.data[step.relation].hierarchy

    def edges(self, relation: EdgeType) -> np.ndarray:
        self._note({relation, relation[0], relation[2]})
        edges = self.data[relation].edge_index
        return edges.compress(~self.hidden[relation], axis=1) if relation in self.hidden else edges

    def edge_values(self, relation: EdgeType, name: str | None) -> list[Any]:
        """An attribute of each visible edge, or nothing if the relation lacks it."""
        self._note({relation})
        values = self.data[relation].get("attributes", {}).get(name, [])
        return list(compress(values, ~self.hidden[relation])) if relation in self.hidden else values

    def pairs(self, step: Step) -> np.ndarray:
        """[2, n]: where the step starts and ends. No step stays on its node."""
        edges = self.edges(step.relation)
        if step.start == step.end:
            edges = edges.compress(edges[0] != edges[1], axis=1)
        return mirrored(edges if step.forward else edges[::-1], self.data[step.relation].symmetric)

    def attribute_rows(self, kind: str, name: str) -> Rows:
        self._note({kind})
        return self.attributes.rows(self.data, kind, name)

    def edge_scale(self, step: Step) -> float:
        """What an edge counts for, so that counts keep their scale when the relation to predict gains edges."""
        if step.relation != self.relation:
            return 1
        return min(self.usual_count / max(self.edges(self.relation).shape[1], 1), 1)

    def recall(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """The cached value. What `make` reads is noted, so a value never reaches a fold that hides its edges."""
        changing = {self.relation, *self.hidden}
        entry = self._entries.get(key) or self.shared.entries.get(key)
        if entry is None or (key not in self._entries and entry.made_from & changing):
            self._being_made.append(set())
            entry = Entry(make(), frozenset(self._being_made.pop()))
            (self._entries if entry.made_from & changing else self.shared.entries)[key] = entry
        self._note(entry.made_from)
        return entry.value

    def _note(self, names: set[Name] | frozenset[Name]) -> None:
        if self._being_made:
            self._being_made[-1] |= names


def cached(
    make: Callable[Concatenate[VisibleGraph, Arguments], Result],
) -> Callable[Concatenate[VisibleGraph, Arguments], Result]:
    """Keeps what a function makes from a graph. Callers must not change the result."""

    @wraps(make)
    def recalled(graph: VisibleGraph, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        key = (make.__qualname__, *arguments, *keywords.items())
        return graph.recall(key, lambda: make(graph, *arguments, **keywords))

    return recalled
