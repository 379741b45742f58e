"""How alike two nodes of a kind are: the cosine of their profiles."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import sparse

from hetlink.embed.attributes.numeric import Rows as Profiles
from hetlink.embed.attributes.numeric import unit_rows
from hetlink.embed.ensemble.edge_matrices import adjacency, weighted
from hetlink.embed.ensemble.matrices import dense_if_faster
from hetlink.embed.ensemble.visible import VisibleGraph, cached
from hetlink.errors import InputError
from hetlink.evaluate.highest import highest
from hetlink.graph.sparse_rows import Rows, pruned, top_product
from hetlink.graph.steps import Step
from hetlink.threads import in_threads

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
def profiles(graph: VisibleGraph, views: tuple[View, ...]) -> Profiles:
    """What each node's views reach, as rows of unit length. Each view that a node has counts equally."""
    if len(views) > 1:
        return unit_rows(sparse.hstack([profiles(graph, (view,)) for view in views], format="csr")).astype(np.float32)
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
    return unit_rows(traits @ sparse.diags_array(rarity)).astype(np.float32)


def neighbours(graph: VisibleGraph, views: tuple[View, ...], count: int) -> sparse.csr_array:
    """Each node's cosines with the `count` other nodes that are most like it."""
    return pruned(_nearest(graph, views), count)


@cached
def _nearest(graph: VisibleGraph, views: tuple[View, ...]) -> sparse.csr_array:
    rows = profiles(graph, views)
    if isinstance(rows, np.ndarray):
        return _nearest_vectors(rows, str(views[0]))
    holders = rows.T.tocsr()
    if isinstance(views[0], AttributeView):
        holders = _without_common(holders)
    return top_product(rows, holders, NEIGHBOURS, diagonal=False)


def _without_common(holders: sparse.csr_array) -> sparse.csr_array:
    """[traits, nodes], less the traits of too many nodes. A ridge still reads those."""
    counts = np.diff(holders.indptr)
    holders.data *= np.repeat(counts <= COMMON, counts)
    holders.eliminate_zeros()
    return holders


def _nearest_vectors(rows: np.ndarray, name: str) -> sparse.csr_array:
    present = np.flatnonzero(rows.any(1))
    if len(present) > MOST_VECTORS:
        raise InputError(f"{name} has {len(present):,} vectors. The ensemble compares at most {MOST_VECTORS:,}.")
    nodes, cosines = (np.zeros((len(rows), NEIGHBOURS), dtype=type_) for type_ in (np.int32, np.float32))
    vectors, count, size = rows[present], min(NEIGHBOURS, len(present)), BLOCK_CELLS // max(len(present), 1)

    def fill(start: int) -> None:
        products, block = vectors[start : start + size] @ vectors.T, present[start : start + size]
        np.fill_diagonal(products[:, start:], 0)
        best = highest(products, count)
        nodes[block, :count], cosines[block, :count] = present[best], np.take_along_axis(products, best, 1).clip(0)

    in_threads(fill, range(0, len(present), size))
    found = sparse.csr_array((cosines.ravel(), nodes.ravel(), np.arange(len(rows) + 1) * NEIGHBOURS), (len(rows),) * 2)
    found.eliminate_zeros()
    return found


def overlaps(rows: Profiles, anchors: np.ndarray | slice) -> np.ndarray:
    """The dot product of each row with each of the rows `anchors`, as a dense matrix."""
    rows = dense_if_faster(rows)
    if isinstance(rows, np.ndarray):
        return rows @ rows[anchors].T
    holders = rows[anchors].T.tocsr()
    out = np.zeros((rows.shape[0], holders.shape[1]), dtype=np.float32)
    _overlaps(Rows.of(rows), Rows.of(holders), out)
    return out


@numba.njit(cache=True, nogil=True)
def _overlaps(rows: Rows, holders: Rows, out: np.ndarray) -> None:
    for node in range(len(out)):
        for entry in range(rows.starts[node], rows.starts[node + 1]):
            trait, weight = rows.columns[entry], rows.values[entry]
            for other in range(holders.starts[trait], holders.starts[trait + 1]):
                out[node, holders.columns[other]] += weight * holders.values[other]
