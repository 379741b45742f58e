"""Nodes that the graph can hardly tell apart, and the known edges that make a pair obvious through them.

A node's profile lists its neighbours. Rare neighbours weigh more (inverse document frequency), each relation weighs
the same, and two nodes are as similar as the cosine of their profiles. Another node is a near-copy if it

- stands out from all the rest, and is either the nearest or fairly similar and at least half as near, or
- is nearer to being identical than to being average.

The first rule follows each node's own similarities, so it finds twins that have only some of their edges in common.
The second finds families of copies that are too large to stand out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hetlink.graph.edges import joins
from hetlink.graph.steps import Step, Steps
from hetlink.schema import EdgeType

NONE = -1  # in place of a node's position
STANDS_OUT = 3  # standard deviations above a node's mean similarity to its kind
FAIRLY_SIMILAR = 0.25
MOST_COPIES = 30  # a pair that none of a node's 30 nearest copies suggests is not obvious
# Comparing the n nodes that share a neighbour takes n² products. The commonest neighbours, which say least, are
# left out of the profiles once all comparisons of a kind would pass this many products, plus so many for each edge.
MOST_PRODUCTS, PRODUCTS_PER_EDGE = 20_000_000, 20
NODES_PER_BLOCK = 512


@dataclass(frozen=True)
class Lookalikes:
    """For each pair, a near-copy of one end that is known to be linked to the other end."""

    partner: np.ndarray  # its position, or NONE
    similarity: np.ndarray  # to that end, from 0 to 1


class NearCopies:
    """Finds near-copies in a graph. The answer for a node does not depend on what else is asked.

    Example:
        >>> like_source, like_target = NearCopies(Steps(graph)).lookalikes(relation, pairs)
        >>> graph[relation[0]].name[like_source.partner[0]]  # a compound that is known to treat the first disease
    """

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._kinds: dict[str, _Profiles] = {}

    def lookalikes(self, relation: EdgeType, pairs: np.ndarray) -> tuple[Lookalikes, Lookalikes]:
        """What makes each of the [2, n] pairs obvious: the nearest such copy of its source, and of its target."""
        return self._lookalikes(Step(relation, True), *pairs), self._lookalikes(Step(relation, False), *pairs[::-1])

    def of(self, kind: str, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' near-copies, nearest first and padded with NONE, and their similarities: [nodes, MOST_COPIES]."""
        return self._profiles(kind).copies(nodes)

    def similarities(self, kind: str, node: int, others: np.ndarray) -> np.ndarray:
        """How similar each of the others is to the node, from 0 to 1."""
        return self._profiles(kind).similarities(node, others)

    def most_shared(self, kind: str, nodes: np.ndarray, copies: np.ndarray) -> Step:
        """The step that does most to make these nodes like their copies."""
        return self._profiles(kind).most_shared(nodes, copies)

    def _profiles(self, kind: str) -> "_Profiles":
        if kind not in self._kinds:
            self._kinds[kind] = _Profiles(self._steps, kind)
        return self._kinds[kind]

    def _lookalikes(self, step: Step, nodes: np.ndarray, other_ends: np.ndarray) -> Lookalikes:
        found = Lookalikes(np.full(len(nodes), NONE), np.zeros(len(nodes)))
        if not self._steps.edges(step).size:
            return found
        distinct, rows = np.unique(nodes, return_inverse=True)
        copies, similarities = self.of(step.start, distinct)
        unexplained = np.arange(len(nodes))
        for place in range(MOST_COPIES):
            unexplained = unexplained[copies[rows[unexplained], place] != NONE]
            partners = copies[rows[unexplained], place]
            is_known = joins(self._steps.matrix(step), partners, other_ends[unexplained])
            explained, unexplained = unexplained[is_known], unexplained[~is_known]
            found.partner[explained] = partners[is_known]
            found.similarity[explained] = similarities[rows[explained], place]
        return found


