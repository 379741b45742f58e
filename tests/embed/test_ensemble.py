from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from torch_geometric.data import HeteroData

from hetlink import archive
from hetlink.embed import degree
from hetlink.embed.ensemble import factors, fit
from hetlink.embed.ensemble.evidence import has_simple_path
from hetlink.embed.ensemble.examples import hide_and_sample
from hetlink.embed.ensemble.features import catalogue, products
from hetlink.embed.ensemble.graph import Graph, Recipe, end_of
from hetlink.embed.ensemble.network import compress
from hetlink.embed.ensemble.products import Dense, Products, Sparse
from hetlink.embed.ensemble.scorer import EnsembleScorer
from hetlink.embed.ensemble.similarity import neighbours, profiles
from hetlink.embed.task import Model, Task
from hetlink.errors import InputError
from hetlink.evaluate.ranking import rank_edges

TREATS = ("Drug", "treats", "Disease")
BINDS = ("Drug", "binds", "Gene")
INVOLVES = ("Disease", "involves", "Gene")
LISTED = ("Drug", "listed", "Shop")
MEETS = ("Gene", "meets", "Gene")
SIZES = {"Drug": 300, "Disease": 60, "Gene": 120, "Shop": 40}
GROUPS = 10


def task_of(sizes, edges, relation, *, held_out=None, symmetric=False, hierarchy=False, free=False):
    graph = HeteroData()
    for kind, size in sizes.items():
        graph[kind].num_nodes = size
    edges = {name: torch.as_tensor(pairs).long() for name, pairs in edges.items()}
    for name, pairs in edges.items():
        graph[name].edge_index = pairs[:, :0] if free and name == relation else pairs
        graph[name].symmetric = symmetric and name[0] == name[2]
        graph[name].hierarchy = hierarchy and name[0] == name[2]
    validation = {} if held_out is None else {relation: torch.from_numpy(held_out)}
    return Task(graph, {relation: edges[relation]}, validation, free)


def within_groups(relation, chance, rng):
    """Random edges between nodes whose positions are equal modulo GROUPS."""
    sources, targets = np.ogrid[: SIZES[relation[0]], : SIZES[relation[2]]]
    same_group = sources % GROUPS == targets % GROUPS
    return np.stack(np.nonzero(same_group & (rng.random(same_group.shape) < chance)))


def split(relation, edges, others, rng, **flags):
    held = rng.random(edges.shape[1]) < 0.25
    return task_of(SIZES, others | {relation: edges[:, ~held]}, relation, held_out=edges[:, held], **flags)


def side_edges(rng):
    noise = np.stack(np.nonzero(rng.random((SIZES["Drug"], SIZES["Shop"])) < 0.1))
    return {BINDS: within_groups(BINDS, 0.4, rng), INVOLVES: within_groups(INVOLVES, 0.4, rng), LISTED: noise}


def planted(**flags):
    """Drugs treat the diseases of their group, which genes reveal. The last 50 drugs treat nothing yet."""
    rng = np.random.default_rng(0)
    edges = within_groups(TREATS, 0.4, rng)
    return split(TREATS, edges[:, edges[0] < 250], side_edges(rng), rng, **flags)


def degree_model(task):
    return Model({r: degree.Degree().fit(task).scorer(task.graph, r) for r in task.train})


def ranks(model, task):
    ((relation, held_out),) = task.validation.items()
    return rank_edges(model.scorers[relation], held_out.numpy(), task.candidates(relation)).filtered


def all_scores(scorer):
    return scorer.block(*map(torch.arange, scorer.features.shape))


def simple_path_exists(graph, path, source, target):
    walks = [[(end_of(graph.back(path[0])), source)]]
    for step in path:
        edges = graph.adjacency(step)
        walks = [[*walk, (end_of(step), node)] for walk in walks for node in edges[[walk[-1][1]]].indices]
    return any(walk[-1][1] == target and len(set(walk)) == len(walk) for walk in walks)


def graph_of(task):
    ((relation, edges),) = task.train.items()
    return Graph(task, relation, edges.numpy(), edges.shape[1])


@pytest.fixture(scope="module")
def task():
    return planted()


@pytest.fixture(scope="module")
def model(task):
    return fit(task, seed=0, members=2)


