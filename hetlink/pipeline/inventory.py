"""Brings graphs into the database and takes them out."""

import re
from collections.abc import Sequence

import pandas as pd

from hetlink.cypher import attaching, catalog, importing, lock
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.importing import Confirm, Imported
from hetlink.cypher.runs import read_runs
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.survey import graph_size, surveyed
from hetlink.errors import InputError, near_matches
from hetlink.folders import graph_copy_path
from hetlink.loaders import BUILT_IN, read_graph
from hetlink.loaders.tables import GraphTables
from hetlink.pipeline.freshness import refresh
from hetlink.pipeline.history import remove_run
from hetlink.pipeline.run_files import delete_abandoned_models
from hetlink.progress import notice
from hetlink.schema import find_relations

LONGEST_NAME = 100


def attach(
    db: Database,
    graph: str,
    *,
    labels: Sequence[str],
    types: Sequence[str],
    identifier: str = "identifier",
    name: str = "name",
    symmetric: Sequence[str] = (),
    directed: Sequence[str] = (),
) -> GraphRecord:
    """Name nodes and relationships that are already in Neo4j as a graph, without changing them.

    Args:
        db: An open connection.
        graph: The name to give it.
        labels: Its kinds of node.
        types: Its relationship types.
        identifier: The property that identifies a node within its label.
        name: The property that holds a node's name.
        symmetric: Types that have no direction, though each pair is stored once.
        directed: Types to keep directed, though most of their edges are mutual.

    Example:
        >>> hetlink.attach(db, "lab", labels=["Drug", "Illness"], types=["HELPS"], identifier="code")
    """
    record = GraphRecord(
        name=checked_name(graph),
        kinds=sorted(set(labels)),
        relations=[],
        identifier_property=identifier,
        name_property=name,
    )
    return attaching.attach_graph(db, record, sorted(set(types)), symmetric, directed)


def drop(db: Database, graph: str) -> None:
    """Delete a graph's runs and, if hetlink loaded it, all its nodes and edges. An attached graph's data stays.

    Args:
        db: An open connection.
        graph: The graph's name.

    Example:
        >>> hetlink.drop(db, "mygraph")
    """
    record = find_graph(db, graph)
    with lock.write_lock(db, record.name):
        for run in read_runs(db, record.name):
            remove_run(db, run)
        if not record.attached:
            importing.delete_graph(db, record)
        catalog.delete_record(db, record.name)
    graph_copy_path(record.name).unlink(missing_ok=True)
    delete_abandoned_models()
    if not catalog.graph_records(db):
        lock.drop_constraint(db)


def graphs(db: Database) -> pd.DataFrame:
    """One row for each relation of each graph: `graph`, `state`, `source`, `type`, `target` and `verb`.

    Args:
        db: An open connection.

    Example:
        >>> hetlink.graphs(db).query("graph == 'hetionet'")
    """
    rows = [
        (
            record.name,
            "attached" if record.attached else "loaded" if record.complete else "incomplete",
            *r.edge_type,
            r.verb,
        )
        for record in catalog.graph_records(db)
        for r in surveyed(db, record).relations
    ]
    return pd.DataFrame(rows, columns=["graph", "state", "source", "type", "target", "verb"])


def find_graph(db: Database, graph: str) -> GraphRecord:
    if record := catalog.graph_record(db, graph):
        return record
    loaded = [record.name for record in catalog.graph_records(db)]
    hint = near_matches(graph, [*loaded, *BUILT_IN])
    raise InputError(f"No graph {graph!r} is loaded.{hint} Loaded graphs: {', '.join(loaded) or 'none'}.")


def whole_graph(db: Database, graph: str, relations: Sequence[str] = ()) -> GraphRecord:
    """The record of a completely loaded graph, with what users have added to it.

    A built-in one is loaded if need be, and if it has `relations`.
    """
    record = catalog.graph_record(db, graph)
    if record and not record.complete:
        with lock.write_lock(db, graph):  # another client may be loading it right now
            record = catalog.graph_record(db, graph)
            record = record and importing.complete_pending(db, record)
    if record and record.complete:
        return surveyed(db, record)
    if graph.casefold() in BUILT_IN:
        tables = read_graph(graph.casefold())
        find_relations(tables.relations, relations)
        return import_tables(db, graph.casefold(), tables)
    name = find_graph(db, graph).name
    raise InputError(f"The load or the drop of {name!r} was interrupted. Run the same command again to complete it.")


def import_tables(
    db: Database, name: str, tables: GraphTables, replace: bool = False, confirm: Confirm = lambda loss: False
) -> GraphRecord:
    is_new = catalog.graph_record(db, name) is None
    imported = importing.import_graph(db, name, tables, may_replace=replace, confirm=confirm)
    record = surveyed(db, find_graph(db, name))
    if imported is None:
        notice(f"{record.name} is already loaded. It now has {_size(db, record)}.")
    elif is_new:
        notice(f"Loaded {record.name}: {_size(db, record)}.")
    else:
        _report_changes(db, record, imported)
    return record


def stored_tables(db: Database, graph: str) -> GraphTables:
    """The graph's nodes and relations as they are now, without its edges."""
    stored = StoredGraph(db, whole_graph(db, graph))
    rows = [
        (kind, identifier, name)
        for kind in sorted(stored.record.kinds)
        for identifier, name in zip(stored.nodes(kind).identifiers, stored.nodes(kind).names, strict=True)
    ]
    nodes = pd.DataFrame(rows, columns=["kind", "identifier", "name"], dtype=object)
    return GraphTables(
        nodes, pd.DataFrame(columns=["relation", "source", "target"], dtype=int), stored.record.relations
    )


def add_tables(db: Database, graph: str, tables: GraphTables) -> GraphRecord:
    added = importing.add_to_graph(db, whole_graph(db, graph).name, tables)
    record = surveyed(db, find_graph(db, graph))
    _report_changes(db, record, added)
    return record


def checked_name(graph: str) -> str:
    if not re.search(r"[^\W_]", graph) or not graph.isprintable() or len(graph) > LONGEST_NAME:
        raise InputError(
            f"{graph!r} cannot name a graph: use up to {LONGEST_NAME} printable characters, with a letter or digit."
        )
    return graph.casefold() if graph.casefold() in BUILT_IN else graph


def _report_changes(db: Database, record: GraphRecord, imported: Imported) -> None:
    nodes, edges = imported.nodes, imported.edges
    changes = {
        "added": (len(nodes.creations), len(edges.creations)),
        "updated": (len(nodes.updates), len(edges.updates)),
        "deleted": (imported.deleted_nodes, len(edges.deletions)),
    }
    done = "; ".join(f"{verb} {_counted(*counts)}" for verb, counts in changes.items() if any(counts))
    notice(f"{record.name}: {done or 'nothing differed'}. It now has {_size(db, record)}.")
    kept = nodes.annotated + len(nodes.deletions) - imported.deleted_nodes, edges.annotated
    if any(kept):
        notice(f"The files no longer list {_counted(*kept)} that carry your own properties or edges. Those stay.")
    refresh(db, [record])


def _size(db: Database, record: GraphRecord) -> str:
    return _counted(*graph_size(db, record))


def _counted(nodes: int, edges: int) -> str:
    return f"{nodes:,} node{'s' * (nodes != 1)} and {edges:,} edge{'s' * (edges != 1)}"
