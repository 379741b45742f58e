"""Rows of sparse matrices in compiled loops, and the highest entries of each row of a product."""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse

from hetlink.threads import in_threads

ROWS_AT_ONCE = 1024


class Rows(NamedTuple):
    """Compressed rows, as the compiled loops take them. One set of types keeps each loop to one compilation."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Rows":
        starts, columns = (np.asarray(part, dtype=np.int32).view(np.uint32) for part in (matrix.indptr, matrix.indices))
        return cls(starts, columns, np.asarray(matrix.data, dtype=np.float32))


def pruned(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """The `count` highest entries of each row."""
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    return top_product(sparse.eye_array(matrix.shape[0], format="csr"), matrix, count)


def top_product(
    left: sparse.csr_array, right: sparse.csr_array, count: int, *, diagonal: bool = True
) -> sparse.csr_array:
    """The `count` highest entries of each row of the product of two positive matrices, which is never held whole."""
    factors = Rows.of(left), Rows.of(right)

    def fill(first: int, columns: np.ndarray, values: np.ndarray) -> None:
        sums, met = np.zeros(right.shape[1], dtype=np.float32), np.empty(right.shape[1] + 1, dtype=np.uint32)
        _top_product(*factors, first, diagonal, sums, met, columns, values)

    return top_rows(fill, (left.shape[0], right.shape[1]), count)


def top_rows(
    fill: Callable[[int, np.ndarray, np.ndarray], None], shape: tuple[int, int], count: int
) -> sparse.csr_array:
    """A matrix of at most `count` positive entries in a row. `fill` gets a block's first row, and heaps of zeros."""

    def block(first: int) -> sparse.csr_array:
        size = min(ROWS_AT_ONCE, shape[0] - first)
        columns, values = np.zeros((size, count), dtype=np.int32), np.zeros((size, count), dtype=np.float32)
        fill(first, columns, values)
        starts = np.arange(size + 1, dtype=np.int32) * count
        found = sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(size, shape[1]))
        found.eliminate_zeros()
        return found

    return sparse.vstack(in_threads(block, range(0, max(shape[0], 1), ROWS_AT_ONCE)), format="csr")


@numba.njit(cache=True, nogil=True)
def _top_product(
    left: Rows,
    right: Rows,
    first: int,
    diagonal: bool,
    sums: np.ndarray,
    met: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(columns)):
        met_count = add_products(left, left.starts[first + row], left.starts[first + row + 1], right, sums, met)
        if not diagonal:
            sums[first + row] = 0
        take_highest(sums, met, met_count, columns[row], values[row])


@numba.njit(cache=True, nogil=True)
def add_products(left: Rows, start: int, stop: int, right: Rows, sums: np.ndarray, met: np.ndarray) -> int:
    """Add these entries of `left`, each times its row of `right`, to the zeros `sums`. Counts and lists the columns."""
    starts, columns, values = right
    count = np.uint64(0)
    for entry in range(start, stop):
        middle, weight = left.columns[entry], left.values[entry]
        for onward in range(starts[middle], starts[middle + 1]):
            column = columns[onward]
            before = sums[column]
            sums[column] = after = before + weight * values[onward]
            met[count] = column
            count += np.uint64(before == 0) & np.uint64(after > 0)
    return int(count)


@numba.njit(cache=True, nogil=True)
def take_highest(sums: np.ndarray, met: np.ndarray, met_count: int, columns: np.ndarray, values: np.ndarray) -> None:
    """Keep the highest of the sums that were met in a heap, whose first is its least, and zero them all again."""
    for index in range(met_count):
        column = met[index]
        value, sums[column] = sums[column], 0
        if value > values[0]:
            place, child = 0, 1
            while child < len(values):
                child += child + 1 < len(values) and values[child + 1] < values[child]
                if values[child] >= value:
                    break
                columns[place], values[place] = columns[child], values[child]
                place, child = child, 2 * child + 1
            columns[place], values[place] = column, value
