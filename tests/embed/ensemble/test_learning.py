from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from hetlink.embed.degree import Degree
from hetlink.embed.ensemble import Ensemble
from hetlink.embed.ensemble.catalogue import catalogue
from hetlink.embed.ensemble.examples import sample_examples
from hetlink.embed.ensemble.hiding import draw_folds
from hetlink.embed.ensemble.network import compress
from hetlink.errors import InputError
from tests.embed.ensemble.tasks import (
    BINDS,
    GROUPS,
    INVOLVES,
    LISTED,
    MEETS,
    SIZES,
    TREATS,
    all_scores,
    best_sources,
    graph_of,
    planted,
    ranks,
    side_edges,
    simple_path_exists,
    small_edges,
    split,
    task_of,
    with_validation_edges,
    within_groups,
)


@pytest.fixture(scope="module")
def task():
    return planted()


@pytest.fixture(scope="module")
def model(task):
    return Ensemble(members=2).fit(task)


def test_finds_a_planted_structure_that_degree_misses(task, model):
    assert np.mean(ranks(model, task) <= 6) > 0.95  # a group has 6 diseases
    assert np.mean(ranks(Degree().fit(task), task) <= 6) < 0.2


def test_cold_sources_get_the_targets_of_their_group(task, model):
    best = all_scores(model, task)[250:].argmax(1)
    assert (best % GROUPS == np.arange(250, 300) % GROUPS).mean() > 0.9


def test_scores_are_comparable_across_sources(task, model):
    best = best_sources(all_scores(model, task))
    assert (best % GROUPS == np.arange(60) % GROUPS).mean() > 0.95


def test_a_shuffled_graph_gives_no_gain_over_degree():
    rng = np.random.default_rng(1)
    edges = within_groups(TREATS, np.linspace(0.1, 1, SIZES["Disease"]), rng)
    present = set(map(tuple, edges.T))
    for i, j in rng.integers(edges.shape[1], size=(20 * edges.shape[1], 2)):  # swaps keep every degree
        (a, b), (c, d) = edges[:, i], edges[:, j]
        if not present & {(a, d), (c, b)}:
            present ^= {(a, b), (c, d), (a, d), (c, b)}
            edges[1, [i, j]] = d, b
    task = split(TREATS, edges, side_edges(rng), rng)
    ours, baseline = (ranks(method, task).mean() for method in (Ensemble().fit(task), Degree().fit(task)))
    # A leak in training would teach the network something false, and so make it worse.
    assert ours == pytest.approx(baseline, rel=0.1)


def first_fold_examples(task):
    graph, rng = graph_of(task), np.random.default_rng(0)
    inputs, _ = catalogue(graph, parallel_edges_hidden=True, rng=rng)
    inputs.products(graph)  # fills every cache from the whole graph
    return inputs, sample_examples(next(draw_folds(graph, task, rng)), task.candidates(TREATS), inputs, 1000, rng)


def test_hidden_edges_leave_no_trace_in_the_features_of_training_pairs(task):
    """Each hidden edge has the features that it has in a graph that never held any hidden edge."""
    inputs, examples = first_fold_examples(task)
    hidden = set(map(tuple, examples.pairs[:, examples.is_edge].T.tolist()))
    assert 0.1 <= len(hidden) / task.train[TREATS].shape[1] < 0.2
    rest = np.array([edge for edge in task.train[TREATS].T.tolist() if tuple(edge) not in hidden]).T
    others = {relation: task.graph[relation].edge_index for relation in (BINDS, INVOLVES, LISTED)}
    without = graph_of(task_of(SIZES, others | {TREATS: rest}, TREATS))
    np.testing.assert_allclose(examples.values, inputs.products(without).at(examples.pairs), atol=1e-5)
    counts = np.bincount(rest[0], minlength=SIZES["Drug"])[examples.pairs[0]]
    np.testing.assert_allclose(examples.source_degrees[1], np.log1p(counts), rtol=1e-6)


def test_sampled_non_edges_stand_for_all_of_them(task):
    _, examples = first_fold_examples(task)
    weight = (examples.weights * examples.list_weights)[~examples.is_edge].sum()
    assert weight.item() == pytest.approx(300 * 60 - task.train[TREATS].shape[1], rel=0.1)


def test_only_the_seed_and_the_training_edges_decide_the_scores(task, model):
    other = replace(task, validation={}, train_negatives={TREATS: task.validation[TREATS]})
    scores = all_scores(model, task)
    assert np.array_equal(all_scores(Ensemble(members=2).fit(other), task), scores)
    assert not np.array_equal(all_scores(Ensemble(seed=1, members=2).fit(task), task), scores)


def test_any_block_from_either_end_equals_the_plain_network(task, model):
    scorer = model.scorer(task.graph, TREATS)
    network, pairs = scorer.network, np.indices((300, 60)).reshape(2, -1)
    hidden = network.pair_weights @ compress(scorer.features.at(pairs), network.gains)
    hidden += (scorer.source_terms[pairs[0]] + scorer.target_terms[pairs[1]]).T
    expected = (network.out_weights @ hidden.clip(min=0) + network.out_bias).reshape(300, 60)
    np.testing.assert_allclose(scorer.pairs(pairs), expected.ravel(), atol=1e-3)
    few = [([7, 2, 7], [5, 59, 0, 1]), (range(300), range(9)), (range(9), range(60)), ([], [3])]
    blocks = [*few, (range(40), range(60)), *few]  # the middle one fills the table
    for sources, targets in blocks:
        sources, targets = np.array(sources, dtype=int), np.array(targets)
        np.testing.assert_allclose(scorer.block(sources, targets), expected[sources][:, targets], atol=1e-3, rtol=0)


