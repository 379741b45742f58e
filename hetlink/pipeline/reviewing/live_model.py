"""A model of one relation, asked about the nodes of a snapshot, and with some of its edges taken away."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit

from hetlink.cypher.database import Database
from hetlink.cypher.fingerprint import fingerprint_of
from hetlink.cypher.stored import StoredGraph
from hetlink.embed.interface import MethodOnGraph
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.scorer import Reversed, Scorer
from hetlink.explain import list_habits
from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.findings import Estimate
from hetlink.explain.list_habits import ListHabits
from hetlink.graph.edges import mirrored
from hetlink.graph.folds import Folds, Seen, among, attributes_at, without
from hetlink.graph.lookup import ABSENT
from hetlink.graph.steps import Step
from hetlink.pipeline.predictor import Predictor
from hetlink.pipeline.reviewing.answerers import Answerer
from hetlink.pipeline.reviewing.snapshot import Snapshot
from hetlink.schema import EdgeType

LARGE_RELATION = 20_000  # edges. From here on, each change to the graph costs a model seconds

# The latest of each snapshot, with its run and relation.
_latest: WeakKeyDictionary[Snapshot, tuple[tuple[str, EdgeType], "LiveModel"]] = WeakKeyDictionary()


class LiveModel:
    """A list has an entry for each node of the other end's kind, in the snapshot's order."""

    def __init__(self, adjacency: Adjacency, predictor: Predictor, relation: EdgeType, is_stale: bool) -> None:
        self._adjacency, self._predictor, self.relation, self.is_stale = adjacency, predictor, relation, is_stale
        self.reads_graph = predictor.fitted.method.abilities.unseen_nodes
        self.is_large = adjacency.graph[relation].num_edges > LARGE_RELATION
        candidates = predictor.split.candidates(relation, Seen.ALL, predictor.candidates)
        self._candidates = {True: candidates, False: candidates.reversed()}  # by whether a source asks
        self._positions = cache(self._find_positions)
        self._uninformed = cache(partial(predictor.fitted.method.uninformed, predictor.fitted.graph, relation))
        self.habits = cache(self._find_habits)

    @cached_property
    def _scorers(self) -> tuple[Scorer, Scorer]:
        """The model's and the prior's. They take seconds to make, and a known edge is scored without them."""
        return _scorers_of(self._predictor, self.relation)

    def link(self, as_source: bool = True) -> Step:
        return Step(self.relation, True) if as_source else self._adjacency.backward(Step(self.relation, True))

    def knows(self, node: int) -> bool:
        """A model that does not read the graph lacks the nodes that were added after training."""
        return bool(self._position(node) != ABSENT)

    def caveats(self, *nodes: int) -> list[str]:
        """A note for each of these nodes of which the model reads nothing."""
        adjacency = self._adjacency
        return [
            f"The model reads no edge and no attribute of {adjacency.name(node)}, so its scores only follow popularity."
            for node in nodes
            if self._uninformed(adjacency.kind(node))[self._position(node)]
        ]

    def unknown_count(self, kind: str) -> int:
        return int((self._positions(kind) == ABSENT).sum())

    def log_odds(self, nodes: Sequence[int], as_source: bool) -> np.ndarray:
        """The lists of these nodes, known edges included. A node that the model lacks has minus infinity."""
        return self._lists(self._scorers[0], self._predictor.calibrations[self.relation], nodes, as_source)

    def priors(self, node: int, as_source: bool) -> np.ndarray:
        calibration = self._predictor.prior_calibrations[self.relation]
        return expit(self._lists(self._scorers[1], calibration, [node], as_source)[0])

    def is_candidate(self, node: int, as_source: bool) -> np.ndarray:
        """Neither in training nor now is the pair a known edge, and the model did not take it for a negative."""
        link, candidates = self.link(as_source), self._candidates[as_source]
        positions = self._positions(link.end)
        is_open = candidates.mask(np.array([self._position(node)]))[0, positions] & (positions != ABSENT)
        is_open[self._adjacency.neighbours(node, link) - self._adjacency.first[link.end]] = False
        return is_open

    def estimate(self, pair: Edge, hidden: Sequence[Edge] = ()) -> tuple[Estimate, float]:
        """The pair's score and prior on the graph without some edges, and its log-odds."""
        predictor = self._predictor
        scorers = _scorers_of(self._without(hidden), self.relation) if hidden else self._scorers
        source, target = (np.array([self._position(node)]) for node in (pair.start, pair.end))
        score, prior = (scorer.block(source, target)[0] for scorer in scorers)
        log_odds = float(predictor.calibrations[self.relation].log_odds(score)[0])
        prior_probability = float(predictor.prior_calibrations[self.relation].probability(prior)[0])
        return Estimate(float(expit(log_odds)), prior_probability), log_odds

    def _without(self, edges: Sequence[Edge]) -> Predictor:
        removed = defaultdict(list)
        for start, step, end in edges:
            removed[step.relation].append([self._position(start), self._position(end)][:: 1 if step.forward else -1])
        return without_edges(self._predictor, {relation: np.array(pairs).T for relation, pairs in removed.items()})

    def _lists(self, scorer: Scorer, calibration: Calibration, nodes: Sequence[int], as_source: bool) -> np.ndarray:
        positions = self._positions(self.link(as_source).end)
        askers, known = np.array([self._position(node) for node in nodes]), positions != ABSENT
        scores = (scorer if as_source else Reversed(scorer)).block(askers, positions[known])
        lists = np.full((len(nodes), len(positions)), -np.inf)
        lists[:, known] = [calibration.log_odds(row) for row in scores]
        return lists

    def _find_habits(self, as_source: bool) -> ListHabits:
        adjacency, link = self._adjacency, self.link(as_source)
        askers = np.flatnonzero(self._positions(link.start) != ABSENT) + adjacency.first[link.start]
        askers = np.random.default_rng(0).permutation(askers)[: list_habits.SAMPLED_LISTS].tolist()
        is_open = np.stack([self.is_candidate(node, as_source) for node in askers])
        lists = np.where(is_open, self.log_odds(askers, as_source), -np.inf)
        compared = lists[: list_habits.COMPARED_LISTS]
        best = np.concatenate([list_habits.best_candidates(row, list_habits.COMPARED_DEPTH) for row in compared])
        nearest_copies = np.full(lists.shape[1], ABSENT)
        nearest_copies[best] = adjacency.near_copies.of(link.end, best)[0][:, 0]
        noise = list_habits.score_noise(compared, nearest_copies)
        return ListHabits(noise, list_habits.top_shares(lists), int(is_open.any(axis=1).sum()))

    def _position(self, node: int) -> int:
        return int(self._positions(self._adjacency.kind(node))[self._adjacency.position(node)])

    def _find_positions(self, kind: str) -> np.ndarray:
        """Where each of the snapshot's nodes stands in the model, or ABSENT."""
        graph = self._predictor.split.arrays
        trained = graph[kind].identifier if kind in graph.node_types else []
        if trained == self._adjacency.graph[kind].identifier:
            return np.arange(len(trained))
        positions = {identifier: position for position, identifier in enumerate(trained)}
        return np.array([positions.get(node, ABSENT) for node in self._adjacency.graph[kind].identifier], dtype=int)


