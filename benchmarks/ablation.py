"""What each family of the ensemble's features adds, on validation edges. No test edge is read."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import hetlink
from benchmarks import protocols, validation
from benchmarks.timing import Results, Row
from hetlink.embed.array_task import ArrayTask
from hetlink.embed.attributes import NodeAttributes
from hetlink.embed.degree import Degree
from hetlink.embed.ensemble.catalogue import catalogue
from hetlink.embed.ensemble.families import Feature
from hetlink.embed.ensemble.inference import EnsembleScorer
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.learner import train
from hetlink.embed.ensemble.recency import Trend
from hetlink.embed.ensemble.selection import CrossFitting, Effort, select
from hetlink.embed.ensemble.stacking import EnsembleConfig, KnownPairs
from hetlink.embed.ensemble.visible import SharedCache, VisibleGraph
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType

MEMBERS = 2

WITHOUT: dict[str, Callable[[Feature], bool]] = {
    "paths": lambda feature: feature.family == "path",
    "votes": lambda feature: feature.family == "votes",
    "rules": lambda feature: feature.family == "rules",
    "pair votes": lambda feature: feature.family == "pair votes",
    "ridge": lambda feature: feature.family == "ridge",
    "EASE": lambda feature: feature.family == "ease",
    "low rank": lambda feature: feature.family == "low rank",
    "attributes": lambda feature: bool(Inputs((feature,), (), ()).attributes()),
}


def measure(results: Results) -> None:
    data = protocols.data_folder()
    with hetlink.connect() as db:
        for name in validation.SETS:
            results.record(name, partial(_row, db, data, name))


def _row(db: hetlink.Database, data: Path, name: str) -> Row:
    graph, relations, options, seeds = validation.SETS[name]
    ranks = defaultdict(list)
    for seed in range(seeds):
        task = hetlink.split(db, protocols.load(db, data, graph), relations, seed=seed, **options).task()
        for relation in task.train:
            for column, scorer in _scorers(task, relation, seed):
                ranks[column].extend(validation.ranks(task, relation, scorer))
    cells = {column: validation.figures(np.array(found)) for column, found in ranks.items()}
    return {"edges": len(ranks["all"])} | {column: cells.get(column, "–") for column in ("all", *WITHOUT, "degree")}


def _scorers(task: ArrayTask, relation: EdgeType, seed: int) -> Iterator[tuple[str, Scorer]]:
    """Features are chosen and examples are drawn once. Each scorer's networks learn with one family set to zero."""
    rng, attributes = np.random.default_rng(seed), NodeAttributes.of(task.graph, task.features)
    usual_count = KnownPairs.of(task, relation).usual_count
    graph = VisibleGraph(task.graph, relation, task.free, usual_count, SharedCache(), attributes)
    effort = Effort.for_relation(graph, features=0, members=MEMBERS)
    offered, _ = catalogue(graph, task.parallel_edges_hidden, rng)
    cross_fitting = CrossFitting(graph, task, effort, rng)
    inputs, _ = select(offered, cross_fitting, effort.features)
    example_sets = cross_fitting.training_sets(inputs)
    for column, is_removed in ({"all": lambda _: False} | WITHOUT).items():
        removed = np.array([is_removed(feature) for feature in inputs.features])
        if column == "all" or removed.any():
            rest = [replace(examples, values=examples.values * ~removed[:, None]) for examples in example_sets]
            network = train(rest, MEMBERS, EnsembleConfig().epochs, np.random.default_rng(seed))
            yield column, EnsembleScorer.of(graph, inputs, network, Trend())
    yield "degree", Degree().fit(task).scorer(task.graph, relation)
