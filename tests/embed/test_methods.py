"""The suite that every registered method passes."""

import copy
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

import hetlink
from hetlink.embed.interface import MethodOnGraph
from hetlink.embed.registry import METHODS, default_hyperparameters, find_method
from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.scorer import score_pairs
from hetlink.graph.folds import Folds, Origin, Split
from tests.embed.graphs import (
    BINDS,
    DISEASE,
    DRUG,
    GROUPS,
    INTERACTS,
    ISOLATED,
    SIZES,
    TREATS,
    all_scores,
    graph_in_arrays,
    graph_of,
    in_arrays,
    make_task,
    rank_share,
    scorer_of,
    with_validation_edges,
)


def able(ability):
    return [name for name in METHODS if getattr(find_method(name).abilities, ability)]


ALL = list(METHODS)
LEARNERS = [name for name in ALL if name != "degree"]  # planted groups all have the same degrees
EMBEDDERS = able("embeddings")
RECOVERED = 0.1  # a scorer that knows the groups gets about 0.015
PLANTED = make_task([TREATS, INTERACTS])


def fit(name, task, seed=0, **hyperparameters):
    """Narrow, so that it is quick; otherwise at the method's defaults."""
    wanted, known = {"width": 32} | hyperparameters, default_hyperparameters(name)
    method = find_method(name)(seed=seed, **{key: value for key, value in wanted.items() if key in known})
    fitted = method.on_arrays().fit(in_arrays(task))
    assert getattr(fitted, "method", fitted) is method  # a method on tensors is held by an adapter
    return fitted


def embeddings(model, graph):
    return {kind: torch.from_numpy(v) for kind, v in model.embeddings(graph_in_arrays(graph)).items()}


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
    first, second = (embeddings(fit(name, task, seed, epochs=1), task.graph)[DRUG] for seed in (0, 1))
    assert not torch.equal(first, second)


@pytest.mark.parametrize("name", LEARNERS)
def test_refits_on_the_validation_edges_at_the_same_scale(name):
    task, test = PLANTED
    model, whole = planted_model(name), with_validation_edges(task)
    before, refitted = all_scores(model, task), model.refit(in_arrays(whole))
    after = all_scores(refitted, whole)
    assert torch.equal(all_scores(model, task), before)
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
    listed = score_pairs(scorer_of(model, task.graph, TREATS), pairs.numpy())
    assert listed == pytest.approx(scores[tuple(pairs)].numpy(), abs=1e-3)


@pytest.mark.parametrize("name", [name for name in able("free_setting") if name in LEARNERS])
def test_scores_a_relation_that_the_graph_lacks(name):
    task, test = make_task(free=True)
    assert rank_share(fit(name, task), task, test) < 2 * RECOVERED


@pytest.mark.parametrize("name", EMBEDDERS)
def test_embeds_groups_with_nothing_to_predict(name):
    task, _ = make_task([])
    vectors = embeddings(fit(name, task), task.graph)[DISEASE][: SIZES[DISEASE]]
    nearest = torch.cdist(vectors, vectors).fill_diagonal_(torch.inf).argmin(1)
    assert (nearest % GROUPS == torch.arange(len(vectors)) % GROUPS).float().mean() > 0.8


@pytest.mark.parametrize("name", EMBEDDERS)
def test_embeds_kinds_that_have_no_edge(name):
    task, _ = make_task(free=True)
    sizes = {kind: task.graph[kind].num_nodes for kind in task.graph.node_types}
    graph = graph_of(sizes, {r: task.graph[r].edge_index for r in (TREATS, INTERACTS)}, symmetric=[INTERACTS])
    model = fit(name, replace(task, graph=graph), epochs=2)
    assert {kind: len(vectors) for kind, vectors in embeddings(model, graph).items()} == sizes
    assert all(vectors.isfinite().all() for vectors in embeddings(model, graph).values())
    if not model.abilities.free_setting:
        with pytest.raises(InputError, match="may .treat."):
            scorer_of(model, graph, TREATS)


@pytest.mark.parametrize("name", ALL)
def test_states_its_settings_and_abilities_truly(name):
    task, test = PLANTED
    model = planted_model(name)
    assert (model.config.seed, model.config.device in ("cpu", "cuda")) == (0, True)
    assert json.dumps([vars(model.config), model.details])
    assert bool(embeddings(model, task.graph)) == model.abilities.embeddings
    if model.abilities.evidence:
        kinds, strongest = scorer_of(model, task.graph, TREATS).evidence(test[TREATS].numpy())
        assert len(strongest) == test[TREATS].shape[1] and 0 <= strongest.max() < len(kinds)
    with pytest.raises(InputError, match="no hyperparameter 'widht'"):
        find_method(name)(widht=8)


