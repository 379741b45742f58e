"""Trains a method on a split, measures it beside the degree baseline, and refits it on all known edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch

from hetlink.embed import registry
from hetlink.embed.devices import gpu_errors_explained
from hetlink.embed.features_mode import FeaturesMode
from hetlink.embed.method import Method, MethodOnGraph
from hetlink.embed.task import Task
from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration, calibrate, rebase
from hetlink.evaluate.metrics import Metrics, Outcome, measure, summarise
from hetlink.evaluate.scorer import Scorer, oriented, tabulated
from hetlink.formats.weight_cache import DiskCache
from hetlink.graph.folds import Seen, Split
from hetlink.pipeline import limits
from hetlink.pipeline.options import CANDIDATES, DEFAULT_METHOD, MODES, check_choice, check_seed
from hetlink.pipeline.predictor import Predictor
from hetlink.schema import EdgeType

Calibrations = dict[EdgeType, Calibration]


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    baseline: Metrics  # the degree baseline on the same split


def check_method(method: str, setting: str, mode: str, hyperparameters: Mapping[str, Any]) -> None:
    check_choice("mode", mode, MODES)
    registry.check_combination(method, setting, mode)
    registry.check_hyperparameters(method, hyperparameters)


def train(
    split: Split,
    method: str = DEFAULT_METHOD,
    *,
    mode: str = "end-to-end",
    seed: int | None = None,
    device: str | None = None,
    **hyperparameters: Any,
) -> "Trained":
    """Train on the split's training edges, stopping early on its validation edges.

    Args:
        split: From `split` or `open_export`.
        method: A built-in or registered name.
        mode: `end-to-end`, or `features` for a classifier on the method's embeddings.
        seed: Of training. By default it is the split's.
        device: `cpu` or `cuda`. By default, a GPU if one works and the method can use it.
        **hyperparameters: Those of the method's defaults to change.

    Example:
        >>> trained = hetlink.train(split, "complex", seed=3, width=64)
        >>> trained.evaluate().metrics["filtered"]["mrr"]
        >>> model = trained.refit()
    """
    check_method(method, split.setting, mode, hyperparameters)
    if not split.edges:
        raise InputError("This export holds out no relation to predict. Export it again with --relation.")
    return Trained.of(split, method, fit(split, method, hyperparameters, seed=seed, device=device), mode)


def fit(
    split: Split, method: str, hyperparameters: Mapping[str, Any], *, seed: int | None = None, device: str | None = None
) -> Method[Any]:
    """The method itself, fitted on the training edges. Both modes can share it."""
    check_seed(seed := split.seed if seed is None else seed)
    unfitted = registry.find_method(method)(seed=seed, device=device, **hyperparameters)
    split.check_hidden()
    limits.check_training(split, unfitted.config.hyperparameters())
    with gpu_errors_explained():
        return unfitted.fit(task_of(split))


def task_of(split: Split, seen: Seen = Seen.TRAINING) -> Task:
    """The split's task, with what the pipeline hands to a method besides."""
    return replace(split.task(seen), final=seen == Seen.ALL, cache=DiskCache())


def resolved_settings(method: Method[Any], mode: str) -> dict[str, Any]:
    """All that it takes to repeat a fit."""
    return {
        "mode": mode,
        "hyperparameters": method.config.hyperparameters(),
        "seed": method.config.seed,
        "device": method.config.device,
        "threads": torch.get_num_threads(),
        "details": method.details,
    }


@dataclass
class Trained:
    """A method that has seen a split's training and validation edges, and none of its test edges."""

    split: Split
    method: str
    settings: dict[str, Any]
    fitted: MethodOnGraph
    _calibrations: Calibrations = field(default_factory=dict, repr=False)
    _evaluations: dict[str, Evaluation] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, split: Split, name: str, method: Method[Any], mode: str) -> "Trained":
        task = task_of(split)
        if mode == "features":
            with gpu_errors_explained():
                method = FeaturesMode(method).fit(task)
        return cls(split, name.casefold(), resolved_settings(method, mode), MethodOnGraph(method, task.graph))

    def evaluate(self, *, candidates: str = "all") -> Evaluation:
        """The metrics on the test edges, pooled over the split's relations."""
        check_choice("candidates", candidates, CANDIDATES)
        if candidates not in self._evaluations:
            self._evaluations[candidates] = Evaluation(
                *(summarise([t.outcomes(r, [candidates])[0] for r in self.split.edges]) for t in (self, self.baseline))
            )
        return self._evaluations[candidates]

    def outcomes(self, relation: EdgeType, candidates: Sequence[str], *, heads: bool = True) -> list[Outcome]:
        scorer = tabulated(self._oriented(self._tested, relation), self.split.shape(relation))
        return measure(
            scorer,
            self._rebased(scorer, relation, Seen.VALIDATION),
            [self.split.candidates(relation, Seen.VALIDATION, choice) for choice in candidates],
            self.split.edges[relation].test.numpy(),
            self.split.negatives[relation].test.numpy(),
            heads=heads,
        )

    def refit(self, *, candidates: str = "all") -> Predictor:
        """Measure the method, then learn from all known edges. The result predicts, and can be saved."""
        evaluation = self.evaluate(candidates=candidates)
        return replace(self.final(), candidates=candidates, metrics=evaluation.metrics, baseline=evaluation.baseline)

    def final(self) -> Predictor:
        """The calibrated model of all known edges, without its metrics."""
        final = self._refitted(Seen.ALL)
        priors = self.baseline._calibrated(self.baseline._refitted(Seen.ALL))
        return self._predictor(final, self._calibrated(final), priors)

    def unmeasured(self) -> Predictor:
        """The model as it is, uncalibrated: what a run saves before it evaluates."""
        return self._predictor(self.fitted, dict.fromkeys(self.split.edges, Calibration()), {})

    def _predictor(self, fitted: MethodOnGraph, calibrations: Calibrations, priors: Calibrations) -> Predictor:
        return Predictor(self.split.without_other_edges(), self.method, self.settings, fitted, calibrations, priors)

    @cached_property
    def baseline(self) -> "Trained":
        return self if self.method == "degree" else train(self.split, "degree")

    @cached_property
    def _tested(self) -> MethodOnGraph:
        return self._refitted(Seen.VALIDATION) if self.fitted.method.abilities.cheap_refit else self.fitted

    def _calibration(self, relation: EdgeType) -> Calibration:
        split = self.split
        if relation not in self._calibrations:
            self._calibrations[relation] = calibrate(
                self._oriented(self.fitted, relation),
                split.candidates(relation, Seen.TRAINING),
                split.edges[relation].validation.numpy(),
                split.negatives[relation].validation.numpy(),
                found_share=split.validation_share / (split.validation_share + split.test_share),
            )
        return self._calibrations[relation]

    def _refitted(self, seen: Seen) -> MethodOnGraph:
        task = task_of(self.split, seen)
        with gpu_errors_explained():
            return MethodOnGraph(self.fitted.method.refit(task), task.graph)

    def _calibrated(self, final: MethodOnGraph) -> Calibrations:
        return {r: self._rebased(self._oriented(final, r), r, Seen.ALL) for r in self.split.edges}

    def _rebased(self, scorer: Scorer, relation: EdgeType, seen: Seen) -> Calibration:
        return rebase(self._calibration(relation), scorer, self.split.candidates(relation, seen), self.split.test_share)

    def _oriented(self, fitted: MethodOnGraph, relation: EdgeType) -> Scorer:
        return oriented(fitted.scorer(relation), self.split.graph[relation].symmetric)
