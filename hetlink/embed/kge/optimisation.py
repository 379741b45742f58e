"""Trains a knowledge graph embedding on all relations of a graph, asking each from both ends."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from hetlink.embed.averaging import TensorAverage
from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.softmax import CandidateSampler, EdgeGroups, softmax_loss
from hetlink.embed.state_dicts import StateDict, flatten
from hetlink.embed.stopping import check_finite
from hetlink.embed.task import Task
from hetlink.graph.edges import mirrored
from hetlink.schema import EdgeType

if TYPE_CHECKING:
    from hetlink.embed.kge.base import KGE

STEPS_PER_EPOCH = 4  # by default. A step updates all nodes, so a fixed number keeps the cost linear
SMALLEST_BATCH = 4096  # a relation with no more edges than this is seen whole in every step
FEWEST_CANDIDATES = 128
PREDICTED_WEIGHT = 4  # how many times more a relation to predict weighs
# Training takes about a hundred steps, so Adam's memory of squares must be shorter than its default.
ADAM_BETAS = (0.9, 0.99)
ADAM_BETAS_FROM_DEGREES = (0.6, 0.99)  # more momentum would overshoot, and lose that start


@dataclass(frozen=True)
class _Direction:
    """A relation, asked from one of its ends: nodes of `query_kind` rank the candidates of `answer_kind`."""

    relation: EdgeType
    from_source: bool
    query_kind: str
    answer_kind: str
    batches: Iterator[EdgeGroups]
    sampler: CandidateSampler
    edge_weight: float


class Trainer:
    def __init__(self, model: "KGE[Any]", task: Task) -> None:
        self.model, self.task, self.config = model, task, model.config
        self.rng = np.random.default_rng(self.config.seed)
        graph, width = task.graph, self.config.width
        nodes = {
            kind: random_vectors(graph[kind].num_nodes, width, model.initial_norm, self.rng)
            for kind in graph.node_types
        }
        betas = ADAM_BETAS_FROM_DEGREES if self._start_from_degrees(nodes) else ADAM_BETAS
        self.nodes = {kind: self._trainable(vectors) for kind, vectors in nodes.items()}
        with_edges = [relation for relation in graph.edge_types if graph[relation].num_edges]
        self.relations = {relation: self._trainable(model.initial_relation(self.rng)) for relation in with_edges}
        self.shared = [self._trainable(weights) for weights in model.initial_shared(self.rng)]
        unseen = [r for r in task.train if r not in self.relations] if model.abilities.free_setting else []
        self.untrained = {relation: model.initial_relation(self.rng) for relation in unseen}

        self.steps = math.ceil(graph.num_edges / self.config.batch_size) if self.config.batch_size else STEPS_PER_EPOCH
        self.directions = [direction for relation in self.relations for direction in self._directions(relation)]
        relation_rate = self.config.learning_rate * model.relation_rate
        self.optimiser = model.optimiser(
            [
                {"params": [*self.nodes.values()], "betas": betas},
                {"params": [*self.relations.values(), *self.shared], "betas": betas, "lr": relation_rate},
            ]
        )
        predicted = {relation: weights for relation, weights in self.relations.items() if relation in task.train}
        groups: dict[str, dict[Any, Tensor]] = {
            "nodes": self.nodes,
            "relations": predicted,
            "shared": dict(enumerate(self.shared)),
        }
        self.average = TensorAverage(
            {(group, key): tensors[key] for group, tensors in groups.items() for key in tensors}
        )

    def _start_from_degrees(self, nodes: dict[str, Tensor]) -> bool:
        """Write into `nodes` the degrees of the largest relation to predict, which takes many epochs to learn them.

        A relation that is seen whole in every step learns them soon, and ends more accurate from a random start.
        """
        graph = self.task.graph
        large = [r for r in graph.edge_types if r in self.task.train and graph[r].num_edges > SMALLEST_BATCH]
        if not large:
            return False
        source, _, target = relation = max(large, key=lambda r: graph[r].num_edges)
        if not (coordinates := self.model.degree_coordinates(same_kind=source == target)):
            return False
        edges = mirrored(graph[relation].edge_index, source == target)
        for kind, ends, coordinate in zip((source, target), edges, coordinates, strict=True):
            logs = ends.bincount(minlength=len(nodes[kind])).log1p()
            nodes[kind][:, coordinate] = self.model.degree_values(logs, ends)
        return True

    def _trainable(self, values: Tensor) -> Tensor:
        """Its gradient is dense from the start, so that sparse ones are added in place."""
        values = values.to(self.config.device).requires_grad_()
        values.grad = torch.zeros_like(values)
        return values

    def _directions(self, relation: EdgeType) -> Iterator[_Direction]:
        store = self.task.graph[relation]
        edges = mirrored(store.edge_index.to(self.config.device), store.symmetric)
        count = edges.shape[1]
        weight = relation_weight(count, self.config.balance, is_predicted=relation in self.task.train)
        source, _, target = relation
        for from_source in (True, False):
            query_kind, answer_kind, pairs = (source, target, edges) if from_source else (target, source, edges.flip(0))
            batches = _split_by_source(pairs, min(self.steps, math.ceil(count / SMALLEST_BATCH)), self.rng)
            mean_degree = count / sum(len(batch.sources) for batch in batches)
            size = max(FEWEST_CANDIDATES, round(self.config.negatives * mean_degree))
            sampler = CandidateSampler(pairs[1], len(self.nodes[answer_kind]), size)
            edge_weight = weight * len(batches) / count
            yield _Direction(relation, from_source, query_kind, answer_kind, cycle(batches), sampler, edge_weight)

    def epoch(self) -> None:
        for _ in range(self.steps):
            self.optimiser.zero_grad(set_to_none=False)
            for direction in self.directions:
                check_finite(self._loss(direction)).backward()
            self.optimiser.step()
            self.average.update()

    def _loss(self, direction: _Direction) -> Tensor:
        model, batch = self.model, next(direction.batches)
        relation = self.relations[direction.relation]
        vectors = embedding(batch.sources, self.nodes[direction.query_kind], sparse=True)
        query_side, answer_side = model.source_side, model.target_side
        if not direction.from_source:
            query_side, answer_side = answer_side, query_side
        inverted = None if direction.from_source else model.inverse(vectors, relation)

        def answers(nodes: Tensor) -> Tensor:
            found = embedding(nodes, self.nodes[direction.answer_kind], sparse=True)
            return answer_side(found, relation, *self.shared) if inverted is None else found

        loss = softmax_loss(
            batch,
            query_side(vectors, relation, *self.shared) if inverted is None else inverted,
            answers,
            direction.sampler,
            self.rng,
            similarity=model.similarity,
            same_kind=direction.query_kind == direction.answer_kind,
        )
        if self.config.regularisation:
            # An edge's other end pays when the relation is asked from there.
            node_penalty = 2 * batch.degrees @ model.node_penalty(vectors) / len(batch.rows)
            loss = loss + self.config.regularisation * (node_penalty + model.relation_penalty(relation))
        return loss * (direction.edge_weight * len(batch.rows))

    def snapshot(self) -> StateDict:
        """The averaged weights. Of the relations, only those to predict are needed again."""
        weights: dict[str, dict[Any, Tensor]] = {"nodes": {}, "relations": dict(self.untrained), "shared": {}}
        for (group, key), values in self.average.snapshot().items():
            weights[group][key] = values
        return flatten(weights)


def relation_weight(edge_count: int, balance: float, *, is_predicted: bool) -> float:
    """How much all the edges of a relation count together in the loss."""
    return edge_count ** (1 - balance) * (PREDICTED_WEIGHT if is_predicted else 1)


def _split_by_source(edges: Tensor, count: int, rng: np.random.Generator) -> list[EdgeGroups]:
    """At most `count` random batches, each with all the edges of its sources."""
    edges = edges[:, edges[0].argsort(stable=True)]
    whole = EdgeGroups.of(edges)
    count = min(count, len(whole.sources))
    batch_of_edge = torch.from_numpy(rng.permutation(len(whole.sources)) % count).to(edges.device)[whole.rows]
    return [EdgeGroups.of(edges[:, batch_of_edge == batch]) for batch in range(count)]
