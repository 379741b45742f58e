"""Whole rows of products of matrices, for a few nodes at once. Only the nodes that they reach cost anything."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numba
import numpy as np

from hetlink.embed.ensemble.matrices import Chain, Dense, Factor, Sparse
from hetlink.graph.sparse_rows import Rows

LANES = 32  # nodes whose rows are computed together
PULL_SPEED = 2  # entries that are pulled in the time that one is pushed. But only a push can skip any


class Reached(NamedTuple):
    nodes: np.ndarray
    values: np.ndarray  # [nodes, LANES]


def propagate(chains: Sequence[Chain], sources: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` [chains, targets, LANES] with the sources' rows. Chains share the work of a common beginning."""
    nodes, places = np.unique(sources, return_inverse=True)
    start = np.zeros((len(nodes), LANES), dtype=np.float32)
    start[places, np.arange(len(sources))] = 1
    states: dict[Chain, Reached] = {(): Reached(nodes, start)}
    keys = [[(id(factor.matrix), factor.transposed) for factor in chain] for chain in chains]
    for feature in sorted(range(len(chains)), key=keys.__getitem__):
        chain = chains[feature]
        states = {prefix: state for prefix, state in states.items() if prefix == chain[: len(prefix)]}
        for length in range(len(states), len(chain)):
            states[chain[:length]] = _step(states[chain[: length - 1]], chain[length - 1])
        _step(states[chain[:-1]], chain[-1], out[feature])


def _step(state: Reached, factor: Factor, out: np.ndarray | None = None) -> Reached:
    """With `out`, every node counts as reached, and the values are written there."""
    matrix = factor.oriented
    height, width = matrix.array.shape
    nodes = np.arange(width)
    if isinstance(matrix, Dense):
        if 2 * len(state.nodes) < height:
            return Reached(nodes, np.matmul(matrix.array[state.nodes].T, state.values, out=out))
        return Reached(nodes, np.matmul(matrix.array.T, _of_all_nodes(state, height), out=out))
    starts = matrix.array.indptr
    if PULL_SPEED * (starts[state.nodes + 1] - starts[state.nodes]).sum() > matrix.cost + height + width:
        out = np.empty((width, LANES), dtype=np.float32) if out is None else out
        _pull(cast(Sparse, factor.turned().oriented).rows, _of_all_nodes(state, height), out)
        return Reached(nodes, out)
    places = np.empty(width, dtype=np.uint32)
    if out is None:
        nodes = np.flatnonzero(_marks(matrix.rows, state.nodes, np.zeros(width, dtype=bool)))
        out = np.empty((len(nodes), LANES), dtype=np.float32)
    places[nodes] = np.arange(len(nodes))
    out.fill(0)
    _push(matrix.rows, state.nodes, state.values, places, out)
    return Reached(nodes, out)


def _of_all_nodes(state: Reached, count: int) -> np.ndarray:
    if len(state.nodes) == count:
        return state.values
    values = np.zeros((count, LANES), dtype=np.float32)
    values[state.nodes] = state.values
    return values


@numba.njit(cache=True, nogil=True)
def _marks(rows: Rows, nodes: np.ndarray, is_reached: np.ndarray) -> np.ndarray:
    for node in nodes:
        for entry in range(rows.starts[node], rows.starts[node + 1]):
            is_reached[rows.columns[entry]] = True
    return is_reached


@numba.njit(cache=True, nogil=True, fastmath=True)
def _push(rows: Rows, nodes: np.ndarray, values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Add each node's values, times each entry of its row, to the place of that entry's column."""
    starts, columns, weights = rows
    for index in range(len(nodes)):
        for entry in range(starts[nodes[index]], starts[nodes[index] + 1]):
            place, weight = places[columns[entry]], weights[entry]
            for lane in range(values.shape[1]):
                out[place, lane] += weight * values[index, lane]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pull(rows: Rows, values: np.ndarray, out: np.ndarray) -> None:
    """The matrix times `values`, four entries at once, to load and store the sums less often."""
    starts, columns, weights = rows
    for row in range(len(out)):
        for lane in range(values.shape[1]):
            out[row, lane] = 0
        first, stop = np.int64(starts[row]), np.int64(starts[row + 1])
        for entry in range(first, stop - 3, 4):
            a, b, c, d = weights[entry], weights[entry + 1], weights[entry + 2], weights[entry + 3]
            i, j, k, m = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
            for lane in range(values.shape[1]):
                out[row, lane] += a * values[i, lane] + b * values[j, lane] + c * values[k, lane] + d * values[m, lane]
        for entry in range(stop - (stop - first) % 4, stop):
            a, i = weights[entry], columns[entry]
            for lane in range(values.shape[1]):
                out[row, lane] += a * values[i, lane]
