"""The suite that every registered method passes."""

from dataclasses import replace
from functools import cache

import pytest
import torch

from hetlink.embed.registry import METHODS
from hetlink.evaluate.scorer import score_pairs
from tests.embed.graphs import (
    DISEASE,
    DRUG,
    GROUPS,
    INTERACTS,
    ISOLATED,
    SIZES,
    TREATS,
    all_scores,
    graph_of,
    make_task,
    rank_share,
    with_validation_edges,
)

ALL = list(METHODS)
LEARNERS = [name for name in ALL if name != "degree"]  # planted groups all have the same degrees
EMBEDDERS = [name for name in ALL if METHODS[name].embeds]
RECOVERED = 0.1  # a scorer that knows the groups gets about 0.015
PLANTED = make_task([TREATS, INTERACTS])


def fit(name, task, seed=0, **hyperparameters):
    """Narrow, so that it is quick; otherwise at the method's defaults."""
    method = METHODS[name]
    chosen = {key: value for key, value in ({"width": 32} | hyperparameters).items() if key in method.defaults()}
    return method.function()(task, seed=seed, **chosen)


@cache
def planted_model(name):
    return fit(name, PLANTED[0])


@pytest.mark.parametrize("relation", [TREATS, INTERACTS], ids=["directed", "symmetric"])
@pytest.mark.parametrize("name", LEARNERS)
def test_recovers_a_planted_structure(name, relation):
    assert rank_share(planted_model(name), *PLANTED, relation) < RECOVERED


@pytest.mark.parametrize("name", LEARNERS)
def test_scores_compare_across_sources(name):
    task, test = PLANTED
    scores = all_scores(planted_model(name), task)
    true, false = scores[tuple(test[TREATS])], scores[tuple(task.train_negatives[TREATS])]
    assert (true[:, None] > false).float().mean() > 0.85


@pytest.mark.parametrize("name", ALL)
def test_is_at_chance_on_a_random_graph(name):
    task, test = make_task(planted=False)
    assert rank_share(fit(name, task, epochs=10), task, test) == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize("name", ALL)
def test_a_seed_repeats_whatever_the_global_state_and_the_negatives(name):
    """Negatives from Cypher avoid test edges, so a method that read them would learn of those."""
    task, _ = make_task()
    with torch.random.fork_rng():
        torch.manual_seed(1)
        first = all_scores(fit(name, task, epochs=2), task)
        state = torch.manual_seed(2).get_state()
        second = all_scores(fit(name, replace(task, train_negatives={}, validation_negatives={}), epochs=2), task)
        assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(first, second)


@pytest.mark.parametrize("name", EMBEDDERS)
def test_another_seed_gives_other_vectors(name):
    task, _ = make_task()
    first, second = (fit(name, task, seed, epochs=1).embeddings[DRUG] for seed in (0, 1))
    assert not torch.equal(first, second)


@pytest.mark.parametrize("name", LEARNERS)
def test_refits_on_the_validation_edges_at_the_same_scale(name):
    task, test = PLANTED
    model, whole = planted_model(name), with_validation_edges(task)
    refitted = model.refit(whole)
    before, after = all_scores(model, task), all_scores(refitted, whole)
    assert rank_share(refitted, whole, test) < RECOVERED
    assert not torch.equal(before, after)
    assert 0.5 < after.std() / before.std() < 2


@pytest.mark.parametrize("name", ALL)
def test_scores_every_pair_alike_in_any_block(name):
    task, test = PLANTED
    model, pairs = planted_model(name), test[TREATS]
    scores = all_scores(model, task)
    assert scores.shape == (SIZES[DRUG] + ISOLATED, SIZES[DISEASE] + ISOLATED)
    assert scores.dtype == torch.float32
    assert scores.isfinite().all()
    listed = score_pairs(model.scorers[TREATS], pairs.numpy())
    assert listed == pytest.approx(scores[tuple(pairs)].numpy(), abs=1e-3)


@pytest.mark.parametrize("name", [name for name in LEARNERS if METHODS[name].scores_free])
def test_scores_a_relation_that_the_graph_lacks(name):
    task, test = make_task(free=True)
    assert rank_share(fit(name, task), task, test) < 2 * RECOVERED


@pytest.mark.parametrize("name", EMBEDDERS)
def test_embeds_groups_with_nothing_to_predict(name):
    task, _ = make_task([])
    vectors = fit(name, task).embeddings[DISEASE][: SIZES[DISEASE]]
    nearest = torch.cdist(vectors, vectors).fill_diagonal_(torch.inf).argmin(1)
    assert (nearest % GROUPS == torch.arange(len(vectors)) % GROUPS).float().mean() > 0.8


@pytest.mark.parametrize("name", EMBEDDERS)
def test_embeds_kinds_that_have_no_edge(name):
    task, _ = make_task(free=True)
    sizes = {kind: task.graph[kind].num_nodes for kind in task.graph.node_types}
    graph = graph_of(sizes, {r: task.graph[r].edge_index for r in (TREATS, INTERACTS)}, symmetric=[INTERACTS])
    model = fit(name, replace(task, graph=graph), epochs=2)
    assert {kind: len(vectors) for kind, vectors in model.embeddings.items()} == sizes
    assert all(vectors.isfinite().all() and not vectors.requires_grad for vectors in model.embeddings.values())
    assert (TREATS in model.scorers) == METHODS[name].scores_free
