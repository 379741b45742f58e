"""Compares a graph's runs with the graph as it is now."""

from hetlink.cypher import catalog, run_writes, runs
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.fingerprint import fingerprint_of
from hetlink.cypher.lock import write_lock
from hetlink.cypher.predictions import settle_predictions
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.survey import surveyed
from hetlink.errors import InputError, PrivilegeError
from hetlink.progress import notice
from hetlink.schema import DENIED, Relation

SETTLED = ("finished", "replaced")


def reconcile(db: Database, name: str) -> bool:
    """Returns whether all is now up to date. Where it already is, nothing is written."""
    try:
        record = _with_writes_finished(db, name)
        if record is None or not record.complete:
            notice(f"{name} is not wholly loaded, so answers about it lack nodes and edges. Run its `hetlink load`.")
            return False
        if _settled_runs(db, name):
            _check_runs(StoredGraph(db, surveyed(db, record)), record)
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


def reconcile_with(graph: StoredGraph) -> None:
    """The same from a current view, for a caller that holds the write lock and has finished interrupted writes."""
    if outdated := _outdated_runs(graph):
        _update_runs(graph, outdated)


def _check_runs(graph: StoredGraph, recorded: GraphRecord) -> None:
    outdated, has_new_relations = _outdated_runs(graph), graph.record.relations != recorded.relations
    if outdated or has_new_relations:
        with write_lock(graph.db, recorded.name):
            if has_new_relations and catalog.graph_record(graph.db, recorded.name) == recorded:
                catalog.save_record(graph.db.write, graph.record)
            _update_runs(graph, outdated)


def _settled_runs(db: Database, name: str) -> list[Row]:
    return [run for run in runs.read_runs(db, name) if run["status"] in SETTLED]


def _outdated_runs(graph: StoredGraph) -> list[tuple[Row, bool]]:
    """The runs whose `stale` is wrong or whose predictions may have become known, with whether each is stale."""
    verdicts = [(run, _is_stale(graph, run)) for run in _settled_runs(graph.db, graph.record.name)]
    return [
        (run, is_stale) for run, is_stale in verdicts if is_stale != run["stale"] or (is_stale and run["predictions"])
    ]


def _update_runs(graph: StoredGraph, outdated: list[tuple[Row, bool]]) -> None:
    stale = [run for run, is_stale in outdated if is_stale]
    with graph.db.transaction() as transaction:
        for run, is_stale in outdated:
            if is_stale != run["stale"]:
                runs.set_run(transaction.run, run["id"], stale=is_stale)
        for relation in graph.record.relations:
            of_relation = [run for run in stale if run["predictions"] and relation.full_name in run["relations"]]
            _remove_known(transaction.run, relation, of_relation)
    if count := sum(not run["stale"] and run["status"] == "finished" for run in stale):
        notice(f"{graph.record.name} has changed since {count} of its runs. They keep their predictions, marked stale.")


def _remove_known(execute: Execute, relation: Relation, of_relation: list[Row]) -> None:
    """Remove the runs' predictions that are now edges or known negatives."""
    for denials in {tuple(run.get("negatives", ())) for run in of_relation}:
        ids = [run["id"] for run in of_relation if tuple(run.get("negatives", ())) == denials]
        if count := settle_predictions(execute, relation, [DENIED + relation.type, *denials], ids):
            runs.count_predictions(execute, of_relation)
            notice(f"{count:,} predictions of {relation.type} are now known, so they are removed.")


def _is_stale(graph: StoredGraph, run: Row) -> bool:
    """Whether the run, made again now, would learn from other data."""
    every = graph.record.relations
    if run["format"] == 1:  # it did not record whether `only` was given
        readings = [every, [relation for relation in every if relation.type in run["trained_on"]]]
    else:
        readings = [[relation for relation in every if relation.full_name in run["only"]] if "only" in run else every]
    attributes = run.get("node_attributes", ()), run.get("edge_attributes", ())
    try:
        return all(fingerprint_of(graph, relations, *attributes) != run["fingerprint"] for relations in readings)
    except InputError:  # such as two nodes with one identifier, which the next run will name
        return True
