"""Writes a model's predictions back to Neo4j, under a run that says where they came from."""

import json
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from hetlink.cypher import catalog, vectors
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.edges import EdgeBatch, batches
from hetlink.cypher.export import export_graph
from hetlink.cypher.runs import write_run
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.pipeline.folds import Origin, Split
from hetlink.pipeline.graphs import find_graph
from hetlink.pipeline.options import TOP_K, TopK
from hetlink.pipeline.predictor import Predictions, Predictor, check_embeds
from hetlink.progress import track
from hetlink.schema import PREDICTED, PathKind

LIBRARIES = ("hetlink", "neo4j", "numpy", "scipy", "scikit-learn", "torch", "torch-geometric")
LONGEST_PATH = 3


def write_back(
    db: Database, model: Predictor, *, top_k: TopK = TOP_K, keep: bool = False, embeddings: bool = False
) -> str:
    """Store the model's predictions, in place of its method's earlier ones unless `keep`. Returns the run's id."""
    if not model.metrics:
        raise InputError("This model was saved before it was measured and calibrated. Repeat its run.")
    if embeddings:
        check_embeds(model.method, bool(model.vectors))
    run = new_run_id()
    store(db, run, model, model.predictions(top_k), keep=keep, top_k=top_k, embeddings=embeddings)
    return run


def write_split(db: Database, split: Split) -> None:
    """Store a split's held-out edges, for Cypher to read."""
    with catalog.write_lock(db, split.origin.graph):
        _unchanged_graph(db, split.origin)
        for properties in _split_nodes(split):
            db.write(statement("save_split"), split=properties, pinned=True)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def store(
    db: Database,
    run: str,
    model: Predictor,
    predictions: list[Predictions],
    *,
    keep: bool,
    top_k: TopK,
    embeddings: bool = False,
) -> None:
    origin, splits = model.split.origin, _split_nodes(model.split)
    properties = _run_node(model, predictions, top_k) | {"id": run, "splits": [split["id"] for split in splits]}
    if embeddings:
        properties["vector_index"] = vectors.index_name(run)
    with catalog.write_lock(db, origin.graph):
        graph = _unchanged_graph(db, origin)

        def write(execute: Execute) -> None:
            for split in splits:
                execute(statement("save_split"), split=split, pinned=False)
            for part in predictions:
                for batch in _edge_batches(graph, part, {"method": model.method, "run": run}):
                    batch.create(execute)
            if embeddings:
                vectors.write_vectors(execute, graph, run, {kind: v.numpy() for kind, v in model.vectors.items()})

        write_run(db, properties, write, keep=keep)
        if embeddings:
            vectors.index_vectors(db, run)


def _unchanged_graph(db: Database, origin: Origin) -> StoredGraph:
    graph = StoredGraph(db, find_graph(db, origin.graph))
    if not graph.record.complete or export_graph(graph, origin.relations).fingerprint != origin.fingerprint:
        raise InputError(
            f"This was made from other data (fingerprint {origin.fingerprint}) than {origin.graph!r} now holds. "
            "Split and train again."
        )
    return graph


def _edge_batches(graph: StoredGraph, predictions: Predictions, shared: Row) -> Iterator[EdgeBatch]:
    source, type_, target = predictions.relation
    for batch in track(list(batches(len(predictions.pairs))), "Writing predictions"):
        pairs = predictions.pairs.iloc[batch]
        yield EdgeBatch(
            type=PREDICTED + type_,
            sources=graph.nodes(source).element_ids[pairs["source"]],
            targets=graph.nodes(target).element_ids[pairs["target"]],
            properties=pairs.drop(columns=["source", "target"]).assign(**shared).to_dict("records"),
        )


def _run_node(model: Predictor, predictions: list[Predictions], top_k: TopK) -> Row:
    split = model.split
    types = sorted({part.relation[1] for part in predictions})
    settings = model.settings | {
        "setting": split.setting,
        "candidates": model.candidates,
        "top_k": top_k,
        "validation": split.validation_share,
        "test": split.test_share,
        "trained_on": sorted({edge_type[1] for edge_type in split.graph.edge_types}),
    }
    documents = {
        "settings": settings,
        "metrics": model.metrics,
        "baseline": model.baseline,
        "versions": {library: version(library) for library in LIBRARIES},
    }
    return {
        "graph": split.origin.graph,
        "fingerprint": split.origin.fingerprint,
        "stale": False,
        "relation": ",".join(types),
        "predicted_types": [PREDICTED + type_ for type_ in types],
        "predictions": sum(len(part.pairs) for part in predictions),
        "method": model.method,
        "seed": split.seed,
        "setting": split.setting,
        "mode": settings.get("mode"),
        "candidates": model.candidates,
        **{name: json.dumps(document, default=str) for name, document in documents.items()},
        **_headline(model.metrics, ""),
        **_headline(model.baseline, "baseline_"),
        **_path_table({text: kind for part in predictions for text, kind in part.path_kinds.items()}),
    }


def _headline(metrics: dict[str, Any], prefix: str) -> Row:
    """Figures as plain properties, since Cypher cannot read JSON."""
    filtered = metrics.get("filtered", {})
    figures = {"mrr": filtered.get("mrr"), "hits_at_10": filtered.get("hits@10")}
    figures |= {name: metrics.get(name) for name in ("auroc", "auprc", "f1")}
    return {prefix + name: value for name, value in figures.items()}


def _path_table(kinds: dict[str, PathKind]) -> Row:
    """What each text of `evidence` means, for Cypher: LONGEST_PATH entries a kind, the unused ones empty."""
    steps = [step for path in kinds.values() for step in (*path, *[(("", "", ""), True)] * LONGEST_PATH)[:LONGEST_PATH]]
    return {
        "path_kinds": list(kinds),
        "path_types": [edge_type[1] for edge_type, _ in steps],
        "path_forward": [bool(forward) for _, forward in steps],
        "path_labels": [edge_type[2 if forward else 0] for edge_type, forward in steps],
    }


def _split_nodes(split: Split) -> list[Row]:
    nodes = []
    for relation in split.edges:
        shares = split.validation_share, split.test_share
        node: Row = {
            "id": "/".join(
                map(str, ("split", split.origin.graph, *relation, split.seed, *shares, split.origin.fingerprint))
            ),
            "format": catalog.FORMAT,
            "graph": split.origin.graph,
            "source_kind": relation[0],
            "relation": relation[1],
            "target_kind": relation[2],
            "seed": split.seed,
            "fingerprint": split.origin.fingerprint,
            "validation_share": split.validation_share,
            "test_share": split.test_share,
        }
        for fold in ("validation", "test"):
            held_out = split.frame(relation, fold)
            for end in ("source", "target"):
                # A list property holds values of one type.
                identifiers = held_out[end].infer_objects()
                node[f"{fold}_{end}s"] = (identifiers if identifiers.dtype == int else identifiers.map(str)).tolist()
                node[f"{fold}_{end}_names"] = held_out[f"{end}_name"].tolist()
        nodes.append(node)
    return nodes
