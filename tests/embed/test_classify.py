"""Classifiers of pairs, on graphs whose classes are planted."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

from hetlink.embed.classify import fit_classifier
from hetlink.embed.functions import Model
from hetlink.embed.registry import METHODS, register_method
from hetlink.errors import InputError
from tests.embed.graphs import DISEASE, DRUG, GROUPS, INTERACTS, TREATS, in_arrays, make_task

PALLIATES = (DRUG, "palliates", DISEASE)
QUICK = {
    "sage": {"width": 32, "epochs": 10},
    "sage-pretrained": {"width": 32, "epochs": 10, "pretraining_epochs": 40},
    "transe": {"width": 32},
    "ensemble": {},
}


def labelled_task(relation=TREATS, *, planted=True, classes=1):
    """A task, its test pairs and their labels. With two classes, edges in odd groups palliate."""
    task, test = make_task([relation], planted=planted, free=True)
    held_out, count = test[relation], test[relation].shape[1]
    none, unseen = task.train_negatives[relation].tensor_split([-count], dim=1)
    task = replace(task, train_negatives={relation: none})
    labels = torch.zeros(count, dtype=torch.long)
    if classes == 2:
        task.graph[PALLIATES].update(task.graph[TREATS].to_dict())
        train, validation = (
            {name: edges[:, edges[0] % GROUPS % 2 == label] for label, name in enumerate([TREATS, PALLIATES])}
            for edges in (task.train[TREATS], task.validation[TREATS])
        )
        task, labels = replace(task, train=train, validation=validation), held_out[0] % GROUPS % 2
    return in_arrays(task), np.hstack([held_out, unseen]), np.append(labels, np.full(count, classes))


def accuracy(classifier, pairs, labels):
    return (classifier.pair_probabilities(pairs).argmax(1) == labels).mean()


@pytest.mark.parametrize("method", QUICK)
def test_tells_two_planted_relations_and_none_apart(method):
    task, pairs, labels = labelled_task(classes=2)
    classifier = fit_classifier(task, method, seed=0, **QUICK[method])
    assert accuracy(classifier, pairs, labels) > 0.85

    block = classifier.probabilities(*map(np.arange, task.candidates(TREATS).shape))
    torch.testing.assert_close(block[tuple(pairs)], classifier.pair_probabilities(pairs), atol=1e-4, rtol=0)
    torch.testing.assert_close(block.sum(-1), np.ones(block.shape[:2], dtype=np.float32))
    assert classifier.pair_probabilities(pairs[:, :0]).shape == (0, 3)


def test_a_symmetric_pair_has_one_answer():
    task, pairs, labels = labelled_task(INTERACTS)
    classifier = fit_classifier(task, "sage", seed=0, **QUICK["sage"])
    assert accuracy(classifier, pairs, labels) > 0.85
    torch.testing.assert_close(classifier.pair_probabilities(pairs), classifier.pair_probabilities(pairs[::-1]))


@pytest.mark.parametrize("method", ["sage", "degree"])
def test_is_at_chance_on_a_random_graph(method):
    task, pairs, labels = labelled_task(planted=False)
    classifier = fit_classifier(task, method, seed=0, **QUICK.get(method, {}))
    assert accuracy(classifier, pairs, labels) == pytest.approx(0.5, abs=0.08)


def test_a_seed_repeats():
    task, pairs, _ = labelled_task()
    first, again, other = (
        fit_classifier(task, "sage", seed=seed, width=8, epochs=1).pair_probabilities(pairs) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_degree_finds_the_popular_sources():
    task, _, _ = labelled_task()
    pairs = np.random.default_rng(0).permutation(np.indices((40, 60)).reshape(2, -1), axis=1)
    edges, others = (pairs[:, mask][:, :300] for mask in (pairs[0] < 10, pairs[0] >= 10))
    folds = {"train": edges[:, :200], "validation": edges[:, 200:], "validation_negatives": others[:, :100]}
    classifier = fit_classifier(replace(task, **{name: {TREATS: e} for name, e in folds.items()}), "degree", seed=0)
    assert classifier.pair_probabilities(np.array([[3, 30], [5, 5]])).argmax(1).tolist() == [0, 1]


@dataclass(frozen=True)
class Table:
    scores: torch.Tensor

    def block(self, sources, targets):
        return self.scores[sources][:, targets]


def test_a_method_that_memorises_its_training_edges_earns_no_confidence(monkeypatch):
    def memorise(task, *, seed):
        scores = torch.zeros(task.candidates(TREATS).shape)
        scores[tuple(task.train[TREATS])] = 1
        return Model({TREATS: Table(scores)})

    monkeypatch.setitem(METHODS, "memory", None)
    register_method("memory", memorise, scores_free=True)
    task, pairs, _ = labelled_task()
    probabilities = fit_classifier(task, "memory", seed=0).pair_probabilities(pairs)
    assert probabilities == pytest.approx(0.5, abs=0.01)


def test_a_class_without_validation_pairs_is_named():
    task, _, _ = labelled_task(classes=2)
    task.validation[PALLIATES] = task.validation[PALLIATES][:, :0]
    with pytest.raises(InputError, match="palliates"):
        fit_classifier(task, "sage", seed=0)
