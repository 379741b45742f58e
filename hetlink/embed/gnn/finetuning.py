"""Training GraphSAGE's encoder and new decoders on the pairs of a task, from scratch or from pre-training."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from torch import Tensor, nn

from hetlink.embed.gnn.decoder import Decoder, DecoderScorer
from hetlink.embed.gnn.descent import Descent, NetworkSettings, Rates, draw_half, dropout_scales
from hetlink.embed.gnn.encoder import Encoder, Vectors
from hetlink.embed.gnn.encoder_cache import Weights
from hetlink.embed.gnn.messages import Routes
from hetlink.embed.gnn.pretraining import pretrained_weights
from hetlink.embed.task import Task, training_device
from hetlink.schema import EdgeType

# A pre-trained encoder moves slowly, so that a few edges do not overwrite what it has learned.
AMPLE_EDGES = 100_000  # with this many, node vectors learn at the full rate
CONVOLUTION_PACE = 0.03
OUTPUT_DROPOUT = 0.2


@dataclass(frozen=True)
class SageSettings(NetworkSettings):
    epochs: int = 40
    batch_size: int = 4096

    def starting_weights(self, task: Task) -> Weights | None:
        # With nothing to predict, the graph's own edges are all that there is to learn from.
        return None if task.train else PretrainedSettings(**vars(self)).starting_weights(task)


@dataclass(frozen=True)
class PretrainedSettings(SageSettings):
    pretraining_epochs: int = 150

    def starting_weights(self, task: Task) -> Weights:
        return pretrained_weights(
            task.graph, seed=self.seed, width=self.width, layers=self.layers, epochs=self.pretraining_epochs
        )


class FineTuning:
    """An encoder, and a decoder for each number in `outputs`."""

    def __init__(self, task: Task, settings: SageSettings, start: Weights | None, outputs: Sequence[int]) -> None:
        self.rng = np.random.default_rng(settings.seed)
        self.routes = Routes(task.graph, training_device())
        encoder = Encoder(self.routes, settings.width, settings.layers, self.rng)
        if start:
            encoder.load_state_dict(start)
        self.decoders = [Decoder(settings.width, count, self.rng) for count in outputs]
        pace = min(1, sum(edges.shape[1] for edges in task.train.values()) / AMPLE_EDGES) ** 0.5
        rate = settings.learning_rate
        rates = Rates(rate * pace, rate * CONVOLUTION_PACE, rate) if start else Rates.from_scratch(rate)
        self.descent = Descent(self.routes, encoder, nn.ModuleList(self.decoders), rates, settings.dropout, self.rng)

    def encode(self, scored: Mapping[EdgeType, Tensor], kinds: Collection[str]) -> Vectors:
        """Vectors to train on, made without the `scored` edges and without half of every other relation."""
        receivers = self.descent.encoder.needed_kinds(kinds)[1]
        hidden = {
            relation: scored[relation] if relation in scored else draw_half(edges.shape[1], self.rng)
            for relation, edges in self.routes.edges.items()
            if relation[0] in receivers or relation[2] in receivers
        }
        vectors = self.descent.encode(hidden, kinds)
        return {kind: v * dropout_scales(v.shape, OUTPUT_DROPOUT, self.rng) for kind, v in vectors.items()}

    def scorers(self, decoder: int, relation: EdgeType, vectors: Vectors) -> list[DecoderScorer]:
        averaged = cast(Decoder, self.descent.mean_decoders[decoder])
        return averaged.scorers(vectors[relation[0]], vectors[relation[2]])
