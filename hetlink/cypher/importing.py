"""Loads, replaces and adds to a graph. Only what differs changes, and nothing that a user made is lost."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from hetlink.cypher import catalog, survey
from hetlink.cypher.applying import apply_changes
from hetlink.cypher.bulk import THREADS, transaction_capacity
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.changes import Changes, compare
from hetlink.cypher.database import Database, Execute
from hetlink.cypher.lock import write_lock
from hetlink.cypher.manifest import Manifest, delete_manifests, fingerprint, read_manifest, save_manifest
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.cypher.upgrading import inferred_manifest
from hetlink.errors import InputError, ServerMemoryError
from hetlink.graph.lookup import ABSENT
from hetlink.loaders.tables import GraphTables
from hetlink.progress import announce_if_long, notice, working

Confirm = Callable[[str], bool]  # is told what would be lost, and says whether to go on

OWN_LABELS = ("Hetlink", "Graph", "Run", "Split", "Embedding", "Manifest", "PendingBatch")
SECONDS_PER_CHANGE = 10e-6  # of a node or an edge, on two cores
DELETED_PER_STATEMENT = 200_000  # nodes and edges
FEW_DELETIONS = 20  # so few are soon typed again, whatever share of the graph they are


@dataclass(frozen=True)
class Imported:
    nodes: Changes
    edges: Changes
    deleted_nodes: int  # of `nodes.deletions`: the others still have a user's edges or notes


def import_graph(
    db: Database, name: str, tables: GraphTables, *, may_replace: bool, confirm: Confirm
) -> Imported | None:
    """Make the graph hold these tables. None if it was loaded from the same ones, and is left as it is."""
    label = re.sub(r"(?:^|[\s_-]+)(.)", lambda match: match[1].upper(), name)
    blank = GraphRecord(name, kinds=[], relations=[], label=label, complete=False)
    _check_names(db, catalog.graph_record(db, name) or blank, tables)
    with write_lock(db, name):
        record = complete_pending(db, catalog.graph_record(db, name) or blank)
        graph, stored = StoredGraph(db, record), _stored_manifest(db, record)
        old, is_exact = (stored, True) if stored else _manifest_of_format_1(graph, tables)
        only_checks = record.complete and not may_replace
        if only_checks and stored and stored.lists_the_same(tables):
            return None
        if only_checks and (stored or fingerprint(old.tables) != fingerprint(tables)):
            raise InputError(f"{record.name!r} is already loaded from other data. Pass --replace to load these files.")
        nodes, edges = compare(graph, old, Manifest.of(tables))
        if only_checks:  # format 1 gains a manifest and the files' other columns, and what a user deleted stays so
            nodes.creations = edges.creations = edges.creations[:0]
        if (loss := _loss(record.name, old, nodes, edges, is_exact)) and not confirm(loss):
            raise InputError(f"{loss} Nothing was changed. Pass --yes (yes=True) to go on.")
        return _put_in(db, record, Manifest(tables, nodes.is_users, edges.is_users), nodes, edges)


def add_to_graph(db: Database, name: str, tables: GraphTables) -> Imported:
    """Create what the graph lacks of these tables, and set their properties. All of it is then the user's."""
    with write_lock(db, name):
        record = catalog.graph_record(db, name)
        if record is None:
            raise InputError(f"{name!r} has been dropped.")
        _check_names(db, record, tables)
        record = complete_pending(db, record)
        old, new = _stored_manifest(db, record), Manifest.of(tables, is_addition=True)
        nodes, edges = compare(StoredGraph(db, record), old or _empty_manifest(tables), new)
        listed = edges.old_rows[edges.old_rows != ABSENT]
        if old and not old.users_edges[listed].all():  # these now outlast the files that list them too
            users_edges = old.users_edges.copy()
            users_edges[listed] = True
            record = replace(record, manifest=save_manifest(db, record.name, replace(old, users_edges=users_edges)))
        return _put_in(db, record, new, nodes, edges)


def complete_pending(db: Database, record: GraphRecord) -> GraphRecord:
    """Finish a load or an addition that was interrupted, if there is one. The caller holds the write lock."""
    new = read_manifest(db, record.pending) if record.pending else None
    if new is None:
        return record
    notice(f"Completing the interrupted {'addition to' if new.is_addition else 'load of'} {record.name}.")
    graph = StoredGraph(db, record)
    old = _stored_manifest(db, record) or inferred_manifest(graph)
    _put_in(db, record, new, *compare(graph, old, new))
    return catalog.graph_record(db, record.name) or record


def delete_graph(db: Database, record: GraphRecord) -> None:
    """Delete a loaded graph's nodes and edges. The caller holds the write lock."""
    catalog.save_record(db.write, replace(record, complete=False, pending=None))
    row = db.read(statement("out_degrees", graph=record.label or ""))[0]
    ids, degrees = (np.array(row[name], dtype=np.int64) for name in ("ids", "degrees"))
    announce_if_long(f"Deleting {record.name}", (len(ids) + degrees.sum()) * SECONDS_PER_CHANGE)
    for noun, sizes in (("edges", degrees), ("nodes", np.ones_like(ids))):
        text = statement(f"delete_all_{noun}", graph=record.label or "")
        parts = (sizes.cumsum() - sizes) // DELETED_PER_STATEMENT
        with working(f"Deleting {noun}", int(sizes.sum())) as step:
            for part in np.unique(parts):
                db.write_in_batches(text, ids=ids[(parts == part) & (sizes > 0)].tolist())
                step.advance(int(sizes[parts == part].sum()))
    delete_manifests(db, record.name)