def test_finds_a_planted_structure_that_degree_misses(task, model):
    assert np.mean(ranks(model, task) <= 6) > 0.95  # a group has 6 diseases
    assert np.mean(ranks(degree_model(task), task) <= 6) < 0.2


def test_cold_sources_get_the_targets_of_their_group(model):
    best = all_scores(model.scorers[TREATS])[250:].argmax(1)
    assert (best % GROUPS == torch.arange(250, 300) % GROUPS).float().mean() > 0.9


def test_scores_are_comparable_across_sources(model):
    best = all_scores(model.scorers[TREATS]).topk(10, dim=0).indices
    assert (best % GROUPS == torch.arange(60) % GROUPS).float().mean() > 0.95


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
    ours, baseline = (ranks(method, task).mean() for method in (fit(task, seed=0), degree_model(task)))
    # A leak in training would teach the network something false, and so make it worse.
    assert ours == pytest.approx(baseline, rel=0.1)


def test_hidden_edges_leave_no_trace_in_the_features_of_training_pairs(task):
    """Each hidden edge has the features that it has in a graph that never held any hidden edge."""
    graph = graph_of(task)
    features = catalogue(graph)
    products(graph, features)  # fills every cache from the whole graph
    hidden = np.arange(graph.visible.shape[1]) % 10 == 0
    examples = hide_and_sample(graph, features, hidden, 1000, np.random.default_rng(0))
    found = examples.pairs[:, examples.is_edge]
    assert set(map(tuple, graph.visible[:, hidden].T)) <= set(map(tuple, found.T.tolist()))
    rest = np.array(sorted(set(map(tuple, graph.visible.T)) - set(map(tuple, found.T.tolist())))).T
    others = {relation: task.graph[relation].edge_index for relation in (BINDS, INVOLVES, LISTED)}
    without = graph_of(task_of(SIZES, others | {TREATS: rest}, TREATS))
    torch.testing.assert_close(examples.values, products(without, features).at(examples.pairs))
    counts = np.bincount(rest[0], minlength=SIZES["Drug"])[examples.pairs[0]]
    np.testing.assert_allclose(examples.source_degrees[1], np.log1p(counts), rtol=1e-6)


def test_sampled_non_edges_stand_for_all_of_them(task):
    graph = graph_of(task)
    hidden = np.arange(graph.visible.shape[1]) % 10 == 0
    examples = hide_and_sample(graph, catalogue(graph), hidden, 1000, np.random.default_rng(0))
    weight = (examples.weights * examples.list_weights)[~examples.is_edge].sum()
    assert weight.item() == pytest.approx(300 * 60 - graph.visible.shape[1], rel=0.05)


def test_only_the_seed_and_the_training_edges_decide_the_scores(task, model):
    other = replace(task, validation={}, train_negatives={TREATS: task.validation[TREATS]})
    scores = all_scores(model.scorers[TREATS])
    assert torch.equal(all_scores(fit(other, seed=0, members=2).scorers[TREATS]), scores)
    assert not torch.equal(all_scores(fit(task, seed=1, members=2).scorers[TREATS]), scores)


def test_any_block_from_either_end_equals_the_plain_network(model):
    scorer = model.scorers[TREATS]
    network, pairs = scorer.network, torch.cartesian_prod(torch.arange(300), torch.arange(60)).T
    hidden = network.pair_weights @ compress(scorer.features.at(pairs), network.gains)
    hidden += scorer.source_terms[:, pairs[0]] + scorer.target_terms[:, pairs[1]]
    expected = (network.out_weights @ hidden.relu() + network.out_bias).view(300, 60)
    for sources, targets in [(range(300), range(60)), (range(40), range(60)), ([7, 2, 7], [5, 59, 0, 1]), ([], [3])]:
        sources, targets = torch.tensor(sources).long(), torch.tensor(targets)
        torch.testing.assert_close(scorer.block(sources, targets), expected[sources][:, targets], atol=1e-3, rtol=0)


def test_a_refit_uses_the_new_edges_and_keeps_the_scale(task, model):
    edges = torch.cat([task.train[TREATS], task.validation[TREATS]], dim=1)
    graph = task.graph.clone()
    graph[TREATS].edge_index = edges
    refitted = model.refit(Task(graph, {TREATS: edges}, {})).scorers[TREATS]
    before, after = all_scores(model.scorers[TREATS]), all_scores(refitted)
    before[tuple(edges)] = after[tuple(edges)] = -torch.inf
    assert refitted.network is model.scorers[TREATS].network
    assert dict(refitted.edges)[TREATS].csr.nnz == edges.shape[1]
    assert 0.8 < after.sigmoid().sum() / before.sigmoid().sum() < 1.2


