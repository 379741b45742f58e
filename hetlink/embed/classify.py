"""Classifiers of pairs. The classes are the relations of `task.train`, in order, and last `none`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, pad

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.descent import STEPS_PER_EPOCH
from hetlink.embed.gnn.finetuning import FineTuning, SageSettings
from hetlink.embed.pair_classifier import train_pair_classifier
from hetlink.embed.presets import Preset
from hetlink.embed.registry import check_combination, find_method
from hetlink.embed.stopping import EarlyStopping
from hetlink.embed.task import Edges, Model, Task, training_device
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer, oriented, score_pairs
from hetlink.progress import track

PATIENCE = 8  # epochs
SMOOTHED_EPOCHS = 8  # F1 on a few hundred pairs is noisy, so it is summed over this many
# All `none` pairs together, against all others. Below 1, since held-out edges score lower than those trained on.
NONE_WEIGHT = 0.7


@dataclass(frozen=True)
class Classifier:
    """A softmax over linear combinations of a pair's scores."""

    scorers: Sequence[Scorer]
    weight: Tensor  # [classes, scorers]
    bias: Tensor

    def probabilities(self, sources: Tensor, targets: Tensor) -> Tensor:
        """[len(sources), len(targets), classes]"""
        return self._softmax(torch.stack([scorer.block(sources, targets) for scorer in self.scorers], dim=-1))

    def pair_probabilities(self, pairs: Tensor) -> Tensor:
        """[n, classes] for [2, n] pairs."""
        return self._softmax(torch.from_numpy(_scores(self.scorers, pairs)))

    def _softmax(self, scores: Tensor) -> Tensor:
        return linear(scores, self.weight, self.bias).softmax(-1)


def fit_classifier(
    task: Task, method: str, *, seed: int, device: str | None = None, **hyperparameters: Any
) -> Classifier:
    """`task` is in the free setting, so its graph holds no labelled pair."""
    found = find_method(method)
    fit = getattr(found, "function", None)
    if isinstance(fit, Preset) and isinstance(fit.defaults, SageSettings):
        return _fine_tune(task, replace(fit.defaults, seed=seed, **hyperparameters))
    check_combination(method, "free", "features" if found.abilities.embeddings else "end-to-end")
    fitted = found(seed=seed, device=device, **hyperparameters).fit(task)
    scorers = {} if found.abilities.embeddings else {r: fitted.scorer(task.graph, r) for r in task.train}
    model = Model(scorers, fitted.embeddings(task.graph))
    return _from_embeddings(task, model, seed) if found.abilities.embeddings else _from_scores(task, model)


def _fine_tune(task: Task, settings: SageSettings) -> Classifier:
    """Train the encoder and one decoder with cross-entropy until validation F1 stops rising."""
    relation, none = next(iter(task.train)), len(task.train)
    kinds = (relation[0], relation[2])
    pairs, labels = _labelled(task, task.train, task.train_negatives)
    validation_pairs, validation_labels = _labelled(task, task.validation, task.validation_negatives)
    tuning = FineTuning(task, settings, settings.starting_weights(task), outputs=[none])
    negatives = Negatives(task.graph, relation, pairs[:, labels != none], tuning.rng)
    size = min(2 * settings.batch_size, len(labels))
    # A batch is half `none`, and gets as many fresh negatives as it has pairs: fixed ones alone are memorised.
    weights = torch.tensor([1] * none + [NONE_WEIGHT / 3], device=training_device())

    stopping: EarlyStopping[Sequence[Scorer]] = EarlyStopping(PATIENCE)
    recent_f1: deque[float] = deque(maxlen=SMOOTHED_EPOCHS)
    for epoch in track(range(1, settings.epochs + 1), "Fine-tuning"):
        for _ in range(STEPS_PER_EPOCH):
            batch = torch.from_numpy(tuning.rng.choice(len(labels), size, replace=False))
            fresh, vectors = negatives.uniform(size), tuning.encode({}, kinds)
            odds = tuning.decoders[0](vectors[kinds[0]], vectors[kinds[1]], torch.cat([pairs[:, batch], fresh], dim=1))
            true = pad(labels[batch], (0, fresh.shape[1]), value=none).to(odds.device)
            tuning.descent.step([cross_entropy(pad(odds, (0, 1)), true, weights)])
        vectors = tuning.descent.embeddings(kinds)
        ends = (vectors[kind].to(training_device()) for kind in kinds)
        predicted = pad(tuning.descent.mean_decoders[0](*ends, validation_pairs), (0, 1)).argmax(1).cpu()
        recent_f1.append(f1_score(validation_labels, predicted, average="weighted"))
        if stopping.should_stop(epoch, sum(recent_f1), tuning.scorers(0, relation, vectors)):
            break
    return _from_log_odds(task, stopping.state)