@working("Writing the graph")
def _put_in(db: Database, record: GraphRecord, new: Manifest, nodes: Changes, edges: Changes) -> Imported:
    """In one transaction if it fits. If not, the record names the manifest that completes it until it is whole."""
    announce_if_long(f"Loading {record.name}", (nodes.count + edges.count) * SECONDS_PER_CHANGE)
    version = record.pending or save_manifest(db, record.name, new)
    kinds = list(new.tables.nodes["kind"].unique())
    listed = {relation.edge_type: relation for relation in new.tables.relations}
    known = {relation.edge_type: relation for relation in record.relations}
    relations = listed | known if new.is_addition else known | listed
    both = replace(record, kinds=list(dict.fromkeys(record.kinds + kinds)), relations=list(relations.values()))
    done = replace(both, complete=True, pending=None)
    if not new.is_addition:
        done = replace(done, manifest=version, fingerprint=fingerprint(new.tables))

    def write(execute: Execute, threads: int) -> int:
        deleted = apply_changes(execute, record.label or "", new.tables, nodes, edges, threads=threads)
        catalog.save_record(execute, done)
        return deleted

    def in_one_transaction() -> int:
        with db.transaction() as transaction:
            return write(transaction.run, threads=1)

    deleted = None
    if record.complete and nodes.count + edges.count <= transaction_capacity(db):
        with suppress(ServerMemoryError):  # which can come as late as the commit
            deleted = in_one_transaction()
    if deleted is None:
        catalog.save_record(db.write, replace(both, complete=False, pending=version))
        deleted = write(db.write_contended, threads=THREADS)
    if not new.is_addition:
        catalog.save_record(db.write, survey.after_load(db, done, kinds, new.tables.relations))
    delete_manifests(db, record.name, but=done.manifest)
    return Imported(nodes, edges, deleted)


def _stored_manifest(db: Database, record: GraphRecord) -> Manifest | None:
    return read_manifest(db, record.manifest) if record.manifest else None


def _manifest_of_format_1(graph: StoredGraph, tables: GraphTables) -> tuple[Manifest, bool]:
    """What a graph without a manifest was loaded from, and whether that is certain."""
    if graph.record.fingerprint and graph.record.fingerprint == fingerprint(tables):
        return Manifest.of(GraphTables(tables.nodes, tables.edges, tables.relations)), True
    inferred = inferred_manifest(graph)
    return inferred, fingerprint(inferred.tables) == graph.record.fingerprint


def _empty_manifest(tables: GraphTables) -> Manifest:
    return Manifest.of(GraphTables(tables.nodes.iloc[:0], tables.edges.iloc[:0], []))


def _loss(name: str, old: Manifest, nodes: Changes, edges: Changes, is_exact: bool) -> str:
    """What a replace would delete, if that is reason to ask first."""
    sizes = ((len(nodes.deletions), len(old.tables.nodes)), (len(edges.deletions), len(old.tables.edges)))
    (gone_nodes, all_nodes), (gone_edges, all_edges) = sizes
    loss = f"This deletes {gone_edges:,} of {name}'s {all_edges:,} edges and {gone_nodes:,} of its {all_nodes:,} nodes."
    if not is_exact and (gone_nodes or gone_edges):
        return (
            f"{loss} It has been edited since hetlink 0.2 loaded it, so some of those may be your own. "
            "To keep yours, first run `hetlink load` once with the earlier files."
        )
    return loss if any(gone > max(FEW_DELETIONS, size / 2) for gone, size in sizes) else ""


def _check_names(db: Database, record: GraphRecord, tables: GraphTables) -> None:
    """A graph's label must mean that graph alone, or a statement about it would reach another's nodes."""
    if record.attached:
        raise InputError(f"{record.name!r} is an attached graph, which hetlink never changes. Edit it in Cypher.")
    kinds = set(tables.nodes["kind"].unique())
    others = [r for r in catalog.graph_records(db) if r.name.casefold() != record.name.casefold()]
    taken = {*kinds, *(label for r in others for label in (r.label, *r.kinds))}
    if record.label in taken or (record.label in OWN_LABELS and not record.kinds):
        raise InputError(f"The label {record.label!r} is in use, so a graph cannot be called {record.name!r}.")
    if clashes := kinds & {"Hetlink", *(r.label for r in others)}:
        raise InputError(f"The kind {min(clashes)!r} is the label of another graph in this database. Rename it.")
    labelled = db.read(statement("count_nodes", label=record.label or ""))[0]["nodes"]
    if labelled and catalog.graph_record(db, record.name) is None:  # they would join the graph, and go when it does
        raise InputError(f"{labelled:,} nodes have the label {record.label!r} already. Give the graph another name.")
