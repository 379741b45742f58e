"""An export: a split and its graph in one file. The keys here are the format, so they must never change."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hetlink.formats.container import Tree, read_file, write_file
from hetlink.formats.graph_tree import graph_from_tree, graph_tree
from hetlink.formats.parquet_columns import pack_table, unpack_table
from hetlink.graph.folds import Folds, Origin, Split
from hetlink.schema import EdgeType, Relation


def save_export(split: Split, path: str | Path) -> Path:
    return write_file(path, "export", split_tree(split))


def open_export(path: str | Path) -> Split:
    """Open a file that `hetlink export` or `Split.save` wrote. It trains without a database.

    Args:
        path: The file, of any version of hetlink up to this one.

    Example:
        >>> hetlink.train(hetlink.open_export("treats.export"), "complex").evaluate()
    """
    return read_file(path, "export", split_from_tree)


def split_tree(split: Split) -> Tree:
    return {
        "graph name": split.origin.graph,
        "fingerprint": split.origin.fingerprint,
        "relations": {relation.edge_type: _relation_tree(relation) for relation in split.origin.relations},
        "graph": graph_tree(split.arrays),
        "edges": _folds_tree(split.edges),
        "negatives": _folds_tree(split.negatives),
        "seed": int(split.seed),
        "setting": split.setting,
        "shares": {"validation": split.validation_share, "test": split.test_share},
        "whole graph": split.origin.is_whole,
        "attributes": {"nodes": split.origin.node_attributes, "edges": split.origin.edge_attributes},
        "kind": split.kind,
        "details": split.details,
        "withheld": _folds_tree(split.withheld),
        "denials": {relation: [list(other) for other in others] for relation, others in split.denials.items()},
        "known negatives": _folds_tree(split.known_negatives),
        "features": split.features,
        "weight": split.weight,
        "edge attributes": {
            relation: {"edges": edges, "table": pack_table(attributes)}
            for relation, (edges, attributes) in split.edge_attributes.items()
        },
    }


def split_from_tree(tree: Mapping[str, Any]) -> Split:
    """A key that is added later needs a default here, for the files that lack it."""
    relations = [_relation(edge_type, saved) for edge_type, saved in tree["relations"].items()]
    attributes = tree.get("attributes", {"nodes": [], "edges": []})
    return Split(
        origin=Origin(
            graph=tree["graph name"],
            relations=relations,
            fingerprint=tree["fingerprint"],
            is_whole=tree.get("whole graph", False),
            node_attributes=attributes["nodes"],
            edge_attributes=attributes["edges"],
        ),
        arrays=graph_from_tree(tree["graph"]),
        edges=_folds(tree["edges"]),
        negatives=_folds(tree["negatives"]),
        seed=tree["seed"],
        setting=tree["setting"],
        validation_share=tree["shares"]["validation"],
        test_share=tree["shares"]["test"],
        kind=tree.get("kind", "random"),
        details=tree.get("details", {}),
        withheld=_folds(tree.get("withheld", {})),
        denials={relation: list(map(tuple, others)) for relation, others in tree.get("denials", {}).items()},
        known_negatives=_folds(tree.get("known negatives", {})),
        features=tree.get("features", {}),
        weight=tree.get("weight"),
        edge_attributes={
            relation: (saved["edges"], unpack_table(saved["table"]))
            for relation, saved in tree.get("edge attributes", {}).items()
        },
    )


def _relation_tree(relation: Relation) -> Tree:
    return {
        "verb": relation.verb,
        "abbreviation": relation.abbreviation,
        "symmetric": relation.symmetric,
        "hierarchy": relation.hierarchy,
        "denies": relation.denies,
    }


def _relation(edge_type: EdgeType, tree: Mapping[str, Any]) -> Relation:
    return Relation(
        *edge_type,
        verb=tree["verb"],
        abbreviation=tree["abbreviation"],
        symmetric=tree["symmetric"],
        hierarchy=tree["hierarchy"],
        denies=tree.get("denies", ""),
    )


def _folds_tree(pairs: Mapping[EdgeType, Folds]) -> Tree:
    return {r: {"train": folds.train, "validation": folds.validation, "test": folds.test} for r, folds in pairs.items()}


def _folds(tree: Mapping[EdgeType, Any]) -> dict[EdgeType, Folds]:
    return {r: Folds(folds["train"], folds["validation"], folds["test"]) for r, folds in tree.items()}
