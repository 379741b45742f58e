"""Learns to label pairs from the fixed vectors of their two nodes."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn.functional import cross_entropy

from hetlink.embed.averaging import running_average
from hetlink.embed.pair_mlp import PairMLP
from hetlink.embed.similarity import mixed_precision
from hetlink.embed.stopping import EarlyStopping, check_finite
from hetlink.embed.vector_scorers import PairNetwork
from hetlink.progress import track

HIDDEN = 512
DROPOUT = 0.5
LEARNING_RATE = 2e-3
LARGEST_BATCH = 1024
FEWEST_BATCHES = 16  # in a pass over the pairs
PAIRS_PER_ROUND = 1 << 17  # a round is one pass over the pairs, or this many of them
FEWEST_STEPS = 320  # easy negatives are told apart well before the top of a ranking is right
MOST_ROUNDS = 100
PATIENCE = 10  # rounds
PAIRS_TO_SEE, FEWEST_PASSES = 2_500_000, 3  # training ends when both are reached
PAIRS_PER_BLOCK = 1 << 14
MASK_ROWS = 4 * LARGEST_BATCH  # drawing a dropout mask costs more than a step, so each takes a slice of one table


@dataclass(frozen=True)
class PairClassifier:
    source_vectors: Tensor
    target_vectors: Tensor
    network: PairMLP
    rounds: int  # that it was trained for

    def logits(self, pairs: Tensor) -> Tensor:
        return self.network(self.source_vectors, self.target_vectors, pairs)

    def scorer(self, label: int = 1) -> PairNetwork:
        """The log-odds of a class against class 0."""
        return self.network.scorer(self.source_vectors, self.target_vectors, label, minus=0)


def train_pair_classifier(
    source_vectors: Tensor,
    target_vectors: Tensor,
    pairs: Tensor,
    labels: Tensor,
    validation_pairs: Tensor,
    validation_labels: Tensor,
    seed: int,
    device: str = "cpu",
    rounds: int = MOST_ROUNDS,
) -> PairClassifier:
    """Learn the labels 0, 1, … of [2, n] pairs, and keep the round that ranks validation pairs best.

    To refit, pass no validation pairs and an earlier classifier's `rounds`.
    """
    rng = np.random.default_rng(seed)
    sources, targets = _standardise(source_vectors, pairs[0]), _standardise(target_vectors, pairs[1])
    network = PairMLP(sources.shape[1] + targets.shape[1], HIDDEN, int(labels.max()) + 1, rng).to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE, fused=True)
    average = running_average(network)
    tables, pairs, labels = (sources.to(device), targets.to(device)), pairs.to(device), labels.to(device)
    masks = (torch.from_numpy(rng.random((MASK_ROWS, HIDDEN)) >= DROPOUT).to(device) / (1 - DROPOUT)).bfloat16()

    batch_size = min(LARGEST_BATCH, math.ceil(len(labels) / FEWEST_BATCHES))
    round_size = min(len(labels), PAIRS_PER_ROUND)
    steps = math.ceil(round_size / batch_size)
    batches = _batches(len(labels), batch_size, rng)
    rounds = min(rounds, math.ceil(max(PAIRS_TO_SEE, FEWEST_PASSES * len(labels)) / round_size))
    stopping: EarlyStopping[PairClassifier] = EarlyStopping(PATIENCE)
    for done in track(range(1, rounds + 1), "Training the classifier"):
        for _ in range(steps):
            batch, start = next(batches).to(device), rng.integers(MASK_ROWS - batch_size)
            with mixed_precision(torch.device(device)):
                logits = network(*tables, pairs[:, batch], masks[start : start + len(batch)])
            optimiser.zero_grad()
            check_finite(cross_entropy(logits.float(), labels[batch])).backward()
            optimiser.step()
        average.update_parameters(network)
        if done < rounds and done * steps < FEWEST_STEPS:
            continue
        trained = PairClassifier(sources, targets, cast(PairMLP, deepcopy(average.module)).cpu(), done)
        quality = _precision(trained, validation_pairs, validation_labels) if len(validation_labels) else done
        if stopping.should_stop(done, quality, trained):
            break
    return stopping.state


def _standardise(vectors: Tensor, nodes: Tensor) -> Tensor:
    """Centred and of unit spread over the nodes in use, so that one learning rate suits every method."""
    used = vectors[nodes.unique()]
    centre = used.mean(0)
    return (vectors - centre) / ((used - centre).square().mean().sqrt().item() or 1.0)


def _batches(count: int, size: int, rng: np.random.Generator) -> Iterator[Tensor]:
    while True:
        yield from torch.from_numpy(rng.permutation(count)).tensor_split(math.ceil(count / size))


def _precision(classifier: PairClassifier, pairs: Tensor, labels: Tensor) -> float:
    """The mean average precision of the classes but 0, on an even sample of the pairs where they are many.

    The loss would stop too soon: embeddings have seen the training edges, so the classifier grows
    overconfident while its ranking still improves.
    """
    step = math.ceil(len(labels) / PAIRS_PER_BLOCK)
    log_probabilities, labels = classifier.logits(pairs[:, ::step]).double().log_softmax(1), labels[::step]
    found = [label for label in range(1, log_probabilities.shape[1]) if label in labels]
    return sum(average_precision_score(labels == c, log_probabilities[:, c]) for c in found) / max(1, len(found))
