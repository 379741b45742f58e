"""Puts a run's predictions in the place of earlier ones, pair by pair, so that users' notes on them stay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hetlink.cypher import bulk
from hetlink.cypher.database import Execute, Row
from hetlink.cypher.stored import StoredGraph
from hetlink.cypher.templates import statement
from hetlink.graph.lookup import ABSENT, locate, pack
from hetlink.schema import PREDICTED, Relation

if TYPE_CHECKING:
    import pandas as pd

# What hetlink writes on a prediction. Any other property is a user's note.
OWN_PROPERTIES = {
    "own_keys": ["score", "prior", "rank", "reverse_rank", "evidence", "method", "run"],
    "own_prefix": "probability_",
}

Batch = Row  # plain values that JSON can hold, for `apply_batch`


@dataclass(frozen=True)
class Earlier:
    """The stored predictions of one relation by some runs, the annotated ones first."""

    runs: list[str]
    ids: np.ndarray
    pairs: np.ndarray  # [2, n] positions
    annotated_count: int
    own_keys: list[str]


def earlier_predictions(graph: StoredGraph, relation: Relation, runs: list[str]) -> Earlier:
    row: Row = {"pairs": [], "edges": [], "annotated": [], "class_keys": []}
    if runs:
        names = {"predicted": PREDICTED + relation.type}
        row = graph.read("earlier_predictions", relation, names=names, runs=runs, **OWN_PROPERTIES)
    ids, pairs = np.array(row["edges"], dtype=np.int64), graph.positions(relation, row["pairs"])
    order = np.argsort(~np.isin(ids, row["annotated"]), kind="stable")
    own_keys = [*OWN_PROPERTIES["own_keys"], *{key for keys in row["class_keys"] for key in keys}]
    return Earlier(runs, ids[order], pairs[:, order], len(row["annotated"]), own_keys)


def plan_batches(
    graph: StoredGraph, relation: Relation, predicted: "pd.DataFrame", earlier: Earlier, run: Row, *, keep: bool
) -> Iterator[Batch]:
    """`predicted` has `source` and `target` positions, and the properties to store.

    Whichever batches have been applied, no pair has two edges of the run's method.
    """
    pairs = predicted[["source", "target"]].to_numpy(dtype=np.int64).T
    ends = np.stack([graph.nodes(relation.source).ids[pairs[0]], graph.nodes(relation.target).ids[pairs[1]]])
    properties = predicted.drop(columns=["source", "target"]).assign(method=run["method"], run=run["id"])
    matches = locate(pack(pairs, relation.symmetric), pack(earlier.pairs, relation.symmetric))
    if keep:
        matches[:] = ABSENT
    is_turned = np.append(earlier.pairs[0], ABSENT)[matches] != pairs[0]
    common = {"type": PREDICTED + relation.type, "runs": earlier.runs}

    withdrawn = np.delete(earlier.ids, matches[matches != ABSENT])
    for batch in bulk.batches(len(withdrawn)):
        yield common | {"step": "withdraw", "edges": withdrawn[batch].tolist(), "keep": keep, "method": run["method"]}
    blanked = properties.assign(**{key: None for key in earlier.own_keys if key not in properties})
    for step, chosen in (("update", ~is_turned), ("turn", is_turned & (matches != ABSENT))):
        rows = np.flatnonzero(chosen)
        for batch in bulk.batches(len(rows)):
            edges = earlier.ids[matches[rows[batch]]].tolist()
            yield common | {"step": step, "edges": edges, "columns": _columns(blanked, rows[batch])}
    rows = np.flatnonzero(matches == ABSENT)
    rows = rows[bulk.creation_order(pairs[:, rows])]
    for batch in bulk.batches(len(rows)):
        created = ends[:, rows[batch]].tolist()
        yield common | {"step": "create", "ends": created, "columns": _columns(properties, rows[batch])}


def batch_size(batch: Batch) -> int:
    """How many predictions, new and earlier, the batch deals with."""
    if batch["step"] == "create":
        return len(batch["ends"][0])
    return len(batch["edges"]) * (1 if batch["step"] == "withdraw" else 2)


def apply_batch(execute: Execute, batch: Batch) -> None:
    parameters: Row = batch | OWN_PROPERTIES
    columns = parameters.pop("columns", {})
    if batch["step"] == "create":
        bulk.create_edges(execute, batch["type"], np.array(batch["ends"]), columns)
    else:
        bulk.execute_columns(execute, f"{batch['step']}_predictions", columns, **parameters)


def settle_predictions(execute: Execute, relation: Relation, denials: Sequence[str], runs: list[str]) -> int:
    """Remove the runs' predictions that are now edges of the relation or of its `denials`, and count them."""
    source, type_, target = relation.edge_type
    text = statement(
        "settle_predictions", source=source, predicted=PREDICTED + type_, target=target, types=[type_, *denials]
    )
    return execute(text, runs=runs, symmetric=relation.symmetric, **OWN_PROPERTIES)[0]["settled"]


def _columns(properties: "pd.DataFrame", rows: np.ndarray) -> bulk.Columns:
    return {
        name: column.iloc[rows].to_numpy(dtype=object, na_value=None).tolist() for name, column in properties.items()
    }