def test_a_saved_scorer_gives_the_same_scores_and_evidence(task, model, tmp_path):
    scorer, pairs = model.scorers[TREATS], task.validation[TREATS].numpy()
    opened = archive.load(archive.save(scorer, tmp_path / "model"), EnsembleScorer, "model")
    assert torch.equal(all_scores(opened), all_scores(scorer))
    np.testing.assert_equal(opened.evidence(pairs), scorer.evidence(pairs))


def test_evidence_names_real_paths_and_the_telling_ones_first(task, model):
    graph, pairs = graph_of(task), task.validation[TREATS].numpy()
    kinds, strongest = model.scorers[TREATS].evidence(pairs)
    for (source, target), row in zip(pairs.T[:40], strongest, strict=False):
        named = row[row >= 0]
        assert len(set(named)) == len(named)
        assert all(simple_path_exists(graph, kinds[kind], source, target) for kind in named)
    assert np.mean([kind >= 0 and kinds[kind][0][0] != LISTED for kind in strongest[:, 0]]) > 0.9


def test_contributions_add_up_to_the_rise_of_the_logit(task, model):
    scorer, pairs = model.scorers[TREATS], task.validation[TREATS]
    network, terms = scorer.network, scorer.source_terms[:, pairs[0]] + scorer.target_terms[:, pairs[1]]
    parts = network.contributions(terms, compress(scorer.features.at(pairs), network.gains))
    rise = all_scores(scorer)[tuple(pairs)] - (network.out_weights @ terms.relu() + network.out_bias)
    torch.testing.assert_close(parts.sum(0), rise, atol=1e-2, rtol=0)


def test_screening_keeps_the_features_that_tell(task):
    model = fit(task, seed=0, features=3, members=1)
    assert len(model.scorers[TREATS].features.chains) == 3
    assert np.mean(ranks(model, task) <= 6) > 0.9


def test_the_free_setting_takes_no_path_through_the_relation():
    task = planted(free=True)
    model = fit(task, seed=0, members=2)
    assert model.scorers[TREATS].paths == ((((BINDS, True), (INVOLVES, False)),),)
    assert np.mean(ranks(model, task) <= 6) > 0.8


def test_a_symmetric_relation_alone_is_learned_from_both_ends():
    rng = np.random.default_rng(0)
    edges = within_groups(MEETS, 0.6, rng)
    task = split(MEETS, edges[:, edges[0] < edges[1]], {}, rng, symmetric=True)
    assert np.mean(ranks(fit(task, seed=0, members=2), task) <= 11) > 0.95  # a gene has 11 others in its group


def test_a_relation_too_large_for_a_ridge_gets_its_singular_vectors(task, monkeypatch):
    monkeypatch.setattr(factors, "ANCHORS", 20)
    graph = graph_of(task)
    feature = next(f for f in catalogue(graph) if f.factors[0][0].settings == (192,))  # beyond the full rank
    edges = graph.made(Recipe(factors.damped, (((TREATS, True),),))).csr.toarray()
    pairs = torch.cartesian_prod(torch.arange(300), torch.arange(60)).T
    found = products(graph, [feature]).at(pairs).view(300, 60)
    left, values, right = np.linalg.svd(edges, full_matrices=False)
    np.testing.assert_allclose(found, left * values**3 @ right, atol=1e-4)


def test_ridge_weights_equal_a_regression_that_leaves_the_node_out(task):
    graph, views = graph_of(task), (((TREATS, False),),)
    anchors = graph.made(Recipe(factors.anchors, views))
    rows = profiles(graph, views).toarray()[anchors[1:]], profiles(graph, views).toarray()[anchors[0]]
    degrees = graph.adjacency((TREATS, False)).sum(1)[anchors]
    scales = np.sqrt(degrees.mean() / degrees)[1:]
    expected = np.linalg.solve(rows[0] @ rows[0].T + 2 * np.diag(scales), rows[0] @ rows[1]) * scales
    np.testing.assert_allclose(factors.ridge(graph, views, 1.0, 2.0).values[anchors[0]], [0, *expected], atol=1e-5)


