"""Trains one model and measures each benchmark cell that shares it. Needs no database."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from hetlink.embed.stopping import validation_mrr
from hetlink.errors import HetlinkError
from hetlink.evaluate.metrics import Metrics, summarise
from hetlink.evaluate.scorer import oriented
from hetlink.graph.folds import Split
from hetlink.pipeline.studies.grid import Cell
from hetlink.pipeline.studies.shelf import Record
from hetlink.pipeline.training import Trained, fit
from hetlink.schema import EdgeType, find_relation
from hetlink.studies.results import POOLED

Finished = tuple[Cell, Record]


def measure_cells(split: Split, cells: Sequence[Cell]) -> Iterator[Finished]:
    """The cells differ only in mode and candidates. Whatever a method raises becomes its cells' record."""
    method, hyperparameters = cells[0].method, cells[0].hyperparameters
    start = time.perf_counter()
    try:
        model = fit(split, method, hyperparameters)
    except Exception as error:
        yield from failed(cells, error)
        return
    fit_seconds = time.perf_counter() - start
    for mode, of_mode in groupby(cells, lambda cell: cell.mode):
        group, start = list(of_mode), time.perf_counter() - fit_seconds
        try:
            trained = Trained.of(split, method, model, mode)
            record = {"status": "ok", "details": model.details, "train_seconds": time.perf_counter() - start}
            figures = _figures(trained, group)
        except Exception as error:
            yield from failed(group, error)
            continue
        record["seconds"] = time.perf_counter() - start
        yield from ((cell, record | {"figures": of_cell}) for cell, of_cell in zip(group, figures, strict=True))


def failed(cells: Sequence[Cell], error: Exception) -> list[Finished]:
    return [(cell, failure(error)) for cell in cells]


def failure(error: Exception) -> Record:
    reason = str(error) if isinstance(error, HetlinkError) else f"{type(error).__name__}: {error}"
    return {"status": "failed", "reason": reason}


def _figures(trained: Trained, cells: list[Cell]) -> list[dict[str, Metrics]]:
    """For each cell, the metrics of each held-out relation and, if there are several, of all pooled."""
    split, heads = trained.split, cells[0].heads
    task, validation, outcomes = split.task(), {}, {}
    for r in split.edges:  # one at a time, since a model may hold only the scorer last asked for
        scorer = oriented(trained.fitted.scorer(r), split.graph[r].symmetric)
        validation[r] = validation_mrr(replace(task, validation={r: task.validation[r]}), {r: scorer})
        outcomes[r] = trained.outcomes(r, [cell.candidates for cell in cells], heads=heads)

    def metrics(relations: list[EdgeType], index: int) -> Metrics:
        chosen = {r: outcomes[r][index] for r in relations}
        return summarise(list(chosen.values())) | {
            "validation_mrr": float(np.mean([validation[r] for r in relations])),
        }

    rows = {
        name: [r.edge_type for r in find_relation(split.origin.relations, name) if r.edge_type in split.edges]
        for name in cells[0].draw.held_out
    }
    if len(rows) > 1:
        rows[POOLED] = list(split.edges)
    return [{name: metrics(of_row, i) for name, of_row in rows.items() if of_row} for i in range(len(cells))]
