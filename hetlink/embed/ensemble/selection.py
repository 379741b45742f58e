"""Chooses a relation's features, and draws the examples that its networks learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.ensemble.catalogue import LeftOut
from hetlink.embed.ensemble.examples import Examples, sample_examples
from hetlink.embed.ensemble.factors import damped
from hetlink.embed.ensemble.families import building_flops
from hetlink.embed.ensemble.hiding import FOLDS, Fold, draw_folds
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.recency import Hidden, cuts_by_date
from hetlink.embed.ensemble.screening import screen
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.progress import track

# Evaluation scores whole rows, so more pairs get less each. Sizes between two rows are interpolated.
EFFORTS = (
    # pairs, features, networks, folds
    (2e5, 200, 8, 20),
    (4e6, 90, 4, 20),
    (6e7, 43, 2, 5),
    (1e9, 20, 1, 2),
    (6e9, 12, 1, 1),
)

# Work is counted in stored entries of a sparse product, of which a core does about ten billion a second.
# A feature is too costly if, for all pairs, it takes more than each of these:
MOST_WORK = 2e9
MOST_WORK_PER_PAIR = 100
MOST_PASSES = 4  # over the relation's own edges for each node, so that a dense relation keeps its features
VALUE_WORK = 20  # to hold one feature of one pair
SAMPLING_WORK = 160  # to decide whether one pair becomes an example
FLOPS_PER_WORK = 8  # of a dense product
FEWEST_LISTS = 64  # in a fold

# Whatever they gain, the closed forms of a fold may take this much to build, and this much for each edge of the graph.
ALLOWANCE, ALLOWANCE_PER_EDGE = 2e9, 1e4


@dataclass(frozen=True)
class Effort:
    features: int
    members: int
    folds: int

    @classmethod
    def for_relation(cls, graph: VisibleGraph, *, features: int, members: int) -> "Effort":
        """`features` and `members` are the user's, or 0 to suit the relation's size."""
        pairs = math.prod(graph.shape) * (2 if graph.symmetric else 1)  # which is scored from both ends
        sizes, *columns = np.log(EFFORTS).T
        usual = cls(*(round(math.exp(np.interp(math.log(pairs), sizes, column))) for column in columns))
        return cls(features or usual.features, members or usual.members, usual.folds)


@dataclass(frozen=True)
class Budget:
    """Sampling stops at whichever limit it meets first."""

    share_of_folds: float
    edges: int
    work: float
    work_per_edge: float  # of the graph, on top of that
    most_work: float


SCREENING = Budget(share_of_folds=0.5, edges=4_000, work=1e10, work_per_edge=2e4, most_work=4e10)
TRAINING = Budget(share_of_folds=1, edges=16_000, work=2e10, work_per_edge=4e4, most_work=1.2e11)


class CrossFitting:
    """Draws examples from one fold after another, as many as a budget allows."""

    def __init__(
        self,
        graph: VisibleGraph,
        task: ArrayTask,
        effort: Effort,
        rng: np.random.Generator,
        cuts: Sequence[Hidden] = (),
    ) -> None:
        self._graph, self._task, self._effort, self._rng = graph, task, effort, rng
        self._candidates = task.candidates(graph.relation)
        self._folds = draw_folds(graph, task, rng, cuts)
        self._upcoming: list[Fold] = []
        self.screened: list[Examples] = []  # with the features that were kept. They are learned from too

    def next_fold(self) -> Fold:
        """It stays the next, so the matrices that are made to learn their cost are not wasted."""
        self._upcoming = self._upcoming or [next(self._folds)]
        return self._upcoming[0]

    def training_sets(self, inputs: Inputs) -> list[Examples]:
        """From random folds and, in a time split, from the latest edges. Those need not be like the next ones."""
        sets = [Examples.joined([*self.screened, self.examples(inputs, TRAINING)])]
        if cuts := cuts_by_date(self._graph, self._task.dated_by):
            sets.append(CrossFitting(self._graph, self._task, self._effort, self._rng, cuts).examples(inputs, TRAINING))
        return sets

    def examples(self, inputs: Inputs, budget: Budget) -> Examples:
        candidates = self._candidates.reversed() if self.next_fold().from_target else self._candidates
        askers = candidates.directed(candidates.known)[0]
        # A fold's expected nodes with a hidden edge, and half as many again without.
        fold_lists = 1.5 * np.sum(1 - (1 - 1 / FOLDS) ** np.bincount(askers))
        list_work = inputs.products(self.next_fold().graph).work().sum()
        list_work += candidates.shape[1] * (VALUE_WORK * len(inputs.features) + SAMPLING_WORK)
        fold_work = fold_lists * list_work + _building_work(inputs, self.next_fold().graph).sum()
        work = min(budget.work + budget.work_per_edge * self._graph.data.num_edges, budget.most_work)
        affordable_folds = min(budget.edges / (len(askers) / FOLDS), work / fold_work)
        count = min(max(round(affordable_folds), 1), math.ceil(self._effort.folds * budget.share_of_folds))
        most_lists = max(round(fold_lists * affordable_folds / count), FEWEST_LISTS)
        parts = []
        for _ in track(range(count), "Cross-fitting"):
            parts.append(sample_examples(self.next_fold(), self._candidates, inputs, most_lists, self._rng))
            if most_lists > fold_lists / 2:  # else the next examples can come from the same matrices
                self._upcoming.clear()
        return Examples.joined(parts)


def select(offered: Inputs, cross_fitting: CrossFitting, count: int) -> tuple[Inputs, LeftOut]:
    """At most `count` features: of those that can be afforded, the ones that gain most for their cost."""
    graph = cross_fitting.next_fold().graph
    pairs = math.prod(graph.shape)
    work = offered.products(graph).work() * min(graph.shape)  # pairs are scored from the end with fewer nodes
    own_work = damped(graph, graph.relation).cost * min(graph.shape)
    most_work = max(MOST_WORK, MOST_WORK_PER_PAIR * pairs, MOST_PASSES * own_work)
    building, allowance = _building_work(offered, graph), ALLOWANCE + ALLOWANCE_PER_EDGE * graph.data.num_edges
    best = affordable = np.flatnonzero(work <= most_work)
    if len(affordable) > count or building[affordable].sum() > allowance:
        examples = cross_fitting.examples(offered.keeping(affordable), SCREENING)
        kept = np.array(screen(examples, work[affordable], building[affordable], count, allowance), dtype=int)
        best, cross_fitting.screened = affordable[kept], [examples.keeping(kept)]
    left_out: LeftOut = {
        "too costly to score every pair": offered.keeping(np.flatnonzero(work > most_work)).names(),
        "less gain for their cost": offered.keeping(np.setdiff1d(affordable, best)).names(),
    }
    return offered.keeping(best), left_out


def _building_work(inputs: Inputs, graph: VisibleGraph) -> np.ndarray:
    return np.array([building_flops(feature, graph) for feature in inputs.features]) / FLOPS_PER_WORK
