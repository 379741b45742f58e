"""R-GCN (Schlichtkrull et al., 2018): relational convolutions, and a DistMult decoder."""

from dataclasses import replace
from functools import partial

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import pad

from hetlink.embed.gnn.descent import STEPS_PER_EPOCH, Descent, NetworkSettings, Rates, draw_batch
from hetlink.embed.gnn.encoder import Encoder, Vectors
from hetlink.embed.gnn.messages import Routes
from hetlink.embed.parameters import random_vectors
from hetlink.embed.presets import Preset
from hetlink.embed.scorers import VectorScorer
from hetlink.embed.softmax import CandidateSampler, EdgeGroups, softmax_loss
from hetlink.embed.stopping import run_epochs
from hetlink.embed.task import Model, Task, training_device
from hetlink.evaluate.scorer import Scorer
from hetlink.schema import EdgeType

PENALTY = 0.02  # on the squared length of a vector
# A node's own vector starts short and slow, so that degrees are learned before rare nodes memorise their edges.
TABLE_NORM, WARM_UP = 0.1, 20
# Each is a pair: for a relation that is not to be predicted, and for one that is.
LOSS_WEIGHTS = (0.3, 1.0)
BATCH_DIVISORS = (16, 1)
CANDIDATES = (256, 1024)


def _train(task: Task, settings: NetworkSettings) -> Model:
    rng, width = np.random.default_rng(settings.seed), settings.width
    routes = Routes(task.graph, training_device())
    diagonals = nn.ParameterList(0.5 + random_vectors(1, width, 0.5 * width**0.5, rng) for _ in routes.edges)
    encoder = Encoder(routes, width, settings.layers, rng, TABLE_NORM)
    rates = Rates.from_scratch(settings.learning_rate, WARM_UP)
    descent = Descent(routes, encoder, diagonals, rates, settings.dropout, rng)
    training = _Training(task, descent, settings.batch_size, rng)
    return run_epochs(task, settings, training.epoch, training.snapshot, _train)


fit = Preset(_train, NetworkSettings())


class _Training:
    """Each step hides some edges of every relation, and ranks them from both ends."""

    def __init__(
        self, task: Task, descent: Descent[nn.ParameterList], batch_size: int, rng: np.random.Generator
    ) -> None:
        self.task, self.descent, self.routes, self.rng = task, descent, descent.routes, rng
        self.edges = {relation: edges.to(training_device()) for relation, edges in self.routes.edges.items()}
        self.batch_sizes = {r: max(1, batch_size // BATCH_DIVISORS[r in task.train]) for r in self.edges}
        self.samplers = {
            r: [
                CandidateSampler(nodes, self.routes.sizes[kind], CANDIDATES[r in task.train])
                for nodes, kind in zip(edges, (r[0], r[2]), strict=True)
            ]
            for r, edges in self.edges.items()
        }

    def epoch(self) -> None:
        for _ in range(STEPS_PER_EPOCH):
            hidden = {r: draw_batch(edges.shape[1], self.batch_sizes[r], self.rng) for r, edges in self.edges.items()}
            vectors = self.descent.encode(hidden, self.routes.sizes)
            losses = [
                LOSS_WEIGHTS[r in self.task.train] * self._loss(r, edges[:, hidden[r]], end, vectors, diagonal)
                for (r, edges), diagonal in zip(self.edges.items(), self.descent.decoders, strict=True)
                for end in (0, 1)
            ]
            self.descent.step(losses)

    def _loss(self, relation: EdgeType, edges: Tensor, end: int, vectors: Vectors, diagonal: Tensor) -> Tensor:
        """Of guessing each edge's source (`end` 0) or target (1) from its other end."""
        kinds = (relation[0], relation[2])
        groups = _padded(EdgeGroups.of(edges if end else edges.flip(0)))
        asking = vectors[kinds[1 - end]].index_select(0, groups.sources)
        answers = partial(vectors[kinds[end]].index_select, 0)
        sampler = self.samplers[relation][end]
        loss = softmax_loss(groups, asking * diagonal, answers, sampler, self.rng, same_kind=kinds[0] == kinds[1])
        return loss + PENALTY * (groups.degrees @ asking.square().sum(1)) / edges.shape[1]

    def snapshot(self) -> Model:
        vectors = self.descent.embeddings(self.routes.sizes)
        scorers: dict[EdgeType, Scorer] = {
            r: VectorScorer(vectors[r[0]] * diagonal.cpu(), vectors[r[2]])
            for r, diagonal in zip(self.edges, self.descent.mean_decoders, strict=True)
            if r in self.task.train
        }
        return Model(scorers, vectors)


def _padded(groups: EdgeGroups) -> EdgeGroups:
    """With edgeless sources up to a round number, since the matrix library keeps a kernel for each shape."""
    extra = (0, -len(groups.sources) % 64)
    return replace(groups, sources=pad(groups.sources, extra), degrees=pad(groups.degrees, extra))
