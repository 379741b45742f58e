"""Graphs in memory, from lists of edges whose nodes are called `Kind:name`."""

from collections import defaultdict

import numpy as np

from hetlink.explain.adjacency import Adjacency
from hetlink.graph.in_memory import Graph
from hetlink.graph.steps import Steps


def adjacency_of(edges, symmetric=(), denials=()):
    graph, positions, pairs = Graph(), defaultdict(dict), defaultdict(list)
    for source, type_, target in dict.fromkeys(edges):
        ends = [node.split(":") for node in (source, target)]
        pair = [positions[kind].setdefault(name, len(positions[kind])) for kind, name in ends]
        pairs[ends[0][0], type_, ends[1][0]].append(sorted(pair) if type_ in symmetric else pair)
    for kind, names in positions.items():
        graph[kind].update({"num_nodes": len(names), "identifier": list(names), "name": list(names)})
    for relation, of_relation in pairs.items():
        graph[relation].edge_index = np.unique(of_relation, axis=0).T
        graph[relation].update({"verb": "", "symmetric": relation[1] in symmetric})
    return Adjacency(Steps(graph), {relation for relation in pairs if relation[1] in denials})


def node(adjacency, text):
    kind, name = text.split(":")
    return adjacency.find(name, kind)[0]


def pharmacy(diseases=8, drugs=5):
    """Each disease's drugs all bind its target, and one enzyme. They upregulate a gene of the next disease.

    The enzyme is itself associated with each disease, and the target only interacts with such a gene.
    """
    edges = []
    for i in range(diseases):
        disease, target, risk = f"Disease:disease{i}", f"Gene:target{i}", f"Gene:risk{i}"
        edges += [(disease, "associates", gene) for gene in (risk, "Gene:enzyme", f"Gene:second{i}")]
        edges += [(target, "interacts", risk), (target, "in", f"Pathway:way{i}"), (risk, "in", f"Pathway:way{i}")]
        for j in range(drugs):
            drug = f"Drug:drug{i}_{j}"
            edges += [(drug, "treats", disease), (drug, "binds", target), (drug, "causes", f"Effect:effect{i}")]
            edges += [(drug, "binds", "Gene:enzyme" if j < 2 else f"Gene:second{i}")]
            edges += [(drug, "upregulates", f"Gene:risk{(i + 1) % diseases}")]
            edges += [(drug, "resembles", f"Drug:drug{i}_{j - 1}")] * (j > 0)
    return edges