def _from_embeddings(task: Task, model: Model, seed: int) -> Classifier:
    source, _, target = next(iter(task.train))
    classes = len(task.train) + 1
    pairs, labels = _labelled(task, task.train, task.train_negatives)
    validation_pairs, validation_labels = _labelled(task, task.validation, task.validation_negatives)
    # The pair classifier counts from `none`.
    labels, validation_labels = (labels + 1) % classes, (validation_labels + 1) % classes
    network = train_pair_classifier(
        model.embeddings[source], model.embeddings[target], pairs, labels, validation_pairs, validation_labels, seed
    )
    return _from_log_odds(task, [network.scorer(label) for label in range(1, classes)])


def _from_scores(task: Task, model: Model) -> Classifier:
    """Fitted on the validation pairs, since the method has seen the training pairs and overrates them."""
    scorers = _oriented(task, [model.scorers[relation] for relation in task.train])
    pairs, labels = _labelled(task, task.validation, task.validation_negatives)
    scores = _scores(scorers, pairs).astype(np.float64)
    centre, spread = scores.mean(0), np.where(scores.std(0) > 0, scores.std(0), 1)
    regression = LogisticRegression(max_iter=1000).fit((scores - centre) / spread, labels.numpy())
    weight = regression.coef_ / spread
    bias = regression.intercept_ - weight @ centre
    if len(scorers) == 1:  # for two classes, scikit-learn gives only the second's log-odds
        weight, bias = np.vstack([[0], weight]), np.append(0, bias)
    return Classifier(scorers, torch.from_numpy(weight).float(), torch.from_numpy(bias).float())


def _from_log_odds(task: Task, scorers: Sequence[Scorer]) -> Classifier:
    """From each relation's log-odds against `none`."""
    return Classifier(
        _oriented(task, scorers), torch.eye(len(scorers) + 1, len(scorers)), torch.zeros(len(scorers) + 1)
    )


def _labelled(task: Task, edges: Edges, negatives: Edges) -> tuple[Tensor, Tensor]:
    """Pairs and their classes. A symmetric pair is listed both ways."""
    nothing = torch.empty(2, 0, dtype=torch.long)
    classes = [*(edges.get(r, nothing) for r in task.train), torch.cat([nothing, *negatives.values()], dim=1)]
    for name, pairs in zip([*(relation[1] for relation in task.train), "none"], classes, strict=True):
        if not pairs.numel():
            raise InputError(f"The class {name!r} has too few pairs to fill both the training and validation folds.")
    if _is_symmetric(task):
        classes = [torch.cat([pairs, pairs.flip(0)], dim=1) for pairs in classes]
    return torch.cat(classes, dim=1), torch.repeat_interleave(torch.tensor([pairs.shape[1] for pairs in classes]))


def _is_symmetric(task: Task) -> bool:
    return all(task.graph[relation].symmetric for relation in task.train)


def _oriented(task: Task, scorers: Sequence[Scorer]) -> list[Scorer]:
    return [oriented(scorer, _is_symmetric(task)) for scorer in scorers]


def _scores(scorers: Sequence[Scorer], pairs: Tensor) -> np.ndarray:
    return np.stack([score_pairs(scorer, pairs.numpy()) for scorer in scorers], axis=1)
