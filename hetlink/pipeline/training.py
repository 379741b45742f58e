"""Trains a method on a split, measures it beside the degree baseline, and refits it on all known edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from hetlink.embed import registry
from hetlink.embed.features import fit_features
from hetlink.embed.task import Model
from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration, calibrate, rebase
from hetlink.evaluate.metrics import Metrics, Outcome, measure, summarise
from hetlink.evaluate.scorer import Scorer, oriented, tabulated
from hetlink.graph.folds import Seen, Split
from hetlink.pipeline import limits
from hetlink.pipeline.options import CANDIDATES, DEFAULT_METHOD, MODES, check_choice
from hetlink.pipeline.predictor import CalibratedScorer, Predictor
from hetlink.schema import EdgeType

Calibrated = dict[EdgeType, CalibratedScorer]


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    baseline: Metrics  # the degree baseline on the same split


def check_method(method: str, setting: str, mode: str, hyperparameters: Mapping[str, Any]) -> None:
    check_choice("mode", mode, MODES)
    registry.check_combination(method, setting, mode)
    registry.check_hyperparameters(method, hyperparameters)


def train(split: Split, method: str = DEFAULT_METHOD, *, mode: str = "end-to-end", **hyperparameters: Any) -> "Trained":
    """Train on the split's training edges, stopping early on its validation edges."""
    check_method(method, split.setting, mode, hyperparameters)
    if not split.edges:
        raise InputError("This export holds out no relation to predict. Export it again with --relation.")
    return Trained.of(split, method, fit(split, method, hyperparameters), mode, hyperparameters)


def fit(split: Split, method: str, hyperparameters: Mapping[str, Any]) -> Model:
    """The method's own model, which both modes can share."""
    found = registry.find_method(method)
    split.check_hidden()
    limits.check_training(split, {**found.defaults(), **hyperparameters})
    fit_task = partial(found.function(), seed=split.seed, **hyperparameters)
    model = fit_task(split.task())
    return replace(model, refit=model.refit or fit_task)


@dataclass
class Trained:
    """A method that has seen a split's training and validation edges, and none of its test edges."""

    split: Split
    method: str
    mode: str
    hyperparameters: dict[str, Any]
    model: Model
    _calibrations: dict[EdgeType, Calibration] = field(default_factory=dict, repr=False)
    _evaluations: dict[str, Evaluation] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, split: Split, method: str, model: Model, mode: str, hyperparameters: Mapping[str, Any]) -> "Trained":
        if mode == "features":
            model = fit_features(split.task(), model, seed=split.seed)
        settings = registry.find_method(method).defaults() | dict(hyperparameters)
        return cls(split, method.casefold(), mode, settings, model)

    def evaluate(self, *, candidates: str = "all") -> Evaluation:
        """The metrics on the test edges, pooled over the split's relations."""
        check_choice("candidates", candidates, CANDIDATES)
        if candidates not in self._evaluations:
            self._evaluations[candidates] = Evaluation(
                *(summarise([t.outcomes(r, [candidates])[0] for r in self.split.edges]) for t in (self, self.baseline))
            )
        return self._evaluations[candidates]

    def outcomes(self, relation: EdgeType, candidates: Sequence[str], *, heads: bool = True) -> list[Outcome]:
        scorer = tabulated(self._oriented(self._tested_model, relation), self.split.shape(relation))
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
        scorers = {r: CalibratedScorer(scorer, Calibration()) for r, scorer in self.model.scorers.items()}
        return self._predictor(self.model, scorers, {})

    def _predictor(self, model: Model, scorers: Calibrated, priors: Calibrated) -> Predictor:
        return Predictor(
            split=self.split.without_other_edges(),
            method=self.method,
            settings={"mode": self.mode, "hyperparameters": self.hyperparameters, "details": self.model.details},
            scorers=scorers,
            vectors=model.embeddings,
            priors=priors,
        )

    @cached_property
    def baseline(self) -> "Trained":
        return self if self.method == "degree" else train(self.split, "degree")

    @cached_property
    def _tested_model(self) -> Model:
        cheap = self.method in registry.METHODS and registry.METHODS[self.method].cheap_refit
        return self._refitted(Seen.VALIDATION) if cheap else self.model

    def _calibration(self, relation: EdgeType) -> Calibration:
        split = self.split
        if relation not in self._calibrations:
            self._calibrations[relation] = calibrate(
                self._oriented(self.model, relation),
                split.candidates(relation, Seen.TRAINING),
                split.edges[relation].validation.numpy(),
                split.negatives[relation].validation.numpy(),
                found_share=split.validation_share / (split.validation_share + split.test_share),
            )
        return self._calibrations[relation]

    def _refitted(self, seen: Seen) -> Model:
        return self.model.refit(self.split.task(seen)) if self.model.refit else self.model

    def _calibrated(self, final: Model) -> Calibrated:
        return {
            r: CalibratedScorer(final.scorers[r], self._rebased(self._oriented(final, r), r, Seen.ALL))
            for r in self.split.edges
        }

    def _rebased(self, scorer: Scorer, relation: EdgeType, seen: Seen) -> Calibration:
        return rebase(self._calibration(relation), scorer, self.split.candidates(relation, seen), self.split.test_share)

    def _oriented(self, model: Model, relation: EdgeType) -> Scorer:
        return oriented(model.scorers[relation], self.split.graph[relation].symmetric)
