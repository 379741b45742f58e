"""Quality against training time. No clock runs during validation."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.timing import Row
from hetlink.embed.registry import find_method
from hetlink.embed.task import Task
from hetlink.embed.tensors import ArrayScorer, TensorScorer
from hetlink.errors import TrainingError
from hetlink.evaluate.ranking import rank_edges
from hetlink.graph.folds import Seen, Split
from hetlink.schema import EdgeType

WIDTH = 128  # real numbers for each node
EPOCHS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30, 45, 70, 100, 150, 230, 350)
CHECKS, CHECK_SPACING = 10, 1.4
NEARLY = 0.95

Scorers = Mapping[EdgeType, TensorScorer]
Curve = list[tuple[float, float]]  # seconds of training, and the MRR by then
Tick = Callable[[Scorers], None]


class _BudgetSpent(Exception):
    pass


@dataclass(frozen=True)
class Race:
    split: Split
    budget: float  # seconds

    def mrr(self, scorers: Scorers) -> float:
        """Filtered, with every validation edge counting the same, as PyKEEN reports it."""
        ranks = [
            rank_edges(
                ArrayScorer(scorers[r]),
                folds.validation,
                self.split.candidates(r, Seen.TRAINING).without(folds.test),
            )
            for r, folds in self.split.edges.items()
        ]
        return float(np.mean(1 / np.concatenate([of_relation.filtered for of_relation in ranks])))

    def watched(self, train: Callable[[Tick], None]) -> Curve:
        """Of one endless training that ticks after each step. Setting up and the first step are not timed."""
        curve: Curve = []
        checks = [self.budget / CHECK_SPACING**back for back in range(CHECKS)]
        trained, resumed = 0.0, None

        def tick(scorers: Scorers) -> None:
            nonlocal trained, resumed
            trained += time.perf_counter() - resumed if resumed else 0
            if trained >= checks[-1]:
                curve.append((trained, self.mrr(scorers)))
                checks[:] = [check for check in checks if check > trained]
            if not checks:
                raise _BudgetSpent
            resumed = time.perf_counter()

        with suppress(_BudgetSpent, TrainingError):  # one that diverges keeps its best so far
            train(tick)
        return curve

    def repeated(self, fit: Callable[[int], Scorers], most_epochs: int = EPOCHS[-1]) -> Curve:
        """Of whole fits of more and more epochs, setting up included, after one that loads compiled code."""
        fit(1)
        curve: Curve = []
        for epochs in EPOCHS:
            if epochs > most_epochs or curve and curve[-1][0] * CHECK_SPACING > self.budget:
                break
            start = time.perf_counter()
            scorers = fit(epochs)
            curve.append((time.perf_counter() - start, self.mrr(scorers)))
        return curve

    def hetlink(self, name: str) -> Curve:
        """With its defaults but for the width."""
        method, task = find_method(name), replace(Task.of(self.split.task()), validation={})

        def fit(epochs: int) -> Scorers:
            fitted = method(width=WIDTH, epochs=epochs).fit(task)
            return {relation: fitted.scorer(task.graph, relation) for relation in task.train}

        return self.repeated(fit, method.defaults.epochs)


def compare(theirs: Mapping[str, Curve], ours: Curve) -> Row:
    """How soon each side reaches the peer's best MRR, and nearly that, since a curve's last gains are slow."""
    points = [(mrr, name) for name, curve in theirs.items() for _, mrr in curve]
    mark, setting = max(points)
    every = [point for curve in theirs.values() for point in curve]

    def soonest(curve: Curve, share: float) -> float:
        return min((seconds for seconds, mrr in curve if mrr >= share * mark), default=np.inf)

    return {
        "peer's best setting": setting,
        "peer's MRR": mark,
        "peer s": soonest(every, 1),
        "hetlink s": soonest(ours, 1),
        "times as fast": soonest(every, 1) / soonest(ours, 1),
        f"to {NEARLY:.0%} of it": soonest(every, NEARLY) / soonest(ours, NEARLY),
        "hetlink's MRR": max(mrr for _, mrr in ours),
    }
