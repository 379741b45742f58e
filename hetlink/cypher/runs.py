"""Runs and their predictions in Neo4j."""

from collections.abc import Callable
from contextlib import suppress

from hetlink.cypher.catalog import FORMAT, check_format
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import statement
from hetlink.cypher.vectors import drop_vector_index
from hetlink.errors import ServerError, ServerMemoryError
from hetlink.progress import notice

ONE_TRANSACTION_LIMIT = 1_500_000  # predictions written and deleted
HEAP_PER_PREDICTION = 3500  # bytes that a transaction holds for each


def read_runs(db: Database, graph: str | None = None) -> list[Row]:
    """The properties of each run, oldest first."""
    runs = [row["run"] for row in db.read(statement("runs"), graph=graph)]
    for run in runs:
        check_format(run)
    return runs


def write_run(db: Database, run: Row, write_output: Callable[[Execute], None], *, keep: bool) -> None:
    """Store a run with its predictions, which replace those of its method and relation unless `keep`.

    The caller holds the write lock.
    """
    tidy_runs(db, run["graph"])
    replaced = [
        old
        for old in read_runs(db, run["graph"])
        if not keep and (old["method"], old["relation"], old["status"]) == (run["method"], run["relation"], "finished")
    ]
    run = run | {"format": FORMAT, "status": "writing"}

    def write(execute: Execute) -> None:
        execute(statement("create_run"), run=run)
        write_output(execute)
        execute(statement("finish_run"), id=run["id"], replaced=[old["id"] for old in replaced])

    if run["predictions"] + sum(old["predictions"] for old in replaced) <= _transaction_capacity(db):
        with suppress(ServerMemoryError):
            with db.transaction() as transaction:
                write(transaction.run)
                for old in replaced:
                    _clear_run(transaction.run, old)
            for old in replaced:
                drop_vector_index(db, old)
            return
    notice("The predictions do not fit in one transaction, so they are written in several.")
    try:
        write(db.write)
    finally:
        with suppress(ServerError):  # the next command that writes will tidy up
            tidy_runs(db, run["graph"])


def tidy_runs(db: Database, graph: str) -> None:
    """Finish what an interrupted write in several transactions left. The caller holds the write lock."""
    for run in read_runs(db, graph):
        if run["status"] in ("writing", "deleting"):
            delete_run(db, run)
        elif run["status"] == "replacing":
            drop_vector_index(db, run)
            _clear_run(db.write, run)


def delete_run(db: Database, run: Row) -> None:
    """Delete a run with all that it wrote. The caller holds the write lock."""
    db.write(statement("set_run"), id=run["id"], properties={"status": "deleting"})
    drop_vector_index(db, run)
    _delete_output(db.write, run)
    db.write(statement("delete_run"), id=run["id"])


def mark_stale(db: Database, graph: str) -> None:
    if count := db.write(statement("mark_stale"), graph=graph)[0]["runs"]:
        notice(f"The {count} earlier runs of {graph} are kept with their predictions, and marked as stale.")


def _transaction_capacity(db: Database) -> int:
    """A server that runs out of heap can collect garbage for minutes before it refuses, so ask first."""
    with suppress(ServerError):  # an account may not be allowed to ask
        return min(ONE_TRANSACTION_LIMIT, db.read(statement("heap"))[0]["bytes"] // HEAP_PER_PREDICTION)
    return ONE_TRANSACTION_LIMIT


def _clear_run(execute: Execute, run: Row) -> None:
    _delete_output(execute, run)
    execute(statement("set_run"), id=run["id"], properties={"status": "replaced", "predictions": 0})


def _delete_output(execute: Execute, run: Row) -> None:
    for text in (statement("delete_predictions", type=run["predicted_types"]), statement("delete_embeddings")):
        while execute(text, id=run["id"], limit=50_000)[0]["deleted"]:
            pass
