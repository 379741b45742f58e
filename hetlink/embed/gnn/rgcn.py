"""R-GCN (Schlichtkrull et al., 2018): relational convolutions, and a DistMult decoder."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from hetlink.embed.gnn.graph_network import GraphNetwork, NetworkConfig, NetworkConfigType
from hetlink.embed.gnn.link_predictor import STEPS_PER_EPOCH, LearningRates, LinkPredictor, NetworkTrainer
from hetlink.embed.gnn.message_graph import MessageGraph, Vectors
from hetlink.embed.initial_weights import random_vectors
from hetlink.embed.interface import Abilities
from hetlink.embed.softmax import CandidateSampler, EdgeGroups, softmax_loss
from hetlink.embed.stopping import check_finite, train_epochs
from hetlink.embed.task import Task
from hetlink.embed.vector_scorers import VectorScorer
from hetlink.errors import InputError
from hetlink.schema import EdgeType

PENALTY = 0.02  # on the squared length of a vector
DIAGONAL_WEIGHT = 0.5  # the mean and the spread of DistMult's weights at the start
WARM_UP_STEPS = 20
QUERY_ROWS = 64  # queries are padded to a multiple of this, since the matrix library keeps a kernel for each shape


class Emphasis(NamedTuple):
    """How much of a training step goes to one relation."""

    loss_weight: float
    batch_share: float
    candidates: int


PREDICTED = Emphasis(loss_weight=1.0, batch_share=1, candidates=1024)
AUXILIARY = Emphasis(loss_weight=0.3, batch_share=1 / 16, candidates=256)


class RGCN(GraphNetwork[NetworkConfigType]):
    """Each step hides some edges of every relation, and ranks them from both ends."""

    defaults = NetworkConfig()
    abilities = Abilities(embeddings=True, unseen_nodes=True, attributes=True, gpu=True)
    # A node's own vector starts short and warms up, so that degrees are learned before rare nodes memorise their edges.
    embedding_norm = 0.1

    def build_decoders(self, rng: np.random.Generator) -> list[nn.Module]:
        width = self.config.width
        standard_normal = random_vectors(len(self.shape.relations), width, width**0.5, rng)
        return [nn.ParameterList([DIAGONAL_WEIGHT * (1 + standard_normal)])]

    def diagonals(self, model: LinkPredictor) -> Tensor:
        """DistMult's weights: a row for each relation of `shape`."""
        return next(model.decoders.parameters())

    def decode(self, model: LinkPredictor, relation: EdgeType, vectors: Vectors) -> VectorScorer:
        if relation not in self.shape.relations:
            raise InputError(f"This method saw no {relation[1]} edge in training, so it has no weights to score one.")
        diagonal = self.diagonals(model)[list(self.shape.relations).index(relation)]
        return VectorScorer(vectors[relation[0]] * diagonal, vectors[relation[2]])

    def train(self, task: Task, graph: MessageGraph) -> None:
        config, rng = self.config, np.random.default_rng(self.config.seed)
        rates = LearningRates.from_scratch(config.learning_rate, WARM_UP_STEPS)
        trainer = NetworkTrainer(self.build_model(rng), graph, rates, config.dropout, rng)
        emphases = {relation: PREDICTED if relation in task.train else AUXILIARY for relation in graph.edges}
        rankers = {relation: RankingLoss(graph, relation, emphases[relation].candidates, rng) for relation in emphases}
        batch_sizes = {r: max(1, int(config.batch_size * emphasis.batch_share)) for r, emphasis in emphases.items()}

        def train_epoch() -> None:
            for _ in range(STEPS_PER_EPOCH):
                batches = {r: trainer.draw_batch(edges.shape[1], batch_sizes[r]) for r, edges in graph.edges.items()}
                encoded, diagonals = trainer.encode(graph.node_counts, hidden=batches), self.diagonals(trainer.model)
                # Each loss reads few rows. Their sparse gradients add up in detached vectors, and only the sum
                # goes back through the encoder.
                vectors = {kind: _detached_with_gradient(values) for kind, values in encoded.items()}
                weights = _detached_with_gradient(diagonals)
                for row, (relation, edges) in enumerate(graph.edges.items()):
                    loss = rankers[relation](edges[:, batches[relation]], vectors, weights[row])
                    check_finite(emphases[relation].loss_weight * loss).backward()
                trainer.step_along([diagonals, *encoded.values()], [part.grad for part in (weights, *vectors.values())])

        train_epochs(self, task, train_epoch, lambda: self.snapshot(trainer.averaged))


class RankingLoss:
    """The softmax loss of one relation's edges against sampled sources, plus that against sampled targets."""

    def __init__(self, graph: MessageGraph, relation: EdgeType, candidates: int, rng: np.random.Generator) -> None:
        self.source, _, self.target = relation
        sources, targets = graph.edges[relation]
        self.source_sampler = CandidateSampler(sources, graph.node_counts[self.source], candidates)
        self.target_sampler = CandidateSampler(targets, graph.node_counts[self.target], candidates)
        self.rng = rng

    def __call__(self, edges: Tensor, vectors: Vectors, diagonal: Tensor) -> Tensor:
        sources, targets = vectors[self.source], vectors[self.target]
        of_sources = self._of_second_end(edges.flip(0), targets, sources, diagonal, self.source_sampler)
        return of_sources + self._of_second_end(edges, sources, targets, diagonal, self.target_sampler)

    def _of_second_end(
        self, edges: Tensor, first_vectors: Tensor, second_vectors: Tensor, diagonal: Tensor, sampler: CandidateSampler
    ) -> Tensor:
        groups = EdgeGroups.of(edges)
        padding = (0, -len(groups.sources) % QUERY_ROWS)
        groups = replace(groups, sources=pad(groups.sources, padding), degrees=pad(groups.degrees, padding))
        queries = embedding(groups.sources, first_vectors, sparse=True)
        look_up = partial(embedding, weight=second_vectors, sparse=True)
        loss = softmax_loss(
            groups, queries * diagonal, look_up, sampler, self.rng, same_kind=self.source == self.target
        )
        return loss + PENALTY * (groups.degrees @ queries.square().sum(1)) / edges.shape[1]


def _detached_with_gradient(values: Tensor) -> Tensor:
    """Its gradient is dense from the start, so that sparse ones are added in place."""
    detached = values.detach().requires_grad_()
    detached.grad = torch.zeros_like(detached)
    return detached
