"""Small tasks for the methods, made without a database."""

from dataclasses import replace

import numpy as np
import torch
from torch_geometric.data import HeteroData

from hetlink.embed.array_task import ArrayTask
from hetlink.embed.task import EDGE_FIELDS, Task
from hetlink.evaluate.ranking import rank_edges
from hetlink.evaluate.scorer import oriented
from hetlink.graph.in_memory import Graph

DRUG, DISEASE, GENE = "a drug.kind", "`Disease` 'x'", "type"  # names that a torch module would refuse
TREATS = (DRUG, 'may "treat"', DISEASE)
BINDS = (DRUG, "binds.to", GENE)
ASSOCIATES = (DISEASE, "associates", GENE)
INTERACTS = (GENE, "interacts", GENE)
SIZES = {DRUG: 96, DISEASE: 64, GENE: 80}
GROUPS = 8
ISOLATED = 3  # further nodes of each kind, which have no edge


def graph_of(sizes, edges, symmetric=(), hierarchies=()):
    graph = HeteroData()
    for kind, size in sizes.items():
        graph[kind].num_nodes = size
    for relation, pairs in edges.items():
        graph[relation].edge_index = torch.as_tensor(pairs, dtype=torch.long).reshape(2, -1)
        graph[relation].symmetric = relation in symmetric
        graph[relation].hierarchy = relation in hierarchies
    return graph


def graph_in_arrays(data):
    graph = Graph(dict([*data.node_items(), *data.edge_items()]))
    for store in graph.edge_stores:
        store.edge_index = np.asarray(store.edge_index)
    return graph


def in_arrays(task):
    """A task as the pipeline holds it."""
    edges = {name: {r: np.asarray(pairs) for r, pairs in getattr(task, name).items()} for name in EDGE_FIELDS}
    return ArrayTask(**vars(task) | edges | {"graph": graph_in_arrays(task.graph), "cache": {}})


def scorer_of(method, graph, relation):
    """In arrays, whichever the method and the graph are in."""
    return method.on_arrays().scorer(graph_in_arrays(graph), relation)


def make_task(predict=(TREATS,), *, planted=True, free=False):
    """A task and its test edges. Planted edges join nodes of one group; otherwise all pairs are as likely."""
    rng = np.random.default_rng(0)
    edges, others = {}, {}
    for relation in (TREATS, BINDS, ASSOCIATES, INTERACTS):
        pairs = np.indices((SIZES[relation[0]], SIZES[relation[2]])).reshape(2, -1)
        pairs = rng.permutation(pairs[:, pairs[0] < pairs[1]] if relation == INTERACTS else pairs, axis=1)
        chance = 0.8 * (pairs[0] % GROUPS == pairs[1] % GROUPS) if planted else 0.15
        is_edge = rng.random(pairs.shape[1]) < chance
        edges[relation], others[relation] = (torch.tensor(pairs[:, mask]) for mask in (is_edge, ~is_edge))
    train, validation, test, train_negatives, validation_negatives = {}, {}, {}, {}, {}
    for relation in predict:
        count = edges[relation].shape[1]
        cuts = [count * 7 // 10, count * 8 // 10]
        train[relation], validation[relation], test[relation] = edges[relation].tensor_split(cuts, dim=1)
        train_negatives[relation], validation_negatives[relation], _ = others[relation].tensor_split(cuts, dim=1)
        edges[relation] = train[relation][:, :0] if free else train[relation]
    graph = graph_of({kind: size + ISOLATED for kind, size in SIZES.items()}, edges, symmetric=[INTERACTS])
    return Task(graph, train, validation, free, train_negatives, validation_negatives), test


def with_validation_edges(task):
    """The task that a model is refitted on."""
    train = {r: torch.cat([task.train[r], task.validation[r]], dim=1) for r in task.train}
    graph = task.graph.clone()
    for relation, edges in train.items():
        graph[relation].edge_index = edges[:, :0] if task.free else edges
    return replace(task, graph=graph, train=train, validation={}, validation_negatives={})


def rank_share(model, task, test, relation=TREATS):
    """The mean share of candidates that outrank a test edge: 0 is perfect, and 0.5 is chance."""
    candidates = task.candidates(relation)
    if relation in task.validation:
        candidates = candidates.without(np.asarray(task.validation[relation]))
    ranks = rank_edges(
        oriented(scorer_of(model, task.graph, relation), candidates.symmetric), test[relation].numpy(), candidates
    )
    return np.mean((ranks.filtered - 1) / ranks.candidate_counts[ranks.edges[0]])


def all_scores(model, task, relation=TREATS):
    return torch.from_numpy(
        scorer_of(model, task.graph, relation).block(*map(np.arange, task.candidates(relation).shape))
    )
