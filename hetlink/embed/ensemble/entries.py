"""Single entries of a product of matrices, at a cost that follows the neighbours of their two nodes."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.matrices import DENSE_SPEED, Chain, Dense, dense_if_faster, transposed
from hetlink.graph.edges import grouped
from hetlink.graph.sparse_rows import Rows

BLOCK_ENTRIES = 1 << 22  # of the partial products that are held at once
PRODUCT_COST = 4  # an entry of a sparse product, beside one of a dot product


@dataclass(frozen=True)
class ByNode:
    """Pairs, grouped by the node at one end."""

    order: np.ndarray  # the place of each in the list as it was given
    nodes: np.ndarray
    starts: np.ndarray  # of each node's pairs, and their end
    others: np.ndarray  # the node at the other end of each

    @classmethod
    def of(cls, pairs: np.ndarray) -> "ByNode":
        order, starts = grouped(pairs[0], pairs[0].max() + 1)
        nodes = np.flatnonzero(np.diff(starts))
        return cls(order, nodes, np.append(starts[nodes], len(order)), pairs[1, order].astype(np.uint32))


def entries(chain: Chain, by_source: ByNode, by_target: ByNode) -> np.ndarray:
    """The product's values at the pairs. One end walks all steps but the last, and the other meets it there."""
    ends = [(chain, by_source, by_target), (transposed(chain), by_target, by_source)]
    chain, pairs, _ = min(ends, key=lambda end: _cost(*end))
    found = np.empty(len(pairs.order), dtype=np.float32)
    *walked, last = (factor.oriented.array for factor in (*chain[:-1], chain[-1].turned()))
    sizes = _walks(chain[:-1], pairs.nodes)[0].cumsum()
    cuts = np.unique([0, *np.searchsorted(sizes, np.arange(BLOCK_ENTRIES, sizes[-1], BLOCK_ENTRIES)), len(sizes)])
    for first, stop in zip(cuts, cuts[1:], strict=False):
        reached = (walked[0] if walked else sparse.eye_array(last.shape[1], format="csr"))[pairs.nodes[first:stop]]
        for matrix in walked[1:]:
            reached = dense_if_faster(reached) @ matrix
        starts = pairs.starts[first : stop + 1]
        here = slice(starts[0], starts[-1])
        rows = np.repeat(np.arange(stop - first, dtype=np.uint32), np.diff(starts))
        found[pairs.order[here]] = _dots(reached, rows, last, pairs.others[here])
    return found


def _cost(chain: Chain, pairs: ByNode, from_other_end: ByNode) -> float:
    last = chain[-1].turned().oriented
    meeting = last.row_costs()[from_other_end.nodes] @ np.diff(from_other_end.starts)
    return _walks(chain[:-1], pairs.nodes)[1] + meeting


def _walks(chain: Chain, nodes: np.ndarray) -> tuple[np.ndarray, float]:
    """Estimates of how many nodes each of these reaches along the chain, and of the work to find them all."""
    if not chain:
        return np.ones(len(nodes)), 0
    sizes = chain[0].oriented.row_costs()[nodes]
    work = sizes.sum()
    for before, factor in zip(chain, chain[1:], strict=False):
        matrix, arrivals = factor.oriented, before.turned().oriented.row_costs()
        sizes = sizes * (arrivals @ matrix.row_costs() / max(arrivals.sum(), 1))  # a hub is reached more often
        work += sizes.sum() * (1 / DENSE_SPEED if isinstance(matrix, Dense) else PRODUCT_COST)
        sizes = sizes.clip(max=matrix.array.shape[1])
    return sizes, work


def _dots(
    left: sparse.csr_array | np.ndarray,
    left_rows: np.ndarray,
    right: sparse.csr_array | np.ndarray,
    right_rows: np.ndarray,
) -> np.ndarray:
    """The dot product of each listed row of `left` with that of `right`."""
    out = np.empty(len(left_rows), dtype=np.float32)
    if isinstance(left, np.ndarray):
        left = np.ascontiguousarray(left, dtype=np.float32)
        if isinstance(right, np.ndarray):
            _dense_dots(left, left_rows, right, right_rows, out)
        else:
            _mixed_dots(left, left_rows, Rows.of(right), right_rows, out)
    elif isinstance(right, np.ndarray):
        _mixed_dots(right, right_rows, Rows.of(left), left_rows, out)
    else:
        _sparse_dots(Rows.of(left), left_rows, Rows.of(right), right_rows, np.zeros(left.shape[1], np.float32), out)
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dense_dots(left: np.ndarray, rows: np.ndarray, right: np.ndarray, others: np.ndarray, out: np.ndarray) -> None:
    for pair in range(len(out)):
        row, other, total = rows[pair], others[pair], np.float32(0)
        for column in range(left.shape[1]):
            total += left[row, column] * right[other, column]
        out[pair] = total


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mixed_dots(left: np.ndarray, rows: np.ndarray, right: Rows, others: np.ndarray, out: np.ndarray) -> None:
    starts, columns, values = right
    for pair in range(len(out)):
        row, total = rows[pair], np.float32(0)
        for entry in range(starts[others[pair]], starts[others[pair] + 1]):
            total += left[row, columns[entry]] * values[entry]
        out[pair] = total


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sparse_dots(
    left: Rows, rows: np.ndarray, right: Rows, others: np.ndarray, spread: np.ndarray, out: np.ndarray
) -> None:
    """`rows` ascend. Each in turn is spread over a vector of zeros."""
    starts, columns, values = right
    pair = 0
    for row in range(len(left.starts) - 1):
        first, stop = left.starts[row], left.starts[row + 1]
        for entry in range(first, stop):
            spread[left.columns[entry]] = left.values[entry]
        while pair < len(out) and rows[pair] == row:
            total = np.float32(0)
            if first < stop:
                for entry in range(starts[others[pair]], starts[others[pair] + 1]):
                    total += spread[columns[entry]] * values[entry]
            out[pair] = total
            pair += 1
        for entry in range(first, stop):
            spread[left.columns[entry]] = 0
