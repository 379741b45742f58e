"""Tasks with a known structure for the ensemble."""

import copy
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.attributes import NodeAttributes
from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.visible import SharedCache, VisibleGraph
from hetlink.evaluate.ranking import rank_edges
from hetlink.graph.steps import Step
from tests.embed import graphs

TREATS = ("Drug", "treats", "Disease")
BINDS = ("Drug", "binds", "Gene")
INVOLVES = ("Disease", "involves", "Gene")
LISTED = ("Drug", "listed", "Shop")
MEETS = ("Gene", "meets", "Gene")
SIZES = {"Drug": 300, "Disease": 60, "Gene": 120, "Shop": 40}
GROUPS = 10


def task_of(sizes, edges, relation, *, held_out=None, symmetric=False, hierarchy=False, free=False, **fields):
    within_kind = [name for name in edges if name[0] == name[2]]
    graph = graphs.graph_in_arrays(graphs.graph_of(sizes, edges, within_kind * symmetric, within_kind * hierarchy))
    train = graph[relation].edge_index
    graph[relation].edge_index = train[:, :0] if free else train
    return ArrayTask(graph, {relation: train}, {} if held_out is None else {relation: held_out}, free, **fields)


def with_validation_edges(task):
    """The task that a model is refitted on."""
    ((relation, edges),) = task.train.items()
    graph = copy.copy(task.graph)
    graph[relation].edge_index = np.c_[edges, task.validation[relation]]
    return replace(task, graph=graph, train={relation: graph[relation].edge_index}, validation={})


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


def ranks(method, task):
    ((relation, held_out),) = task.validation.items()
    return rank_edges(method.scorer(task.graph, relation), held_out, task.candidates(relation)).filtered


def all_scores(method, task):
    (relation,) = task.train
    return method.scorer(task.graph, relation).block(*map(np.arange, task.candidates(relation).shape))


def best_sources(scores):
    """Ten for each target."""
    return np.argsort(-scores, axis=0)[:10]


def all_values(products):
    """[features, sources, targets], which must be the same pair by pair as in whole rows."""
    listed = products.at(np.indices(products.shape).reshape(2, -1)).reshape(-1, *products.shape)
    chunks = products.map_rows(np.arange(products.shape[0]), lambda _, values: values.transpose(0, 2, 1).copy())
    np.testing.assert_allclose(np.concatenate(chunks, axis=1)[:, : products.shape[0]], listed, rtol=1e-4, atol=1e-5)
    return listed


def simple_paths(graph, path, source):
    """The nodes of each path of this kind that meets no node twice, found by listing every walk."""
    walks = [[(Step(*path[0]).start, source)]]
    for step in map(Step._make, path):
        edges = adjacency(graph, step)
        walks = [[*walk, (step.end, node)] for walk in walks for node in edges[[walk[-1][1]]].indices]
    return [[node for _, node in walk] for walk in walks if len(set(walk)) == len(walk)]


def simple_path_exists(graph, path, source, target):
    return any(nodes[-1] == target for nodes in simple_paths(graph, path, source))


def graph_of(task):
    ((relation, edges),) = task.train.items()
    attributes = NodeAttributes.of(task.graph, task.features)
    data = copy.copy(task.graph)
    data[relation].edge_index = edges
    return VisibleGraph(data, relation, task.free, edges.shape[1], SharedCache(), attributes)


def small_edges(most):
    pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=most, unique=True)
    return pairs.map(lambda found: np.array(found).T)
