"""The trainer of every model that scores an edge from two node vectors and its relation's weights."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from hetlink.embed.parameters import RunningAverage, parameter, random_vectors
from hetlink.embed.presets import BaseSettings
from hetlink.embed.scorers import VectorScorer
from hetlink.embed.similarity import Similarity
from hetlink.embed.softmax import CandidateSampler, EdgeGroups, softmax_loss
from hetlink.embed.stopping import check_finite, run_epochs
from hetlink.embed.task import Model, Task, training_device
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType

STEPS_PER_EPOCH = 4  # by default. A step updates all nodes, so a fixed number keeps the cost linear
SMALLEST_PART = 4096  # a relation with no more edges than this is seen whole in every step
FEWEST_CANDIDATES = 128
PREDICTED_WEIGHT = 4  # how many times more a relation to predict weighs

Query = Callable[[Tensor, Tensor], Tensor]  # (node vectors, a relation's weights) -> vectors


def cubes(vectors: Tensor) -> Tensor:
    """The N3 penalty of each vector."""
    return vectors.abs().pow(3).sum(-1)


@dataclass(frozen=True)
class Settings(BaseSettings):
    learning_rate: float = 0.1
    batch_size: int | None = None  # edges in a step
    regularisation: float = 0.05
    negatives: int = 32  # candidates for each edge of a source of mean degree
    balance: float = 0.75  # at 0 every edge weighs the same in the loss, and at 1 every relation

    def __post_init__(self) -> None:
        self.check_positive("negatives")
        self.check_between("regularisation", 0, math.inf)
        self.check_between("balance", 0, 1)


@dataclass(frozen=True)
class ScoreFunction:
    """score(s, r, t) = similarity(forward(s, r), t) = similarity(backward(t, r), s)."""

    forward: Query
    backward: Query
    initial_relation: Callable[[int], Tensor]  # from the width
    similarity: Similarity = "dot"
    penalty: Callable[[Tensor], Tensor] = cubes
    penalise_relations: bool = True
    scores_free: bool = False  # a relation that the graph lacks is scored with `initial_relation`
    paired: bool = False  # a vector is two halves
    initial_norm: float = 1.0
    relation_pace: float = 0.1  # its share of the learning rate. A step in a relation moves all its scores at once
    optimiser: Callable[..., torch.optim.Optimizer] = partial(torch.optim.Adam, betas=(0.9, 0.99), fused=True)

    def train(self, task: Task, settings: Settings) -> Model:
        """Fit all relations of the task's graph, from both ends."""
        if self.paired and settings.width % 2:
            raise InputError(f"This method's vectors have two halves, so width must be even, not {settings.width}.")
        training = _Training(task, self, settings)
        return run_epochs(task, settings, training.epoch, training.snapshot, self.train)


def rows(table: Tensor, nodes: Tensor) -> Tensor:
    return embedding(nodes, table, sparse=True)


@dataclass(frozen=True)
class _Direction:
    """A relation, asked from one of its ends."""

    relation: EdgeType
    asking: str
    answering: str
    query: Query
    parts: Iterator[EdgeGroups]
    sampler: CandidateSampler
    weight: float  # of each edge


class _Training:
    def __init__(self, task: Task, function: ScoreFunction, settings: Settings) -> None:
        self.task, self.function, self.settings = task, function, settings
        self.rng = np.random.default_rng(settings.seed)
        graph = task.graph
        self.nodes = {
            kind: parameter(random_vectors(graph[kind].num_nodes, settings.width, function.initial_norm, self.rng))
            for kind in graph.node_types
        }
        self.relations = {
            relation: parameter(function.initial_relation(settings.width))
            for relation in graph.edge_types
            if graph[relation].num_edges
        }
        self.steps = math.ceil(graph.num_edges / settings.batch_size) if settings.batch_size else STEPS_PER_EPOCH
        self.directions = [direction for relation in self.relations for direction in self._directions(relation)]
        tensors: dict[str | EdgeType, Tensor] = dict([*self.nodes.items(), *self.relations.items()])
        paced = {"params": [*self.relations.values()], "lr": settings.learning_rate * function.relation_pace}
        self.optimiser = function.optimiser([{"params": [*self.nodes.values()]}, paced], lr=settings.learning_rate)
        self.average = RunningAverage(tensors)

    def _directions(self, relation: EdgeType) -> Iterator[_Direction]:
        store = self.task.graph[relation]
        edges = store.edge_index.to(training_device())
        if store.symmetric:
            edges = torch.cat([edges, edges.flip(0)], dim=1)
        count = edges.shape[1]
        weight = count ** (1 - self.settings.balance) * (PREDICTED_WEIGHT if relation in self.task.train else 1)
        source, _, target = relation
        for asking, answering, query, ends in (
            (source, target, self.function.forward, edges),
            (target, source, self.function.backward, edges.flip(0)),
        ):
            parts = _split_by_source(ends, min(self.steps, math.ceil(count / SMALLEST_PART)), self.rng)
            mean_degree = count / sum(len(part.sources) for part in parts)
            size = max(FEWEST_CANDIDATES, round(self.settings.negatives * mean_degree))
            sampler = CandidateSampler(ends[1], len(self.nodes[answering]), size)
            yield _Direction(relation, asking, answering, query, cycle(parts), sampler, weight * len(parts) / count)

    def epoch(self) -> None:
        for _ in range(self.steps):
            self.optimiser.zero_grad(set_to_none=False)
            for direction in self.directions:
                check_finite(self._loss(direction)).backward()
            self.optimiser.step()
        self.average.update()

    def _loss(self, direction: _Direction) -> Tensor:
        groups = next(direction.parts)
        asking = rows(self.nodes[direction.asking], groups.sources)
        weights = self.relations[direction.relation]
        loss = softmax_loss(
            groups,
            direction.query(asking, weights),
            partial(rows, self.nodes[direction.answering]),
            direction.sampler,
            self.rng,
            similarity=self.function.similarity,
            same_kind=direction.asking == direction.answering,
        )
        if self.settings.regularisation:
            # An edge's other end pays when the relation is asked from there.
            penalty = 2 * groups.degrees @ self.function.penalty(asking) / len(groups.rows)
            if self.function.penalise_relations:
                penalty = penalty + self.function.penalty(weights).mean()
            loss = loss + self.settings.regularisation * penalty
        return loss * (direction.weight * len(groups.rows))

    def snapshot(self) -> Model:
        trained = self.average.values
        scorers: dict[EdgeType, Scorer] = {}
        for relation in self.task.train:
            if relation in trained or self.function.scores_free:
                weights = trained.get(relation, self.function.initial_relation(self.settings.width))
                queries = self.function.forward(trained[relation[0]], weights)
                scorers[relation] = VectorScorer(queries, trained[relation[2]], self.function.similarity)
        return Model(scorers, {kind: trained[kind] for kind in self.nodes})


def _split_by_source(edges: Tensor, count: int, rng: np.random.Generator) -> list[EdgeGroups]:
    """At most `count` random parts, each with all the edges of its sources."""
    whole = EdgeGroups.of(edges := edges[:, edges[0].argsort(stable=True)])
    count = min(count, len(whole.sources))
    part_of_edge = torch.from_numpy(rng.permutation(len(whole.sources)) % count).to(edges.device)[whole.rows]
    return [EdgeGroups.of(edges[:, part_of_edge == part]) for part in range(count)]
