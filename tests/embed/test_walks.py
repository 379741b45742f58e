"""Walks, inferred edges and skip-gram."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from hetlink.embed.task import Task
from hetlink.embed.walks import labelled as walking
from hetlink.embed.walks import node2vec, sharded_sgd, skipgram
from hetlink.embed.walks.random_walks import Walker
from hetlink.errors import InputError, TrainingError
from tests.embed.graphs import DISEASE, DRUG, TREATS, graph_of, make_task

IS_A = (DISEASE, "is a", DISEASE)


def walker(graph, **options):
    return Walker.over(graph, {relation: graph[relation].edge_index for relation in graph.edge_types}, **options)


def pairs(edges):
    return set(map(tuple, edges.T.tolist()))


def test_labelled_walks_follow_edges_and_name_their_direction():
    graph = graph_of({DRUG: 2, DISEASE: 2}, {TREATS: [[0], [1]], IS_A: [[1], [0]]})
    labelled = walker(graph, labelled=True)
    walks = labelled.walk(labelled.starts(), 50, np.random.default_rng(0))
    steps = {tuple(walk[at : at + 3]) for walk in walks.tolist() for at in range(0, 100, 2)}
    # Drugs are 0 and 1, diseases 2 and 3; then treats and its inverse, and is-a and its inverse.
    assert steps == {(0, 4, 3), (3, 5, 0), (3, 6, 2), (2, 7, 3)}


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.5)])
def test_steps_have_node2vec_s_chances(p, q):
    """After 0 → 1, node 0 is a return, 2 is next to 0, and 3 is further away."""
    graph = graph_of({DISEASE: 4}, {IS_A: [[0, 0, 1, 1], [1, 2, 2, 3]]})
    walks = walker(graph, labelled=False, p=p, q=q).walk(np.zeros(20_000, int), 2, np.random.default_rng(0))
    counts, weights = np.bincount(walks[walks[:, 1] == 1, 2]), np.array([1 / p, 0, 1, 1 / q])
    assert counts / counts.sum() == pytest.approx(weights / weights.sum(), abs=0.02)


def test_a_hierarchy_is_closed_even_with_a_cycle():
    graph = graph_of({DISEASE: 6}, {IS_A: [[0, 1, 2, 4, 5], [1, 2, 3, 5, 4]]}, hierarchies=[IS_A])
    closed = {(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (4, 5), (5, 4)}
    assert pairs(walking.inferred_edges(Task(graph, {}, {}))[IS_A]) == closed


def test_nothing_is_inferred_for_a_hierarchy_to_predict_or_a_plain_relation():
    edges = torch.tensor([[0, 1], [1, 2]])
    predicted = Task(graph_of({DISEASE: 3}, {IS_A: edges}, hierarchies=[IS_A]), {IS_A: edges}, {})
    plain = Task(graph_of({DISEASE: 3}, {IS_A: edges}), {}, {})
    for task in (predicted, plain):
        assert pairs(walking.inferred_edges(task)[IS_A]) == {(0, 1), (1, 2)}


def test_a_step_climbs_the_skip_gram_objective():
    centres, contexts = np.random.default_rng(0).normal(size=(2, 4, 5)).astype(np.float32)
    w, c = torch.tensor(centres, requires_grad=True), torch.tensor(contexts, requires_grad=True)
    (torch.tensor([1, -1, -1]) * (c[1:] @ w[0])).sigmoid().log().sum().backward()
    sharded_sgd._train_cell(centres, contexts, np.array([[0, 1]], np.int32), np.array([2, 3]), 2, 0.1)
    assert centres == pytest.approx((w + 0.1 * w.grad).detach().numpy(), abs=1e-6)
    assert contexts == pytest.approx((c + 0.1 * c.grad).detach().numpy(), abs=1e-6)


def test_score_equals_the_formula():
    task, _ = make_task()
    training = skipgram._Trainer(task.graph, walker(task.graph, labelled=False), skipgram.SkipGramConfig(width=8))
    training.epoch()
    w, c, noise = training.centres.numpy(), training.contexts.numpy(), training.noise
    s, t = 5, task.graph[DRUG].num_nodes + 7
    expected = (w[s] @ c[t] + w[t] @ c[s]) / 2 + np.log(noise[[s, t]] * len(noise)).sum()
    score = (
        node2vec.Node2Vec()
        .load_state_dict(training.snapshot())
        .scorer(task.graph, TREATS)
        .block(torch.tensor([5]), torch.tensor([7]))
    )
    assert score.item() == pytest.approx(expected, abs=1e-5)


def test_regularisation_shrinks_every_vector_after_an_epoch():
    task, _ = make_task()
    plain, shrunk = (walking.WalkingRDF(width=8, epochs=1, regularisation=share).fit(task) for share in (0.0, 0.25))
    torch.testing.assert_close(shrunk.embeddings(task.graph)[DRUG], 0.75 * plain.embeddings(task.graph)[DRUG])


def test_skip_gram_gives_the_same_vectors_on_one_thread_and_on_four():
    script = """
import numba, torch
from hetlink.embed.walks.labelled import WalkingRDF
from tests.embed.graphs import DRUG, make_task
vectors, (task, _) = [], make_task()
for threads in (1, 4):
    numba.set_num_threads(threads)
    vectors.append(WalkingRDF(width=16, epochs=3).fit(task).embeddings(task.graph)[DRUG])
assert torch.equal(*vectors)
"""
    subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"NUMBA_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"},
        check=True,
    )


def test_divergence_is_an_error():
    with pytest.raises(TrainingError, match="diverged"):
        walking.WalkingRDF(width=8, learning_rate=1e6).fit(make_task()[0])


@pytest.mark.parametrize("name", ["p", "q", "window", "walk_length", "negatives"])
def test_a_bad_hyperparameter_is_named(name):
    with pytest.raises(InputError, match=f"^{name} must"):
        node2vec.Node2Vec(**{name: 0}).fit(make_task()[0])
