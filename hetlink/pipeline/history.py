"""The runs that the database holds."""

import json

import pandas as pd

from hetlink.cypher import catalog
from hetlink.cypher import runs as stored_runs
from hetlink.cypher.database import Database, Row
from hetlink.cypher.lock import write_lock
from hetlink.errors import InputError, near_matches
from hetlink.pipeline.freshness import refresh
from hetlink.pipeline.run_files import delete_abandoned_models, delete_files

JSON_PROPERTIES = ("settings", "metrics", "baseline", "audit", "versions")
LISTED = [
    "id",
    "created",
    "graph",
    "relation",
    "method",
    "seed",
    "status",
    "stale",
    "predictions",
    "mrr",
    "baseline_mrr",
    "split_kind",
]


def runs(db: Database, graph: str | None = None) -> pd.DataFrame:
    """One row for each run, oldest first. `stale` says whether its graph has changed since.

    Args:
        db: An open connection.
        graph: List only this graph's runs.

    Example:
        >>> hetlink.runs(db, "hetionet").query("status == 'finished'")
    """
    _refresh(db, graph)
    return pd.DataFrame(stored_runs.read_runs(db, graph), columns=LISTED)


def run_details(db: Database, run: str) -> Row:
    """Everything that a run's node holds, with its settings, metrics, baseline and versions as dicts.

    Args:
        db: An open connection.
        run: The run's id.

    Example:
        >>> hetlink.run_details(db, result.run)["settings"]["hyperparameters"]
    """
    _refresh(db, _find(db, run)["graph"])
    details = _find(db, run)
    return details | {key: json.loads(details[key]) for key in JSON_PROPERTIES if key in details}


def delete_runs(db: Database, *ids: str) -> None:
    """Delete runs with their predictions, any notes on those, their embeddings and their saved models.

    Args:
        db: An open connection.
        *ids: The runs' ids.

    Example:
        >>> hetlink.delete_runs(db, *hetlink.runs(db).query("stale")["id"])
    """
    for run in [_find(db, id_) for id_ in ids]:
        with write_lock(db, run["graph"]):
            remove_run(db, run)
    delete_abandoned_models()


def remove_run(db: Database, run: Row) -> None:
    stored_runs.delete_run(db, run)
    delete_files(run["id"])


def _refresh(db: Database, graph: str | None) -> None:
    refresh(db, [r for r in catalog.graph_records(db) if graph is None or r.name.casefold() == graph.casefold()])


def _find(db: Database, id_: str) -> Row:
    by_id = {run["id"]: run for run in stored_runs.read_runs(db)}
    if id_ not in by_id:
        raise InputError(f"There is no run {id_!r}.{near_matches(id_, by_id)}")
    return by_id[id_]
