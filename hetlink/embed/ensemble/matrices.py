"""The sparse and dense matrices that features are products of."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hetlink.graph.sparse_rows import Rows

DENSE_SPEED = 16  # cells of a dense product that cost as much as one entry of a sparse one
DENSE_SHARE = 0.25  # of its cells filled, from which a matrix multiplies faster as a dense one


@dataclass(frozen=True, eq=False)
class Sparse:
    array: sparse.csr_array

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Sparse":
        return cls(matrix.tocsr().astype(np.float32, copy=False))

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.array)

    @cached_property
    def transposed(self) -> "Sparse":
        return Sparse.of(self.array.T)

    @property
    def cost(self) -> float:
        """The work of one product with a vector, in stored entries."""
        return self.array.nnz

    def row_costs(self) -> np.ndarray:
        return np.diff(self.array.indptr).astype(float)


@dataclass(frozen=True, eq=False)
class Dense:
    array: np.ndarray

    @cached_property
    def transposed(self) -> "Dense":
        return Dense(np.ascontiguousarray(self.array.T))

    @property
    def cost(self) -> float:
        return self.array.size / DENSE_SPEED

    def row_costs(self) -> np.ndarray:
        return np.full(len(self.array), self.array.shape[1], dtype=float)


Matrix = Sparse | Dense


def stored(matrix: sparse.sparray) -> Matrix:
    """In the form that multiplies faster."""
    if matrix.nnz > DENSE_SHARE * math.prod(matrix.shape):
        return Dense(matrix.astype(np.float32).toarray())
    return Sparse.of(matrix)


def dense_if_faster(rows: sparse.csr_array | np.ndarray) -> sparse.csr_array | np.ndarray:
    """For one product, after which the dense copy is dropped."""
    if isinstance(rows, np.ndarray) or rows.nnz * DENSE_SPEED <= math.prod(rows.shape):
        return rows
    return rows.toarray()


class Factor(NamedTuple):
    matrix: Matrix
    transposed: bool = False

    @property
    def oriented(self) -> Matrix:
        return self.matrix.transposed if self.transposed else self.matrix

    def turned(self) -> "Factor":
        return Factor(self.matrix, not self.transposed)


Chain = tuple[Factor, ...]


def transposed(chain: Chain) -> Chain:
    return tuple(factor.turned() for factor in reversed(chain))
