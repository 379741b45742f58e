"""The features mode: fixed embeddings as the input of a classifier of pairs (Alshahrani et al., 2021)."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from hetlink.embed.parameters import RunningAverage, parameter, random_vectors
from hetlink.embed.scorers import PairNetwork
from hetlink.embed.similarity import mixed_precision
from hetlink.embed.stopping import EarlyStopping, check_finite
from hetlink.embed.task import Edges, Model, Task, training_device
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer
from hetlink.progress import track
from hetlink.schema import EdgeType

HIDDEN = 512
DROPOUT = 0.5
LEARNING_RATE = 2e-3
LARGEST_BATCH = 1024
PAIRS_PER_ROUND = 1 << 17  # a round is one pass over the pairs, or this many of them
FEWEST_STEPS = 320  # easy negatives are told apart well before the top of a ranking is right
MOST_ROUNDS = 100
PATIENCE = 10
PAIRS_TO_SEE = 2_500_000  # training ends here, or after three passes if that is later
PAIRS_PER_BLOCK = 1 << 14


@dataclass(frozen=True)
class PairClassifier:
    """One ReLU layer on the concatenated vectors of a pair, and a logit for each class."""

    source_vectors: Tensor
    target_vectors: Tensor
    hidden_weight: Tensor
    hidden_bias: Tensor
    output_weight: Tensor  # [classes, hidden]
    output_bias: Tensor
    rounds: int = field(default=0, kw_only=True)  # that it was trained for

    def logits(self, pairs: Tensor, dropout_mask: Tensor | None = None) -> Tensor:
        ends = [self.source_vectors.index_select(0, pairs[0]), self.target_vectors.index_select(0, pairs[1])]
        hidden = linear(torch.cat(ends, dim=1), self.hidden_weight, self.hidden_bias).relu_()
        return linear(hidden if dropout_mask is None else hidden * dropout_mask, self.output_weight, self.output_bias)

    def probabilities(self, pairs: Tensor) -> Tensor:
        """[n, classes] for [2, n] pairs."""
        return torch.cat([self.logits(block).softmax(1) for block in pairs.split(PAIRS_PER_BLOCK, dim=1)])

    def scorer(self, label: int = 1) -> PairNetwork:
        """The log-odds of a class against class 0."""
        return PairNetwork(
            self.source_vectors,
            self.target_vectors,
            self.hidden_weight,
            self.hidden_bias,
            self.output_weight[label] - self.output_weight[0],
            float(self.output_bias[label] - self.output_bias[0]),
        )


def fit_features(task: Task, embedding: Model, *, seed: int) -> Model:
    """A classifier for each relation to predict, on its training edges and negatives."""
    return _fit(task, embedding, seed, {})


def _fit(task: Task, embedding: Model, seed: int, chosen_rounds: Mapping[EdgeType, int]) -> Model:
    scorers: dict[EdgeType, Scorer] = {}
    rounds = {}
    for relation in task.train:
        classifier = train_pair_classifier(
            embedding.embeddings[relation[0]],
            embedding.embeddings[relation[2]],
            *_labelled(task, relation, task.train, task.train_negatives),
            *_labelled(task, relation, task.validation, task.validation_negatives),
            seed=seed,
            rounds=chosen_rounds.get(relation, MOST_ROUNDS),
        )
        scorers[relation], rounds[relation] = classifier.scorer(), classifier.rounds

    def refit(whole: Task) -> Model:
        # The free setting's graph never held the relation, so more of its edges change no embedding.
        return _fit(whole, embedding.refit(whole) if embedding.refit and not whole.free else embedding, seed, rounds)

    return Model(scorers, embedding.embeddings, refit, embedding.details)


def _labelled(task: Task, relation: EdgeType, edges: Edges, negatives: Edges) -> tuple[Tensor, Tensor]:
    classes = [pairs.get(relation, torch.empty(2, 0, dtype=torch.long)) for pairs in (negatives, edges)]
    if classes[1].numel() and not classes[0].numel():
        raise InputError(f"The features mode needs pairs that are not edges, and {relation[1]} has none left.")
    if task.graph[relation].symmetric:
        classes = [torch.cat([pairs, pairs.flip(0)], dim=1) for pairs in classes]
    return torch.cat(classes, dim=1), torch.repeat_interleave(torch.tensor([p.shape[1] for p in classes]))


def train_pair_classifier(
    source_vectors: Tensor,
    target_vectors: Tensor,
    pairs: Tensor,
    labels: Tensor,
    validation_pairs: Tensor,
    validation_labels: Tensor,
    seed: int,
    rounds: int = MOST_ROUNDS,
) -> PairClassifier:
    """Learn the labels 0, 1, … of [2, n] pairs, and keep the round that ranks validation pairs best.

    To refit, pass no validation pairs and an earlier classifier's `rounds`.
    """
    rng, device = np.random.default_rng(seed), training_device()
    vectors = [_standardise(source_vectors, pairs[0]), _standardise(target_vectors, pairs[1])]
    classes = int(labels.max()) + 1
    weights = [
        parameter(random_vectors(HIDDEN, sum(table.shape[1] for table in vectors), 0.5, rng)),
        parameter(torch.zeros(HIDDEN)),
        parameter(random_vectors(classes, HIDDEN, 0.5, rng)),
        parameter(torch.zeros(classes)),
    ]
    network = PairClassifier(*(table.to(device) for table in vectors), *weights)
    optimiser = torch.optim.Adam(weights, lr=LEARNING_RATE, fused=True)
    average = RunningAverage(dict(enumerate(weights)))
    pairs, labels = pairs.to(device), labels.to(device)
    # Drawing a mask costs more than a step's products, so each step takes a random slice of one table.
    masks = torch.from_numpy(rng.random((4 * LARGEST_BATCH, HIDDEN)) >= DROPOUT).to(device) / (1 - DROPOUT)
    masks = masks.bfloat16()

    batch_size = min(LARGEST_BATCH, math.ceil(len(labels) / 16))
    round_size = min(len(labels), PAIRS_PER_ROUND)
    steps = math.ceil(round_size / batch_size)
    batches = _batches(len(labels), batch_size, rng)
    rounds = min(rounds, math.ceil(max(PAIRS_TO_SEE, 3 * len(labels)) / round_size))
    stopping: EarlyStopping[PairClassifier] = EarlyStopping(PATIENCE)
    for done in track(range(1, rounds + 1), "Training the classifier"):
        for _ in range(steps):
            batch, start = next(batches).to(device), rng.integers(len(masks) - batch_size)
            with mixed_precision(device):
                logits = network.logits(pairs[:, batch], masks[start : start + len(batch)])
            optimiser.zero_grad()
            check_finite(cross_entropy(logits.float(), labels[batch])).backward()
            optimiser.step()
        average.update()
        if done < rounds and done * steps < FEWEST_STEPS:
            continue
        trained = PairClassifier(*vectors, *average.values.values(), rounds=done)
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
