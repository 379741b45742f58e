import json

import numpy as np

from hetlink.embed.ensemble import Ensemble, closed_forms, selection
from hetlink.embed.ensemble.path_sampling import sample_paths
from tests.embed.ensemble.tasks import (
    GROUPS,
    MEETS,
    SIZES,
    TREATS,
    all_scores,
    graph_of,
    planted,
    ranks,
    split,
    task_of,
)

NODES = 200


def rule_among_noise(names, rules):
    """A graph without kinds. The last relation is each rule's relations, by their places, followed in turn."""
    rng = np.random.default_rng(0)
    relations = [("Node", name, "Node") for name in names]
    maps = [rng.permutation(NODES) for _ in relations[:-1]]
    edges = {relation: np.stack([np.arange(NODES), ends]) for relation, ends in zip(relations, maps, strict=False)}
    wanted = []
    for rule, count in rules.items():
        starts = ends = rng.permutation(NODES)[:count]
        for place in rule:
            ends = maps[place][ends]
        wanted.append(np.stack([starts, ends])[:, starts != ends])
    wanted = np.unique(np.concatenate(wanted, axis=1), axis=1)
    held = rng.random(wanted.shape[1]) < 0.25
    return task_of({"Node": NODES}, edges | {relations[-1]: wanted[:, ~held]}, relations[-1], held_out=wanted[:, held])


def test_a_rule_among_a_hundred_relations_is_found_whatever_their_names():
    names = [f"r{number:03}" for number in range(101)]
    tasks = [rule_among_noise(order, {(97, 98): NODES}) for order in (names, names[::-1])]
    first, second = (Ensemble(members=1).fit(task) for task in tasks)
    assert np.mean(1 / ranks(first, tasks[0])) > 0.95
    assert np.array_equal(all_scores(first, tasks[0]), all_scores(second, tasks[1]))
    details = json.loads(json.dumps(first.details))["Node:r100:Node"]
    assert details["used"][0] == "paths Node -r097-> Node -r098-> Node"
    assert details["left_out"]["kinds of path with weaker evidence"] > 10_000
    assert details["left_out"]["views with weaker evidence"] == 2 * (201 - 128)


def test_a_rare_rule_of_three_steps_is_chosen_beside_a_common_one():
    task = rule_among_noise([f"r{number}" for number in range(21)], {(0, 1): NODES, (5, 3, 9): 60})
    best = sample_paths(graph_of(task), direct=True, rng=np.random.default_rng(0)).best(2)
    assert [[step.relation[1] for step in path] for path in best] == [["r0", "r1"], ["r5", "r3", "r9"]]


def test_a_relation_of_a_dozen_edges_gets_its_rule():
    task = rule_among_noise(["a", "b", "c", "d", "wanted"], {(2, 0): 16})
    assert task.train["Node", "wanted", "Node"].shape[1] < 15
    assert (ranks(Ensemble(members=2).fit(task), task) == 1).all()


def test_a_dense_relation_keeps_its_features_however_costly(monkeypatch):
    monkeypatch.setattr(selection, "MOST_WORK", 0)
    monkeypatch.setattr(selection, "MOST_WORK_PER_PAIR", 0)
    monkeypatch.setattr(closed_forms, "ANCHORS", 50)
    rng = np.random.default_rng(0)
    edges = np.stack(np.triu_indices(120, 1))
    edges = edges[:, (edges[0] + edges[1]) % 3 == 0]
    task = split(MEETS, edges, {}, rng, symmetric=True)
    model = Ensemble(members=1).fit(task)
    assert np.mean(ranks(model, task) == 1) > 0.99
    assert {"EASE", "paths", "ridge", "the"} <= {name.split()[0] for name in model.details["Gene:meets:Gene"]["used"]}


def test_a_feature_that_costs_too_much_is_named(monkeypatch):
    monkeypatch.setattr(selection, "MOST_WORK", 0)
    monkeypatch.setattr(selection, "MOST_WORK_PER_PAIR", 0)
    details = Ensemble(members=1, epochs=1).fit(planted()).details["Drug:treats:Disease"]
    costly = details["left_out"]["too costly to score every pair"]
    assert "votes of the similar sources by Drug -listed-> Shop" in costly and not set(costly) & set(details["used"])


def with_parallel_relation(split_kind):
    """`eases` joins most training pairs of `treats`, and as many that are no edge. A random split hid the rest."""
    rng, eases = np.random.default_rng(0), ("Drug", "eases", "Disease")
    plain = planted()
    train, held_out = plain.train[TREATS], plain.validation[TREATS]
    edges = train if split_kind == "random" else np.c_[train, held_out]
    others = np.stack(np.nonzero(plain.candidates(TREATS).without(held_out).mask(np.arange(300))))
    others = others[:, rng.permutation(others.shape[1])[:300]]
    parallel = {eases: np.c_[edges[:, rng.random(edges.shape[1]) < 0.8], others]}
    sides = {relation: plain.graph[relation].edge_index for relation in plain.graph.edge_types}
    return plain, task_of(SIZES, sides | parallel, TREATS, held_out=held_out, split_kind=split_kind), others


def test_a_parallel_edge_that_the_split_hides_speaks_neither_for_nor_against_a_pair():
    plain, task, others = with_parallel_relation("random")
    model, without = (Ensemble(members=2).fit(each) for each in (task, plain))
    assert ranks(model, task).mean() < 1.1 * ranks(without, plain).mean()
    outside = others[:, others[0] % GROUPS != others[1] % GROUPS]
    scores = all_scores(model, task)
    usual = scores[np.arange(300)[:, None] % GROUPS != np.arange(60) % GROUPS]
    assert abs(scores[tuple(outside)].mean() - usual.mean()) < 0.5 * usual.std()


def test_a_parallel_edge_is_evidence_where_the_split_is_given():
    plain, task, _ = with_parallel_relation("given")
    model = Ensemble(members=2).fit(task)
    assert "paths Drug -eases-> Disease" in model.details["Drug:treats:Disease"]["used"]
    assert np.mean(ranks(model, task) == 1) > 0.7  # without it, a third
