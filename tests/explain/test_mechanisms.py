"""The search for paths against brute force, and their order on a planted graph."""

from itertools import islice

import numpy as np
import pytest

from hetlink.explain.best_first import MOST_INNER_STRENGTH, PathsTo
from hetlink.explain.mechanisms import Mechanisms
from hetlink.explain.step_weights import StepWeights
from hetlink.explain.wording import path_text
from tests.explain.graphs import adjacency_of, node, pharmacy

SYMMETRIC = ["interacts", "resembles"]


def mechanisms(adjacency, source, target, through=None):
    start, end = node(adjacency, source), node(adjacency, target)
    kinds = adjacency.kind(start), adjacency.kind(end)
    links = [step for step in adjacency.steps.between(*kinds) if step.forward]
    return Mechanisms(adjacency, *kinds, links).between(start, end, through)


def inner_nodes(adjacency, found):
    return [[adjacency.name(edge.end) for edge in mechanism.edges[:-1]] for mechanism in found]


@pytest.mark.parametrize("seed", range(8))
def test_the_search_gives_every_simple_path_once_and_the_strongest_first(seed):
    rng = np.random.default_rng(seed)
    names = [f"{'AB'[i % 2]}:n{i}" for i in range(10)]
    edges = [(str(rng.choice(names)), str(rng.choice(["r", "s"])), str(rng.choice(names))) for _ in range(45)]
    adjacency = adjacency_of(edges)
    first, inner, last = rng.uniform(0.1, 1, (3, len(adjacency.all_steps)))
    weights = StepWeights(first, np.maximum(inner, inner[adjacency.backward_indices]), last)
    start, target, avoided = 1, 0, 2
    is_open, through = rng.random(adjacency.node_count) < 0.9, rng.random(adjacency.node_count) < 0.3 + seed % 2
    is_open[[start, target]] = True, False

    def brute_force(path, visited, strength):
        for entry in adjacency.entries(visited[-1]):
            edge, step = adjacency.edge(visited[-1], entry), adjacency.step_indices[entry]
            onward = strength * adjacency.specificity[entry]
            if edge.end == target and through[visited].any():
                yield (*path, edge), onward * weights.last[step]
            elif is_open[edge.end] and edge.end not in (*visited, avoided) and len(path) < 2:
                capped = min(onward * weights.inner[step], strength * MOST_INNER_STRENGTH)
                yield from brute_force((*path, edge), [*visited, edge.end], capped)

    paths_to = PathsTo(adjacency, weights, target, is_open, through)
    found, expected = list(paths_to.onward(start, frozenset([avoided]))), dict(brute_force((), [start], 1.0))
    assert {path.edges: path.weight for path in found} == pytest.approx(expected, rel=1e-5)
    assert [path.weight for path in found] == pytest.approx(sorted(expected.values(), reverse=True), rel=1e-5)
    assert paths_to.bounds(np.array([start]))[0] >= max(expected.values(), default=0) * (1 - 1e-5)


def test_the_first_path_starts_at_the_target_and_none_passes_a_look_alike():
    """The enzyme and the upregulated gene are both a step nearer to the disease than the target is."""
    edges = [*pharmacy(), ("Drug:drug3_0", "upregulates", "Gene:risk3")]
    adjacency = adjacency_of(edges, SYMMETRIC)
    found = list(mechanisms(adjacency, "Drug:drug3_0", "Disease:disease3"))
    assert path_text(adjacency, found[0].edges) == "drug3_0 -binds-> target3 -interacts- risk3 <-associates- disease3"
    assert (found[0].sharing, found[0].partners) == (4, 4)
    assert {"enzyme", "risk3"} < {nodes[0] for nodes in inner_nodes(adjacency, found)}
    assert {adjacency.kind(edge.end) for path in found for edge in path.edges[:-1]} == {"Gene", "Pathway"}
    assert [path.weight for path in found] == sorted((path.weight for path in found), reverse=True)


def test_names_of_relations_and_kinds_change_nothing():
    def renamed(text):
        return text.replace("Gene:", "Drug2:").replace("binds", "up").replace("upregulates", "binds")

    orders = []
    for edges in (pharmacy(), [tuple(map(renamed, edge)) for edge in pharmacy()]):
        adjacency = adjacency_of(edges, SYMMETRIC)
        orders.append(inner_nodes(adjacency, mechanisms(adjacency, "Drug:drug1_0", "Disease:disease2")))
    assert orders[0] == orders[1] != []


def test_through_keeps_to_a_kind_or_a_node():
    adjacency = adjacency_of(pharmacy(), SYMMETRIC)
    pair = "Drug:drug3_0", "Disease:disease3"
    by_kind = mechanisms(adjacency, *pair, adjacency.of_kinds("Pathway"))
    assert inner_nodes(adjacency, by_kind) == [["target3", "way3", "risk3"]]
    look_alike = np.arange(adjacency.node_count) == node(adjacency, "Drug:drug3_1")
    by_node = inner_nodes(adjacency, mechanisms(adjacency, *pair, look_alike))
    assert ["drug3_1"] in by_node
    assert all("drug3_1" in nodes for nodes in by_node)


def test_a_graph_without_kinds_avoids_the_partners_of_either_end():
    edges = [(f"N:{a.split(':')[1]}", type_, f"N:{b.split(':')[1]}") for a, type_, b in pharmacy()]
    adjacency = adjacency_of(edges, SYMMETRIC)
    treats = [step for step in adjacency.all_steps if step.relation[1] == "treats" and step.forward]
    found = Mechanisms(adjacency, "N", "N", treats).between(node(adjacency, "N:drug3_0"), node(adjacency, "N:disease3"))
    paths = inner_nodes(adjacency, found)
    assert ["target3", "risk3"] in paths
    assert not any(name.startswith("drug3") for nodes in paths for name in nodes)


def test_where_every_path_needs_an_ends_kind_it_passes_a_third_and_no_near_copy():
    edges = [*pharmacy(), ("Drug:drug5_0", "causes", "Effect:rash"), ("Drug:drug3_1", "causes", "Effect:rash")]
    adjacency = adjacency_of(edges, SYMMETRIC)
    paths = inner_nodes(adjacency, mechanisms(adjacency, "Drug:drug3_0", "Effect:rash"))
    assert paths[0] == ["enzyme", "drug5_0"]
    assert not any("drug3_1" in nodes for nodes in paths)


def test_no_path_takes_a_denied_edge():
    edges = [("Drug:a", "NOT_binds", "Gene:g"), ("Drug:a", "binds", "Gene:h")]
    edges += [("Disease:x", "associates", gene) for gene in ("Gene:g", "Gene:h")]
    adjacency = adjacency_of(edges, denials=["NOT_binds"])
    assert inner_nodes(adjacency, mechanisms(adjacency, "Drug:a", "Disease:x")) == [["h"]]


def test_the_best_of_millions_of_paths_come_without_listing_the_rest():
    """300 genes each way, and 100 pathways between all of them: 9 million paths. One pair of genes also interacts."""
    genes = range(300)
    edges = [("A:a", "r", f"Gene:near{i}") for i in genes] + [("B:b", "s", f"Gene:far{i}") for i in genes]
    edges += [(f"Gene:{side}{i}", "in", f"Pathway:p{j}") for side in ("near", "far") for i in genes for j in range(100)]
    adjacency = adjacency_of([*edges, ("Gene:near7", "interacts", "Gene:far9")], SYMMETRIC)
    found = inner_nodes(adjacency, islice(mechanisms(adjacency, "A:a", "B:b"), 12))
    assert (found[0], len(found)) == (["near7", "far9"], 12)
