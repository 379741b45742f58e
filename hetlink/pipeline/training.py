"""Trains a method on a split, measures it beside the degree baseline, and refits it on all known edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from hetlink.embed import registry
from hetlink.embed.array_task import ArrayTask
from hetlink.embed.devices import gpu_errors_explained
from hetlink.embed.interface import Abilities, AnyMethod, ArrayMethod, MethodOnGraph
from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.metrics import Metrics, summarise
from hetlink.evaluate.outcome import Outcome, measure, ready_for
from hetlink.evaluate.scorer import Scorer, oriented
from hetlink.formats.weight_cache import DiskCache
from hetlink.graph.audit import Audit
from hetlink.graph.folds import Seen, Split
from hetlink.pipeline import limits
from hetlink.pipeline.figures import Evaluation, evaluation_fields
from hetlink.pipeline.options import CANDIDATES, DEFAULT_METHOD, MODES, check_choice, check_seed
from hetlink.pipeline.predictor import Predictor
from hetlink.pipeline.probabilities import Calibrator
from hetlink.pipeline.questions import audit_split, check_rankable, question_of
from hetlink.progress import notice, track
from hetlink.schema import EdgeType

Calibrations = dict[EdgeType, Calibration]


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
) -> ArrayMethod[Any]:
    """The method itself, fitted on the training edges. Both modes can share it."""
    check_seed(seed := split.seed if seed is None else seed)
    registry.check_split_kind(method, split.kind)
    unfitted = registry.find_method(method)(seed=seed, device=device, **hyperparameters)
    split.check_hidden()
    if split.edges:
        check_rankable(split)
    limits.check_training(split, unfitted)
    _say_what_is_ignored(split, method, unfitted.abilities)
    with gpu_errors_explained():
        return unfitted.on_arrays().fit(task_of(split))


def _say_what_is_ignored(split: Split, method: str, abilities: Abilities) -> None:
    """The baseline ignores them by definition, and a user's own method may read what it likes."""
    if method.casefold() == "degree" or not isinstance(registry.METHODS[method.casefold()], str):
        return
    if split.features and not abilities.attributes:
        notice(f"{method} does not learn from --features. The ensemble and the graph networks do.")
    if split.weight and not abilities.edge_weights:
        notice(f"{method} does not learn from --weight. The ensemble does.")


def task_of(split: Split, seen: Seen = Seen.TRAINING) -> ArrayTask:
    """The split's task, with what the pipeline hands to a method besides."""
    return replace(split.task(seen), final=seen == Seen.ALL, cache=DiskCache())


