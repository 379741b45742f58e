"""Describes a graph that a user already has in Neo4j, and changes none of it."""

from collections.abc import Sequence
from dataclasses import replace

from hetlink.cypher import catalog
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.lock import write_lock
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError, near_matches
from hetlink.loaders.direction import lists_both_directions
from hetlink.schema import PREDICTED, Relation, find_relations, is_hierarchy


def attach_graph(
    db: Database, record: GraphRecord, types: Sequence[str], symmetric: Sequence[str], directed: Sequence[str]
) -> GraphRecord:
    """Save `record` with the relations that these types form between its kinds."""
    _check_names(db, record.kinds, types)
    graph = StoredGraph(db, record)
    for kind in record.kinds:
        graph.nodes(kind)  # checks the identifiers
    found = [relation for type_ in types for relation in _relations(db, record.kinds, type_)]
    declared = dict.fromkeys(find_relations(found, symmetric), True) | dict.fromkeys(
        find_relations(found, directed), False
    )
    relations = [
        replace(r, symmetric=declared[r] if r in declared else lists_both_directions(r, *graph.edges(r)))
        if r.source == r.target
        else r
        for r in found
    ]
    record = replace(record, relations=relations)
    with write_lock(db, record.name):
        old = catalog.graph_record(db, record.name)
        if old and not old.attached:
            raise InputError(f"{old.name!r} is a loaded graph. Attach yours under another name.")
        record = replace(record, name=old.name) if old else record
        catalog.save_record(db, record)
    return record


def _check_names(db: Database, labels: Sequence[str], types: Sequence[str]) -> None:
    existing = db.read(statement("labels_and_types"))[0]
    for noun, given, choices in (("label", labels, existing["labels"]), ("type", types, existing["types"])):
        if not given:
            raise InputError(f"Name at least one {noun} to attach.")
        for name in given:
            if name not in choices:
                raise InputError(f"The database has no {noun} {name!r}.{near_matches(name, choices)}")
    if predicted := [type_ for type_ in types if type_.startswith(PREDICTED)]:
        raise InputError(f"{predicted[0]} holds predictions, which must never be taken for known edges.")
    for row in db.read(statement("shared_labels", labels=labels), labels=list(labels)):
        raise InputError(f"Some nodes are both {' and '.join(row['labels'])}. Attach one label for each node.")


def _relations(db: Database, labels: Sequence[str], type_: str) -> list[Relation]:
    rows = db.read(statement("kinds_joined", labels=labels, type=type_), labels=list(labels))
    if not rows:
        raise InputError(f"No {type_} relationship joins two nodes with the labels {', '.join(labels)}.")
    return [
        Relation(row["source"], type_, row["target"], hierarchy=row["source"] == row["target"] and is_hierarchy(type_))
        for row in rows
    ]
