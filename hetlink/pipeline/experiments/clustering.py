"""Embeds a whole graph, and compares clusters of one kind of node with the top categories of its hierarchy."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.embed.registry import find_method
from hetlink.errors import InputError, near_matches
from hetlink.folders import replacing
from hetlink.graph.folds import Split
from hetlink.graph.in_memory import Graph
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.experiments.measuring import failure
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.options import check_seed
from hetlink.pipeline.predictor import check_embeds
from hetlink.pipeline.training import fit
from hetlink.progress import notice
from hetlink.spreadsheet import write_csv
from hetlink.studies.categories import cluster_vectors, draw_clusters, top_categories
from hetlink.studies.grid_cells import VERSION
from hetlink.studies.published import CLUSTER_SCORES, PAPER_METHODS, published_clusters
from hetlink.studies.result_files import Record, ResultStore
from hetlink.studies.sweeps import check_sweep, choices, swept


def cluster(
    db: Database,
    graph: str,
    *,
    out: str | Path,
    methods: str | Sequence[str] = PAPER_METHODS,
    kind: str = "Disease",
    seed: int = 0,
    hyperparameters: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Compare k-means clusters of each method's embeddings with the top categories of a hierarchy.

    Args:
        graph: The graph's name.
        out: The folder for `clusters.csv`, `cluster_nodes.csv` and `clusters.png`. A rerun resumes from it.
        methods: Methods that have embeddings. The result has a row of scores for each.
        kind: The kind of node to cluster. One in several top categories, or in none, is embedded but not scored.
        seed: Decides the training, t-SNE and k-means.
        hyperparameters: Each goes to the methods that have it.

    Example:
        >>> hetlink.cluster(db, "hpo", out="clusters", methods=["transe", "poincare"], kind="Phenotype")
    """
    check_seed(seed)
    settings = embedding_settings(methods, hyperparameters or {})
    kind = find_kind(whole_graph(db, graph), kind)
    split = Splitter(db, graph).split([], seed=seed)
    nodes, counts = _categorised(split.arrays, kind)
    store, name = ResultStore(Path(out) / "clusters"), split.origin.graph
    shared = {"graph": name, "kind": kind, "seed": seed, "fingerprint": split.origin.fingerprint, "version": VERSION}
    rows, placed = [], []
    for method, of_method in settings.items():
        key = shared | {"method": method, "hyperparameters": of_method}
        with store.lock(key):
            if (record := store.get(key)).get("status") != "ok":
                notice(f"Embedding {name} with {method}, and clustering {len(nodes):,} {kind} nodes.")
                record = _measure(split, kind, nodes, method, of_method)
                store.put(key, record)
        scores = record.get("scores", dict.fromkeys(CLUSTER_SCORES, np.nan)) | published_clusters(name, kind, method)
        state = {"seconds": record.get("seconds"), "reason": record.get("reason", "")}
        rows.append({"method": method, "status": record["status"]} | scores | counts | state | key)
        if record["status"] == "ok":
            placed.append(nodes.assign(method=method, **record["nodes"]))
    _write(Path(out), rows, placed)
    return pd.DataFrame(rows)


def embedding_settings(methods: str | Sequence[str], hyperparameters: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each method's hyperparameters, checked."""
    names = [method.casefold() for method in choices(methods)]
    if not names:
        raise InputError("Give at least one value for methods.")
    for method in names:
        check_embeds(method, find_method(method).abilities.embeddings)
    sweep = {name: [value] for name, value in hyperparameters.items()}
    check_sweep(names, sweep)
    return {method: swept(method, sweep)[0] for method in names}


def find_kind(record: GraphRecord, kind: str) -> str:
    """The kind of that name, in any letter case, if it has a hierarchy."""
    found = kind if kind in record.kinds else next((k for k in record.kinds if k.casefold() == kind.casefold()), None)
    having = sorted({r.source for r in record.relations if r.hierarchy and r.source == r.target})
    if not having:
        raise InputError(f"{record.name} has no hierarchy, such as subClassOf or is_a, to take categories from.")
    if found is None or found not in having:
        cause = f"{found} has no hierarchy." if found else f"Unknown kind {kind!r}.{near_matches(kind, having)}"
        raise InputError(f"{cause} The kinds that have a hierarchy are: {', '.join(having)}.")
    return found


def _categorised(graph: Graph, kind: str) -> tuple[pd.DataFrame, dict[str, float]]:
    """The nodes that are in exactly one top category, indexed by position, and the counts that describe them."""
    parents = [store.edge_index for r, store in graph.edge_items() if store.hierarchy and r[0] == r[2] == kind]
    categories, members = top_categories(np.concatenate(parents, axis=1), graph[kind].num_nodes)
    memberships = members.sum(axis=0)
    rows, positions = np.nonzero(members & (memberships == 1))
    sizes = np.unique(rows, return_counts=True)[1]
    if not 2 <= len(sizes) < len(positions):
        raise InputError(
            f"The hierarchy of {kind} has {len(sizes)} top categories, with {len(positions)} nodes in just one. "
            "Clustering needs two categories or more, and more nodes than categories."
        )
    every = pd.DataFrame({"identifier": graph[kind].identifier, "name": graph[kind].name})
    tops = every.iloc[categories[rows]]
    nodes = every.iloc[positions].assign(category=tops["name"].array, category_identifier=tops["identifier"].array)
    return nodes.sort_index(), {
        "baseline_purity": float(sizes.max() / sizes.sum()),
        "categories": len(sizes),
        "scored": len(positions),
        "in_several": int((memberships > 1).sum()),
        "in_none": int((memberships == 0).sum()),
    }


def _measure(split: Split, kind: str, nodes: pd.DataFrame, method: str, hyperparameters: dict[str, Any]) -> Record:
    start = time.perf_counter()
    try:
        vectors = fit(split, method, hyperparameters).embeddings(split.task().graph)[kind][nodes.index]
        scores, placed = cluster_vectors(vectors, nodes["category_identifier"].factorize()[0], split.seed)
    except Exception as error:
        return failure(error)
    return {"status": "ok", "scores": scores, "nodes": placed, "seconds": time.perf_counter() - start}


def _write(out: Path, rows: list[dict[str, Any]], placed: list[pd.DataFrame]) -> None:
    with replacing(out / "clusters.csv") as path:
        write_csv(pd.DataFrame(rows), path)
    if placed:
        nodes = pd.concat(placed, ignore_index=True)
        with replacing(out / "cluster_nodes.csv") as path:
            write_csv(nodes, path)
        with replacing(out / "clusters.png") as path:
            draw_clusters(nodes, [row for row in rows if row["status"] == "ok"], path)
