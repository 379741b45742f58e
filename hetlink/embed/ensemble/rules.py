"""Rules within a relation: a node that has an edge to this one usually has an edge to that one too.

`own` leads from the nodes that bear a rule out to the nodes that it names.
"""

import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.matrices import Sparse
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.graph.edges import adjacency_matrix, joins, mirrored
from hetlink.graph.sparse_rows import top_product
from hetlink.graph.steps import Step

CONCLUSIONS = 64  # of each premise, the most frequent
MOST_PAIRS, PAIRS_PER_EDGE = 150_000_000, 30  # that are counted: so many, and so many more for each edge
FAINT = 0.003  # beside the strongest rule of a premise
PAIR_FLOPS = 100  # to count one pair takes as long as so many operations of a dense product
LEAST_SUPPORT = 8  # of a law: a rule with no exception
# A relation is closed if laws imply this share of its edges, and this few rules for each of those just miss being laws.
IMPLIED_SHARE, NEAR_MISSES = 1 / 4, 0.02


@cached
def witnesses(graph: VisibleGraph, own: Step) -> sparse.csr_array:
    """The rows that rules are counted in. The longest say least and cost most, so they may be left out."""
    edges = adjacency(graph, own)
    lengths = np.diff(edges.indptr).astype(np.int64)
    order = np.argsort(lengths, kind="stable")
    return edges[np.sort(order[np.square(lengths[order]).cumsum() <= MOST_PAIRS + PAIRS_PER_EDGE * edges.nnz])]


def counting_flops(graph: VisibleGraph, own: Step) -> float:
    return PAIR_FLOPS * np.square(np.diff(witnesses(graph, own).indptr), dtype=float).sum()


@cached
def supports(graph: VisibleGraph, own: Step) -> sparse.csr_array:
    """[premises, conclusions]: how many nodes have an edge to both."""
    edges = witnesses(graph, own)
    return top_product(edges.T.tocsr(), edges, CONCLUSIONS, diagonal=False)


@cached
def confidences(graph: VisibleGraph, own: Step, power: float) -> Sparse:
    """[premises, conclusions], as if each rule had one more exception. A high power leaves only the sure ones."""
    rules = supports(graph, own).copy()
    lengths = np.diff(rules.indptr)
    rules.data[rules.data < FAINT ** (1 / power) * rules.max(axis=1).toarray().repeat(lengths)] = 0
    rules.data = (rules.data / (witnesses(graph, own).sum(0) + 1).repeat(lengths)) ** power
    rules.eliminate_zeros()
    return Sparse.of(rules)


@cached
def consequences(graph: VisibleGraph, own: Step, power: float) -> Sparse:
    """[premises, conclusions]: each one's share of all that the premise implies."""
    rules = confidences(graph, own, power).array
    return Sparse.of(sparse.diags_array(1 / (rules.sum(1) + 1e-9)) @ rules)


@cached
def laws(graph: VisibleGraph, own: Step) -> sparse.csr_array | None:
    """[premises, conclusions]: ones where a rule has no exception, if the relation is closed under such rules.

    That is so where each annotation is repeated for the ancestors of its class.
    """
    edges, rules = witnesses(graph, own), supports(graph, own).tocoo()
    holders = edges.sum(0)
    is_weighty = (holders[rules.row] >= LEAST_SUPPORT) & (holders[rules.col] > holders[rules.row])
    exact, near = (
        adjacency_matrix(
            np.stack(rules.coords)[:, is_weighty & (holders[rules.row] - rules.data == misses)], rules.shape
        )
        for misses in (0, 1)
    )
    derived, nearly_derived = ((edges @ exact) * edges).nnz, edges @ near
    exceptions = nearly_derived.nnz - (nearly_derived * edges).nnz
    is_closed = derived > IMPLIED_SHARE * adjacency(graph, own).nnz and exceptions < NEAR_MISSES * derived
    return exact if is_closed else None


def implied(graph: VisibleGraph, premises: np.ndarray) -> np.ndarray:
    """A mask of the relation's edges that its laws derive from those in the mask `premises`."""
    edges = graph.edges(graph.relation)
    found = np.zeros(edges.shape[1], dtype=bool)
    for from_target in (False, True):
        own = graph.own_step(from_target)
        if (exact := laws(graph, own)) is not None:
            asked = edges[::-1] if from_target else edges
            known = adjacency_matrix(mirrored(asked[:, premises], graph.symmetric), adjacency(graph, own).shape)
            found |= joins(known @ exact, *asked)
    return found
