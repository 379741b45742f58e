"""Walking RDF and OWL (Alshahrani et al., 2017): skip-gram on edge-labelled walks."""

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.task import Edges, Task
from hetlink.embed.walks.random_walks import Walker
from hetlink.embed.walks.skipgram import SkipGram, SkipGramConfig
from hetlink.graph.edges import adjacency_matrix


class WalkingRDF(SkipGram[SkipGramConfig]):
    def walker(self, task: Task) -> Walker:
        return Walker.over(task.graph, inferred_edges(task), labelled=True)


def inferred_edges(task: Task) -> Edges:
    """The graph with each hierarchy closed, but for one to predict: that could restate held-out edges."""
    edges = {}
    for relation, store in task.graph.edge_items():
        source, _, target = relation
        closes = store.hierarchy and source == target and relation not in task.train
        edges[relation] = _closure(store.edge_index, task.graph[source].num_nodes) if closes else store.edge_index
    return edges


def _closure(edges: Tensor, node_count: int) -> Tensor:
    """An edge from each class to each of its ancestors but itself."""
    parents = adjacency_matrix(edges, (node_count, node_count))
    ancestors = newest = parents
    while newest.nnz:
        newest = (newest @ parents) > ancestors
        ancestors = ancestors + newest
    closed = torch.from_numpy(np.array(ancestors.nonzero(), dtype=np.int64))
    return closed[:, closed[0] != closed[1]]