@pytest.mark.parametrize("name", ALL)
def test_a_saved_model_opens_with_the_same_scores_and_vectors(name, tmp_path):
    task, test = PLANTED
    model = planted_model(name)
    folds = {r: Folds(*(fold[r].numpy() for fold in (task.train, task.validation, test))) for r in task.train}
    graph = graph_in_arrays(task.graph)
    split = Split(Origin("planted", [], ""), graph, folds, {}, 0, "partial", 0.1, 0.2)
    saved = hetlink.Predictor(split, name, {}, MethodOnGraph(model, graph), {TREATS: Calibration()})
    opened = hetlink.open_model(saved.save(tmp_path / "model"))
    for relation in folds:
        everything = [np.arange(count) for count in split.shape(relation)]
        scores = torch.from_numpy(opened.fitted.scorer(relation).block(*everything))
        # The root in a distance magnifies rounding near 0, as between a node and itself.
        torch.testing.assert_close(scores, all_scores(model, task, relation), atol=5e-3, rtol=0)
    torch.testing.assert_close(opened.vectors, model.embeddings(graph), atol=0, rtol=0)
    # Edges that touch no predicted kind are kept only for a method that reads them.
    assert bool(opened.fitted.graph[INTERACTS].num_edges) == (INTERACTS in model.relations_read(graph))


def with_new_drugs(graph):
    """A new drug for each group, with the edges of an old one: its `binds`, and one of its `treats`."""
    graph, first = copy.copy(graph), graph[DRUG].num_nodes
    graph[DRUG].num_nodes = first + GROUPS
    for relation, most in ((BINDS, None), (TREATS, 1)):
        edges = graph[relation].edge_index
        copies = [edges[:, edges[0] == drug][:, :most] + torch.tensor([[first], [0]]) for drug in range(GROUPS)]
        graph[relation].edge_index = torch.cat([edges, *copies], dim=1)
    return graph, first + np.arange(GROUPS)


@pytest.mark.parametrize("name", ALL)
def test_scores_nodes_added_after_training_or_says_that_it_cannot(name):
    model, (graph, new) = planted_model(name), with_new_drugs(PLANTED[0].graph)
    if not model.abilities.unseen_nodes:
        with pytest.raises(InputError, match="added after training"):
            scorer_of(model, graph, TREATS)
        return
    diseases = np.arange(SIZES[DISEASE])
    scores = torch.from_numpy(scorer_of(model, graph, TREATS).block(new, diseases))
    if name == "degree":
        degrees = np.bincount(graph[TREATS].edge_index[1])
        assert scores[0].numpy() == pytest.approx(np.log1p(1) + np.log1p(degrees))
    else:
        best = scores.topk(SIZES[DISEASE] // GROUPS).indices
        assert (best % GROUPS == torch.arange(GROUPS)[:, None]).float().mean() > 0.7


@pytest.mark.parametrize("name", able("attributes"))
def test_scores_a_new_node_by_its_attributes_alone(name):
    task, _ = make_task()
    graph, count = copy.copy(task.graph), task.graph[DRUG].num_nodes
    classes = [f"class {drug % GROUPS}" for drug in range(SIZES[DRUG])] + [None] * ISOLATED
    graph[DRUG].attributes = {"class": classes}
    model = fit(name, replace(task, graph=graph, features={"class": None}))
    model = find_method(name)(**model.config.hyperparameters()).on_arrays().load_state_dict(model.state_dict())
    graph[DRUG].num_nodes, graph[DRUG].attributes = count + GROUPS, {"class": classes + classes[:GROUPS]}
    scores = scorer_of(model, graph, TREATS).block(count + np.arange(GROUPS), np.arange(SIZES[DISEASE]))
    best = torch.from_numpy(scores).topk(SIZES[DISEASE] // GROUPS).indices
    assert (best % GROUPS == torch.arange(GROUPS)[:, None]).float().mean() > 0.7
    assert np.flatnonzero(model.uninformed(graph_in_arrays(graph), TREATS, DRUG)).tolist() == list(
        range(SIZES[DRUG], count)
    )