def test_a_refit_uses_the_new_edges_and_keeps_the_scale(task, model):
    whole = with_validation_edges(task)
    edges, refitted = whole.train[TREATS], model.refit(whole)
    before, after = all_scores(model, task), all_scores(refitted, whole)
    before[tuple(edges)] = after[tuple(edges)] = -np.inf
    assert refitted.scorer(whole.graph, TREATS).edges[TREATS].nnz == edges.shape[1]
    assert 0.8 < expit(after).sum() / expit(before).sum() < 1.2


def test_the_saved_state_holds_no_matrix_and_gives_the_same_scores_and_evidence(task, model):
    state, pairs = model.state_dict(), task.validation[TREATS]
    assert not any(size in tensor.shape for tensor in state.values() for size in (300, 60))
    opened = Ensemble().load_state_dict(state)
    assert np.array_equal(all_scores(opened, task), all_scores(model, task))
    np.testing.assert_equal(*(method.scorer(task.graph, TREATS).evidence(pairs) for method in (opened, model)))


def test_evidence_names_real_paths_and_the_telling_ones_first(task, model):
    graph, pairs = graph_of(task), task.validation[TREATS]
    kinds, strongest = model.scorer(task.graph, TREATS).evidence(pairs)
    for (source, target), row in zip(pairs.T[:40], strongest, strict=False):
        named = row[row >= 0]
        assert len(set(named)) == len(named)
        assert all(simple_path_exists(graph, kinds[kind], source, target) for kind in named)
    assert np.mean([kind >= 0 and kinds[kind][0][0] != LISTED for kind in strongest[:, 0]]) > 0.9


def test_contributions_add_up_to_the_rise_of_the_logit(task, model):
    scorer, pairs = model.scorer(task.graph, TREATS), task.validation[TREATS]
    network, terms = scorer.network, scorer.source_terms[pairs[0]] + scorer.target_terms[pairs[1]]
    parts = network.contributions(terms, compress(scorer.features.at(pairs), network.gains).T)
    rise = all_scores(model, task)[tuple(pairs)] - (terms.clip(min=0) @ network.out_weights + network.out_bias)
    np.testing.assert_allclose(parts.sum(1), rise, atol=1e-2, rtol=0)


def test_screening_keeps_the_features_that_tell(task):
    model = Ensemble(features=3, members=1).fit(task)
    assert len(model.scorer(task.graph, TREATS).features.chains) == 3
    details = model.details["Drug:treats:Disease"]
    assert len(details["used"]) == 3 and len(details["left_out"]["less gain for their cost"]) > 20
    assert np.mean(ranks(model, task) <= 6) > 0.9


def test_the_free_setting_takes_no_path_through_the_relation():
    task = planted(free=True)
    model = Ensemble(members=2).fit(task)
    assert model.scorer(task.graph, TREATS).paths == ((((BINDS, True), (INVOLVES, False)),),)
    assert np.mean(ranks(model, task) <= 6) > 0.8


def test_a_symmetric_relation_alone_is_learned_from_both_ends():
    rng = np.random.default_rng(0)
    edges = within_groups(MEETS, 0.6, rng)
    task = split(MEETS, edges[:, edges[0] < edges[1]], {}, rng, symmetric=True)
    assert np.mean(ranks(Ensemble(members=2).fit(task), task) <= 11) > 0.95  # a gene has 11 others in its group


@settings(max_examples=20, deadline=None, derandomize=True)
@given(small_edges(36), small_edges(6), st.sampled_from([MEETS, BINDS]), st.tuples(*[st.booleans()] * 3))
def test_any_tiny_graph_gets_finite_scores(edges, other_edges, relation, flags):
    flags = dict(zip(["symmetric", "hierarchy", "free"], flags, strict=True))
    edges = np.unique(np.sort(np.c_[edges, [0, 1]], axis=0), axis=1) if flags["symmetric"] else np.c_[edges, [0, 6]]
    task = task_of({"Gene": 7, "Drug": 6}, {MEETS: other_edges, relation: edges}, relation, **flags)
    model = Ensemble(members=1, epochs=1).fit(task)
    assert np.isfinite(all_scores(model, task)).all()
    kinds, strongest = model.scorer(task.graph, relation).evidence(np.array([[0], [2]]))
    assert all(simple_path_exists(graph_of(task), kinds[kind], 0, 2) for kind in strongest[0] if kind >= 0)


def test_a_relation_with_every_pair_known_gets_finite_scores():
    task = task_of({"Drug": 1, "Gene": 2}, {BINDS: [[0, 0], [0, 1]]}, BINDS)
    assert np.isfinite(all_scores(Ensemble().fit(task), task)).all()


def test_bad_input_is_refused(task):
    with pytest.raises(InputError, match="members must be above 0"):
        Ensemble(members=-1).fit(task)
    with pytest.raises(InputError, match="meets has no training edge between two different nodes"):
        Ensemble().fit(task_of({"Gene": 2}, {MEETS: [[1], [1]]}, MEETS))
