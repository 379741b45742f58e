"""Fitting the ensemble, with an effort that shrinks as a relation's pairs grow in number."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from hetlink.progress import track
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Budget:
    """Sampling stops at whichever limit it meets first."""

    folds: int
    edges: int
    values: float  # feature values computed


SCREENING = Budget(folds=FOLDS, edges=4_000, values=1e9)
TRAINING = Budget(folds=2 * FOLDS, edges=16_000, values=4e9)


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
    learned, scorers = {}, {}
    for relation, edges in task.train.items():
        graph = Graph(task, relation, edges.numpy(), usual_count=edges.shape[1] * (1 - 1 / FOLDS))
        if not graph.adjacency((relation, True)).nnz:
            raise InputError(f"{relation[1]} has no training edge between two different nodes to learn from.")
        learned[relation] = kept = _learn(graph, seed, features, members, epochs)
        scorers[relation] = EnsembleScorer.of(graph, kept.features, kept.network)
    return Model(scorers, refit=partial(_refit, learned))


def _refit(learned: Mapping[EdgeType, Learned], task: Task) -> Model:
    """The same networks over the features of a graph with more edges."""
    scorers = {}
    for relation, kept in learned.items():
        graph = Graph(task, relation, task.train[relation].numpy(), kept.usual_count)
        scorers[relation] = EnsembleScorer.of(graph, kept.features, kept.network)
    return Model(scorers, refit=partial(_refit, learned))


def _learn(graph: Graph, seed: int, feature_count: int, members: int, epochs: int) -> Learned:
    rng = np.random.default_rng(seed)
    candidates = graph.task.candidates(graph.relation)
    # 1 for a billion pairs, and twice as much for a sixteenth as many.
    room = (1e9 / (math.prod(candidates.shape) * (1 + candidates.symmetric))) ** 0.25
    feature_count = feature_count or max(round(20 * room**1.1), 12)
    features = catalogue(graph)
    if len(features) > feature_count:
        sample = _cross_fit(graph, features, SCREENING, rng)
        features = [features[index] for index in screen(sample, products(graph, features), feature_count)]
    examples = _cross_fit(graph, features, TRAINING, rng)
    members = members or min(max(round(room), 1), 8)
    network = train(examples, members, epochs, torch.Generator().manual_seed(seed))
    return Learned(features, network, graph.usual_count)


def _cross_fit(graph: Graph, features: Sequence[Feature], budget: Budget, rng: np.random.Generator) -> Examples:
    candidates = graph.task.candidates(graph.relation)
    sources = candidates.directed(graph.visible)[0]
    # A fold's expected sources with a hidden edge, and half as many again without.
    fold_sources = 1.5 * np.sum(1 - (1 - 1 / FOLDS) ** np.bincount(sources))
    affordable = min(
        budget.edges / (len(sources) / FOLDS),
        budget.values / (fold_sources * candidates.shape[1] * (len(features) + 8)),
    )
    count = min(max(round(affordable), 1), budget.folds)
    most_sources = max(round(fold_sources * affordable / count), 64)
    hidden = islice(folds(graph.visible.shape[1], rng), count)
    parts = [
        hide_and_sample(graph, features, mask, most_sources, rng) for mask in track(hidden, "Cross-fitting", count)
    ]
    return Examples.joined(parts)
