"""Fitting the ensemble, with an effort that shrinks as a relation's pairs grow in number."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import torch

from hetlink.embed.ensemble.examples import FOLDS, Examples, folds, hide_and_sample
from hetlink.embed.ensemble.features import Feature, catalogue, products
from hetlink.embed.ensemble.graph import Graph
from hetlink.embed.ensemble.network import Network, train
from hetlink.embed.ensemble.scorer import EnsembleScorer
from hetlink.embed.ensemble.screening import screen
from hetlink.embed.task import Model, Task
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer
from hetlink.progress import track
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Budget:
    """Sampling stops at whichever limit it meets first."""

    folds: int
    edges: int
    work: float  # in stored entries of a sparse product


VALUE_WORK = 20  # to hold and sample one feature of one pair
# A feature is not offered if scoring all pairs takes more work than both of these.
MOST_WORK, MOST_PAIR_WORK = 2e9, 100
SCREENING = Budget(folds=FOLDS, edges=4_000, work=4e10)
TRAINING = Budget(folds=2 * FOLDS, edges=16_000, work=1.2e11)


@dataclass(frozen=True)
class Learned:
    """All that a refit keeps."""

    features: Sequence[Feature]
    network: Network
    usual_count: float


def fit(task: Task, *, seed: int, features: int = 0, members: int = 0, epochs: int = 5) -> Model:
    """With 0, the numbers of `features` and of networks (`members`) follow from the number of pairs."""
    for name, value in (("features", features), ("members", members)):
        if value < 0:
            raise InputError(f"{name} must be above 0, or 0 to suit the relation's size, not {value}.")
    learned = {}
    for relation, edges in task.train.items():
        graph = Graph(task, relation, edges.numpy(), usual_count=edges.shape[1] * (1 - 1 / FOLDS))
        if not graph.adjacency((relation, True)).nnz:
            raise InputError(f"{relation[1]} has no training edge between two different nodes to learn from.")
        learned[relation] = _learn(graph, seed, features, members, epochs)
    scorers = _Scorers(learned, task)
    if learned:
        scorers.build(graph)  # while its matrices are at hand
    return Model(scorers, refit=partial(_refit, learned))


def _refit(learned: Mapping[EdgeType, Learned], task: Task) -> Model:
    """The same networks over the features of a graph with more edges."""
    return Model(_Scorers(learned, task), refit=partial(_refit, learned))


class _Scorers(Mapping[EdgeType, Scorer]):
    """Each is built when it is asked for, and only the latest is kept: all 24 of Hetionet take gigabytes."""

    def __init__(self, learned: Mapping[EdgeType, Learned], task: Task) -> None:
        self._learned, self._task = learned, task
        self._latest: dict[EdgeType, Scorer] = {}

    def build(self, graph: Graph) -> None:
        kept = self._learned[graph.relation]
        self._latest.clear()
        self._latest[graph.relation] = EnsembleScorer.of(graph, kept.features, kept.network)

    def __getitem__(self, relation: EdgeType) -> Scorer:
        if relation not in self._latest:
            usual_count = self._learned[relation].usual_count
            self.build(Graph(self._task, relation, self._task.train[relation].numpy(), usual_count))
        return self._latest[relation]

    def __iter__(self) -> Iterator[EdgeType]:
        return iter(self._learned)

    def __len__(self) -> int:
        return len(self._learned)


def _learn(graph: Graph, seed: int, feature_count: int, members: int, epochs: int) -> Learned:
    rng = np.random.default_rng(seed)
    candidates = graph.task.candidates(graph.relation)
    pairs = math.prod(candidates.shape)
    room = (1e9 / (pairs * (1 + candidates.symmetric))) ** 0.25  # doubles for a sixteenth of the pairs
    feature_count = feature_count or max(round(20 * room**1.1), 12)
    features = catalogue(graph)
    work = products(graph.showing(graph.visible), features).work()  # a copy, whose matrices are then freed
    sweep_work = work * min(candidates.shape)
    kept = np.flatnonzero(sweep_work <= max(MOST_WORK, MOST_PAIR_WORK * pairs))

    def cross_fit(budget: Budget) -> Examples:
        budget = replace(budget, folds=math.ceil(budget.folds * min(room / 4, 1) ** 2))
        return _cross_fit(graph, [features[index] for index in kept], work[kept].sum(), budget, rng)

    if len(kept) > feature_count:
        kept = kept[screen(cross_fit(SCREENING), sweep_work[kept], feature_count)]
    members = members or min(max(round(room), 1), 8)
    network = train(cross_fit(TRAINING), members, epochs, torch.Generator().manual_seed(seed))
    return Learned([features[index] for index in kept], network, graph.usual_count)


def _cross_fit(
    graph: Graph, features: Sequence[Feature], work: float, budget: Budget, rng: np.random.Generator
) -> Examples:
    candidates = graph.task.candidates(graph.relation)
    sources = candidates.directed(graph.visible)[0]
    # A fold's expected sources with a hidden edge, and half as many again without.
    fold_sources = 1.5 * np.sum(1 - (1 - 1 / FOLDS) ** np.bincount(sources))
    source_work = work + VALUE_WORK * candidates.shape[1] * (len(features) + 8)  # the sampling is worth 8
    affordable = min(budget.edges / (len(sources) / FOLDS), budget.work / (fold_sources * source_work))
    count = min(max(round(affordable), 1), budget.folds)
    most_sources = max(round(fold_sources * affordable / count), 64)
    hidden = islice(folds(graph.visible.shape[1], rng), count)
    parts = [
        hide_and_sample(graph, features, mask, most_sources, rng) for mask in track(hidden, "Cross-fitting", count)
    ]
    return Examples.joined(parts)