def resolved_settings(method: AnyMethod, mode: str) -> dict[str, Any]:
    """All that it takes to repeat a fit."""
    return {
        "mode": mode,
        "hyperparameters": method.config.hyperparameters(),
        "seed": method.config.seed,
        "device": method.config.device,
        "threads": method.thread_count(),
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
    _evaluations: dict[tuple[str, bool], Evaluation] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, split: Split, name: str, method: ArrayMethod[Any], mode: str) -> "Trained":
        task = task_of(split)
        if mode == "features":
            from hetlink.embed.features_mode import fit_on_embeddings  # which imports PyG

            with gpu_errors_explained():
                method = fit_on_embeddings(method, task)
        return cls(split, name.casefold(), resolved_settings(method, mode), MethodOnGraph(method, task.graph))

    @property
    def tested_on(self) -> Seen:
        """What the tested model has learned from. A method that is cheap to refit takes in the validation edges."""
        return Seen.VALIDATION if self.fitted.method.abilities.cheap_refit else Seen.TRAINING

    @property
    def trained_share(self) -> float:
        """The share of the predicted relations' edges that the tested model has learned from."""
        split = self.split
        if split.kind == "random":  # as asked for, so that seeds compare
            return round(1 - split.test_share - (split.validation_share if self.tested_on == Seen.TRAINING else 0), 6)
        seen, whole = (
            sum(edges.shape[1] for edges in split.task(s).train.values()) for s in (self.tested_on, Seen.ALL)
        )
        return seen / whole

    def evaluate(self, *, candidates: str = "all", exact: bool = False) -> Evaluation:
        """The metrics on the test edges, pooled over the split's relations, beside the degree baseline's.

        Args:
            candidates: `all`, or `linked` to rank only targets that have an edge of the relation.
            exact: Rank every test edge. By default, only a sample of the nodes asks in a large relation.

        Example:
            >>> evaluation = hetlink.train(split).evaluate()
            >>> evaluation.metrics["novel"]["heads"], evaluation.audit, evaluation.ranks()
        """
        check_choice("candidates", candidates, CANDIDATES)
        if (candidates, exact) not in self._evaluations:
            ours = theirs = self._all_outcomes(candidates, exact)
            if self.baseline is not self:
                self.baseline.audits = self.audits
                theirs = self.baseline._all_outcomes(candidates, exact)
            fields = evaluation_fields(ours, theirs, self.audits)
            fields["exactly"] = partial(self.evaluate, candidates=candidates, exact=True)
            self._evaluations[candidates, exact] = Evaluation(self.method, self.split.kind, split=self.split, **fields)
        return self._evaluations[candidates, exact]

    def _all_outcomes(self, candidates: str, exact: bool) -> dict[EdgeType, Outcome]:
        return {
            r: self.outcomes(r, [candidates], exact=exact)[0] for r in track(self.split.edges, "Ranking test edges")
        }

    def outcomes(
        self,
        relation: EdgeType,
        candidates: Sequence[str],
        *,
        heads: bool = True,
        exact: bool = False,
        tested_on: Seen | None = None,
    ) -> list[Outcome]:
        """One for each choice of candidates. `tested_on` sets what the model learns from, in place of its own way."""
        tested = self._tested if (tested_on or self.tested_on) == Seen.VALIDATION else self.fitted
        return self._measured(tested, relation, candidates, heads=heads, exact=exact)

    def rehearse(self) -> Metrics:
        """The metrics of the model that a run would write if the test edges did not exist. It costs a refit.

        `evaluate` tests a method without the last refit, so only this shows whether calibration outlasts that.
        """
        written = self._refitted(Seen.VALIDATION, final=True)
        return summarise([self._measured(written, relation, ["all"], heads=True)[0] for relation in self.split.edges])

    def _measured(
        self, tested: MethodOnGraph, relation: EdgeType, candidates: Sequence[str], *, heads: bool, exact: bool = False
    ) -> list[Outcome]:
        question = replace(question_of(self.split, relation, self.audits[relation], heads=heads), exact=exact)
        choices = [self.split.candidates(relation, Seen.VALIDATION, choice) for choice in candidates]
        scorer = ready_for(self._oriented(tested, relation), choices[0], question.test)
        return measure(scorer, self._calibration(relation, scorer, Seen.VALIDATION), choices, question)

    def refit(self, *, candidates: str = "all") -> Predictor:
        """Measure the method, then learn from all known edges. The result predicts, and can be saved."""
        measured = self._evaluations.get((candidates, True)) or self.evaluate(candidates=candidates)
        figures: dict[str, Any] = {"metrics": measured.metrics, "baseline": measured.baseline}
        return replace(self.final(), candidates=candidates, audit=measured.audit, **figures)

    def final(self) -> Predictor:
        """The calibrated model of all known edges, without its metrics."""
        final = self._refitted(Seen.ALL)
        priors = self.baseline._calibrated(self.baseline._refitted(Seen.ALL))
        return self._predictor(final, self._calibrated(final), priors)

    def unmeasured(self) -> Predictor:
        """The model as it is, uncalibrated: what a run saves before it evaluates."""
        return self._predictor(self.fitted, dict.fromkeys(self.split.edges, Calibration()), {})

    def _predictor(self, fitted: MethodOnGraph, calibrations: Calibrations, priors: Calibrations) -> Predictor:
        settings = self.settings | {"trained_share": self.trained_share}
        return Predictor(self.split.without_other_edges(), self.method, settings, fitted, calibrations, priors)

    @cached_property
    def baseline(self) -> "Trained":
        """It is tested on all that any method may be, so it has seen no fewer edges than this one."""
        return self if self.method == "degree" else train(self.split, "degree")

    @cached_property
    def audits(self) -> dict[EdgeType, Audit]:
        return audit_split(self.split)

    @cached_property
    def _tested(self) -> MethodOnGraph:
        return self._refitted(Seen.VALIDATION)

    def _refitted(self, seen: Seen, *, final: bool = False) -> MethodOnGraph:
        task = replace(task_of(self.split, seen), final=final or seen == Seen.ALL)
        with gpu_errors_explained():
            return MethodOnGraph(self.fitted.method.refit(task), task.graph)

    def _calibrated(self, final: MethodOnGraph) -> Calibrations:
        return {
            r: self._calibration(r, self._oriented(final, r), Seen.ALL) for r in track(self.split.edges, "Calibrating")
        }

    def _calibration(self, relation: EdgeType, scorer: Scorer, seen: Seen) -> Calibration:
        calibrator = Calibrator(self.split, relation)
        if relation not in self._calibrations:
            self._calibrations[relation] = calibrator.fit(self._oriented(self.fitted, relation))
        fitted_to = self._oriented(self.fitted, relation) if calibrator.cold_end else None
        return calibrator.carry(self._calibrations[relation], fitted_to, scorer, seen)

    def _oriented(self, fitted: MethodOnGraph, relation: EdgeType) -> Scorer:
        return oriented(fitted.scorer(relation), self.split.arrays[relation].symmetric)
