"""Finds the nodes that a user means by a name or an identifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError, near_matches
from hetlink.schema import is_kind


@dataclass(frozen=True)
class Found:
    graph: str
    kind: str
    identifier: str
    name: str
    element_id: str


def find_nodes(db: Database, graph: GraphRecord, kinds: Sequence[str], text: str) -> list[Found]:
    """The nodes of these kinds with this identifier, name or else synonym, in any case. `Kind::text` keeps to one."""
    kind, _, rest = text.partition("::")
    named = [k for k in graph.kinds if rest and is_kind(kind, k)]
    # An identifier may itself start with its kind, as DRKG's do.
    return _matching(db, graph, kinds, text) or _matching(db, graph, [k for k in named if k in kinds], rest)


def unknown_node(db: Database, graphs: Sequence[GraphRecord], text: str) -> InputError:
    names = (name for graph in graphs for kind in graph.kinds for name in StoredGraph(db, graph).nodes(kind).names)
    where = " or ".join(graph.name for graph in graphs)
    return InputError(f"No node of {where} is called {text!r}.{near_matches(text, names)}")


def _matching(db: Database, graph: GraphRecord, kinds: Sequence[str], text: str) -> list[Found]:
    names = {"name": graph.name_property, "identifier": graph.identifier_property}
    # A scan for each kind: the planner would otherwise read all of the graph's nodes.
    scans = [statement("find_nodes", graph=graph.label or kind, kind=kind, **names) for kind in kinds]
    rows = (
        db.read("UNION\n".join(scans), text=text.strip(), kinds=graph.kinds, attached=graph.attached) if scans else []
    )
    exact = [row for row in rows if row["identifier"] == text]
    named = [row for row in rows if not row.pop("by_synonym")]
    return [Found(graph.name, **row) for row in exact or named or rows]
