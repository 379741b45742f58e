"""Runs the cells of a grid that a folder still lacks, and reports on all that it holds."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import pandas as pd

from hetlink.cypher.database import Database
from hetlink.errors import HetlinkError
from hetlink.folders import replacing
from hetlink.pipeline import options
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.experiments import ray_workers
from hetlink.pipeline.experiments.grid import Grid, refusal
from hetlink.pipeline.experiments.measuring import Baseline, Finished, failed, measure_cells
from hetlink.pipeline.options import SplitOptions
from hetlink.progress import notice
from hetlink.schema import ALL
from hetlink.spreadsheet import write_csv
from hetlink.studies.grid_cells import Cell, SplitKey
from hetlink.studies.published import PAPER_METHODS
from hetlink.studies.report import render_report
from hetlink.studies.result_files import ResultStore, digest
from hetlink.studies.results import results_frame
from hetlink.studies.sweeps import choices


def benchmark(
    db: Database,
    graph: str,
    *,
    out: str | Path,
    relations: str | Sequence[str] = "all",
    methods: str | Sequence[str] = PAPER_METHODS,
    settings: str | Sequence[str] = "partial",
    modes: str | Sequence[str] = "end-to-end",
    seeds: int | Sequence[int] = 0,
    only: str | Sequence[str] = (),
    candidates: str | Sequence[str] = "all",
    hyperparameters: Mapping[str, Any] | None = None,
    together: bool = False,
    validation: float = options.VALIDATION_SHARE,
    test: float = options.TEST_SHARE,
    split: str = "random",
    by: str | None = None,
    test_from: options.Date | None = None,
    validation_from: options.Date | None = None,
    heads: bool = False,
    ray: str | None = None,
) -> pd.DataFrame:
    """Measure every combination, and write `results.csv` and `report.html` for all cells in `out`.

    Returns the rows of this grid: see their `status`.

    Args:
        graph: The graph's name. A built-in one is loaded if it is absent.
        out: The folder for the results. Cells that it already holds are not computed again.
        relations, methods, settings, modes, seeds, candidates: One value or several. Each combination is a cell.
        only: Learn from these relations and the held-out ones alone.
        hyperparameters: One with a list of values is swept.
        together: Hold out all the relations at once, for one model.
        validation, test, split, by, test_from, validation_from: Which edges are held out, as in `hetlink.split`.
        heads: Rank each test edge from its target's end too.
        ray: The address of a Ray cluster to spread the cells over.

    Example:
        >>> hetlink.benchmark(db, "hetionet", out="results", relations="treats", split="cold-source", seeds=[0, 1])
    """
    grid = Grid(
        methods=methods,
        settings=settings,
        modes=modes,
        seeds=seeds,
        candidates=candidates,
        hyperparameters=hyperparameters,
        together=together,
        held_out=SplitOptions(split, by, test_from, validation_from, validation, test),
        heads=heads,
    )
    names = named_relations(relations)
    with ray_workers.connected(ray):
        splitter = Splitter(db, graph, names, grid.held_out, only=only)
        split_keys = list(grid.split_keys(splitter.origin, names, subset=bool(only)))
        folder = _Folder(Path(out))
        jobs = _jobs(splitter, grid, split_keys, folder)
        if ray:
            for finished in ray_workers.measure_jobs(jobs):
                folder.save(finished)
        else:
            for baseline, cells in jobs:
                # Another process may be training the same model. Wait for it, and do only what it left.
                with folder.store.lock([vars(cells[0].split_key), cells[0].method, cells[0].hyperparameters]):
                    for finished in measure_cells(baseline, left) if (left := folder.missing(cells)) else ():
                        folder.save(finished)
    results = folder.report()
    asked = {digest(cell.key) for split_key in split_keys for cells in grid.fits(split_key) for cell in cells}
    return results[results["cell"].isin(asked)].reset_index(drop=True)


def named_relations(relations: str | Sequence[str]) -> list[str]:
    """Empty for `all`."""
    names = options.listed(relations)
    return [] if [name.casefold() for name in names] == [ALL] else names


def check_finished(results: pd.DataFrame) -> None:
    """Raise if a row of `benchmark` or `cluster` failed."""
    failures = results[results["status"] == "failed"]
    if len(failures):
        first = failures.iloc[0]
        raise HetlinkError(
            f"{len(failures)} of {len(results)} results failed, and the same command tries them again. "
            f"The first, of {first['method']}: {first['reason']}"
        )


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.store = path, ResultStore(path / "cells")
        self.store.records()  # refuses a newer format before any training

    def missing(self, cells: list[Cell]) -> list[Cell]:
        return [cell for cell in cells if self.store.get(cell.key).get("status") != "ok"]

    def save(self, finished: Finished) -> None:
        cell, record = finished
        self.store.put(cell.key, record)
        split_key = cell.split_key
        relations = split_key.held_out[0] if len(split_key.held_out) == 1 else f"{len(split_key.held_out)} relations"
        outcome = f"failed: {record['reason']}" if record["status"] == "failed" else f"{record['seconds']:.1f} s"
        split = f"{relations}, {split_key.setting}, seed {split_key.seed}"
        notice(f"{split}: {cell.method}, {cell.mode}, {cell.candidates}: {outcome}")

    def report(self) -> pd.DataFrame:
        # Under the lock, whoever writes last has read every cell.
        with self.store.lock("report"):
            records = {digest(record["key"]): record for record in self.store.records()}
            results = results_frame(records, self.store.ranks)
            with replacing(self.path / "results.csv") as path:
                write_csv(results, path)
            with replacing(self.path / "report.html") as path:
                path.write_text(render_report(results), encoding="utf-8")
        return results


def _jobs(
    splitter: Splitter, grid: Grid, split_keys: list[SplitKey], folder: _Folder
) -> Iterator[tuple[Baseline, list[Cell]]]:
    """Each split with each group of its missing cells. A split is drawn only when it is needed."""
    for split_key in split_keys:
        groups = []
        for cells in grid.fits(split_key):
            for cell in cells:
                if reason := refusal(cell, splitter.origin):
                    folder.store.put(cell.key, {"status": "refused", "reason": reason})
            groups.append([cell for cell in cells if not refusal(cell, splitter.origin)])
        wanted = choices([grid.baseline(split_key), *groups]) if any(groups) else []
        groups = [missing for cells in wanted if (missing := folder.missing(cells))]
        if not groups:
            continue
        try:
            split = splitter.split(split_key.held_out, seed=split_key.seed, setting=split_key.setting)
        except HetlinkError as error:
            for finished in failed([cell for cells in groups for cell in cells], error):
                folder.save(finished)
        else:
            yield from zip(repeat(Baseline(split)), groups)
