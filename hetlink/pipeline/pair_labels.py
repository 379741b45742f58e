"""Labels pairs with one of several relations, or `none`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from hetlink.cypher.database import Database
from hetlink.embed import registry
from hetlink.embed.array_task import ArrayTask
from hetlink.embed.classify import Classifier, fit_classifier
from hetlink.embed.devices import gpu_errors_explained
from hetlink.embed.flat_arrays import Arrays
from hetlink.embed.interface import ArrayMethod, MethodOnGraph
from hetlink.errors import InputError, TrainingError, UnsavableError
from hetlink.evaluate.confusion import class_metrics, draw_confusion
from hetlink.evaluate.metrics import Metrics
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.folds import Folds, Seen, Split, among
from hetlink.graph.in_memory import Graph
from hetlink.pipeline import limits, options, writing
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.predictor import Predictions
from hetlink.pipeline.run_files import plot_path
from hetlink.pipeline.training import Trained, resolved_settings, task_of
from hetlink.pipeline.whole_run import RunResult, Stopwatch
from hetlink.progress import notice
from hetlink.schema import EdgeType, Relation, find_relations

NONE = "none"
NOT_SAVED = "A classifier of pairs is not saved."


def classify(
    db: Database,
    graph: str,
    relations: str | Sequence[str],
    method: str = "sage-pretrained",
    *,
    seed: int = 0,
    only: str | Sequence[str] = (),
    top_k: options.TopK = options.TOP_K,
    write: bool = True,
    keep: bool = False,
    plot: str | Path | None = None,
    device: str | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
) -> RunResult:
    """Measure a classifier on held-out pairs and as many negatives, and write the pairs that it labels.

    Args:
        db: An open connection.
        graph: The graph's name. A built-in one is loaded if it is absent.
        relations: The classes besides `none`. They must join the same two kinds.
        method: Any that has embeddings or scores the free setting.
        plot: Where to draw the confusion matrix.
        seed, only, top_k, write, keep, device, hyperparameters: As for `run`.

    Example:
        >>> hetlink.classify(db, "hetionet", ["treats", "palliates"]).metrics["confusion"]
    """
    hyperparameters, names = dict(hyperparameters or {}), options.listed(relations)
    options.check_seed(seed)
    options.check_top_k(top_k)
    registry.check_hyperparameters(method, hyperparameters)
    unfitted = registry.find_method(method)(seed=seed, device=device, **hyperparameters)
    run, watch = writing.new_run_id(), Stopwatch()

    with watch.step("load"):
        _check_classes(find_relations(whole_graph(db, graph, [*names, *options.listed(only)]).relations, names))
    with watch.step("split"):
        split = Splitter(db, graph, names, only=only).split(names, seed=seed, setting="free", as_classes=True)
        split.check_hidden()
        labelled = _with_one_label(split)
    limits.check_training(split, unfitted)
    if write:
        limits.check_prediction_count([split.shape(relation) for relation in split.edges], top_k)
    with watch.step("train"), gpu_errors_explained():
        classifier = fit_classifier(task_of(labelled), method, seed=seed, device=device, **hyperparameters)
    with watch.step("evaluate"):
        metrics = _measure(classifier, labelled)
        baseline = _measure(fit_classifier(labelled.task(), "degree", seed=seed), labelled)
    answers = [name for name, *counts in zip(metrics["classes"], *metrics["confusion"], strict=True) if any(counts)]
    if len(answers) == 1:
        raise TrainingError(f"The run failed: {method} answered {answers[0]!r} for every test pair.")
    if plot or write:
        draw_confusion(metrics, method, path := Path(plot or plot_path(run)))
        notice(f"The confusion matrix is in {path}")
    if not write:
        return RunResult(run, metrics, baseline, watch.seconds)

    with watch.step("predict"):
        fitted = MethodOnGraph(_ClassScorers(classifier, list(split.edges)), split.arrays)
        trained = Trained(split, f"classify:{method.casefold()}", resolved_settings(unfitted, "classify"), fitted)
        model = replace(trained.final(), metrics=metrics, baseline=baseline)
        predictions = [_labelled(part, classifier, split) for part in model.predictions(top_k)]
    with watch.step("write"):
        writing.store(db, run, model, predictions, keep=keep, top_k=top_k)
    return RunResult(run, metrics, baseline, watch.seconds, model.named(predictions))


@dataclass(frozen=True)
class _ClassScorer(Scorer):
    """One class's log-odds, so that its pairs are calibrated and ranked as any method's are."""

    classifier: Classifier
    label: int

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        probabilities = self.classifier.probabilities(sources, targets).clip(min=1e-30)
        others = probabilities[..., np.arange(probabilities.shape[-1]) != self.label].sum(axis=-1)
        return np.log(probabilities[..., self.label]) - np.log(others)


class _ClassScorers(ArrayMethod[Any]):
    """A fitted classifier as a method. The pairs that are written come from the very classifier that was measured."""

    def __init__(self, classifier: Classifier, relations: list[EdgeType]) -> None:
        super().__init__(device="cpu")
        self._classifier, self._relations = classifier, relations

    def fit(self, task: ArrayTask) -> Self:
        return self

    refit = fit

    def scorer(self, graph: Graph, relation: EdgeType) -> _ClassScorer:
        return _ClassScorer(self._classifier, self._relations.index(relation))

    def state_dict(self) -> Arrays:
        raise UnsavableError(NOT_SAVED)

    def load_state_dict(self, state: Arrays) -> Self:
        raise UnsavableError(NOT_SAVED)


def _check_classes(relations: list[Relation]) -> None:
    if not relations:
        raise InputError("Name at least one relation to classify.")
    if len({(r.source, r.target, r.symmetric) for r in relations}) > 1:
        listed = ", ".join(r.full_name for r in relations)
        raise InputError(f"Classes must join the same two kinds in the same way, and these do not: {listed}.")


def _with_one_label(split: Split) -> Split:
    """Leave out the pairs that are in several classes."""
    edges = {}
    for relation, folds in split.edges.items():
        others = np.concatenate(
            [folds.test[:, :0], *(f.up_to(Seen.ALL) for r, f in split.edges.items() if r != relation)], axis=1
        )
        edges[relation] = Folds(*(fold[:, ~among(fold, others)] for fold in vars(folds).values()))
        if dropped := folds.up_to(Seen.ALL).shape[1] - edges[relation].up_to(Seen.ALL).shape[1]:
            notice(f"{dropped:,} {relation[1]} pairs are in another class too, so they are left out.")
        if not all(fold.size for fold in vars(edges[relation]).values()):
            raise InputError(f"Too few pairs are in {relation[1]} alone to learn it as a class.")
    return replace(split, edges=edges)


def _class_names(split: Split) -> list[str]:
    return [split.origin.relation(relation).verb or relation[1] for relation in split.edges] + [NONE]


def _measure(classifier: Classifier, split: Split) -> Metrics:
    pairs = [folds.test for folds in split.edges.values()]
    pairs.append(np.concatenate([folds.test for folds in split.negatives.values()], axis=1))
    true = np.repeat(np.arange(len(pairs)), [part.shape[1] for part in pairs])
    predicted = classifier.pair_probabilities(np.concatenate(pairs, axis=1)).argmax(axis=1)
    return class_metrics(true, predicted, _class_names(split))


def _labelled(predictions: Predictions, classifier: Classifier, split: Split) -> Predictions:
    """The pairs whose likeliest class is this relation and that no class lists, with all classes' probabilities."""
    pairs = predictions.pairs[["source", "target"]].to_numpy().T
    probabilities = classifier.pair_probabilities(pairs)
    known = np.concatenate([folds.up_to(Seen.ALL) for folds in split.edges.values()], axis=1)
    listed = among(np.sort(pairs, axis=0) if split.arrays[predictions.relation].symmetric else pairs, known)
    chosen = (probabilities.argmax(axis=1) == list(split.edges).index(predictions.relation)) & ~listed
    columns = {f"probability_{name}": probabilities[:, i] for i, name in enumerate(_class_names(split))}
    return replace(predictions, pairs=predictions.pairs.assign(**columns)[chosen])
