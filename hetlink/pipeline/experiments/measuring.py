"""Trains one model and measures each benchmark cell that shares it. Needs no database."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from hetlink.embed.validation import relation_mrr
from hetlink.errors import HetlinkError
from hetlink.evaluate.metrics import summarise
from hetlink.evaluate.outcome import Outcome, pooled
from hetlink.evaluate.scorer import oriented
from hetlink.graph.folds import Seen, Split
from hetlink.pipeline.options import BASELINE_METHOD
from hetlink.pipeline.training import Trained, fit, train
from hetlink.schema import EdgeType, find_relation
from hetlink.studies.grid_cells import Cell
from hetlink.studies.result_files import Record
from hetlink.studies.results import POOLED
from hetlink.studies.rivals import EdgeRanks, paired_figures

Finished = tuple[Cell, Record]


class Baseline:
    """The degree baseline and the audit of one split, which all of its cells share."""

    def __init__(self, split: Split) -> None:
        self.split = split
        self._outcomes: dict[tuple[EdgeType, Seen, str, bool], Outcome] = {}

    @cached_property
    def trained(self) -> Trained:
        return train(self.split, BASELINE_METHOD)

    def outcome(self, relation: EdgeType, tested_on: Seen, cell: Cell) -> Outcome:
        key = relation, tested_on, cell.candidates, cell.heads
        if key not in self._outcomes:
            [outcome] = self.trained.outcomes(relation, [cell.candidates], heads=cell.heads, tested_on=tested_on)
            self._outcomes[key] = outcome
        return self._outcomes[key]


def measure_cells(baseline: Baseline, cells: Sequence[Cell]) -> Iterator[Finished]:
    """The cells differ only in mode and candidates. Whatever a method raises becomes its cells' record."""
    split, method, hyperparameters = baseline.split, cells[0].method, cells[0].hyperparameters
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
            trained.audits = baseline.trained.audits
            measured = _measured(trained, baseline, group)
        except Exception as error:
            yield from failed(group, error)
            continue
        record["seconds"] = time.perf_counter() - start
        yield from ((cell, record | of_cell) for cell, of_cell in zip(group, measured, strict=True))


def failed(cells: Sequence[Cell], error: Exception) -> list[Finished]:
    return [(cell, failure(error)) for cell in cells]


def failure(error: Exception) -> Record:
    reason = str(error) if isinstance(error, HetlinkError) else f"{type(error).__name__}: {error}"
    return {"status": "failed", "reason": reason}


def _measured(trained: Trained, baseline: Baseline, cells: list[Cell]) -> list[Record]:
    """For each cell, the figures and ranks of each held-out relation and, if there are several, of all pooled."""
    split, heads = trained.split, cells[0].heads
    task, validation, outcomes = split.task(), {}, {}
    for r in split.edges:  # one at a time, since a model may hold only the scorer last asked for
        scorer = oriented(trained.fitted.scorer(r), split.arrays[r].symmetric)
        validation[r] = relation_mrr(task, r, scorer)
        outcomes[r] = trained.outcomes(r, [cell.candidates for cell in cells], heads=heads)

    # In a given split, no model sees the validation edges.
    with_validation = trained.tested_on == Seen.VALIDATION and split.kind != "given"
    records = []
    for index, cell in enumerate(cells):
        figures, ranks = {}, {}
        for name, relations in _rows(split, cell).items():
            ours = [outcomes[r][index] for r in relations]
            figures[name] = summarise(ours) | {"validation_mrr": float(np.mean([validation[r] for r in relations]))}
            if cell.method != BASELINE_METHOD:
                theirs = [baseline.outcome(r, trained.tested_on, cell) for r in relations]
                ranks[name] = _edge_ranks(ours, heads)
                figures[name] |= {
                    "matched_baseline": summarise(theirs),
                    "versus_baseline": paired_figures(ranks[name], _edge_ranks(theirs, heads)),
                }
        learned_from = {"trained_share": trained.trained_share, "with_validation": with_validation}
        records.append(learned_from | {"figures": figures, "ranks": ranks})
    return records


def _rows(split: Split, cell: Cell) -> dict[str, list[EdgeType]]:
    """The relations behind each of a cell's rows of results."""
    rows = {
        name: [r.edge_type for r in find_relation(split.origin.relations, name) if r.edge_type in split.edges]
        for name in cell.split_key.held_out
    }
    if len(rows) > 1:
        rows[POOLED] = list(split.edges)
    return {name: relations for name, relations in rows.items() if relations}


def _edge_ranks(outcomes: list[Outcome], heads: bool) -> EdgeRanks:
    outcome = pooled(outcomes)
    return (
        (outcome.both_ends if heads else outcome.tails)[["rank", "asker", "other_end", "weight"]]
        .to_numpy(dtype=float)
        .T
    )
