"""Compares a graph's runs with the graph as it is now."""

from hetlink.cypher import catalog, run_writes, runs
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database, Row
from hetlink.cypher.fingerprint import fingerprint_of
from hetlink.cypher.lock import write_lock
from hetlink.cypher.predictions import settle_predictions
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.survey import surveyed
from hetlink.errors import InputError, PrivilegeError
from hetlink.progress import notice
from hetlink.schema import DENIED

SETTLED = ("finished", "replaced")


def reconcile(db: Database, name: str) -> bool:
    """Returns whether all is now up to date. Where it already is, nothing is written."""
    try:
        record = _with_writes_finished(db, name)
        if record is None or not record.complete:
            notice(f"{name} is not wholly loaded, so answers about it lack nodes and edges. Run its `hetlink load`.")
            return False
        if stored := [run for run in runs.read_runs(db, name) if run["status"] in SETTLED]:
            _check_runs(StoredGraph(db, surveyed(db, record)), record, stored)
    except PrivilegeError:
        notice(f"{name} has changed, but this user may not record that: `stale` and some predictions may be outdated.")
        return False
    return True


def _with_writes_finished(db: Database, name: str) -> GraphRecord | None:
    """A first load is left to whoever needs the graph. The lock waits for a writer that is still alive."""
    record = catalog.graph_record(db, name)
    stored = runs.read_runs(db, name)
    is_half_changed = record and record.pending and record.fingerprint
    if is_half_changed or any(run["status"] not in SETTLED for run in stored):
        with write_lock(db, name):
            if is_half_changed and (record := catalog.graph_record(db, name)):
                from hetlink.cypher.importing import complete_pending  # it imports pandas

                record = complete_pending(db, record)
            run_writes.tidy_runs(db, name)
    return record


def _check_runs(graph: StoredGraph, recorded: GraphRecord, stored: list[Row]) -> None:
    fingerprints: dict[tuple, str] = {}
    stale = {run["id"]: _is_stale(graph, run, fingerprints) for run in stored}
    changed = [run for run in stored if run["stale"] != stale[run["id"]]]
    outdated = [run for run in stored if stale[run["id"]] and run["predictions"]]
    if not (changed or outdated or graph.record.relations != recorded.relations):
        return
    db, name = graph.db, recorded.name
    with write_lock(db, name), db.transaction() as transaction:
        if graph.record.relations != recorded.relations and catalog.graph_record(db, name) == recorded:
            catalog.save_record(transaction.run, graph.record)
        for run in changed:
            runs.set_run(transaction.run, run["id"], stale=stale[run["id"]])
        for relation in graph.record.relations:
            if of_relation := [run for run in outdated if relation.full_name in run["relations"]]:
                for denials in {tuple(run.get("negatives", ())) for run in of_relation}:
                    ids = [run["id"] for run in of_relation if tuple(run.get("negatives", ())) == denials]
                    if count := settle_predictions(transaction.run, relation, [DENIED + relation.type, *denials], ids):
                        runs.count_predictions(transaction.run, of_relation)
                        notice(f"{count:,} predictions of {relation.type} are now known, so they are removed.")
    if newly_stale := sum(stale[run["id"]] and run["status"] == "finished" for run in changed):
        notice(f"{name} has changed since {newly_stale} of its runs. They keep their predictions, marked stale.")


def _is_stale(graph: StoredGraph, run: Row, fingerprints: dict[tuple, str]) -> bool:
    """Whether the run, made again now, would learn from other data."""
    every = graph.record.relations
    if run["format"] == 1:  # it did not record whether `only` was given
        readings = [every, [relation for relation in every if relation.type in run["trained_on"]]]
    else:
        readings = [[relation for relation in every if relation.full_name in run["only"]] if "only" in run else every]
    for relations in readings:
        key = tuple(relations), tuple(run.get("node_attributes", ())), tuple(run.get("edge_attributes", ()))
        try:
            fingerprints[key] = fingerprints.get(key) or fingerprint_of(graph, *key)
        except InputError:  # such as two nodes with one identifier, which the next run will name
            return True
        if fingerprints[key] == run["fingerprint"]:
            return False
    return True
