"""The classifier of pairs."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hetlink.embed.features_mode import FeaturesMode
from hetlink.embed.kge.distmult import DistMult
from hetlink.embed.pair_classifier import train_pair_classifier
from hetlink.errors import InputError
from tests.embed.graphs import DRUG, INTERACTS, TREATS, all_scores, make_task, rank_share, with_validation_edges


@pytest.fixture(scope="module")
def three_classes():
    """The class depends on both ends together: neither alone says anything."""
    rng = np.random.default_rng(0)
    vectors = torch.eye(3).repeat(30, 1) + torch.from_numpy(rng.normal(0, 0.05, (90, 3))).float()
    pairs = torch.from_numpy(rng.integers(90, size=(2, 1000)))
    labels = pairs.sum(0) % 3
    arguments = vectors, 100 * vectors[:, :2], pairs[:, :600], labels[:600], pairs[:, 600:800], labels[600:800]
    return train_pair_classifier(*arguments, seed=0), pairs[:, 800:], labels[800:]


def test_learns_three_classes(three_classes):
    classifier, pairs, labels = three_classes
    assert (classifier.logits(pairs).argmax(1) == labels).float().mean() > 0.97


def test_a_block_holds_the_network_s_log_odds(three_classes):
    classifier, pairs, _ = three_classes
    logs = classifier.logits(pairs).log_softmax(1)
    torch.testing.assert_close(
        classifier.scorer(2).block(*pairs).diagonal(), logs[:, 2] - logs[:, 0], atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("relation", [TREATS, INTERACTS])
def test_recovers_a_planted_structure_and_refits(relation, free):
    task, test = make_task([relation], free=free)
    embedding = DistMult(width=16, epochs=10).fit(task)
    model, whole = FeaturesMode(embedding).fit(task), with_validation_edges(task)
    refitted = model.refit(whole)
    assert model.embeddings(task.graph) is embedding.embeddings(task.graph)
    assert rank_share(model, task, test, relation) < 0.1
    assert rank_share(refitted, whole, test, relation) < 0.1
    assert torch.equal(refitted.embeddings(task.graph)[DRUG], model.embeddings(task.graph)[DRUG]) == free


def test_is_at_chance_on_a_random_graph_and_repeats():
    task, test = make_task(planted=False)
    embedding = DistMult(width=16, epochs=4).fit(task)
    first, second = (FeaturesMode(embedding).fit(task) for _ in range(2))
    assert rank_share(first, task, test) == pytest.approx(0.5, abs=0.09)
    assert torch.equal(all_scores(first, task), all_scores(second, task))


def test_needs_negatives():
    task, _ = make_task()
    with pytest.raises(InputError, match="not edges"):
        FeaturesMode(DistMult(width=2, epochs=1).fit(task)).fit(replace(task, train_negatives={}))
