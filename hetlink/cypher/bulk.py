"""Creates relationships in bulk, for known edges and predictions alike."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import statement
from hetlink.errors import ServerError

BATCH_SIZE = 25_000
ONE_TRANSACTION_LIMIT = 1_500_000  # nodes and edges that are written or deleted
HEAP_PER_CHANGE = 3500  # bytes that a transaction holds for each, with a prediction's properties


def create_edges(execute: Execute, type_: str, ends: np.ndarray, properties: Sequence[Row] | None) -> None:
    """`ends` are [2, n] ids of nodes."""
    nodes, positions = np.unique(ends, return_inverse=True)
    sources, targets = positions.reshape(2, -1).tolist()
    text = statement("create_edges", type=type_)
    rows = execute(text, nodes=nodes.tolist(), sources=sources, targets=targets, properties=properties)
    if rows[0]["created"] != len(sources):
        raise ServerError(f"Nodes were deleted while {type_} edges were being written. Try again.")


def batches(count: int) -> Iterator[slice]:
    return (slice(start, start + BATCH_SIZE) for start in range(0, count, BATCH_SIZE))


def transaction_capacity(db: Database) -> int:
    """A server that runs out of heap can collect garbage for minutes before it refuses, so ask first."""
    with suppress(ServerError):  # an account may not be allowed to ask
        return min(ONE_TRANSACTION_LIMIT, db.read(statement("heap"))[0]["bytes"] // HEAP_PER_CHANGE)
    return ONE_TRANSACTION_LIMIT
