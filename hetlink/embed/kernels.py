"""Differentiable CPU loops for what torch would do through a tensor of [pairs, width]."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
VECTORISE = {"reassoc", "contract", "nsz"}
TILE = 64  # columns that stay in the cache together


def pair_sums(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor, *, l1: bool = False) -> Tensor:
    """The dot product, or else the L1 distance, of each left[row] and right[column]."""
    if left.is_cpu:
        return _PairSums.apply(left.contiguous(), right.contiguous(), rows, columns, l1)
    return (left[rows] - right[columns]).abs().sum(1) if l1 else (left[rows] * right[columns]).sum(1)


def l1_distances(left: Tensor, right: Tensor) -> Tensor:
    """The L1 distance of every row of `left` to every row of `right`."""
    if left.is_cpu:
        return _L1Distances.apply(left.contiguous(), right.contiguous())
    return torch.cdist(left, right, p=1)


def arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class _PairSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, rows: Tensor, columns: Tensor, l1: bool) -> Tensor:
        ctx.arguments = (*arrays(left, right, rows, columns), l1)
        return torch.from_numpy(_pair_sums(*ctx.arguments))

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        return *map(torch.from_numpy, _pair_gradients(*ctx.arguments, *arrays(slopes))), None, None, None


class _L1Distances(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.arguments = arrays(left, right)
        return torch.from_numpy(_l1_distances(*ctx.arguments))

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, ...]:
        left, right = ctx.arguments
        return (
            torch.from_numpy(_l1_gradient(left, right, *arrays(slopes))),
            torch.from_numpy(_l1_gradient(right, left, *arrays(slopes.T))),
        )


@numba.njit(cache=True, parallel=True, fastmath=VECTORISE)
def _pair_sums(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray, l1: bool) -> np.ndarray:
    sums = np.empty(len(rows), dtype=np.float32)
    for pair in numba.prange(len(rows)):
        row, column, total = rows[pair], columns[pair], np.float32(0)
        for i in range(left.shape[1]):
            total += abs(left[row, i] - right[column, i]) if l1 else left[row, i] * right[column, i]
        sums[pair] = total
    return sums


@numba.njit(cache=True, fastmath=VECTORISE)
def _pair_gradients(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray, l1: bool, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """On one thread: pairs share rows, and the order of their sums must repeat."""
    to_left, to_right = np.zeros_like(left), np.zeros_like(right)
    for pair in range(len(rows)):
        row, column, slope = rows[pair], columns[pair], slopes[pair]
        for i in range(left.shape[1]):
            to_left[row, i] += _signed(slope, left[row, i] - right[column, i]) if l1 else slope * right[column, i]
        for i in range(left.shape[1]):  # a loop that writes to one array vectorises
            to_right[column, i] += _signed(slope, right[column, i] - left[row, i]) if l1 else slope * left[row, i]
    return to_left, to_right


@numba.njit(cache=True, parallel=True, fastmath=VECTORISE)
def _l1_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    distances = np.empty((len(left), len(right)), dtype=np.float32)
    for row in numba.prange(len(left)):
        for column in range(len(right)):
            total = np.float32(0)
            for i in range(left.shape[1]):
                total += abs(left[row, i] - right[column, i])
            distances[row, column] = total
    return distances


@numba.njit(cache=True, parallel=True, fastmath=VECTORISE)
def _l1_gradient(left: np.ndarray, right: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    gradient = np.zeros_like(left)
    for row in numba.prange(len(left)):
        for column in range(len(right)):
            slope = slopes[row, column]
            for i in range(left.shape[1]):
                gradient[row, i] += _signed(slope, left[row, i] - right[column, i])
    return gradient


@numba.njit(cache=True, inline="always")
def _signed(value: float, sign: float) -> float | np.float32:
    """The value times the sign of `sign`."""
    return value if sign > 0 else -value if sign < 0 else np.float32(0)


def max_block(left: Tensor, right: Tensor, columns: Tensor, weights: Tensor) -> Tensor:
    """weights · max(l, r) for every row l of `left` and r of `right[columns]`. Not differentiable."""
    return torch.from_numpy(_max_block(*arrays(left, right, columns, weights)))


@numba.njit(cache=True, parallel=True, fastmath=True)
def _max_block(left: np.ndarray, right: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Four rows at a time against a tile of columns, since loading the vectors costs more than the arithmetic."""
    sums = np.empty((len(left) + 3, len(columns)), dtype=np.float32)  # the last four rows may overhang
    last = len(left) - 1
    for tile in numba.prange((len(columns) + TILE - 1) // TILE):
        for row in range(0, len(left), 4):
            a, b, c, d = left[row], left[min(row + 1, last)], left[min(row + 2, last)], left[min(row + 3, last)]
            for column in range(tile * TILE, min((tile + 1) * TILE, len(columns))):
                other = right[columns[column]]
                sum_a = sum_b = sum_c = sum_d = np.float32(0)
                for i in range(len(weights)):
                    sum_a += weights[i] * max(a[i], other[i])
                    sum_b += weights[i] * max(b[i], other[i])
                    sum_c += weights[i] * max(c[i], other[i])
                    sum_d += weights[i] * max(d[i], other[i])
                sums[row, column], sums[row + 1, column] = sum_a, sum_b
                sums[row + 2, column], sums[row + 3, column] = sum_c, sum_d
    return sums[: len(left)]
