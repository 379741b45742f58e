"""Answers a saved query or any Cypher."""

import re
from typing import TYPE_CHECKING, Any

from hetlink.cypher.answers import Table, answer
from hetlink.cypher.composing import node_id_slots
from hetlink.cypher.database import Database, Row
from hetlink.cypher.saved import is_name, saved_query
from hetlink.errors import InputError
from hetlink.pipeline.exploring.scope import Scope
from hetlink.pipeline.freshness import refresh
from hetlink.progress import notice

if TYPE_CHECKING:
    import pandas as pd


def query(db: Database, text: str, /, *, write: bool = False, **parameters: Any) -> "pd.DataFrame":
    """The answer to a query, as a frame.

    Args:
        text: Any Cypher, or the name of a saved query such as `candidates`.
        write: Whether the query may change the database.
        parameters: The value of each `$parameter`.

    Example:
        >>> hetlink.query(db, "candidates", node="epilepsy syndrome", limit=5)
    """
    return ask(db, text, parameters, write=write).frame()


def ask(db: Database, text: str, parameters: Row, *, write: bool = False) -> Table:
    if is_name(text):
        return ask_saved(db, Scope(db, saved_query(text), parameters))
    for name in parameters:
        if not re.search(rf"\$`?{re.escape(name)}(?!\w)", text):
            raise InputError(f"The query has no parameter ${name}.")
    if not write:
        refresh(db)
    return answer(db, text, parameters, write=write)


def ask_saved(db: Database, scope: Scope) -> Table:
    for nodes in scope.readings():
        ids = {
            name: {
                graph.name: [node.element_id for node in found if node.graph == graph.name] for graph in scope.graphs
            }
            for name, found in nodes.items()
        }
        table = answer(db, scope.query.composed(scope.slots | node_id_slots()), scope.values | ids)
        if table.rows:
            break
    for note in dict.fromkeys(row["note"] for row in table.records() if row.get("note")):
        notice(note if note.isprintable() else repr(note))
    return table
