"""Whole rows of products of matrices, for a few nodes at once. Only the nodes that they reach cost anything."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np

from hetlink.embed.ensemble.matrices import Chain, Dense, Matrix
from hetlink.graph.sparse_rows import Rows

LANES = 32  # nodes whose rows are computed together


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
            states[chain[:length]] = _step(states[chain[: length - 1]], chain[length - 1].oriented)
        _step(states[chain[:-1]], chain[-1].oriented, out[feature])


def _step(state: Reached, matrix: Matrix, out: np.ndarray | None = None) -> Reached:
    """With `out`, every node counts as reached, and the values are written there."""
    height, width = matrix.array.shape
    nodes = np.arange(width)
    if isinstance(matrix, Dense):
        if 2 * len(state.nodes) < height:
            return Reached(nodes, np.matmul(matrix.array[state.nodes].T, state.values, out=out))
        values = np.zeros((height, LANES), dtype=np.float32)
        values[state.nodes] = state.values
        return Reached(nodes, np.matmul(matrix.array.T, values, out=out))
    places = np.empty(width, dtype=np.uint32)
    if out is None:
        nodes = np.flatnonzero(_marks(matrix.rows, state.nodes, np.zeros(width, dtype=bool)))
        out = np.empty((len(nodes), LANES), dtype=np.float32)
    places[nodes] = np.arange(len(nodes))
    out.fill(0)
    _push(matrix.rows, state.nodes, state.values, places, out)
    return Reached(nodes, out)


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
