"""Writes a model's predictions back to Neo4j, under a run that says where they came from."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

from hetlink.cypher import vectors
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.edges import EdgeBatch, batches
from hetlink.cypher.export import export_graph
from hetlink.cypher.lock import write_lock
from hetlink.cypher.runs import write_run
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.graph.folds import Origin, Split
from hetlink.pipeline.inventory import find_graph
from hetlink.pipeline.options import TOP_K, TopK
from hetlink.pipeline.predictor import Predictions, Predictor, check_embeds
from hetlink.pipeline.records import run_node, split_nodes
from hetlink.progress import track
from hetlink.schema import PREDICTED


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
    with write_lock(db, split.origin.graph):
        _unchanged_graph(db, split.origin)
        for properties in split_nodes(split):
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
    origin, splits = model.split.origin, split_nodes(model.split)
    properties = run_node(model, predictions, top_k) | {"id": run, "splits": [split["id"] for split in splits]}
    if embeddings:
        properties["vector_index"] = vectors.index_name(run)
    with write_lock(db, origin.graph):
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