class _Profiles:
    """The profiles of one kind's nodes: a row for each node, and a column for each neighbour by each step."""

    def __init__(self, steps: Steps, kind: str) -> None:
        self._steps, self._count = steps.between(kind), steps.sizes[kind]
        neighbours = [_neighbours(steps, step) for step in self._steps]
        self._step_of_column = np.repeat(np.arange(len(neighbours)), [part.shape[1] for part in neighbours])
        holders = np.concatenate([np.bincount(part.indices, minlength=part.shape[1]) for part in neighbours])
        weights = np.log((1 + self._count) / holders.clip(min=1)) * _is_affordable(holders)
        blocks = (
            _unit_rows(part @ sparse.diags_array(weights[self._step_of_column == index], dtype=np.float32))
            for index, part in enumerate(neighbours)
        )
        self._rows = _unit_rows(sparse.hstack(list(blocks), format="csr"))
        self._columns = self._rows.T.tocsr()
        self._is_searched = np.zeros(self._count, dtype=bool)
        self._copies = np.empty((self._count, MOST_COPIES), dtype=np.int32)
        self._similarities = np.zeros((self._count, MOST_COPIES), dtype=np.float32)

    def copies(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        new = np.unique(nodes[~self._is_searched[nodes]])
        for start in range(0, len(new), NODES_PER_BLOCK):
            self._search(new[start : start + NODES_PER_BLOCK])
        return self._copies[nodes], self._similarities[nodes]

    def similarities(self, node: int, others: np.ndarray) -> np.ndarray:
        return self._rows[others] @ self._rows[[node]].toarray()[0]

    def most_shared(self, nodes: np.ndarray, copies: np.ndarray) -> Step:
        shared = self._rows[nodes].multiply(self._rows[copies])
        return self._steps[np.bincount(self._step_of_column[shared.indices], shared.data).argmax()]

    def _search(self, nodes: np.ndarray) -> None:
        similar = self._rows[nodes] @ self._columns
        others, values, counts = similar.indices, similar.data, np.diff(similar.indptr)
        values[others == nodes.repeat(counts)] = 0
        kept = np.flatnonzero(values > self._thresholds(similar).repeat(counts))
        rows = np.arange(len(nodes), dtype=np.int32).repeat(counts)
        kept = kept[np.lexsort((others[kept], -values[kept], rows[kept]))]
        places = np.arange(len(kept)) - np.searchsorted(rows[kept], rows[kept])
        kept, places = kept[places < MOST_COPIES], places[places < MOST_COPIES]
        self._copies[nodes], self._is_searched[nodes] = NONE, True
        self._copies[nodes[rows[kept]], places] = others[kept]
        self._similarities[nodes[rows[kept]], places] = values[kept].clip(max=1)

    def _thresholds(self, similar: sparse.csr_array) -> np.ndarray:
        """For each row of similarities, what a near-copy's exceeds."""
        filled = np.flatnonzero(np.diff(similar.indptr))
        starts, (mean, mean_square, nearest) = similar.indptr[filled], np.zeros((3, similar.shape[0]), np.float32)
        mean[filled], mean_square[filled] = (
            np.add.reduceat(values, starts) / max(self._count - 1, 1) for values in (similar.data, similar.data**2)
        )
        nearest[filled] = np.maximum.reduceat(similar.data, starts)
        standing_out = mean + STANDS_OUT * np.sqrt((mean_square - mean**2).clip(min=0))
        just_below_near = np.nextafter(np.clip(FAIRLY_SIMILAR, nearest / 2, nearest), -1)
        return np.minimum(np.maximum(standing_out, just_below_near), (1 + mean) / 2)


def _neighbours(steps: Steps, step: Step) -> sparse.csr_array:
    """Within one kind a linked node is its own neighbour too, so that a `same_as` edge makes its ends alike."""
    matrix = steps.matrix(step)
    if step.start != step.end:
        return matrix
    is_linked = np.bincount(steps.edges(step).ravel(), minlength=matrix.shape[0]) > 0
    return matrix + sparse.diags_array(is_linked, format="csr", dtype=bool)


def _is_affordable(holders: np.ndarray) -> np.ndarray:
    """Which neighbours to compare nodes by, given how many nodes have each: the rarest first."""
    rarest_first = np.argsort(holders, kind="stable")
    is_affordable = np.empty(len(holders), dtype=bool)
    products = np.cumsum(holders[rarest_first] ** 2)
    is_affordable[rarest_first] = products <= MOST_PRODUCTS + PRODUCTS_PER_EDGE * holders.sum()
    return is_affordable


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to a length of 1, in place."""
    matrix.eliminate_zeros()
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix
