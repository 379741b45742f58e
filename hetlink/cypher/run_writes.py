"""Makes a run's predictions the current ones: in one transaction or, if they do not fit, from a staged copy."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from hetlink.cypher import predictions, runs
from hetlink.cypher.bulk import transaction_capacity
from hetlink.cypher.catalog import FORMAT
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.predictions import Batch
from hetlink.cypher.templates import statement
from hetlink.errors import ServerError, ServerMemoryError
from hetlink.progress import announce_if_long, notice, track, working

SECONDS_PER_STAGED_CHANGE = 40e-6  # on two cores. What fits one transaction never takes long


def overlapping_runs(db: Database, run: Row) -> list[Row]:
    """The finished runs of the same method that answer for one of this run's relations."""
    return [
        old
        for old in runs.read_runs(db, run["graph"])
        if (old["method"], old["status"]) == (run["method"], "finished")
        and set(old["relations"]) & set(run["relations"])
    ]


@working("Writing the run")
def publish_run(
    db: Database,
    run: Row,
    batches: Callable[[], Iterable[Batch]],
    write_rest: Callable[[Execute], None],
    *,
    change_count: int,
    keep: bool,
) -> None:
    """Store a run, which takes over its relations from its method's earlier runs unless `keep`.

    `write_rest` stores what no query shows before the run is finished. The caller holds the write lock.
    """
    earlier = [] if keep else overlapping_runs(db, run)
    run = run | {"format": FORMAT, "status": "writing", "replaces": [old["id"] for old in earlier]}
    if change_count <= transaction_capacity(db):
        with suppress(ServerMemoryError):
            with db.transaction() as transaction:
                transaction.run(statement("create_run"), run=run)
                write_rest(transaction.run)
                _take_over(transaction.run, run, earlier)
                for batch in _tracked(batches(), "Sending predictions", change_count):
                    predictions.apply_batch(transaction.run, batch)
                _finish(transaction.run, run, earlier)
            tidy_runs(db, run["graph"])
            return
    notice("The predictions do not fit in one transaction, so they are written in several.")
    announce_if_long("Writing them", change_count * SECONDS_PER_STAGED_CHANGE, "A lower --top-k stores fewer.")
    try:
        db.write(statement("create_run"), run=run)
        write_rest(db.write)
        for number, batch in enumerate(_tracked(batches(), "Staging predictions", change_count)):
            _stage_batch(db, run["id"], number, batch)
        with db.transaction() as transaction:
            _take_over(transaction.run, run, earlier)
    except BaseException:
        with suppress(ServerError):  # then the next command tidies up
            tidy_runs(db, run["graph"])
        raise
    tidy_runs(db, run["graph"])


def tidy_runs(db: Database, graph: str) -> None:
    """Undo a write that was not yet wholly staged, and finish any other. The caller holds the write lock."""
    for run in runs.read_runs(db, graph):
        if run["status"] in ("writing", "deleting"):
            runs.delete_run(db, run)
        elif run["status"] == "swapping":
            _apply_staged(db, run)
    for run in (stored := runs.read_runs(db, graph)):
        if run["status"] == "replacing":
            if not any(run["id"] in other.get("replaces", ()) for other in stored):  # format 1 deleted them last
                runs.delete_predictions(db, run)
                runs.count_predictions(db.write, [run])
            runs.delete_embeddings(db, run)
            runs.set_run(db.write, run["id"], status="replaced")


def _take_over(execute: Execute, run: Row, earlier: list[Row]) -> None:
    runs.set_run(execute, run["id"], status="swapping")
    for old in earlier:
        if left := [relation for relation in old["relations"] if relation not in run["relations"]]:
            runs.set_run(execute, old["id"], relations=left)
        else:
            runs.set_run(execute, old["id"], status="replacing")


def _stage_batch(db: Database, run: str, number: int, batch: Batch) -> None:
    db.write(statement("stage_batch"), id=f"batch:{run}:{number}", run=run, number=number, content=json.dumps(batch))


def _tracked(batches: Iterable[Batch], description: str, change_count: int) -> Iterator[Batch]:
    with working(description, change_count) as step:
        for batch in batches:
            yield batch
            step.advance(predictions.batch_size(batch))


def _apply_staged(db: Database, run: Row) -> None:
    """Each batch leaves the stage in the transaction that applies it."""
    count = db.read(statement("count_batches"), run=run["id"])[0]["batches"]
    for _ in track(range(count), "Applying staged predictions"):
        with db.transaction() as transaction:
            (row,) = transaction.run(statement("next_batch"), run=run["id"])
            predictions.apply_batch(transaction.run, _staged_batch(row["content"]))
    earlier = [old for old in runs.read_runs(db, run["graph"]) if old["id"] in run["replaces"]]
    with db.transaction() as transaction:
        _finish(transaction.run, run, earlier)


def _staged_batch(content: str) -> Batch:
    """An interrupted write may have been staged with a map for each prediction, under `properties`."""
    batch = json.loads(content)
    if rows := batch.pop("properties", None):
        batch["columns"] = {key: [row[key] for row in rows] for key in rows[0]}
    return batch


def _finish(execute: Execute, run: Row, earlier: list[Row]) -> None:
    runs.count_predictions(execute, earlier)
    runs.set_run(execute, run["id"], status="finished")
