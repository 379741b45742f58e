"""Reads and writes in bulk: in batches, as columns, and from several threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import PropertyMap, statement
from hetlink.errors import ServerError
from hetlink.progress import working

Part = TypeVar("Part")
Result = TypeVar("Result")
Columns = dict[str, list[Any]]  # by property: a value for each node or edge, or None

BATCH_SIZE = 25_000
THREADS = 2  # the server runs a statement on one core
ONE_TRANSACTION_LIMIT = 1_500_000  # nodes and edges that are written or deleted
HEAP_PER_CHANGE = 3500  # bytes that a transaction holds for each, with a prediction's properties


def create_edges(execute: Execute, type_: str, ends: np.ndarray, columns: Columns) -> None:
    """`ends` are [2, n] ids of nodes."""
    nodes, positions = np.unique(ends, return_inverse=True)
    sources, targets = positions.reshape(2, -1).tolist()
    parameters = {"type": type_, "nodes": nodes.tolist(), "sources": sources, "targets": targets}
    if execute_columns(execute, "create_edges", columns, **parameters)[0]["created"] != len(sources):
        raise ServerError(f"Nodes were deleted while {type_} edges were being written. Try again.")


def execute_columns(execute: Execute, file: str, columns: Columns, /, **parameters: Any) -> list[Row]:
    """Run a statement whose slot `properties` is the map of row `i` of the columns."""
    return execute(statement(file, properties=PropertyMap(columns)), columns=list(columns.values()), **parameters)


def creation_order(ends: np.ndarray) -> np.ndarray:
    """The order of [2, n] edges in which a batch touches few nodes, since Neo4j rewrites the records of each."""
    sources, targets = (np.count_nonzero(np.bincount(nodes)) for nodes in ends)
    return np.argsort(ends[int(targets > sources)], kind="stable")


def in_parallel(
    function: Callable[[Part], Result],
    parts: Sequence[Part],
    description: str,
    sizes: Sequence[int],
    threads: int = THREADS,
) -> list[Result]:
    """The result of each part, with progress by their sizes. After an error no further part starts."""
    with working(description, sum(sizes)) as step, ThreadPoolExecutor(threads) as pool:

        def run(part: Part, size: int) -> Result:
            result = function(part)
            step.advance(size)
            return result

        try:
            return list((pool.map if min(threads, len(parts)) > 1 else map)(run, parts, sizes))
        finally:
            pool.shutdown(cancel_futures=True)


def batches(count: int) -> list[slice]:
    return [slice(start, start + BATCH_SIZE) for start in range(0, count, BATCH_SIZE)]


def transaction_capacity(db: Database) -> int:
    """A server that runs out of heap can collect garbage for minutes before it refuses, so ask first."""
    with suppress(ServerError):  # an account may not be allowed to ask
        return min(ONE_TRANSACTION_LIMIT, db.read(statement("heap"))[0]["bytes"] // HEAP_PER_CHANGE)
    return ONE_TRANSACTION_LIMIT
