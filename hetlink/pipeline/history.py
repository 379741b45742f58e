"""The runs that the database holds."""

import json
from pathlib import Path

import pandas as pd

from hetlink import folders
from hetlink.cypher import runs as stored_runs
from hetlink.cypher.database import Database, Row
from hetlink.cypher.lock import write_lock
from hetlink.errors import InputError, near_matches

JSON_PROPERTIES = ("settings", "metrics", "baseline", "versions")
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
]


def runs(db: Database, graph: str | None = None) -> pd.DataFrame:
    """One row for each run, oldest first."""
    return pd.DataFrame(stored_runs.read_runs(db, graph), columns=LISTED)


def run_details(db: Database, run: str) -> Row:
    """Everything that a run's node holds."""
    details = _find(db, run)
    return details | {key: json.loads(details[key]) for key in JSON_PROPERTIES}


def delete_runs(db: Database, *ids: str) -> None:
    """Delete runs with their predictions, embeddings and saved models."""
    for run in [_find(db, id_) for id_ in ids]:
        with write_lock(db, run["graph"]):
            remove_run(db, run)


def remove_run(db: Database, run: Row) -> None:
    stored_runs.delete_run(db, run)
    for path in (model_path(run["id"]), plot_path(run["id"])):
        path.unlink(missing_ok=True)


def model_path(run: str) -> Path:
    return folders.home() / "models" / f"{Path(run).name}.safetensors"


def plot_path(run: str) -> Path:
    return folders.home() / "plots" / f"{Path(run).name}.png"


def _find(db: Database, id_: str) -> Row:
    by_id = {run["id"]: run for run in stored_runs.read_runs(db)}
    if id_ not in by_id:
        raise InputError(f"There is no run {id_!r}.{near_matches(id_, by_id)}")
    return by_id[id_]
