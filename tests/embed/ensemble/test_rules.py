"""Rules within a relation, and the folds of one that is closed under them."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from hetlink.embed.ensemble import Ensemble, catalogue, rules
from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.families import Rules
from hetlink.embed.ensemble.hiding import draw_folds
from hetlink.embed.ensemble.inputs import Inputs
from tests.embed.ensemble.tasks import all_values, graph_of, planted, ranks, task_of

HAS, OF = ("Gene", "has", "Term"), ("Term", "of", "Gene")
GENES, LEAVES = 400, 60
PARENTS, ROOTS = LEAVES + np.arange(LEAVES) // 3, LEAVES + 20 + np.arange(LEAVES) // 12
SIZES = {"Gene": GENES, "Term": ROOTS.max() + 1}


def closed_edges():
    """Each gene has a few leaves of a tree of terms, and their ancestors."""
    genes, leaves = np.nonzero(np.random.default_rng(0).random((GENES, LEAVES)) < 0.06)
    return np.unique([np.tile(genes, 3), np.r_[leaves, PARENTS[leaves], ROOTS[leaves]]], axis=1)


def folds_of(task):
    return islice(draw_folds(graph_of(task), task, np.random.default_rng(0)), 3)


def test_both_forms_equal_a_case_worked_by_hand():
    """Term 0 comes with term 1 in two genes of its three, and with term 2 in one. Gene 3 has term 1 alone."""
    edges = np.array([[0, 0, 1, 1, 2, 2, 3], [0, 1, 0, 1, 0, 2, 1]])
    graph = graph_of(task_of({"Gene": 4, "Term": 3}, {HAS: edges}, HAS))
    forms = Rules(from_target=False, implied=True, power=2), Rules(from_target=False, implied=False, power=2)
    implied, consequences = all_values(Inputs(forms, (), ()).products(graph))
    assert implied[3, 0] == pytest.approx((2 / 4) ** 2)
    assert implied[2, 1] == pytest.approx((2 / 4) ** 2) and implied[0, 2] == pytest.approx((1 / 4) ** 2)
    assert consequences[3, 0] == pytest.approx(4 / 5) and consequences[3, 2] == 0


def test_the_longest_rows_are_left_out_of_the_count_past_its_budget(monkeypatch):
    monkeypatch.setattr(rules, "MOST_PAIRS", 0)
    monkeypatch.setattr(rules, "PAIRS_PER_EDGE", 2)
    edges = np.array([[0, 0, 0, 0, 1, 1, 2], [0, 1, 2, 3, 0, 1, 2]])
    graph = graph_of(task_of({"Gene": 3, "Term": 4}, {HAS: edges}, HAS))
    assert rules.witnesses(graph, graph.own_step()).toarray().tolist() == [[1, 1, 0, 0], [0, 0, 1, 0]]


def test_rules_alone_find_a_held_out_ancestor(monkeypatch):
    edges = closed_edges()
    held = np.random.default_rng(1).random(edges.shape[1]) < 0.1
    task = task_of(SIZES, {HAS: edges[:, ~held]}, HAS, held_out=edges[:, held & (edges[1] >= LEAVES)])
    monkeypatch.setattr(catalogue, "_from_similar_nodes", lambda *_: [])
    model = Ensemble(members=1).fit(task)
    assert "rules from the other edges of sources, power 8" in model.details["Gene:has:Term"]["used"]
    assert np.mean(ranks(model, task) <= 2) > 0.8


@pytest.mark.parametrize("relation", [HAS, OF])
def test_the_ancestors_are_what_is_implied_whichever_way_the_relation_runs(relation):
    edges = closed_edges()
    graph = graph_of(task_of(SIZES, {relation: edges if relation == HAS else edges[[1, 0]]}, relation))
    is_implied = rules.implied(graph, np.ones(edges.shape[1], dtype=bool))
    assert is_implied.tolist() == (edges[1] >= LEAVES).tolist()


def test_a_relation_with_gaps_or_with_no_hierarchy_has_no_laws():
    edges = closed_edges()
    with_gaps = task_of(SIZES, {HAS: edges[:, np.random.default_rng(0).random(edges.shape[1]) < 0.9]}, HAS)
    for graph in map(graph_of, (with_gaps, planted())):
        assert [rules.laws(graph, graph.own_step(from_target)) for from_target in (False, True)] == [None, None]


def test_the_folds_of_the_model_that_predicts_stay_closed_and_ask_for_leaves():
    task = task_of(SIZES, {HAS: closed_edges()}, HAS, final=True)
    for fold in folds_of(task):
        visible = adjacency(fold.graph, fold.graph.own_step()).toarray() > 0
        genes, leaves = np.nonzero(visible[:, :LEAVES])
        assert (visible[genes, PARENTS[leaves]] | fold.made_cold[1][PARENTS[leaves]]).all()
        genes, terms = fold.hidden_edges.nonzero()
        is_warm = ~fold.made_cold[0][genes]
        assert is_warm.sum() > 100 and (terms[is_warm] < LEAVES).all()
        assert (terms[~is_warm] >= LEAVES).any()


def test_the_folds_of_a_model_that_a_random_split_tests_hide_any_edge():
    for fold in folds_of(replace(task_of(SIZES, {HAS: closed_edges()}, HAS), split_kind="random")):
        assert np.mean(fold.hidden_edges.nonzero()[1] >= LEAVES) > 0.5
