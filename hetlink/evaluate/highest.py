"""The highest values of each row."""

import numpy as np
from scipy import sparse


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """[rows, count]: their columns, the highest first. Of equal values, the lower column comes first."""
    width = values.shape[1]
    least = np.partition(values, width - count, axis=1)[:, width - count, None]
    rows, columns = np.divmod(np.flatnonzero(values >= least), width)
    if len(rows) > count * len(values):  # some tie with the last
        is_tie = values[rows, columns] == least[rows, 0]
        ties_from_here = np.bincount(rows, is_tie).cumsum()[rows] - is_tie.cumsum() + 1
        columns = columns[~is_tie | (ties_from_here > (np.bincount(rows) - count)[rows])]
    columns = columns.reshape(-1, count)
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


def highest_entries(matrix: np.ndarray, count: int) -> sparse.csr_array:
    """At most `count` of each row's positive entries."""
    matrix, count = np.ascontiguousarray(matrix), min(count, matrix.shape[1])
    least = np.partition(matrix, -count, axis=1)[:, -count, None]
    rows, columns = np.divmod(np.flatnonzero(matrix >= np.maximum(least, np.finfo(np.float32).tiny)), matrix.shape[1])
    is_kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < count  # more may tie
    kept = rows[is_kept], columns[is_kept]
    return sparse.csr_array((matrix[kept], kept), shape=matrix.shape)
