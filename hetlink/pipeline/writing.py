"""Writes a model's predictions back to Neo4j, under a run that says where they came from."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from hetlink.cypher import catalog, run_writes, vectors
from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.fingerprint import fingerprint_of
from hetlink.cypher.lock import write_lock
from hetlink.cypher.predictions import Batch, Earlier, earlier_predictions, plan_batches
from hetlink.cypher.runs import read_runs
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.survey import surveyed
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.graph.folds import Origin, Seen, Split
from hetlink.graph.lookup import ABSENT, locate, pack, unpack
from hetlink.pipeline.freshness import writing_a_run
from hetlink.pipeline.inventory import find_graph
from hetlink.pipeline.options import TOP_K, TopK
from hetlink.pipeline.predictor import Predictions, Predictor, check_embeds
from hetlink.pipeline.records import run_node, split_nodes
from hetlink.pipeline.run_files import check_output_path, delete_files, model_path
from hetlink.progress import notice, track


def write_back(
    db: Database,
    model: Predictor,
    *,
    top_k: TopK = TOP_K,
    exact: bool = False,
    keep: bool = False,
    embeddings: bool = False,
) -> str:
    """Store a model's predictions, if the database still holds the data that it learned from.

    Args:
        db: An open connection.
        model: From `Trained.refit` or `open_model`.
        top_k, exact: As for `run`.
        keep: Keep the method's earlier predictions, rather than replace them.
        embeddings: Store the node vectors too.

    Returns:
        The new run's id.

    Example:
        >>> run = hetlink.write_back(db, trained.refit(), top_k=10)
    """
    if not model.metrics:
        raise InputError("This model was saved before it was measured and calibrated. Repeat its run.")
    if embeddings:
        check_embeds(model.method, bool(model.vectors))
    run = new_run_id()
    store(db, run, model, model.predictions(top_k, exact=exact), keep=keep, top_k=top_k, embeddings=embeddings)
    try:
        model.save(check_output_path(model_path(run)))
    except (InputError, OSError) as error:
        notice(f"The run keeps no copy of its model, which `shortlist` needs: {error}")
    return run


def write_split(db: Database, split: Split) -> None:
    """Store a split's held-out edges as `Split` nodes, for Cypher and the saved query `held-out` to read.

    Args:
        db: An open connection.
        split: From `split` or `open_export`.

    Example:
        >>> hetlink.write_split(db, hetlink.split(db, "hetionet", "treats", split="cold-target"))
    """
    with write_lock(db, split.origin.graph):
        _unchanged_graph(db, split.origin)
        for properties in split_nodes(split):
            db.write(statement("save_split"), split=properties, pinned=True)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def store(
    db: Database,
    run_id: str,
    model: Predictor,
    predictions: list[Predictions],
    *,
    keep: bool,
    top_k: TopK,
    embeddings: bool = False,
    exported: StoredGraph | None = None,
) -> None:
    """`exported` is the view that the model's data came from, which saves reading the graph again."""
    origin, splits = model.split.origin, split_nodes(model.split)
    run = run_node(model, predictions, top_k) | {"id": run_id, "splits": [split["id"] for split in splits]}
    if embeddings:
        run["vector_index"] = vectors.index_name(run_id)
    with write_lock(db, origin.graph):
        graph = exported if exported and exported.is_current() else _unchanged_graph(db, origin)
        run_writes.tidy_runs(db, origin.graph)
        with writing_a_run(graph):
            _replace_runs(graph, run, splits, model, predictions, keep=keep)


def _replace_runs(
    graph: StoredGraph, run: Row, splits: list[Row], model: Predictor, predictions: list[Predictions], *, keep: bool
) -> None:
    db, origin = graph.db, model.split.origin
    replaced = [old["id"] for old in run_writes.overlapping_runs(db, run)]
    parts = []
    for part in track(predictions, "Reading earlier predictions"):
        relation = origin.relation(part.relation)
        earlier = earlier_predictions(graph, relation, replaced)
        parts.append((relation, part.pairs if keep else _with_annotated(model, part, earlier), earlier))
    run["predictions"] = sum(len(pairs) for _, pairs, _ in parts)

    def batches() -> Iterator[Batch]:
        for relation, pairs, earlier in parts:
            yield from plan_batches(graph, relation, pairs, earlier, run, keep=keep)

    def write_rest(execute: Execute) -> None:
        catalog.save_record(execute, graph.record)
        for split in splits:
            execute(statement("save_split"), split=split, pinned=False)
        if "vector_index" in run:
            vectors.write_vectors(execute, graph, run["id"], model.vectors)

    change_count = sum(len(pairs) + len(earlier.ids) for _, pairs, earlier in parts)
    run_writes.publish_run(db, run, batches, write_rest, change_count=change_count, keep=keep)
    if "vector_index" in run:
        vectors.index_vectors(db, run["id"])
    _delete_replaced_models(db, origin.graph, replaced)


def _delete_replaced_models(db: Database, graph: str, just_replaced: list[str]) -> None:
    """Those of runs that were replaced under format 1 stay, as they did then."""
    for run in read_runs(db, graph):
        if run["status"] == "replaced" and (run["format"] > 1 or run["id"] in just_replaced):
            delete_files(run["id"])


def _unchanged_graph(db: Database, origin: Origin) -> StoredGraph:
    graph = StoredGraph(db, surveyed(db, find_graph(db, origin.graph)))
    attributes = origin.node_attributes, origin.edge_attributes
    is_grown = origin.is_whole and len(graph.record.relations) > len(origin.relations)
    if (
        not graph.record.complete
        or is_grown
        or fingerprint_of(graph, origin.relations, *attributes) != origin.fingerprint
    ):
        raise InputError(
            f"This was made from other data (fingerprint {origin.fingerprint}) than {origin.graph!r} now holds. "
            "Split and train again."
        )
    return graph


def _with_annotated(model: Predictor, part: Predictions, earlier: Earlier) -> pd.DataFrame:
    """The predictions, and each earlier one that has a user's note, scored anew whatever its rank."""
    symmetric = model.split.arrays[part.relation].symmetric
    annotated = earlier.pairs[:, : earlier.annotated_count]
    annotated = np.unique(pack(annotated[:, (annotated != ABSENT).all(axis=0)], symmetric))
    listed = pack(part.pairs[["source", "target"]].to_numpy(dtype=np.int64).T, symmetric)
    missing = unpack(annotated[locate(annotated, listed) == ABSENT])
    missing = missing[:, model.split.candidates(part.relation, Seen.ALL).holds(missing)]
    if not missing.size:
        return part.pairs
    notice(f"{missing.shape[1]:,} predictions with your notes are no longer among the best. They stay, rescored.")
    rescored = model.probabilities(part.relation, missing).assign(source=missing[0], target=missing[1])
    pairs = pd.concat([part.pairs.astype({"rank": "Int64"}), rescored], ignore_index=True).astype(object)
    return pairs.where(pairs.notna(), None)