def test_neighbours_are_the_highest_cosines(task):
    graph, views = graph_of(task), (((BINDS, True),), ((LISTED, True),))
    rows = profiles(graph, views).toarray()
    cosines = rows @ rows.T - np.eye(len(rows))
    found = neighbours(graph, views, 5).toarray()
    np.testing.assert_allclose(np.sort(found)[:, -5:], np.sort(cosines)[:, -5:], atol=1e-5)
    np.testing.assert_allclose(found[found > 0], cosines[found > 0], atol=1e-5)


def test_annotations_to_sibling_classes_make_nodes_alike():
    has, is_a = ("Gene", "has", "Class"), ("Class", "is a", "Class")
    edges = {has: [[0, 1, 2], [0, 1, 2]], is_a: [[0, 1], [3, 3]]}
    graph = graph_of(task_of({"Gene": 3, "Class": 4}, edges, has, hierarchy=True))
    own, shared = np.log(1 + 3 / 1), np.log(1 + 3 / 2)
    cosine = shared**2 / (own**2 + shared**2)
    found = neighbours(graph, (((has, True), (is_a, True)),), 2).toarray()
    np.testing.assert_allclose(found, [[0, cosine, 0], [cosine, 0, 0], [0, 0, 0]], atol=1e-6)


def test_chains_equal_their_matrix_products_from_both_ends():
    rng = np.random.default_rng(0)
    a, b = (sparse.random_array(shape, density=0.1, rng=rng) for shape in [(70, 50), (45, 50)])
    c = rng.random((70, 70), dtype=np.float32)
    chains = ((0, False), (1, True)), ((2, True), (0, False), (1, True)), ((2, False), (0, False), (1, True))
    features = Products((Sparse.of(a), Sparse.of(b), Dense(torch.from_numpy(c))), chains, (70, 45))
    expected = np.stack([left @ a @ b.T for left in (np.eye(70), c.T, c)])
    for sources in (3, 70):
        pairs = torch.cartesian_prod(torch.arange(sources), torch.arange(45)).T
        np.testing.assert_allclose(features.at(pairs), expected[:, :sources].reshape(3, -1), atol=1e-4)


def small_edges(most):
    pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=most, unique=True)
    return pairs.map(lambda found: np.array(found).T)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(small_edges(12), st.lists(st.booleans(), min_size=1, max_size=3))
def test_simple_paths_agree_with_listing_every_walk(edges, directions):
    graph = graph_of(task_of({"Gene": 6}, {MEETS: edges}, MEETS))
    path, pairs = tuple((MEETS, forward) for forward in directions), list(product(range(6), repeat=2))
    found = has_simple_path(np.array(pairs).T, path, {MEETS: Sparse.of(graph.adjacency((MEETS, True)))})
    assert found.tolist() == [simple_path_exists(graph, path, *pair) for pair in pairs]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(small_edges(36), small_edges(6), st.sampled_from([MEETS, BINDS]), st.tuples(*[st.booleans()] * 3))
def test_any_tiny_graph_gets_finite_scores(edges, other_edges, relation, flags):
    flags = dict(zip(["symmetric", "hierarchy", "free"], flags, strict=True))
    edges = np.unique(np.sort(np.c_[edges, [0, 1]], axis=0), axis=1) if flags["symmetric"] else np.c_[edges, [0, 6]]
    task = task_of({"Gene": 7, "Drug": 6}, {MEETS: other_edges, relation: edges}, relation, **flags)
    scorer = fit(task, seed=0, members=1, epochs=1).scorers[relation]
    assert all_scores(scorer).isfinite().all()
    kinds, strongest = scorer.evidence(np.array([[0], [2]]))
    assert all(simple_path_exists(graph_of(task), kinds[kind], 0, 2) for kind in strongest[0] if kind >= 0)


def test_a_relation_with_every_pair_known_gets_finite_scores():
    task = task_of({"Drug": 1, "Gene": 2}, {BINDS: [[0, 0], [0, 1]]}, BINDS)
    assert all_scores(fit(task, seed=0).scorers[BINDS]).isfinite().all()


def test_bad_input_is_refused(task):
    with pytest.raises(InputError, match="members must be above 0"):
        fit(task, seed=0, members=-1)
    with pytest.raises(InputError, match="meets has no training edge between two different nodes"):
        fit(task_of({"Gene": 2}, {MEETS: [[1], [1]]}, MEETS), seed=0)
