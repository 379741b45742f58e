"""A run's predictions for scripts that use py2neo."""

from typing import TYPE_CHECKING

from hetlink.cypher.database import Database
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.pipeline.freshness import refresh
from hetlink.pipeline.history import run_details

if TYPE_CHECKING:
    from py2neo import Subgraph


def to_py2neo(db: Database, run: str, *, limit: int | None = None) -> "Subgraph":
    """A copy of a run's predictions with their nodes, bound to no py2neo Graph.

    Args:
        run: The run's id.
        limit: Only this many of its best predictions.

    Example:
        >>> subgraph = hetlink.to_py2neo(db, result.run, limit=100)
    """
    try:
        from py2neo import Node, Relationship, Subgraph
    except ImportError:
        raise InputError("py2neo is not installed. Install hetlink with its extra: hetlink[py2neo].") from None

    refresh(db)
    details = run_details(db, run)
    if details["status"] != "finished":
        raise InputError(f"Run {run} holds no predictions: its status is {details['status']!r}.")
    if limit is not None and limit < 1:
        raise InputError(f"limit must be above 0, not {limit}.")
    text = statement("best_predictions", type=details["predicted_types"])
    edges = [row["path"].relationships[0] for row in db.read(text, run=run, limit=limit or details["predictions"])]
    nodes = {}
    for node in {node for edge in edges for node in edge.nodes}:
        nodes[node] = Node(*node.labels)
        nodes[node].update(node)
    copies = [Relationship(nodes[edge.start_node], edge.type, nodes[edge.end_node], **edge) for edge in edges]
    return Subgraph(nodes.values(), copies)
