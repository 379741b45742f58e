"""Heterogeneous GraphSAGE with a feed-forward decoder, with and without pre-training (Toma and Kalivoda)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self, cast

import numpy as np
from torch import nn

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.decoder import FeedForwardDecoder
from hetlink.embed.gnn.finetuning import encode_with_dropout, rates_after_pretraining, train_classes
from hetlink.embed.gnn.graph_network import GraphNetwork, NetworkConfig
from hetlink.embed.gnn.link_predictor import STEPS_PER_EPOCH, LearningRates, LinkPredictor, NetworkTrainer, seeded_torch
from hetlink.embed.gnn.message_graph import GraphShape, MessageGraph, Vectors
from hetlink.embed.gnn.pretraining import cache_name, pretrained_weights
from hetlink.embed.interface import Abilities
from hetlink.embed.state_dicts import StateDict
from hetlink.embed.stopping import train_epochs
from hetlink.embed.task import LabelledPairs, Task
from hetlink.embed.tensors import TensorScorer
from hetlink.schema import EdgeType

NEGATIVES = 8  # for each scored edge
PRETRAINING_EPOCHS = 150


@dataclass(frozen=True, kw_only=True)
class SageConfig(NetworkConfig):
    epochs: int = 40
    batch_size: int = 4096


@dataclass(frozen=True, kw_only=True)
class PretrainedConfig(SageConfig):
    pretraining_epochs: int = PRETRAINING_EPOCHS

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_positive("pretraining_epochs")


class Sage(GraphNetwork[SageConfig]):
    """Each step hides some edges of the relations to predict, and tells them from corrupted copies."""

    defaults = SageConfig()
    abilities = Abilities(
        embeddings=True, free_setting=True, unseen_nodes=True, attributes=True, classifies=True, gpu=True
    )

    _pretrained: StateDict | None = None  # the weights that the last fit started from

    def pretraining_epochs(self, task: Task) -> int:
        # With nothing to predict, the graph's own edges are all that there is to learn from.
        return 0 if task.train else PRETRAINING_EPOCHS

    def build_decoders(self, rng: np.random.Generator) -> list[nn.Module]:
        return [FeedForwardDecoder(self.config.width, 1, rng) for _ in self.predicted]

    def decode(self, model: LinkPredictor, relation: EdgeType, vectors: Vectors) -> TensorScorer:
        decoder = cast(FeedForwardDecoder, model.decoders[self.predicted.index(relation)])
        return decoder.scorer(vectors[relation[0]], vectors[relation[2]])

    def train(self, task: Task, graph: MessageGraph) -> None:
        rng = np.random.default_rng(self.config.seed)
        trainer = self._trainer(task, graph, self.build_model(rng), rng)
        edges = {relation: graph.edges.get(relation, pairs) for relation, pairs in task.train.items()}
        negatives = {relation: Negatives(task.graph, relation, pairs, rng) for relation, pairs in edges.items()}
        kinds = {kind for relation in edges for kind in relation[::2]}

        def train_epoch() -> None:
            for _ in range(STEPS_PER_EPOCH if edges else 0):
                batches = {r: trainer.draw_batch(pairs.shape[1], self.config.batch_size) for r, pairs in edges.items()}
                vectors = encode_with_dropout(trainer, kinds, scored=batches)
                losses = [
                    negatives[r].loss(partial(decoder, vectors[r[0]], vectors[r[2]]), edges[r][:, batch], NEGATIVES)
                    for (r, batch), decoder in zip(batches.items(), trainer.model.decoders, strict=True)
                    if len(batch)
                ]
                trainer.step(losses)

        train_epochs(self, task, train_epoch, lambda: self.snapshot(trainer.averaged))

    def refit(self, task: Task) -> Self:
        """It starts from the same pre-trained weights: they saw only edges that it also has."""
        if self._pretrained is not None and self.shape.matches(GraphShape.of(task.graph)):
            name = cache_name(self, task.graph, self.pretraining_epochs(task))
            task = replace(task, cache={name: self._pretrained})
        return super().refit(task)

    def fit_classes(self, task: Task, training: LabelledPairs, validation: LabelledPairs) -> list[TensorScorer]:
        rng, graph = np.random.default_rng(self.config.seed), self.prepare(task)
        with seeded_torch(self.config.seed, self.config.device):
            model = self.build_model(rng, [FeedForwardDecoder(self.config.width, len(task.train), rng)])
            return train_classes(self._trainer(task, graph, model, rng), task, self.config, training, validation)

    def _trainer(
        self, task: Task, graph: MessageGraph, model: LinkPredictor, rng: np.random.Generator
    ) -> NetworkTrainer:
        """It starts from the pre-trained encoder, if there is to be one."""
        epochs = self.pretraining_epochs(task)
        self._pretrained = pretrained_weights(self, task, graph, epochs) if epochs else None
        if self._pretrained is None:
            rates = LearningRates.from_scratch(self.config.learning_rate)
        else:
            model.load_state_dict(model.state_dict() | self._pretrained)
            rates = rates_after_pretraining(task, self.config.learning_rate)
        return NetworkTrainer(model, graph, rates, self.config.dropout, rng)


class PretrainedSage(Sage):
    """Its encoder first learns to reconstruct every relation of the graph."""

    defaults = PretrainedConfig()
    config: PretrainedConfig

    def pretraining_epochs(self, task: Task) -> int:
        return self.config.pretraining_epochs
