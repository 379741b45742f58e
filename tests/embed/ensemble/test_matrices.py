import copy
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from hetlink.embed.ensemble import closed_forms
from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.families import Ease, LowRank, PathCount
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.likeness import EdgeView, neighbours, profiles
from hetlink.embed.ensemble.matrices import Dense, Factor, Sparse
from hetlink.embed.ensemble.path_search import has_simple_path
from hetlink.embed.ensemble.products import Products
from hetlink.embed.ensemble.visible import SharedCache, VisibleGraph
from hetlink.errors import TrainingError
from hetlink.graph.steps import Step
from tests.embed.ensemble.tasks import (
    BINDS,
    LISTED,
    MEETS,
    TREATS,
    all_values,
    graph_of,
    planted,
    simple_path_exists,
    simple_paths,
    small_edges,
    task_of,
)


@pytest.fixture(scope="module")
def task():
    return planted()


def test_a_kernel_is_inverted_only_if_it_is_positive_definite():
    kernel = np.array([[1, 2], [2, 1]], dtype=np.float32)
    np.testing.assert_allclose(closed_forms._inverse(kernel.copy(), 2), [[0.6, -0.4], [-0.4, 0.6]], rtol=1e-5)
    with pytest.raises(TrainingError, match="not positive definite"):
        closed_forms._inverse(kernel, 0.5)


def test_low_rank_forms_at_full_rank_are_the_edges_and_their_walks(task):
    graph = graph_of(task)
    edges = adjacency(graph, Step(TREATS)).toarray()
    damped = edges / np.sqrt(edges.sum(1, keepdims=True).clip(1) * edges.sum(0).clip(1))
    found = all_values(Inputs((LowRank(192, smooth=False), LowRank(192, smooth=True)), (), ()).products(graph))
    np.testing.assert_allclose(found, [edges, damped @ damped.T @ damped], atol=1e-4)


def test_ease_equals_a_regression_of_each_node_on_the_others(task):
    graph = graph_of(task)
    edges = adjacency(graph, Step(TREATS)).toarray()
    others, penalty = edges[:, 1:], 2 * edges.sum(0).mean()
    weights = np.linalg.solve(others.T @ others + penalty * np.eye(59), others.T @ edges[:, 0])
    (found,) = all_values(Inputs((Ease(from_target=True, penalty=2),), (), ()).products(graph))
    np.testing.assert_allclose(found[:, 0], others @ weights, atol=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(small_edges(20), st.lists(st.booleans(), min_size=1, max_size=3), st.booleans())
def test_path_counts_leave_out_walks_that_meet_a_node_twice(edges, directions, symmetric):
    wanted = ("Gene", "wanted", "Gene")
    graph = graph_of(task_of({"Gene": 6}, {MEETS: edges, wanted: [[0], [1]]}, wanted, symmetric=symmetric))
    path = tuple(Step(MEETS, forward or symmetric) for forward in directions)
    expected = np.zeros((6, 6))
    for nodes in (nodes for source in range(6) for nodes in simple_paths(graph, path, source)):
        steps = zip((adjacency(graph, step) for step in path), nodes, nodes[1:], strict=False)
        expected[nodes[0], nodes[-1]] += np.prod([(m.sum(1)[a] * m.sum(0)[b]) ** -0.5 for m, a, b in steps])
    products = Inputs((PathCount(path),), (), ()).products(graph)
    for found in (all_values(products)[0], all_values(products.reversed())[0].T):
        np.testing.assert_allclose(found * (1 - np.eye(6)), expected, rtol=1e-4)


def test_the_cache_serves_another_graph_only_what_is_the_same_in_it(task):
    cache, changed = SharedCache(), copy.copy(task.graph)
    changed[BINDS].edge_index = changed[BINDS].edge_index[:, :5]
    first, second = (VisibleGraph(data, TREATS, False, 1, cache) for data in (task.graph, task.graph))
    kept, _ = (profiles(first, (EdgeView(Step(relation)),)) for relation in (LISTED, BINDS))
    assert (
        profiles(second.hiding({BINDS: np.arange(task.graph[BINDS].num_edges) >= 7}), (EdgeView(Step(BINDS)),)).nnz == 7
    )
    third = VisibleGraph(changed, TREATS, False, 1, cache)
    assert profiles(third, (EdgeView(Step(LISTED)),)) is kept
    assert profiles(third, (EdgeView(Step(BINDS)),)).nnz == 5


def test_ridge_weights_equal_a_regression_that_leaves_the_node_out(task):
    graph, own = graph_of(task), Step(TREATS, forward=False)
    anchors = closed_forms.anchors(graph, own)
    all_rows = profiles(graph, (EdgeView(own),)).toarray()
    rows = all_rows[anchors[1:]], all_rows[anchors[0]]
    degrees = adjacency(graph, own).sum(1)[anchors]
    scales = np.sqrt(degrees.mean() / degrees)[1:]
    expected = np.linalg.solve(rows[0] @ rows[0].T + 2 * np.diag(scales), rows[0] @ rows[1]) * scales
    np.testing.assert_allclose(
        closed_forms.ridge(graph, own, (), 1.0, 2.0).array[anchors[0]], [0, *expected], atol=1e-5
    )


def test_neighbours_are_the_highest_cosines(task):
    graph, views = graph_of(task), (EdgeView(Step(BINDS)), EdgeView(Step(LISTED)))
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
    found = neighbours(graph, (EdgeView(Step(has), Step(is_a)),), 2).toarray()
    np.testing.assert_allclose(found, [[0, cosine, 0], [cosine, 0, 0], [0, 0, 0]], atol=1e-6)


def test_chains_equal_their_matrix_products_from_both_ends():
    rng = np.random.default_rng(0)
    a, b = (sparse.random_array(shape, density=0.1, rng=rng) for shape in [(70, 50), (45, 50)])
    c = rng.random((70, 70), dtype=np.float32)
    path, dense = (Factor(Sparse.of(a)), Factor(Sparse.of(b), transposed=True)), Dense(c)
    features = Products((path, (Factor(dense, transposed=True), *path), (Factor(dense), *path)), (70, 45))
    expected = np.stack([left @ a @ b.T for left in (np.eye(70), c.T, c)])
    np.testing.assert_allclose(all_values(features.reversed()), expected.transpose(0, 2, 1), atol=1e-4)
    for sources in (3, 70):
        pairs = np.indices((sources, 45)).reshape(2, -1)
        np.testing.assert_allclose(features.at(pairs), expected[:, :sources].reshape(3, -1), atol=1e-4)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(small_edges(12), st.lists(st.booleans(), min_size=1, max_size=3))
def test_simple_paths_agree_with_listing_every_walk(edges, directions):
    graph = graph_of(task_of({"Gene": 6}, {MEETS: edges}, MEETS))
    path, pairs = tuple((MEETS, forward) for forward in directions), list(product(range(6), repeat=2))
    found = has_simple_path(np.array(pairs).T, path, {MEETS: adjacency(graph, Step(MEETS))})
    assert found.tolist() == [simple_path_exists(graph, path, *pair) for pair in pairs]
