"""The features mode: fixed embeddings as the input of a classifier of pairs (Alshahrani et al., 2021)."""

from typing import Any, Self, cast

import torch

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.fixed import FixedScorers
from hetlink.embed.interface import Abilities, ArrayMethod
from hetlink.embed.method import Adapter, Method
from hetlink.embed.pair_classifier import MOST_ROUNDS, train_pair_classifier
from hetlink.embed.task import Edges, LabelledPairs, Task
from hetlink.errors import InputError
from hetlink.schema import EdgeType


class FeaturesMode(FixedScorers):
    """A classifier for each relation to predict, on its training edges and negatives. `embedder` is already fitted."""

    abilities = Abilities(embeddings=True, free_setting=True, gpu=True)

    def __init__(self, embedder: Method[Any], rounds: dict[EdgeType, int] | None = None) -> None:
        self.embedder, self.config, self.details = embedder, embedder.config, embedder.details
        self._rounds = dict(rounds or {})  # of each classifier's training, as validation chose them

    def fit(self, task: Task) -> Self:
        vectors, scorers = self.embedder.embeddings(task.graph), {}
        for relation in task.train:
            classifier = train_pair_classifier(
                vectors[relation[0]],
                vectors[relation[2]],
                *_labelled(task, relation, task.train, task.train_negatives),
                *_labelled(task, relation, task.validation, task.validation_negatives),
                seed=self.config.seed,
                device=self.config.device,
                rounds=self._rounds.get(relation, MOST_ROUNDS),
            )
            scorers[relation], self._rounds[relation] = classifier.scorer(), classifier.rounds
        return self.hold(scorers, vectors, task.graph)

    def refit(self, task: Task) -> "FeaturesMode":
        # The free setting's graph never held the relation, so more of its edges change no embedding.
        embedder = self.embedder if task.free else self.embedder.refit(task)
        return FeaturesMode(embedder, self._rounds).fit(task)


def fit_on_embeddings(embedder: ArrayMethod[Any], task: ArrayTask) -> ArrayMethod[Any]:
    """Every method that has embeddings is written in PyTorch."""
    return FeaturesMode(cast(Adapter, embedder).method).on_arrays().fit(task)


def _labelled(task: Task, relation: EdgeType, edges: Edges, negatives: Edges) -> LabelledPairs:
    """The pairs, and their labels: 0 for a negative and 1 for an edge."""
    false, true = (pairs.get(relation, torch.empty(2, 0, dtype=torch.long)) for pairs in (negatives, edges))
    if true.numel() and not false.numel():
        raise InputError(f"The features mode needs pairs that are not edges, and {relation[1]} has none left.")
    return LabelledPairs.of([false, true], task.graph[relation].symmetric)
