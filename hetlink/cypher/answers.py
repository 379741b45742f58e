"""Runs any Cypher, and gives its answer as plain Python values."""

import math
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from neo4j import Result, graph, spatial, time

from hetlink.cypher.database import Database, Row
from hetlink.errors import InputError, ServerError

if TYPE_CHECKING:
    import pandas as pd

# How the server refuses a write, a schema change and `CALL { } IN TRANSACTIONS` in a read transaction.
WRITE_REFUSALS = ("Statement.AccessMode", "Transaction.TransactionStartFailed")


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]

    def records(self) -> list[Row]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def without(self, column: str) -> "Table":
        kept = [index for index, name in enumerate(self.columns) if name != column]
        return Table([self.columns[index] for index in kept], [[row[index] for index in kept] for row in self.rows])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd  # slow, and the command line does without it

        return pd.DataFrame(self.rows, columns=self.columns)


class Entity(dict[str, Any]):
    """A node, relationship or path: a map for programs, which prints as a pattern for people."""

    def __init__(self, pattern: str, /, **parts: Any) -> None:
        super().__init__(parts)
        self._pattern = pattern

    def __str__(self) -> str:
        return self._pattern


def answer(db: Database, text: str, parameters: Row, *, write: bool = False) -> Table:
    """Unlike hetlink's own statements, a query keeps the server's time limit."""
    try:
        with db.session(write) as session:
            if write:  # a statement that commits as it goes cannot be inside another transaction
                return _table(session.run(text, parameters))
            # Never committed, in case a procedure or a server lets a write through in spite of the access mode.
            with closing(session.begin_transaction()) as transaction:
                return _table(transaction.run(text, parameters))
    except OverflowError as error:
        raise InputError(f"A parameter does not fit in Cypher: {error}") from error
    except ServerError as error:
        if not write and str(getattr(error.__cause__, "code", "")).endswith(WRITE_REFUSALS):
            raise InputError("This query writes, so it was refused. Allow it with --write (write=True).") from error
        raise


def plain(value: Any) -> Any:
    """A Cypher value as JSON could hold it."""
    match value:
        case graph.Node():
            labels, properties = sorted(value.labels), plain(dict(value))
            return Entity(f"({':'.join(['', *labels])} {properties})", labels=labels, properties=properties)
        case graph.Relationship():
            properties = plain(dict(value))
            return Entity(f"[:{value.type} {properties}]", type=value.type, properties=properties)
        case graph.Path():
            return _path(value)
        case time.Date() | time.Time() | time.DateTime() | time.Duration():
            return value.iso_format()
        case spatial.Point():
            return {"srid": value.srid, "coordinates": list(value)}
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case bytes() | bytearray():
            return value.hex()
        case list():
            return [plain(item) for item in value]
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case _:
            return value


def _path(path: graph.Path) -> Entity:
    names = [str(node.get("name", ":".join(["", *sorted(node.labels)]))) for node in path.nodes]
    forward = [edge.start_node == node for edge, node in zip(path.relationships, path.nodes, strict=False)]
    pattern, edges = f"({names[0]})", []
    for edge, onward, name in zip(path.relationships, forward, names[1:], strict=True):
        pattern += f"-[:{edge.type}]->({name})" if onward else f"<-[:{edge.type}]-({name})"
        edges.append(plain(edge) | {"forward": onward})
    return Entity(pattern, nodes=plain(list(path.nodes)), relationships=edges)


def _table(result: Result) -> Table:
    return Table(list(result.keys()), [[plain(value) for value in record] for record in result])
