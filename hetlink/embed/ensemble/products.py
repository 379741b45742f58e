"""Products of matrices, evaluated for a few nodes of one end at a time."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

LANES = 32  # nodes in a chunk
DENSE_SPEED = 16  # cells of a dense product that cost as much as one entry of a sparse one
ROUNDING = 1e-5  # a difference this small beside its terms is zero


@dataclass(frozen=True, eq=False)
class Sparse:
    """A matrix in compressed rows."""

    starts: Tensor
    columns: Tensor
    values: Tensor
    width: int

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Sparse":
        rows = matrix.tocsr()
        arrays = rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data.astype(np.float32)
        starts, columns, values = map(torch.from_numpy, arrays)
        return cls(starts, columns, values, int(rows.shape[1]))

    @cached_property
    def csr(self) -> sparse.csr_array:
        arrays = self.values.numpy(), self.columns.numpy(), self.starts.numpy()
        return sparse.csr_array(arrays, shape=(len(self.starts) - 1, self.width))

    @cached_property
    def transposed(self) -> "Sparse":
        return Sparse.of(self.csr.T)

    @property
    def cost(self) -> float:
        """The work of one product with a vector, in stored entries."""
        return len(self.values)

    def times(self, state: Tensor, transposed: bool) -> Tensor:
        rows = self.transposed if transposed else self
        # Several times faster on a CPU than torch's own sparse product.
        return embedding_bag(
            rows.columns,
            state,
            rows.starts,
            mode="sum",
            per_sample_weights=rows.values,
            include_last_offset=True,
        )


@dataclass(frozen=True, eq=False)
class Dense:
    values: Tensor

    @property
    def cost(self) -> float:
        return self.values.numel() / DENSE_SPEED

    @cached_property
    def transposed(self) -> "Dense":
        return Dense(self.values.T.contiguous())

    def times(self, state: Tensor, transposed: bool) -> Tensor:
        reached = state.abs().sum(1).nonzero()[:, 0]
        if 2 * len(reached) < len(state):
            return (self if transposed else self.transposed).values[reached].T @ state[reached]
        return (self.values.T if transposed else self.values) @ state


Matrix = Sparse | Dense


def stored(matrix: sparse.sparray) -> Matrix:
    """In the form that multiplies faster."""
    if matrix.nnz * DENSE_SPEED > math.prod(matrix.shape):
        return Dense(torch.from_numpy(matrix.astype(np.float32).toarray()))
    return Sparse.of(matrix)


class Factor(NamedTuple):
    matrix: Matrix
    transposed: bool = False


Chain = tuple[Factor, ...]


def transposed(chain: Chain) -> Chain:
    return tuple(Factor(factor.matrix, not factor.transposed) for factor in reversed(chain))


@dataclass(frozen=True)
class Products:
    """Features of pairs. Each is a chain of matrices whose product has the shape [sources, targets]."""

    chains: tuple[Chain, ...]
    shape: tuple[int, int]
    subtracted: Mapping[int, Sparse] = field(default_factory=dict)  # from the product of the chain at this place

    def reversed(self) -> "Products":
        """The same features, seen from the target's end."""
        subtracted = {feature: matrix.transposed for feature, matrix in self.subtracted.items()}
        return Products(tuple(map(transposed, self.chains)), self.shape[::-1], subtracted)

    def work(self) -> np.ndarray:
        """What each feature costs for one node, in stored entries."""
        return np.array([sum(factor.matrix.cost for factor in chain) for chain in self.chains])

    def rows(self, sources: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Chunks of `sources`, each with its values [features, targets, LANES], which the next overwrites."""
        values = torch.from_numpy(np.empty((len(self.chains), self.shape[1], LANES), dtype=np.float32))
        for start in range(0, len(sources), LANES):
            chunk = sources[start : start + LANES]
            state = torch.zeros(self.shape[0], LANES)
            state[chunk, torch.arange(len(chunk))] = 1
            self._propagate(state, values)
            for feature, matrix in self.subtracted.items():
                _subtract_rows(
                    values[feature].numpy(),
                    matrix.starts.numpy(),
                    matrix.columns.numpy(),
                    matrix.values.numpy(),
                    chunk.numpy(),
                )
            yield slice(start, start + len(chunk)), values

    def at(self, pairs: Tensor) -> Tensor:
        """The values [features, n] of listed pairs."""
        sources, rows = pairs[0].unique(return_inverse=True)
        if len(pairs[1].unique()) < len(sources):
            return self.reversed().at(pairs.flip(0))
        found = torch.empty(len(self.chains), pairs.shape[1])
        for chunk, values in self.rows(sources):
            here = ((rows >= chunk.start) & (rows < chunk.stop)).nonzero()[:, 0]
            found[:, here] = values[:, pairs[1, here], rows[here] - chunk.start]
        return found

    @cached_property
    def _order(self) -> list[int]:
        """The features, with chains that begin alike next to each other."""
        keys = [[(id(factor.matrix), factor.transposed) for factor in chain] for chain in self.chains]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def _propagate(self, start: Tensor, out: Tensor) -> None:
        """Send the columns of `start` along each chain. Chains share the work of a common beginning."""
        states: dict[Chain, Tensor] = {(): start}
        for feature in self._order:
            chain = self.chains[feature]
            states = {prefix: state for prefix, state in states.items() if prefix == chain[: len(prefix)]}
            for length in range(len(states), len(chain) + 1):
                factor = chain[length - 1]
                states[chain[:length]] = factor.matrix.times(states[chain[: length - 1]], not factor.transposed)
            out[feature] = states[chain]


@numba.njit(cache=True, nogil=True)
def _subtract_rows(
    out: np.ndarray, starts: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> None:
    """Take these rows of a sparse matrix from the lanes of `out`."""
    for lane, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            rest = out[columns[entry], lane] - values[entry]
            out[columns[entry], lane] = rest if rest > ROUNDING * values[entry] else 0
