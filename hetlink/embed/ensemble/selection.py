"""Chooses a relation's features, and draws the examples that its networks learn from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from hetlink.embed.ensemble.catalogue import LeftOut, catalogue
from hetlink.embed.ensemble.examples import Examples, sample_examples
from hetlink.embed.ensemble.factors import damped
from hetlink.embed.ensemble.hiding import FOLDS, Fold, draw_folds
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.screening import screen
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.embed.task import Task
from hetlink.evaluate.candidates import Candidates
from hetlink.progress import track

# Every pair is scored, so more pairs get less each. Sizes between two rows are interpolated.
EFFORTS = (
    # pairs, features, networks, folds
    (2e5, 200, 8, 20),
    (4e6, 90, 4, 20),
    (6e7, 43, 2, 5),
    (1e9, 20, 1, 2),
    (6e9, 12, 1, 1),
)

# Work is counted in stored entries of a sparse product.
# A feature is too costly if, for all pairs, it takes more than each of these:
MOST_WORK = 2e9
MOST_WORK_PER_PAIR = 100
MOST_PASSES = 4  # over the relation's own edges for each node, so that a dense relation keeps its features
VALUE_WORK = 20  # to hold one feature of one pair
SAMPLING_WORK = 160  # to decide whether one pair becomes an example
FEWEST_SOURCES = 64  # in a fold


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


SCREENING = Budget(share_of_folds=0.5, edges=4_000, work=4e10)
TRAINING = Budget(share_of_folds=1, edges=16_000, work=1.2e11)


def select(
    graph: VisibleGraph, task: Task, effort: Effort, rng: np.random.Generator
) -> tuple[Inputs, Examples, LeftOut]:
    candidates = task.candidates(graph.relation)
    inputs, left_out = catalogue(graph, task.parallel_edges_hidden, rng)
    folds = draw_folds(graph, rng)
    first = next(folds)
    node_work = inputs.products(first.graph).work()
    sweep_work = node_work * min(graph.shape)
    own_work = damped(first.graph, graph.relation).cost * min(graph.shape)
    most_work = max(MOST_WORK, MOST_WORK_PER_PAIR * math.prod(graph.shape), MOST_PASSES * own_work)
    kept = np.flatnonzero(sweep_work <= most_work)
    left_out["too costly to score every pair"] = _names(inputs, np.flatnonzero(sweep_work > most_work))
    folds = chain(iter([first]), folds)
    del first  # its matrices are large

    def cross_fit(budget: Budget) -> Examples:
        return _cross_fit(folds, candidates, _keeping(inputs, kept), node_work[kept].sum(), effort, budget, rng)

    if len(kept) > effort.features:
        best = kept[screen(cross_fit(SCREENING), sweep_work[kept], effort.features)]
        left_out["less gain for their cost"], kept = _names(inputs, np.setdiff1d(kept, best)), best
    return _keeping(inputs, kept), cross_fit(TRAINING), left_out


def _keeping(inputs: Inputs, places: np.ndarray) -> Inputs:
    return replace(inputs, features=tuple(inputs.features[place] for place in places))


def _names(inputs: Inputs, places: np.ndarray) -> list[str]:
    return [str(inputs.features[place]) for place in places]


def _cross_fit(
    folds: Iterator[Fold],
    candidates: Candidates,
    inputs: Inputs,
    node_work: float,
    effort: Effort,
    budget: Budget,
    rng: np.random.Generator,
) -> Examples:
    sources = candidates.directed(candidates.known)[0]
    # A fold's expected sources with a hidden edge, and half as many again without.
    fold_sources = 1.5 * np.sum(1 - (1 - 1 / FOLDS) ** np.bincount(sources))
    source_work = node_work + candidates.shape[1] * (VALUE_WORK * len(inputs.features) + SAMPLING_WORK)
    affordable_folds = min(budget.edges / (len(sources) / FOLDS), budget.work / (fold_sources * source_work))
    count = min(max(round(affordable_folds), 1), math.ceil(effort.folds * budget.share_of_folds))
    most_sources = max(round(fold_sources * affordable_folds / count), FEWEST_SOURCES)
    drawn = track(islice(folds, count), "Cross-fitting", count)
    return Examples.joined([sample_examples(fold, candidates, inputs, most_sources, rng) for fold in drawn])
