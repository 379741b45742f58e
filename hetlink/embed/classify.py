"""Classifiers of pairs. The classes are the relations of `task.train`, in order, and last `none`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.hyperparameters import Config
from hetlink.embed.method import Method
from hetlink.embed.pair_classifier import train_pair_classifier
from hetlink.embed.registry import check_combination, find_method
from hetlink.embed.task import Edges, LabelledPairs, Task
from hetlink.embed.tensors import ArrayScorer, TensorScorer
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer, oriented, score_pairs


@dataclass(frozen=True)
class Classifier:
    """A softmax over linear combinations of a pair's scores."""

    scorers: Sequence[Scorer]
    weight: np.ndarray  # [classes, scorers]
    bias: np.ndarray

    def probabilities(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[len(sources), len(targets), classes]"""
        return self._softmax(np.stack([scorer.block(sources, targets) for scorer in self.scorers], axis=-1))

    def pair_probabilities(self, pairs: np.ndarray) -> np.ndarray:
        """[n, classes] for [2, n] pairs."""
        return self._softmax(_scores(self.scorers, pairs))

    def _softmax(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores @ self.weight.T + self.bias, axis=-1)


def fit_classifier(
    arrays: ArrayTask, method: str, *, seed: int, device: str | None = None, **hyperparameters: Any
) -> Classifier:
    """The task is in the free setting, so its graph holds no labelled pair."""
    chosen, task = find_method(method)(seed=seed, device=device, **hyperparameters), Task.of(arrays)
    training = _labelled(task, task.train, task.train_negatives)
    validation = _labelled(task, task.validation, task.validation_negatives)
    if chosen.abilities.classifies:
        return _from_log_odds(task, cast(Method[Any], chosen).fit_classes(task, training, validation))
    if chosen.abilities.embeddings:
        return _from_embeddings(task, chosen.fit(task).embeddings(task.graph), training, validation, chosen.config)
    check_combination(method, "free", "end-to-end")
    fitted = chosen.on_arrays().fit(arrays)
    return _from_scores(task, [fitted.scorer(arrays.graph, relation) for relation in task.train], validation)


def _from_embeddings(
    task: Task, vectors: Mapping[str, Tensor], training: LabelledPairs, validation: LabelledPairs, config: Config
) -> Classifier:
    source, _, target = next(iter(task.train))
    class_count = len(task.train) + 1
    # For the pair classifier `none` is the first class, not the last.
    network = train_pair_classifier(
        vectors[source],
        vectors[target],
        training.pairs,
        (training.labels + 1) % class_count,
        validation.pairs,
        (validation.labels + 1) % class_count,
        seed=config.seed,
        device=config.device,
    )
    return _from_log_odds(task, [network.scorer(label) for label in range(1, class_count)])


def _from_scores(task: Task, scorers: Sequence[Scorer], validation: LabelledPairs) -> Classifier:
    """Fitted on the validation pairs, since the method has seen the training pairs and overrates them."""
    scorers = _oriented(task, scorers)
    pairs, labels = validation
    scores = _scores(scorers, pairs.numpy()).astype(np.float64)
    centre, spread = scores.mean(0), np.where(scores.std(0) > 0, scores.std(0), 1)
    regression = LogisticRegression(max_iter=1000).fit((scores - centre) / spread, labels.numpy())
    weight = regression.coef_ / spread
    bias = regression.intercept_ - weight @ centre
    if len(scorers) == 1:  # for two classes, scikit-learn gives only the second's log-odds
        weight, bias = np.vstack([[0], weight]), np.append(0, bias)
    return Classifier(scorers, weight.astype(np.float32), bias.astype(np.float32))


def _from_log_odds(task: Task, scorers: Sequence[TensorScorer]) -> Classifier:
    """From each relation's log-odds against `none`."""
    weight = np.eye(len(scorers) + 1, len(scorers), dtype=np.float32)
    return Classifier(_oriented(task, list(map(ArrayScorer, scorers))), weight, np.zeros(len(weight), np.float32))


def _labelled(task: Task, edges: Edges, negatives: Edges) -> LabelledPairs:
    nothing = torch.empty(2, 0, dtype=torch.long)
    classes = [*(edges.get(r, nothing) for r in task.train), torch.cat([nothing, *negatives.values()], dim=1)]
    for name, pairs in zip([*(relation[1] for relation in task.train), "none"], classes, strict=True):
        if not pairs.numel():
            raise InputError(f"The class {name!r} has too few pairs to fill both the training and validation folds.")
    return LabelledPairs.of(classes, _is_symmetric(task))


def _is_symmetric(task: Task) -> bool:
    return all(task.graph[relation].symmetric for relation in task.train)


def _oriented(task: Task, scorers: Sequence[Scorer]) -> list[Scorer]:
    return [oriented(scorer, _is_symmetric(task)) for scorer in scorers]


def _scores(scorers: Sequence[Scorer], pairs: np.ndarray) -> np.ndarray:
    return np.stack([score_pairs(scorer, pairs) for scorer in scorers], axis=1)
