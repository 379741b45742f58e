"""Choosing a relation's features and training its networks, with an effort that shrinks as its pairs grow in number."""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch

from hetlink.embed.ensemble.catalogue import catalogue, degree_steps
from hetlink.embed.ensemble.examples import FOLDS, Examples, folds, hide_and_sample
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.learner import Network, train
from hetlink.embed.ensemble.screening import screen
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.evaluate.candidates import Candidates
from hetlink.progress import track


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


def learn(
    graph: VisibleGraph, candidates: Candidates, seed: int, feature_count: int, members: int, epochs: int
) -> tuple[Inputs, Network]:
    rng = np.random.default_rng(seed)
    pairs = math.prod(candidates.shape)
    effort = (1e9 / (pairs * (1 + candidates.symmetric))) ** 0.25  # doubles for a sixteenth of the pairs
    feature_count = feature_count or max(round(20 * effort**1.1), 12)
    offered = Inputs(tuple(catalogue(graph)), degree_steps(graph, False), degree_steps(graph, True))
    work = offered.products(graph.hiding({})).work()  # a copy, whose matrices are then freed
    sweep_work = work * min(candidates.shape)
    kept = np.flatnonzero(sweep_work <= max(MOST_WORK, MOST_PAIR_WORK * pairs))

    def inputs() -> Inputs:
        return replace(offered, features=tuple(offered.features[index] for index in kept))

    def cross_fit(budget: Budget) -> Examples:
        budget = replace(budget, folds=math.ceil(budget.folds * min(effort / 4, 1) ** 2))
        return _cross_fit(graph, candidates, inputs(), work[kept].sum(), budget, rng)

    if len(kept) > feature_count:
        kept = kept[screen(cross_fit(SCREENING), sweep_work[kept], feature_count)]
    members = members or min(max(round(effort), 1), 8)
    return inputs(), train(cross_fit(TRAINING), members, epochs, torch.Generator().manual_seed(seed))


def _cross_fit(
    graph: VisibleGraph, candidates: Candidates, inputs: Inputs, work: float, budget: Budget, rng: np.random.Generator
) -> Examples:
    sources = candidates.directed(candidates.known)[0]
    # A fold's expected sources with a hidden edge, and half as many again without.
    fold_sources = 1.5 * np.sum(1 - (1 - 1 / FOLDS) ** np.bincount(sources))
    source_work = work + VALUE_WORK * candidates.shape[1] * (len(inputs.features) + 8)  # the sampling is worth 8
    affordable = min(budget.edges / (len(sources) / FOLDS), budget.work / (fold_sources * source_work))
    count = min(max(round(affordable), 1), budget.folds)
    most_sources = max(round(fold_sources * affordable / count), 64)
    hidden = track(islice(folds(candidates.known.shape[1], rng), count), "Cross-fitting", count)
    return Examples.joined([hide_and_sample(graph, candidates, inputs, mask, most_sources, rng) for mask in hidden])
