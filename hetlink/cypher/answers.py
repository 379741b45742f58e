"""Runs any Cypher, and gives its answer as plain Python values."""

import math
from typing import Any, NamedTuple

from neo4j import Result, graph, spatial, time

from hetlink.cypher.database import Database, Row
from hetlink.errors import InputError, ServerError

# How the server refuses a write, a schema change and `CALL { } IN TRANSACTIONS` in a read transaction.
WRITE_REFUSALS = ("Statement.AccessMode", "Transaction.TransactionStartFailed")


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


def answer(db: Database, text: str, parameters: Row, *, write: bool = False) -> Table:
    if write:
        with db._session(write=True) as session:  # a statement that commits as it goes needs an implicit transaction
            return _table(session.run(text, parameters))
    try:
        with db.transaction(write=False) as transaction:
            return _table(transaction.result(text, parameters))
    except ServerError as error:
        if str(getattr(error.__cause__, "code", "")).endswith(WRITE_REFUSALS):
            raise InputError("This query writes, so it was not run. Allow it with --write (write=True).") from error
        raise


def plain(value: Any) -> Any:
    """A Cypher value as JSON could hold it. A path is a list of nodes with a relationship between each two."""
    match value:
        case graph.Node():
            return {"labels": sorted(value.labels), "properties": plain(dict(value))}
        case graph.Relationship():
            return {"type": value.type, "properties": plain(dict(value))}
        case graph.Path():
            steps = [plain(value.start_node)]
            for edge, node in zip(value.relationships, value.nodes[1:], strict=True):
                steps += [plain(edge) | {"forward": edge.end_node == node}, plain(node)]
            return steps
        case time.Date() | time.Time() | time.DateTime() | time.Duration():
            return value.iso_format()
        case spatial.Point():
            return {"srid": value.srid, "coordinates": list(value)}
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case list():
            return [plain(item) for item in value]
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case _:
            return value


def _table(result: Result) -> Table:
    return Table(list(result.keys()), [[plain(value) for value in record] for record in result])
