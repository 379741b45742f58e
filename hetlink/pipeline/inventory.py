"""Brings graphs into the database and takes them out."""

import re
from collections.abc import Sequence

import pandas as pd

from hetlink.cypher import attaching, catalog, importing
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.lock import drop_constraint, write_lock
from hetlink.cypher.runs import read_runs
from hetlink.errors import InputError, near_matches
from hetlink.loaders import BUILT_IN, read_graph
from hetlink.loaders.tables import GraphTables
from hetlink.pipeline.history import remove_run
from hetlink.progress import notice
from hetlink.schema import find_relations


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
    """Name nodes and relationships that are already in Neo4j as a graph. `identifier` and `name` are properties."""
    record = GraphRecord(
        name=checked_name(graph),
        kinds=sorted(set(labels)),
        relations=[],
        identifier_property=identifier,
        name_property=name,
    )
    return attaching.attach_graph(db, record, sorted(set(types)), symmetric, directed)


def drop(db: Database, graph: str) -> None:
    """Delete a graph's runs and, if hetlink loaded it, its nodes and edges. An attached graph's data stays."""
    record = find_graph(db, graph)
    with write_lock(db, record.name):
        for run in read_runs(db, record.name):
            remove_run(db, run)
        if not record.attached:
            importing.delete_graph(db, record)
        catalog.delete_record(db, record.name)
    if not catalog.graph_records(db):
        drop_constraint(db)


def graphs(db: Database) -> pd.DataFrame:
    """One row for each relation of each graph."""
    rows = [
        (
            record.name,
            "attached" if record.attached else "loaded" if record.complete else "incomplete",
            *r.edge_type,
            r.verb,
        )
        for record in catalog.graph_records(db)
        for r in record.relations
    ]
    return pd.DataFrame(rows, columns=["graph", "state", "source", "type", "target", "verb"])


def find_graph(db: Database, graph: str) -> GraphRecord:
    if record := catalog.graph_record(db, graph):
        return record
    loaded = [record.name for record in catalog.graph_records(db)]
    hint = near_matches(graph, [*loaded, *BUILT_IN])
    raise InputError(f"No graph {graph!r} is loaded.{hint} Loaded graphs: {', '.join(loaded) or 'none'}.")


def whole_graph(db: Database, graph: str, relations: Sequence[str] = ()) -> GraphRecord:
    """The record of a completely loaded graph. A built-in one is loaded if need be, and if it has `relations`."""
    record = catalog.graph_record(db, graph)
    if record and not record.complete:
        with write_lock(db, graph):  # another client may be loading it right now
            record = catalog.graph_record(db, graph)
    if record and record.complete:
        return record
    if graph.casefold() in BUILT_IN:
        tables = read_graph(graph.casefold())
        if not record or record.fingerprint == importing.fingerprint(tables):
            find_relations(tables.relations, relations)
            return import_tables(db, graph.casefold(), tables, replace=False)
    name = find_graph(db, graph).name
    raise InputError(f"The load of {name!r} was interrupted. Run the same `hetlink load` again to complete it.")


def import_tables(db: Database, name: str, tables: GraphTables, replace: bool) -> GraphRecord:
    loaded = importing.import_graph(db, name, tables, replace_other=replace)
    size = f"{len(tables.nodes):,} nodes and {len(tables.edges):,} edges"
    notice(f"Loaded {name}: {size}." if loaded else f"{name} is already loaded: {size}.")
    return find_graph(db, name)


def checked_name(graph: str) -> str:
    if not re.search(r"[^\W_]", graph) or not graph.isprintable() or len(graph) > 100:
        raise InputError(f"{graph!r} cannot name a graph: use up to 100 printable characters, with a letter or digit.")
    return graph.casefold() if graph.casefold() in BUILT_IN else graph
