"""The whole loop in one call."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hetlink.cypher.database import Database
from hetlink.embed.registry import find_method
from hetlink.errors import UnsavableError
from hetlink.evaluate.metrics import Metrics
from hetlink.pipeline import limits, options, writing
from hetlink.pipeline.history import model_path
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.predictor import Predictor, check_embeds
from hetlink.pipeline.splitting import Splitter
from hetlink.pipeline.training import check_method, train
from hetlink.progress import notice


@dataclass(frozen=True)
class RunResult:
    run: str
    metrics: Metrics
    baseline: Metrics
    seconds: dict[str, float]
    predictions: pd.DataFrame | None = None  # None if nothing was written

    def summary(self) -> dict[str, Any]:
        return {"run": self.run, "metrics": self.metrics, "baseline": self.baseline, "seconds": self.seconds}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


def run(
    db: Database,
    graph: str,
    relation: str,
    method: str = options.DEFAULT_METHOD,
    *,
    seed: int = 0,
    setting: str = "partial",
    mode: str = "end-to-end",
    only: str | Sequence[str] = (),
    candidates: str = "all",
    top_k: options.TopK = options.TOP_K,
    write: bool = True,
    keep: bool = False,
    write_embeddings: bool = False,
    save_model: str | Path | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
) -> RunResult:
    """Load a built-in graph if absent, measure the method on held-out edges, refit it and write its predictions."""
    hyperparameters = hyperparameters or {}
    options.check_seed(seed)
    options.check_top_k(top_k)
    check_run(method, setting, mode, candidates, write_embeddings, hyperparameters)
    run_id, watch = writing.new_run_id(), Stopwatch()
    path = Path(save_model) if save_model else model_path(run_id) if write else None

    with watch.step("load"):
        whole_graph(db, graph, [relation, *options.listed(only)])
    with watch.step("export"):
        splitter = Splitter(db, graph, relation, only=only)
    with watch.step("split"):
        split = splitter.split(relation, seed=seed, setting=setting)
    if write:
        limits.check_prediction_count([split.shape(r) for r in split.edges], top_k)
    with watch.step("train"):
        trained = train(split, method, mode=mode, **hyperparameters)
        # Training is not lost if a later step fails, and an earlier model at `path` is not overwritten yet.
        saved = path is not None and _save(trained.unmeasured(), model_path(run_id))
    with watch.step("evaluate"):
        evaluation = trained.evaluate(candidates=candidates)
    if path is None:
        return RunResult(run_id, evaluation.metrics, evaluation.baseline, watch.seconds)

    with watch.step("refit"):
        model = trained.refit(candidates=candidates)
        if saved or save_model:
            model.save(path)
        if path != model_path(run_id):
            model_path(run_id).unlink(missing_ok=True)
    if not write:
        return RunResult(run_id, evaluation.metrics, evaluation.baseline, watch.seconds)
    with watch.step("predict"):
        predictions = model.predictions(top_k)
    with watch.step("write"):
        writing.store(db, run_id, model, predictions, keep=keep, top_k=top_k, embeddings=write_embeddings)
    return RunResult(run_id, evaluation.metrics, evaluation.baseline, watch.seconds, model.named(predictions))


def check_run(
    method: str, setting: str, mode: str, candidates: str, write_embeddings: bool, hyperparameters: Mapping[str, Any]
) -> None:
    options.check_choice("setting", setting, options.SETTINGS)
    options.check_choice("candidates", candidates, options.CANDIDATES)
    check_method(method, setting, mode, hyperparameters)
    if write_embeddings:
        check_embeds(method, find_method(method).abilities.embeddings)


def _save(model: Predictor, path: Path) -> bool:
    try:
        model.save(path)
    except UnsavableError as error:
        notice(f"The model is not saved: {error}")
        return False
    return True
