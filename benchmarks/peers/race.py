"""Quality against the CPU time of training. No clock runs during validation."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmarks.timing import Row
from hetlink.embed.degree import Degree
from hetlink.embed.registry import find_method
from hetlink.embed.task import Task
from hetlink.embed.tensors import ArrayScorer, TensorScorer
from hetlink.errors import TrainingError
from hetlink.evaluate.ranking import rank_edges
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.folds import Seen, Split
from hetlink.schema import EdgeType

WIDTH = 128  # real numbers for each node
EPOCHS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 30, 45, 70)
FIRST_CHECK, CHECK_SPACING = 0.5, 1.15  # seconds, and the factor from each check to the next
# A peer has stopped improving once its MRR has not gained 1% in the last third of its time, nor in the last 30 s.
LEAST_GAIN, PATIENCE_SHARE, PATIENCE_SECONDS = 0.01, 1 / 3, 30
PATIENCE_BELOW_BASELINE = 60  # seconds. A curve may rest near the degree baseline before it learns more
NEARLY = 0.95

Scorers = Mapping[EdgeType, TensorScorer]
Curve = list[tuple[float, float]]  # seconds of training, and the MRR by then
Tick = Callable[[Scorers], None]
Trainings = dict[str, dict[str, Callable[[], Curve]]]  # a peer's, by method and setting


class _Finished(Exception):
    pass


@dataclass(frozen=True)
class Race:
    split: Split
    limit: float = math.inf  # seconds, for a peer that keeps improving

    def mrr(self, scorers: Scorers) -> float:
        return self._array_mrr({relation: ArrayScorer(scorer) for relation, scorer in scorers.items()})

    @cached_property
    def baseline_mrr(self) -> float:
        task = self.split.task()
        degree = Degree().fit(task)
        return self._array_mrr({relation: degree.scorer(task.graph, relation) for relation in task.train})

    def _array_mrr(self, scorers: Mapping[EdgeType, Scorer]) -> float:
        """Filtered, with every validation edge counting the same, as PyKEEN reports it."""
        ranks = [
            rank_edges(scorers[r], folds.validation, self.split.candidates(r, Seen.TRAINING).without(folds.test))
            for r, folds in self.split.edges.items()
        ]
        return float(np.mean(1 / np.concatenate([of_relation.filtered for of_relation in ranks])))

    def watched(self, train: Callable[[Tick], None]) -> Curve:
        """Of one endless training that ticks after each step. Setting up and the first step are not timed."""
        curve: Curve = []
        trained, next_check, resumed = 0.0, FIRST_CHECK, None

        def tick(scorers: Scorers) -> None:
            nonlocal trained, next_check, resumed
            trained += time.process_time() - resumed if resumed else 0
            if trained >= min(next_check, self.limit):
                curve.append((trained, self.mrr(scorers)))
                next_check = trained * CHECK_SPACING
                if trained >= self.limit or has_stopped_improving(curve, self.baseline_mrr):
                    raise _Finished
            resumed = time.process_time()

        with suppress(_Finished, TrainingError):  # one that diverges keeps its best so far
            train(tick)
        return curve

    def repeated(self, fit: Callable[[int], Scorers], most_epochs: int, enough: float = math.inf) -> Curve:
        """Of whole fits, setting up included, of more and more epochs until the MRR is `enough`."""
        fit(1)  # loads compiled code
        curve: Curve = []
        for epochs in (count for count in EPOCHS if count <= most_epochs):
            start = time.process_time()
            scorers = fit(epochs)
            curve.append((time.process_time() - start, self.mrr(scorers)))
            if curve[-1][1] >= enough or curve[-1][0] >= self.limit:
                break
        return curve

    def hetlink(self, name: str, mark: float) -> Curve:
        """Fits with nothing to validate, until one reaches the mark."""
        task = replace(Task.of(self.split.task()), validation={})
        most_epochs = find_method(name).defaults.epochs
        return self.repeated(lambda epochs: self._fit(name, task, epochs=epochs), most_epochs, mark)

    def final_mrr(self, name: str) -> float:
        """Of the fit that a user gets, which stops by its own rule."""
        return self.mrr(self._fit(name, Task.of(self.split.task())))

    def _fit(self, name: str, task: Task, **hyperparameters: int) -> Scorers:
        """With hetlink's defaults but for the width."""
        fitted = find_method(name)(seed=self.split.seed, device="cpu", width=WIDTH, **hyperparameters).fit(task)
        return {relation: fitted.scorer(task.graph, relation) for relation in task.train}


def has_stopped_improving(curve: Curve, baseline_mrr: float) -> bool:
    gained_at, level = curve[0]
    for seconds, mrr in curve:
        if mrr > level * (1 + LEAST_GAIN):
            gained_at, level = seconds, mrr
    trained = curve[-1][0]
    patience = PATIENCE_SECONDS if best_mrr([curve]) > baseline_mrr else PATIENCE_BELOW_BASELINE
    return trained - gained_at >= max(PATIENCE_SHARE * trained, patience)


class Heat(NamedTuple):
    """One seed of one method's race."""

    theirs: list[Curve]  # one for each of the peer's settings
    ours: Curve  # empty if the peer has not learned
    our_final_mrr: float
    baseline_mrr: float

    @property
    def has_learned(self) -> bool:
        """Whether the peer passed the degree baseline."""
        return best_mrr(self.theirs) > self.baseline_mrr


def best_mrr(curves: Sequence[Curve]) -> float:
    return max(mrr for curve in curves for _, mrr in curve)


def compare(heats: Sequence[Heat]) -> Row:
    """Medians over the seeds. A ratio to a mark below the degree baseline would say nothing, so there is none."""
    marks = np.array([best_mrr(heat.theirs) for heat in heats])
    baselines = np.array([heat.baseline_mrr for heat in heats])
    best_curves = [max(heat.theirs, key=lambda curve: best_mrr([curve])) for heat in heats]

    def seconds_to(share: float) -> tuple[np.ndarray, np.ndarray]:
        theirs = [_soonest(heat.theirs, share * mark) for heat, mark in zip(heats, marks, strict=True)]
        ours = [_soonest([heat.ours], share * mark) for heat, mark in zip(heats, marks, strict=True)]
        return np.array(theirs), np.array(ours)

    theirs, ours = seconds_to(1)
    row: Row = {
        "seeds": len(heats),
        "stopped improving": sum(map(has_stopped_improving, best_curves, baselines)),
        "passed degree": sum(heat.has_learned for heat in heats),
        "peer trained s": np.median([curve[-1][0] for curve in best_curves]),
        "degree MRR": np.median(baselines),
        "peer's MRR": np.median(marks),
        "hetlink's MRR": np.median([heat.our_final_mrr for heat in heats]),
        "peer s": np.median(theirs),
    }
    ratios = {
        "hetlink s": np.median(ours),
        "times as fast": np.median(theirs / ours),
        # A curve's last gains are slow, which inflates a ratio.
        f"to {NEARLY:.0%} of it": np.median(np.divide(*seconds_to(NEARLY))),
    }
    each = (f"{ratio:.1f}" if heat.has_learned else "none" for heat, ratio in zip(heats, theirs / ours, strict=True))
    shown = ratios if all(heat.has_learned for heat in heats) else dict.fromkeys(ratios, "")
    return row | shown | {"each seed": ", ".join(each)}


def _soonest(curves: Sequence[Curve], level: float) -> float:
    return min((seconds for curve in curves for seconds, mrr in curve if mrr >= level), default=math.inf)
