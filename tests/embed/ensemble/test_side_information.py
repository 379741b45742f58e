"""Attributes, new nodes, weights, known negatives and dates, each on a planted graph where it must help."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from hetlink.embed.ensemble import Ensemble, recency
from hetlink.embed.ensemble.catalogue import catalogue
from hetlink.embed.ensemble.examples import sample_examples
from hetlink.embed.ensemble.hiding import draw_folds
from hetlink.errors import InputError
from tests.embed.ensemble.tasks import (
    BINDS,
    GROUPS,
    INVOLVES,
    LISTED,
    SIZES,
    TREATS,
    all_scores,
    best_sources,
    graph_of,
    planted,
    ranks,
    split,
    task_of,
    with_validation_edges,
    within_groups,
)

STEMS = ["olol", "pril", "statin", "mab", "azole", "cillin", "tinib", "sartan", "caine", "vir"]


def fit(task):
    return Ensemble(members=1).fit(task)


def drug_names(count):
    """A drug's name ends in its group's stem."""
    letters = np.random.default_rng(0).choice(list("bdfghjkqwxyz"), (count, 4))
    return ["".join(start) + STEMS[drug % GROUPS] for drug, start in enumerate(letters)]


def with_attributes(task, kind, **attributes):
    graph = copy.copy(task.graph)
    graph[kind].attributes = attributes
    return replace(task, graph=graph, features=task.features | dict.fromkeys(attributes))


def test_a_saved_model_scores_a_new_node_by_its_attribute_alone():
    task = with_attributes(planted(), "Drug", name=drug_names(300))
    model = Ensemble().load_state_dict(fit(task).state_dict())
    graph = copy.copy(task.graph)
    graph["Drug"].num_nodes, graph["Drug"].attributes = 321, {"name": [*drug_names(320), None]}
    scorer = model.scorer(graph, TREATS)
    best = scorer.block(np.arange(300, 320), np.arange(60)).argmax(1)
    assert (best % GROUPS == np.arange(300, 320) % GROUPS).mean() >= 0.9
    assert np.flatnonzero(model.uninformed(graph, TREATS, "Drug")).tolist() == [320]


def test_a_node_made_new_has_the_features_that_it_would_have_with_no_edge():
    task = with_attributes(planted(split_kind="new-source"), "Drug", name=drug_names(300))
    graph, rng = graph_of(task), np.random.default_rng(0)
    inputs, _ = catalogue(graph, parallel_edges_hidden=True, rng=rng)
    fold = next(draw_folds(graph, task, rng))
    examples = sample_examples(fold, task.candidates(TREATS), inputs, 1000, rng)
    is_new = fold.made_new[0]
    without = graph.hiding({r: is_new[graph.edges(r)[0]] for r in (BINDS, LISTED)} | fold.graph.hidden)
    of_new = is_new[examples.pairs[0]]
    expected = inputs.products(without).at(examples.pairs[:, of_new])
    assert 0 < expected.any(1).sum() < len(expected)
    np.testing.assert_allclose(examples.values[:, of_new], expected, atol=1e-5)
    assert np.array_equal(examples.source_degrees[:, of_new], inputs.degrees(without)[0][:, examples.pairs[0, of_new]])


def test_two_ends_with_the_same_attribute_are_compared_directly():
    vectors = np.random.default_rng(0).normal(size=(60, 16))
    edges = np.stack([np.arange(60), np.arange(60)])
    task = task_of({"Drug": 60, "Disease": 60}, {TREATS: edges[:, :45]}, TREATS, held_out=edges[:, 45:])
    task = with_attributes(with_attributes(task, "Drug", x=vectors.tolist()), "Disease", x=vectors.tolist())
    model = fit(task)
    assert (ranks(model, task) == 1).all()
    assert model.details["attributes"]["Disease.x"] == {"type": "vector", "read": 60, "unreadable": 0, "such_as": []}


def test_targets_without_an_edge_find_their_sources_in_a_cold_split():
    whole = planted()
    edges = np.concatenate([whole.train[TREATS], whole.validation[TREATS]], axis=1)
    others = {relation: whole.graph[relation].edge_index for relation in whole.graph.edge_types}
    task = task_of(SIZES, others | {TREATS: edges[:, edges[1] < 50]}, TREATS, split_kind="cold-target")
    best = best_sources(all_scores(fit(task), task)[:, 50:])
    assert (best % GROUPS == np.arange(GROUPS)).mean() > 0.95


def doubtful_edges():
    """Most edges of both relations are noise, and have a low confidence. The held-out edges are true."""
    rng = np.random.default_rng(0)
    true = {TREATS: within_groups(TREATS, 0.3, rng), BINDS: within_groups(BINDS, 0.2, rng)}
    task = split(TREATS, true[TREATS], {BINDS: true[BINDS]}, rng)
    for relation in true:
        store = task.graph[relation]
        is_noise = rng.random((SIZES[relation[0]], SIZES[relation[2]])) < 0.15
        is_noise[tuple(true[relation])] = False
        store.attributes = {"score": [900] * store.num_edges + [10] * int(is_noise.sum())}
        store.edge_index = np.concatenate([store.edge_index, np.nonzero(is_noise)], axis=1)
    return replace(task, train={TREATS: task.graph[TREATS].edge_index})


def test_confidence_tells_true_edges_from_noise():
    task = doubtful_edges()
    model = Ensemble().load_state_dict(fit(replace(task, weight="score")).state_dict())
    assert np.mean(ranks(model, task) <= 6) > 0.85
    assert np.mean(ranks(fit(task), task) <= 6) < 0.5


@pytest.mark.parametrize("value", [-1, "high", float("inf")])
def test_a_weight_that_is_no_confidence_is_refused(value):
    task = replace(doubtful_edges(), weight="score")
    task.graph[BINDS].attributes["score"][3] = value
    with pytest.raises(InputError, match=f"binds edge has {value!r} as its 'score'"):
        fit(task)


def test_known_negatives_of_similar_nodes_speak_against_a_pair():
    """Each group of drugs harms all diseases but six. Its edges are too few to show those six."""
    rng = np.random.default_rng(0)
    is_harmful = np.arange(300)[:, None] % GROUPS != np.arange(60) % GROUPS
    negatives = np.stack(np.nonzero(is_harmful & (rng.random(is_harmful.shape) < 0.2)))
    task = split(TREATS, within_groups(TREATS, 0.04, rng), {BINDS: within_groups(BINDS, 0.4, rng)}, rng)
    told = replace(task, known_negatives={TREATS: negatives})
    model = Ensemble().load_state_dict(fit(told).state_dict())
    assert np.mean(ranks(model, told) <= 6) >= 0.9
    assert np.mean(ranks(fit(task), told) <= 6) < 0.7


def test_the_model_that_predicts_learns_from_all_known_edges():
    """The training edges are noise, and only the later ones follow the genes."""
    rng, task = np.random.default_rng(0), planted()
    others = {relation: task.graph[relation].edge_index for relation in task.graph.edge_types}
    noise = np.stack(np.nonzero(rng.random((300, 60)) < 0.01))
    first = task_of(SIZES, others | {TREATS: noise}, TREATS, held_out=task.train[TREATS])
    model, whole = fit(first), replace(with_validation_edges(first), validation=task.validation)
    kept, relearned = model.refit(whole), model.refit(replace(whole, final=True))
    assert np.mean(ranks(relearned, whole) <= 6) > 0.8 > 0.6 > np.mean(ranks(kept, whole) <= 6)
    assert kept.learned[TREATS].network is model.learned[TREATS].network


def test_a_time_split_learns_what_later_edges_follow(monkeypatch):
    """Many of the pairs that share a gene were edges long ago. Later edges, and those to come, share a shop."""
    monkeypatch.setattr(recency, "FEWEST_LATER_EDGES", 100)
    rng, sold = np.random.default_rng(0), ("Disease", "sold for", "Shop")
    sides = {
        r: rng.integers([[SIZES[r[0]]], [SIZES[r[2]]]], size=(2, SIZES[r[0]])) for r in (BINDS, INVOLVES, LISTED, sold)
    }

    def sharing(first, second):
        drugs, diseases = np.nonzero(sides[first][1][:, None] == sides[second][1])
        return rng.permutation(np.unique([sides[first][0][drugs], sides[second][0][diseases]], axis=1), axis=1)

    sides[BINDS] = np.c_[sides[BINDS], rng.integers([[300], [120]], size=(2, 1500))]
    old, (later, future) = sharing(BINDS, INVOLVES)[:, :500], np.split(sharing(LISTED, sold)[:, :200], [130], axis=1)
    task = task_of(SIZES, sides | {TREATS: np.c_[old, later]}, TREATS, held_out=future, split_kind="time")
    task.graph[TREATS].attributes = {"year": [2020] * 500 + ["2023-05"] * 130}
    dated = replace(task, dated_by="year")
    (cut,) = recency.cuts_by_date(graph_of(task), "year")
    assert list(cut) == [TREATS] and cut[TREATS].tolist() == [False] * 500 + [True] * 130
    assert ranks(fit(dated), task).mean() < 0.9 * ranks(fit(task), task).mean()
