"""The whole loop in one call."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from hetlink.cypher.database import Database
from hetlink.cypher.lock import check_writable
from hetlink.embed.devices import check_device
from hetlink.embed.registry import check_split_kind, find_method
from hetlink.errors import InputError, UnsavableError
from hetlink.evaluate.metrics import Metrics
from hetlink.pipeline import limits, options, writing
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.figures import Evaluation
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.options import Date, Names, SplitOptions, listed
from hetlink.pipeline.predictor import Predictor, check_embeds
from hetlink.pipeline.run_files import check_output_path, model_path, provisional_model
from hetlink.pipeline.training import check_method, train
from hetlink.progress import notice, working
from hetlink.schema import PREDICTED, find_relations
from hetlink.spreadsheet import write_csv


@dataclass(frozen=True)
class RunResult:
    """What `run` and `classify` return: the run's id, its figures, the seconds of each step and the predictions."""

    run: str
    metrics: Metrics
    baseline: Metrics
    seconds: dict[str, float]
    predictions: pd.DataFrame | None = None  # None if nothing was written
    _model: Callable[[], Predictor] | None = field(default=None, repr=False, compare=False)
    evaluation: Evaluation | None = field(default=None, repr=False)  # with the audit and ranks; None for a classifier

    @cached_property
    def model(self) -> Predictor:
        """Fitted on all known edges. A run that wrote and saved nothing fits it when it is first asked for."""
        if self._model is None:
            raise InputError("A classifier of pairs has no model to score with. Use `run`.")
        return self._model()

    def summary(self) -> dict[str, Any]:
        figures = self.evaluation.summary() if self.evaluation else {"metrics": self.metrics, "baseline": self.baseline}
        return {"run": self.run, **figures, "seconds": self.seconds}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with working(name.capitalize()):
            yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


def run(
    db: Database,
    graph: str,
    relation: Names,
    method: str = options.DEFAULT_METHOD,
    *,
    seed: int = 0,
    training_seed: int | None = None,
    split: str = "random",
    by: str | None = None,
    test_from: Date | None = None,
    validation_from: Date | None = None,
    setting: str = "partial",
    mode: str = "end-to-end",
    only: Names = (),
    features: Names = (),
    weight: str | None = None,
    negatives: Names = (),
    candidates: str = "all",
    top_k: options.TopK = options.TOP_K,
    exact: bool = False,
    write: bool = True,
    keep: bool = False,
    write_embeddings: bool = False,
    save_model: str | Path | None = None,
    ranks: str | Path | None = None,
    device: str | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
) -> RunResult:
    """Measure a method on held-out edges, refit it on all known edges and write its predictions.

    `seed`, `split`, `by`, `test_from`, `validation_from`, `setting`, `only`, `features`, `weight` and `negatives`
    are those of `hetlink.split`.

    Args:
        db: An open connection.
        graph: The graph's name. A built-in one is loaded if it is absent.
        relation: A verb, abbreviation or type; several of them; or `all`.
        method: A built-in or registered name.
        training_seed: The seed of training, if it is to differ from the split's.
        mode: `end-to-end`, or `features` for a classifier on the method's embeddings.
        candidates: `all`, or `linked` for only the targets that have an edge of the relation.
        top_k: How many pairs to store for each source and each target, `all`, or `auto`: 20, less the hopeless
            pairs of a large run.
        exact: Rank every test edge and score every pair, however large the relation.
        write: Write the run and its predictions to the database.
        keep: Keep the method's earlier predictions, rather than replace them.
        write_embeddings: Store the node vectors too.
        save_model: A file for the model, beside the copy that a stored run keeps in hetlink's home.
        ranks: A CSV file for every test edge, with its score and both ranks.
        device: `cpu` or `cuda`. By default, a GPU if one works and the method can use it.
        hyperparameters: Those of the method's defaults to change.

    Example:
        >>> result = hetlink.run(db, "hetionet", ["treats", "palliates"], split="cold-target")
        >>> result.metrics["heads"]["mrr"], result.predictions.head()
        >>> result.model.score([("Topiramate", "epilepsy syndrome")])
    """
    hyperparameters, held_out = hyperparameters or {}, SplitOptions(split, by, test_from, validation_from)
    options.check_seed(seed)
    options.check_seed(seed if training_seed is None else training_seed)
    options.check_top_k(top_k)
    check_run(method, split, setting, mode, candidates, write_embeddings, device, hyperparameters)
    if not listed(relation):
        raise InputError("Name a relation to predict.")
    run_id, watch = writing.new_run_id(), Stopwatch()
    path = check_output_path(save_model or model_path(run_id)) if save_model or write else None
    ranks_path = check_output_path(ranks) if ranks else None

    with watch.step("load"):
        record = whole_graph(db, graph, [*listed(relation), *listed(only), *listed(negatives)])
    if write:  # before the export, which any later write would outdate
        check_writable(db, [PREDICTED + r.type for r in find_relations(record.relations, listed(relation))])
    with watch.step("export"):
        splitter = Splitter(
            db, record, relation, held_out, only=only, features=features, weight=weight, negatives=negatives
        )
    with watch.step("split"):
        drawn = splitter.split(relation, seed=seed, setting=setting, training_negatives=mode == "features")
    if write:
        limits.check_prediction_count([drawn.shape(r) for r in drawn.edges], top_k)

    with provisional_model(run_id) as provisional:
        with watch.step("train"):
            trained = train(drawn, method, mode=mode, seed=training_seed, device=device, **hyperparameters)
            is_savable = path is not None and _save(trained.unmeasured(), provisional, must=bool(save_model))
        with watch.step("evaluate"):
            evaluation = trained.evaluate(candidates=candidates, exact=exact or bool(ranks))
        if ranks_path:
            write_csv(evaluation.ranks(), ranks_path)
        result = partial(
            RunResult, run_id, evaluation.metrics, evaluation.baseline, watch.seconds, evaluation=evaluation
        )
        if path is None:
            return result(_model=partial(trained.refit, candidates=candidates))

        with watch.step("refit"):
            model = trained.refit(candidates=candidates)
            if is_savable and write:
                model.save(provisional)
            if save_model:
                model.save(path)
        if not write:
            return result(_model=lambda: model)
        with watch.step("predict"):
            predictions = model.predictions(top_k, exact=exact)
        with watch.step("write"):
            choices: dict[str, Any] = {"keep": keep, "top_k": top_k, "embeddings": write_embeddings}
            writing.store(db, run_id, model, predictions, exported=splitter.stored, **choices)
        if is_savable:
            provisional.replace(model_path(run_id))
        return result(model.named(predictions), lambda: model)


def check_run(
    method: str,
    split: str,
    setting: str,
    mode: str,
    candidates: str,
    write_embeddings: bool,
    device: str | None,
    hyperparameters: Mapping[str, Any],
) -> None:
    options.check_choice("setting", setting, options.SETTINGS)
    options.check_choice("candidates", candidates, options.CANDIDATES)
    check_method(method, setting, mode, hyperparameters)
    check_split_kind(method, split)
    check_device(device)
    if write_embeddings:
        check_embeds(method, find_method(method).abilities.embeddings)


def _save(model: Predictor, path: Path, *, must: bool) -> bool:
    try:
        model.save(path)
    except UnsavableError as error:
        if must:
            raise
        notice(f"The model is not saved: {error}")
        return False
    return True
