"""Finds the kinds and relations that users have added to a graph in Cypher."""

from collections.abc import Sequence
from dataclasses import replace

from hetlink.cypher.catalog import GraphRecord, foreign_labels, graph_records
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import statement
from hetlink.progress import notice, working
from hetlink.schema import DENIED, PREDICTED, Relation, is_hierarchy

NODES = ""  # the key of the nodes in `GraphRecord.counts`, which no type can be
EMBEDS = "HETLINK_EMBEDS"
ENDS_PER_STATEMENT = 5000  # reading so many takes as long as one more statement, even if that is planned already


@working("Surveying the graph")
def surveyed(db: Database, record: GraphRecord) -> GraphRecord:
    """The record with all that the graph now holds. Only what has changed in number is read, and nothing is written."""
    counts = count(db, record)
    changed = [key for key, number in counts.items() if number != record.counts.get(key)]
    if NODES in changed:
        record = replace(record, kinds=record.kinds + _new_kinds(db, record))
    for type_ in changed:
        if type_ != NODES:
            joined = _label_pairs(db, record, type_)
            known = [relation.edge_type for relation in record.relations]
            new = [r for r in _relations(db, record, type_, joined) if r.edge_type not in known]
            record = replace(record, relations=record.relations + new)
            if _report_strays(db, record, type_, joined):
                del counts[type_]  # so that they are reported until they are mended
    return replace(record, counts=counts)


def after_load(db: Database, record: GraphRecord, kinds: list[str], relations: list[Relation]) -> GraphRecord:
    """The record with the files' kinds and relations, and only those others that are still in use."""
    if not record.counts and set(record.relations) == set(relations) and set(record.kinds) == set(kinds):
        return replace(record, counts=count(db, record))
    found = surveyed(db, replace(record, kinds=kinds, relations=relations, counts={}))
    as_declared = {relation.edge_type: relation for relation in record.relations}
    return replace(found, relations=[as_declared.get(relation.edge_type, relation) for relation in found.relations])


def count(db: Database, record: GraphRecord) -> dict[str, int]:
    """A loaded graph's nodes and the ends of its edges of any type, or those of an attached graph's own types."""
    with db.transaction(write=False) as transaction:
        if record.label:
            counts = _count_loaded(transaction.run, record, record.label)
        else:
            counts = {t: sum(_ends(transaction.run, kind, t) for kind in record.kinds) for t in _types(record)}
    return {key: number for key, number in counts.items() if number and not _is_written(key)}


def graph_size(db: Database, record: GraphRecord) -> tuple[int, int]:
    """The nodes and known edges of a loaded graph. Each edge was counted at both ends."""
    counts = count(db, record)
    return counts.get(NODES, 0), sum(counts.get(type_, 0) for type_ in _types(record)) // 2


def relations_of_type(db: Database, record: GraphRecord, type_: str) -> list[Relation]:
    """One for each pair of the graph's kinds that the type joins."""
    return _relations(db, record, type_, _label_pairs(db, record, type_))


def _count_loaded(execute: Execute, record: GraphRecord, label: str) -> dict[str, int]:
    whole, types = execute(statement("count_ends", label=label))[0], _types(record)
    if whole["ends"] <= ENDS_PER_STATEMENT * len(types):
        counts = {row["type"]: row["ends"] for row in execute(statement("count_all_types", label=label))}
    else:
        counts = {type_: _ends(execute, label, type_) for type_ in types}
        others = set(execute(statement("labels_and_types"))[0]["types"]) - set(counts)
        # Other graphs may have thousands of types, so the likeliest are counted first, until all edges are found.
        for type_ in sorted(others, key=lambda type_: (not _is_written(type_), type_ not in record.counts, type_)):
            if sum(counts.values()) >= whole["ends"]:
                break
            counts[type_] = _ends(execute, label, type_)
    return dict(sorted(counts.items())) | {NODES: whole["nodes"]}


def _ends(execute: Execute, label: str, type_: str) -> int:
    return execute(statement("count_type", label=label, type=type_))[0]["ends"]


def _types(record: GraphRecord) -> list[str]:
    return sorted({relation.type for relation in record.relations})


def _is_written(type_: str) -> bool:
    """Whether runs write this type, which is then no part of any graph."""
    return type_.startswith(PREDICTED) or type_ == EMBEDS


def _new_kinds(db: Database, record: GraphRecord) -> list[str]:
    """A node with the graph's label and one other is of that kind."""
    kinds = set()
    for row in db.read(statement("label_sets", label=record.label or "")):
        others = set(row["labels"]) - {record.label}
        if others.isdisjoint(record.kinds):
            if len(others) == 1:
                kinds |= others
            else:
                labels = ":".join(sorted(row["labels"]))
                notice(f"{row['nodes']:,} (:{labels}) nodes are left out of {record.name}: give each one kind.")
    return sorted(kinds)


def _label_pairs(db: Database, record: GraphRecord, type_: str) -> list[Row]:
    return db.read(statement("kinds_joined", labels=record.label or record.kinds, type=type_))


def _relations(db: Database, record: GraphRecord, type_: str, joined: Sequence[Row]) -> list[Relation]:
    foreign = set(foreign_labels(db, record))

    def kinds(labels: list[str]) -> set[str]:
        inside = foreign.isdisjoint(labels) and (record.attached or record.label in labels)
        return set(labels) & set(record.kinds) if inside else set()

    pairs = {(source, target) for row in joined for source in kinds(row["source"]) for target in kinds(row["target"])}
    return [_relation(record, source, type_, target) for source, target in sorted(pairs)]


def _relation(record: GraphRecord, source: str, type_: str, target: str) -> Relation:
    """Known negatives have the direction of what they deny."""
    denies = type_.removeprefix(DENIED) if type_.startswith(DENIED) else ""
    symmetric = any(r.symmetric for r in record.relations if r.edge_type == (source, denies, target))
    hierarchy = source == target and is_hierarchy(type_)
    return Relation(source, type_, target, symmetric=symmetric, hierarchy=hierarchy, denies=denies)


def _report_strays(db: Database, record: GraphRecord, type_: str, joined: Sequence[Row]) -> bool:
    """Whether edges lead to nodes that have one of the graph's kinds, but no graph's label."""
    taken = {"Hetlink", *(other.label for other in graph_records(db)), record.label}
    strays = [
        (kind, row["edges"])
        for row in joined
        for labels in (row["source"], row["target"])
        for kind in labels
        if record.label and kind in record.kinds and taken.isdisjoint(labels)
    ]
    for kind, edges in strays:
        notice(
            f"{edges:,} {type_} edges are left out of {record.name}, since their {kind} nodes lack its label. "
            f"Give those nodes the label {record.label}."
        )
    return bool(strays)