def _scorers_of(predictor: Predictor, relation: EdgeType) -> tuple[Scorer, Scorer]:
    return predictor.scorer(relation), predictor.prior_scorer(relation)


def without_edges(predictor: Predictor, removed: dict[EdgeType, np.ndarray]) -> Predictor:
    """The same weights on a graph that lacks these [2, n] pairs."""
    graph, known = copy.copy(predictor.fitted.graph), dict(predictor.split.edges)
    for relation in set(removed) & set(graph.edge_types):
        store, pairs = graph[relation], mirrored(removed[relation], graph[relation].symmetric)
        kept = np.flatnonzero(~among(store.edge_index, pairs))
        store.edge_index, store.attributes = (
            store.edge_index.take(kept, axis=1),
            attributes_at(store.get("attributes"), kept),
        )
        if relation in known:  # which the prior counts
            known[relation] = Folds(*(without(fold, pairs) for fold in vars(known[relation]).values()))
    split = replace(predictor.split, edges=known)
    return replace(predictor, split=split, fitted=MethodOnGraph(predictor.fitted.method, graph))


def live_model(db: Database, snapshot: Snapshot, answerer: Answerer) -> LiveModel:
    """A model that reads the graph is given the graph as it is now."""
    relation = answerer.relation.edge_type
    key = (answerer.run["id"], relation) if answerer.run else None
    if snapshot in _latest and _latest[snapshot][0] == key:
        return _latest[snapshot][1]
    predictor = answerer.open()
    if answerer.run:
        is_stale = answerer.run["stale"]
    else:
        origin = predictor.split.origin
        attributes = origin.node_attributes, origin.edge_attributes
        is_stale = fingerprint_of(StoredGraph(db, snapshot.record), origin.relations, *attributes) != origin.fingerprint
    if is_stale and predictor.fitted.method.abilities.unseen_nodes:
        predictor = predictor.on(db)
    model = LiveModel(snapshot.adjacency, predictor, relation, is_stale)
    if key:
        _latest[snapshot] = key, model
    return model
