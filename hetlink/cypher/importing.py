"""Puts a graph's tables into Neo4j. Nodes that are already there stay, with all that users attached to them."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from hetlink.cypher import catalog, runs
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.edges import EdgeBatch, batches
from hetlink.cypher.lock import write_lock
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.loaders.tables import GraphTables
from hetlink.progress import notice, track
from hetlink.schema import PREDICTED

OWN_LABELS = ("Hetlink", "Graph", "Run", "Split", "Embedding")


def import_graph(db: Database, name: str, tables: GraphTables, *, replace_other: bool) -> bool:
    """Load the graph unless the same data is there, whole. Returns whether it loaded."""
    new = GraphRecord(
        name=name,
        kinds=list(tables.nodes["kind"].unique()),
        relations=tables.relations,
        label=re.sub(r"(?:^|[\s_-]+)(.)", lambda match: match[1].upper(), name),
        fingerprint=fingerprint(tables),
        complete=False,
    )
    _check_labels(db, new)
    with write_lock(db, name):
        old = catalog.graph_record(db, name)
        if old and old.attached:
            raise InputError(f"{old.name!r} is an attached graph. Load the files under another name.")
        if old and old.complete and not replace_other:
            if old.fingerprint == new.fingerprint:
                return False
            raise InputError(f"{old.name!r} is already loaded from other data. Pass --replace to load these files.")
        if old:
            new = replace(new, name=old.name, label=old.label)
            # The record lists the old schema until its edges are gone, so an interrupted load can find them.
            catalog.save_record(db, replace(old, complete=False))
            if old.fingerprint != new.fingerprint:
                runs.mark_stale(db, old.name)
            _clear(StoredGraph(db, old), keep=tables.nodes)
        catalog.save_record(db, new)
        _create_edges(db, tables, _put_nodes(StoredGraph(db, new), tables.nodes))
        if old:
            _delete_confirmed_predictions(db, new)
        catalog.save_record(db, replace(new, complete=True))
    return True


def delete_graph(db: Database, record: GraphRecord) -> None:
    """Delete a loaded graph's nodes and edges. The caller holds the write lock."""
    catalog.save_record(db, replace(record, complete=False))
    _clear(StoredGraph(db, record), keep=pd.DataFrame({"kind": [], "identifier": []}))


def fingerprint(tables: GraphTables) -> str:
    digest = hashlib.sha256(repr([(r.edge_type, r.symmetric, r.hierarchy) for r in tables.relations]).encode())
    digest.update(json.dumps(tables.nodes[["kind", "identifier", "name"]].to_numpy().tolist()).encode())
    digest.update(tables.edges[["relation", "source", "target"]].to_numpy(dtype="<i8").tobytes())
    for table in (tables.nodes, tables.edges):
        if "properties" in table:
            digest.update(json.dumps(table["properties"].tolist(), sort_keys=True, default=str).encode())
    return digest.hexdigest()[:16]


def _check_labels(db: Database, new: GraphRecord) -> None:
    """A graph's label must mean that graph alone, or a statement about it would reach another's nodes."""
    others = [r for r in catalog.graph_records(db) if r.name.casefold() != new.name.casefold()]
    taken = {*OWN_LABELS, *new.kinds, *(label for r in others for label in (r.label, *r.kinds))}
    if new.label in taken:
        raise InputError(f"The label {new.label!r} is in use, so a graph cannot be called {new.name!r}.")
    if clashes := set(new.kinds) & {"Hetlink", *(r.label for r in others)}:
        raise InputError(f"The kind {min(clashes)!r} is the label of another graph in this database. Rename it.")


def _clear(graph: StoredGraph, keep: pd.DataFrame) -> None:
    """Delete the known edges, and the nodes that `keep` does not list."""
    for relation in track(graph.record.relations, "Deleting edges"):
        graph.db.write_in_batches(statement("delete_edges", graph=graph.record.label or "", type=relation.type))
    for kind in graph.record.kinds:
        nodes, kept = graph.nodes(kind), set(keep.loc[keep["kind"] == kind, "identifier"])
        gone = [id_ for id_, key in zip(nodes.element_ids, nodes.identifiers, strict=True) if key not in kept]
        if gone:
            attached = graph.db.write_in_batches(statement("delete_nodes"), nodes=gone)[0]["relationships"]
            if attached:
                notice(f"Deleted {len(gone):,} {kind} nodes, and {attached:,} predictions or other edges of theirs.")


def _put_nodes(graph: StoredGraph, nodes: pd.DataFrame) -> np.ndarray:
    """Create or update each node, and return their element ids in the table's order."""
    element_ids: list[str] = []
    for kind, table in track(
        nodes.groupby("kind", sort=False, observed=True), "Loading nodes", len(graph.record.kinds)
    ):
        stored = graph.nodes(kind)
        existing = dict(zip(stored.identifiers, stored.element_ids, strict=True))
        extras = table["properties"] if "properties" in table else [{}] * len(table)
        rows = [
            [existing.get(identifier), (extra or {}) | {"identifier": identifier, "name": name, "hetlink_key": key}]
            for key, (identifier, name, extra) in enumerate(
                zip(table["identifier"], table["name"], extras, strict=True)
            )
        ]
        text = statement("put_nodes", graph=graph.record.label or "", kind=kind)
        for batch in batches(len(rows)):
            element_ids += graph.db.write(text, rows=rows[batch])[0]["nodes"]
    return np.array(element_ids, dtype=object)


def _create_edges(db: Database, tables: GraphTables, element_ids: np.ndarray) -> None:
    def create(edges: pd.DataFrame) -> None:
        EdgeBatch(
            type=tables.relations[edges["relation"].iloc[0]].type,
            sources=element_ids[edges["source"].to_numpy()],
            targets=element_ids[edges["target"].to_numpy()],
            properties=[extra or {} for extra in edges["properties"]] if "properties" in edges else None,
        ).create(db.write_contended)

    parts = [edges.iloc[batch] for _, edges in tables.edges.groupby("relation") for batch in batches(len(edges))]
    with ThreadPoolExecutor(2) as pool:
        try:
            for _ in track(pool.map(create, parts), "Loading edges", len(parts)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)


def _delete_confirmed_predictions(db: Database, record: GraphRecord) -> None:
    for type_, symmetric in {r.type: r.symmetric for r in record.relations}.items():
        text = statement("delete_confirmed", graph=record.label or "", type=type_, predicted=PREDICTED + type_)
        if confirmed := db.write(text, symmetric=symmetric)[0]["deleted"]:
            notice(f"{confirmed:,} predictions of {type_} are now known edges, which take their place.")
