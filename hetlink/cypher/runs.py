"""The records of runs in Neo4j. Reading them needs no array library, so that queries start quickly."""

import json

from hetlink.cypher.catalog import check_format
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import statement
from hetlink.progress import working

DELETED_AT_ONCE = 50_000


def read_runs(db: Database, graph: str | None = None) -> list[Row]:
    """The properties of each run, oldest first."""
    rows = db.read(statement("runs"), graph=graph)
    for row in rows:
        check_format(row["run"])
    return [_from_format_1(row["run"], row["split_relations"]) for row in rows]


def set_run(execute: Execute, id_: str, **properties: object) -> None:
    execute(statement("set_run"), id=id_, properties=properties)


def count_predictions(execute: Execute, runs: list[Row]) -> None:
    """Bring each run's `predictions` up to date."""
    if runs:
        types = sorted({type_ for run in runs for type_ in run["predicted_types"]})
        rows = execute(statement("count_predictions", type=types), runs=[run["id"] for run in runs])
        counts = {row["run"]: row["predictions"] for row in rows}
        for run in runs:
            set_run(execute, run["id"], predictions=counts.get(run["id"], 0))


def delete_run(db: Database, run: Row) -> None:
    """Delete a run with all that it wrote. The caller holds the write lock."""
    set_run(db.write, run["id"], status="deleting")
    _delete_all(db, statement("delete_batches"), run, "Deleting staged predictions")
    delete_predictions(db, run)
    delete_embeddings(db, run)
    db.write(statement("delete_run"), id=run["id"])


def delete_predictions(db: Database, run: Row) -> None:
    text = statement("delete_predictions", type=run["predicted_types"])
    _delete_all(db, text, run, "Deleting predictions", run.get("predictions"))


def delete_embeddings(db: Database, run: Row) -> None:
    if "vector_index" in run:
        db.write(statement("drop_index", index=run["vector_index"]))
        _delete_all(db, statement("delete_embeddings"), run, "Deleting embeddings")


def _delete_all(db: Database, text: str, run: Row, description: str, total: int | None = None) -> None:
    with working(description, total) as step:
        while deleted := db.write(text, id=run["id"], limit=DELETED_AT_ONCE)[0]["deleted"]:
            step.advance(deleted)


def _from_format_1(run: Row, split_relations: list[str]) -> Row:
    """There, only a run's splits name the kinds that it answers for, and only its settings what it learned from."""
    if run["format"] > 1:
        return run
    trained_on = json.loads(run["settings"])["trained_on"]
    return {"relations": split_relations, "trained_on": trained_on, "split_kind": "random"} | run
