"""A graph as it is now, held in memory and on disk until something is written to the database."""

from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import Any, TypeVar

from hetlink.cypher.catalog import last_commit
from hetlink.cypher.database import Database
from hetlink.cypher.export import export_graph
from hetlink.cypher.finding import Found
from hetlink.cypher.stored import StoredGraph
from hetlink.errors import InputError
from hetlink.explain.adjacency import Adjacency
from hetlink.explain.mechanisms import Mechanisms
from hetlink.explain.objections import Objections
from hetlink.formats.graph_cache import cached_graph
from hetlink.graph.steps import Step, Steps
from hetlink.pipeline.inventory import whole_graph
from hetlink.schema import EdgeType

Value = TypeVar("Value")

_latest: dict[str, "Snapshot"] = {}  # at most one, since a graph can take gigabytes


class Snapshot:
    """It keeps no connection, so it serves later ones too."""

    def __init__(self, db: Database, graph: str, state: str) -> None:
        stored = StoredGraph(db, whole_graph(db, graph))
        self.record = stored.record
        export = partial(export_graph, stored, self.record.relations)
        exported = cached_graph(self.record.name, state, export) if state else export()
        if not exported.num_edges:
            raise InputError(f"{self.record.name} has no edges.")
        denials = {relation.edge_type for relation in self.record.relations if relation.denies}
        self.adjacency = Adjacency(Steps(exported), denials)
        self._kept: dict[Hashable, Any] = {}

    def node(self, found: Found) -> int:
        if found.kind not in self.adjacency.kinds:
            raise InputError(f"No relation of {self.record.name} joins nodes of the kind {found.kind}.")
        return self.adjacency.find(found.identifier, found.kind)[0]

    def denials(self, relation: EdgeType, named: Collection[str] = ()) -> set[EdgeType]:
        """The relations that list this one's known negatives: by the graph's own word, or by their types."""
        kinds = {relation[0], relation[2]}
        alongside = (other for other in self.record.relations if {other.source, other.target} == kinds)
        return {other.edge_type for other in alongside if other.denies == relation[1] or other.type in named}

    def mechanisms(
        self, source_kind: str, target_kind: str, relation: EdgeType | None, named_denials: Collection[str]
    ) -> Mechanisms:
        """All relations between two kinds teach what a mechanism is. Within one kind, only the pair's own does."""
        links = tuple(
            step
            for step in self.adjacency.all_steps
            if (step.start, step.end) == (source_kind, target_kind) and step.relation[1] not in named_denials
            if source_kind != target_kind or (step.forward and relation in (None, step.relation))
        )
        kinds = source_kind, target_kind
        return self._keep((Mechanisms, kinds, links), lambda: Mechanisms(self.adjacency, *kinds, links))

    def objections(self, relation: EdgeType, named_denials: Collection[str]) -> Objections:
        denials = frozenset(self.denials(relation, named_denials))
        key = Objections, relation, denials
        return self._keep(key, lambda: Objections(self.adjacency, Step(relation, True), denials))

    def _keep(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]


def snapshot_of(db: Database, graph: str) -> Snapshot:
    """A server that does not say when it was last written to is read each time."""
    commit = last_commit(db)
    state = repr((db.connection.uri, db.connection.database, db.connection.username, graph, commit)) if commit else ""
    if not (state and state in _latest):
        _latest.clear()
        _latest[state] = Snapshot(db, graph, state)
    return _latest[state]
