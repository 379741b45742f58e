"""Describes a graph that a user already has in Neo4j, and changes none of it."""

from collections.abc import Sequence
from dataclasses import replace

from hetlink.cypher import catalog, survey
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.lock import write_lock
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError, near_matches
from hetlink.loaders.direction import lists_both_directions
from hetlink.schema import PREDICTED, Relation, find_relations


def attach_graph(
    db: Database, record: GraphRecord, types: Sequence[str], symmetric: Sequence[str], directed: Sequence[str]
) -> GraphRecord:
    """Save `record` with the relations that these types form between its kinds."""
    _check_names(db, record, types)
    graph = StoredGraph(db, record)
    for kind in record.kinds:
        graph.nodes(kind)  # checks the identifiers
    found = [relation for type_ in types for relation in _relations(db, record, type_)]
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
        record = replace(record, name=(old or record).name, counts=survey.count(db, record))
        catalog.save_record(db.write, record)
    return record


def _check_names(db: Database, record: GraphRecord, types: Sequence[str]) -> None:
    existing = db.read(statement("labels_and_types"))[0]
    for noun, given, choices in (("label", record.kinds, existing["labels"]), ("type", types, existing["types"])):
        if not given:
            raise InputError(f"Name at least one {noun} to attach.")
        for name in given:
            if name not in choices:
                raise InputError(f"The database has no {noun} {name!r}.{near_matches(name, choices)}")
    if predicted := [type_ for type_ in types if type_.startswith(PREDICTED)]:
        raise InputError(f"{predicted[0]} holds predictions, which must never be taken for known edges.")
    text = statement("shared_labels", labels=record.kinds)
    for row in db.read(text, labels=record.kinds, other_labels=catalog.foreign_labels(db, record)):
        raise InputError(f"Some nodes are both {' and '.join(row['labels'])}. Attach one label for each node.")


def _relations(db: Database, record: GraphRecord, type_: str) -> list[Relation]:
    if relations := survey.relations_of_type(db, record, type_):
        return relations
    raise InputError(f"No {type_} relationship joins two nodes with the labels {', '.join(record.kinds)}.")
