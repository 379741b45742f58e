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
    rows = np.flatnonzero(matrix.max(axis=1, initial=0) > 0)
    columns = highest(matrix[rows], min(count, matrix.shape[1]))
    cells = rows.repeat(columns.shape[1]), columns.ravel()
    found = sparse.csr_array((matrix[cells].clip(min=0), cells), shape=matrix.shape)
    found.eliminate_zeros()
    return found
