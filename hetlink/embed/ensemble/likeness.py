"""How alike two nodes of a kind are: the cosine of their profiles."""

from dataclasses import dataclass

import numba
import numpy as np
import torch
from scipy import sparse

from hetlink.embed.attributes.node_attributes import Rows
from hetlink.embed.ensemble.edge_matrices import adjacency, weighted
from hetlink.embed.ensemble.path_kinds import Step
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.errors import InputError

NEIGHBOURS = 48
ANCESTOR_LEVELS = 4
COMMON = 1000  # a trait of more nodes than this says little, and its cost is quadratic
MOST_VECTORS = 300_000  # dense vectors are compared each with each, which at this number takes minutes
BLOCK_CELLS = 1 << 23


@dataclass(frozen=True)
class EdgeView:
    """One way to be alike: to reach the same nodes by a step, or to reach classes with the same ancestors."""

    step: Step
    hierarchy: Step | None = None

    def __str__(self) -> str:
        return f"{self.step} and its ancestors" if self.hierarchy else str(self.step)


@dataclass(frozen=True)
class AttributeView:
    """Another way: to have a similar value of an attribute."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"


View = EdgeView | AttributeView


@cached
def profiles(graph: VisibleGraph, views: tuple[View, ...]) -> Rows:
    """What each node's views reach, as rows of unit length. Each view that a node has counts equally."""
    if len(views) > 1:
        return _unit_rows(sparse.hstack([profiles(graph, (view,)) for view in views], format="csr"))
    (view,) = views
    if isinstance(view, AttributeView):
        return graph.attribute_rows(view.kind, view.name)
    traits = weighted(graph, view.step)
    if view.step.start == view.step.end:  # neighbours are alike too
        traits = traits + sparse.diags_array(np.sign(traits.sum(0) + traits.sum(1)))
    if view.hierarchy:
        for _ in range(ANCESTOR_LEVELS):
            traits = (traits + traits @ adjacency(graph, view.hierarchy)).sign()
    holders = traits.sign().sum(0)
    rarity = np.log1p(np.count_nonzero(traits.sum(1)) / np.maximum(holders, 1)) * (holders <= COMMON)
    return _unit_rows(traits @ sparse.diags_array(rarity))


def neighbours(graph: VisibleGraph, views: tuple[View, ...], count: int) -> sparse.csr_array:
    """Each node's cosines with the `count` other nodes that are most like it."""
    nodes, cosines = (ranked[:, :count].flatten() for ranked in _ranked(graph, views))
    size = len(nodes) // count
    found = sparse.csr_array((cosines, nodes, np.arange(size + 1) * count), shape=(size, size))
    found.eliminate_zeros()
    return found


@cached
def _ranked(graph: VisibleGraph, views: tuple[View, ...]) -> tuple[np.ndarray, np.ndarray]:
    rows = profiles(graph, views)
    if isinstance(rows, np.ndarray):
        return _nearest_vectors(torch.from_numpy(rows), str(views[0]))
    holders = rows.T.tocsr()
    if isinstance(views[0], AttributeView):
        holders = _without_common(holders)
    return _nearest(_arrays(rows), _arrays(holders))


def _without_common(holders: sparse.csr_array) -> sparse.csr_array:
    """[traits, nodes], less the traits of too many nodes. A ridge still reads those."""
    counts = np.diff(holders.indptr)
    holders.data *= np.repeat(counts <= COMMON, counts)
    holders.eliminate_zeros()
    return holders


def _nearest_vectors(rows: torch.Tensor, name: str) -> tuple[np.ndarray, np.ndarray]:
    present = rows.any(1).nonzero()[:, 0]
    if len(present) > MOST_VECTORS:
        raise InputError(f"{name} has {len(present):,} vectors. The ensemble compares at most {MOST_VECTORS:,}.")
    nodes, cosines = torch.zeros(len(rows), NEIGHBOURS, dtype=torch.int32), torch.zeros(len(rows), NEIGHBOURS)
    vectors, count = rows[present], min(NEIGHBOURS, len(present))
    for block in torch.arange(len(present)).split(BLOCK_CELLS // max(len(present), 1)):
        products = vectors[block] @ vectors.T
        products[torch.arange(len(block)), block] = 0
        best = products.topk(count)
        nodes[present[block], :count], cosines[present[block], :count] = present[best.indices].int(), best.values.relu()
    return nodes.numpy(), cosines.numpy()


def overlaps(rows: Rows, anchors: np.ndarray) -> np.ndarray:
    """The dot product of each row with each of the rows `anchors`, as a dense matrix."""
    if isinstance(rows, np.ndarray):
        return rows @ rows[anchors].T
    return _overlaps(_arrays(rows), _arrays(rows[anchors].T.tocsr()), len(anchors))


Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def _arrays(matrix: sparse.csr_array) -> Arrays:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float32)


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(1))
    return (sparse.diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix).astype(np.float32)


@numba.njit(cache=True, nogil=True)
def _overlaps(rows: Arrays, columns: Arrays, width: int) -> np.ndarray:
    (starts, traits, weights), (holder_starts, holders, holder_weights) = rows, columns
    out = np.zeros((len(starts) - 1, width), dtype=np.float32)
    for node in range(len(out)):
        for entry in range(starts[node], starts[node + 1]):
            for other in range(holder_starts[traits[entry]], holder_starts[traits[entry] + 1]):
                out[node, holders[other]] += weights[entry] * holder_weights[other]
    return out


@numba.njit(cache=True, nogil=True)
def _nearest(rows: Arrays, columns: Arrays) -> tuple[np.ndarray, np.ndarray]:
    (starts, traits, weights), (holder_starts, holders, holder_weights) = rows, columns
    count = len(starts) - 1
    nodes, cosines = np.zeros((count, NEIGHBOURS), np.int32), np.zeros((count, NEIGHBOURS), np.float32)
    sums, met = np.zeros(count, np.float32), np.empty(count + 1, np.uint32)
    for node in range(count):
        met_count = 0
        for entry in range(starts[node], starts[node + 1]):
            for other in range(holder_starts[traits[entry]], holder_starts[traits[entry] + 1]):
                holder = holders[other]
                met[met_count] = holder
                met_count += sums[holder] == 0
                sums[holder] += weights[entry] * holder_weights[other]
        sums[node] = 0
        for holder in met[:met_count]:  # an insertion sort that keeps the best
            place = NEIGHBOURS - 1
            if sums[holder] > cosines[node, place]:
                while place and sums[holder] > cosines[node, place - 1]:
                    nodes[node, place], cosines[node, place] = (
                        nodes[node, place - 1],
                        cosines[node, place - 1],
                    )
                    place -= 1
                nodes[node, place], cosines[node, place] = holder, sums[holder]
            sums[holder] = 0
    return nodes, cosines
