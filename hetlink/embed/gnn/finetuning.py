"""Training the encoder and new decoders of `sage` on the pairs of a task, from scratch or from pre-training."""

from collections import deque
from collections.abc import Collection, Mapping
from typing import cast

import torch
from sklearn.metrics import f1_score
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.decoder import FeedForwardDecoder
from hetlink.embed.gnn.graph_network import NetworkConfig
from hetlink.embed.gnn.link_predictor import STEPS_PER_EPOCH, LearningRates, NetworkTrainer
from hetlink.embed.gnn.message_graph import Vectors
from hetlink.embed.stopping import EarlyStopping
from hetlink.embed.task import LabelledPairs, Task
from hetlink.embed.tensors import TensorScorer
from hetlink.progress import track
from hetlink.schema import EdgeType

OUTPUT_DROPOUT = 0.2

AMPLE_EDGES = 100_000  # with this many, pre-trained node vectors learn at the full rate
ENCODER_PACE = 0.03  # of the full rate, for a pre-trained encoder

PATIENCE = 8  # epochs
SMOOTHED_EPOCHS = 8  # F1 on a few hundred pairs is noisy, so it is summed over this many
# All `none` pairs together, against all others. Below 1, since held-out edges score lower than those trained on.
NONE_WEIGHT = 0.7
NONE_PER_EDGE = 3  # half of a batch is `none`, and it is joined by as many fresh negatives as it has pairs


def rates_after_pretraining(task: Task, learning_rate: float) -> LearningRates:
    """A pre-trained encoder moves slowly, so that a few edges do not overwrite what it has learned."""
    edge_count = sum(edges.shape[1] for edges in task.train.values())
    pace = min(1, edge_count / AMPLE_EDGES) ** 0.5
    return LearningRates(embeddings=learning_rate * pace, encoder=learning_rate * ENCODER_PACE, decoders=learning_rate)


def encode_with_dropout(trainer: NetworkTrainer, kinds: Collection[str], scored: Mapping[EdgeType, Tensor]) -> Vectors:
    """Vectors to train on, made without the `scored` edges and without half of every other relation."""
    receiving = trainer.model.receiving_kinds(trainer.graph, kinds)
    hidden = {
        relation: scored[relation] if relation in scored else trainer.draw_half(edges.shape[1])
        for relation, edges in trainer.graph.edges.items()
        if receiving.intersection(relation[::2])
    }
    vectors = trainer.encode(kinds, hidden)
    return {kind: values * trainer.dropout_scales(values.shape, OUTPUT_DROPOUT) for kind, values in vectors.items()}


def train_classes(
    trainer: NetworkTrainer, task: Task, config: NetworkConfig, training: LabelledPairs, validation: LabelledPairs
) -> list[TensorScorer]:
    """Train with cross-entropy until validation F1 stops rising. The one decoder has an output for each relation."""
    relation, none = next(iter(task.train)), len(task.train)
    source, _, target = relation
    pairs, labels = training
    negatives = Negatives(task.graph, relation, pairs[:, labels != none], trainer.rng)
    batch_size = min(2 * config.batch_size, len(labels))
    class_weights = torch.tensor([1] * none + [NONE_WEIGHT / NONE_PER_EDGE], device=config.device)
    decoder, averaged_decoder = trainer.model.decoders[0], cast(FeedForwardDecoder, trainer.averaged.decoders[0])

    stopping: EarlyStopping[list[TensorScorer]] = EarlyStopping(PATIENCE)
    recent_f1: deque[float] = deque(maxlen=SMOOTHED_EPOCHS)
    for epoch in track(range(1, config.epochs + 1), "Fine-tuning"):
        for _ in range(STEPS_PER_EPOCH):
            batch = torch.from_numpy(trainer.rng.choice(len(labels), batch_size, replace=False))
            fresh = negatives.uniform(batch_size)  # fixed negatives alone would be memorised
            vectors = encode_with_dropout(trainer, (source, target), scored={})
            log_odds = decoder(vectors[source], vectors[target], torch.cat([pairs[:, batch], fresh], dim=1))
            true = pad(labels[batch], (0, fresh.shape[1]), value=none).to(config.device)
            trainer.step([cross_entropy(_with_none(log_odds), true, class_weights)])
        vectors = trainer.averaged(trainer.graph, (source, target))
        predicted = _with_none(averaged_decoder(vectors[source], vectors[target], validation.pairs)).argmax(1)
        recent_f1.append(f1_score(validation.labels, predicted.cpu(), average="weighted"))
        ends = vectors[source].cpu(), vectors[target].cpu()
        if stopping.should_stop(
            epoch, sum(recent_f1), [averaged_decoder.scorer(*ends, label) for label in range(none)]
        ):
            break
    return stopping.state


def _with_none(log_odds: Tensor) -> Tensor:
    """The logits of all classes: that of `none`, the last, is 0."""
    return pad(log_odds, (0, 1))
