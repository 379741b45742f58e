"""The mean of each node's messages, without the tensor of [edges, width] that `MessagePassing.propagate` makes.

`python -m benchmarks --only convolutions` times this against PyG's own sparse product.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from hetlink.embed.kernels import VECTORISE, arrays


def suits_kernel(x: Tensor, edge_index: Any) -> bool:
    """Whether `mean_of_messages` takes these. A GPU, another precision or a sparse matrix is left to PyG."""
    is_edge_list = type(edge_index) is Tensor and edge_index.layout == torch.strided
    return is_edge_list and x.is_cpu and x.dtype == torch.float32 and x.dim() == 2


def mean_of_messages(message: Callable[[Tensor], Tensor], x: Tensor, edge_index: Tensor, receiver_count: int) -> Tensor:
    """For each receiver, the mean of `message(x[sender])` over its edges, or zeros if it has none.

    `message` must be affine in each row. The mean of the messages is then the message of the mean, so it is
    computed for the senders or for the receivers with an edge, whichever are fewer.
    """
    degrees = torch.from_numpy(_count(*arrays(edge_index[1]), receiver_count))
    shares = 1 / degrees.clamp(min=1)
    linked = degrees.nonzero().flatten()
    if len(x) <= len(linked):
        return _Mean.apply(message(x), edge_index, shares, torch.arange(receiver_count), receiver_count)
    rows = (degrees > 0).cumsum(0) - 1  # of each linked receiver, among those alone
    messages = message(_Mean.apply(x, edge_index, shares, rows, len(linked)))
    return messages.new_zeros(receiver_count, messages.shape[1]).index_copy_(0, linked, messages)


class _Mean(torch.autograd.Function):
    """Adds `shares[receiver] * x[sender]` to the row `rows[receiver]`. The gradient flows back along the same edges."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, edge_index: Tensor, shares: Tensor, rows: Tensor, row_count: int) -> Tensor:
        ctx.edges, ctx.input_shape = arrays(edge_index, shares, rows), x.shape
        means = x.new_zeros(row_count, x.shape[1])
        _kernel(x.shape[1], backwards=False)(*arrays(x, means), *ctx.edges)
        return means

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        input_slopes = slopes.new_zeros(ctx.input_shape)
        _kernel(slopes.shape[1], backwards=True)(*arrays(slopes, input_slopes), *ctx.edges)
        return input_slopes, None, None, None, None


@numba.njit(cache=True)
def _count(nodes: np.ndarray, node_count: int) -> np.ndarray:
    counts = np.zeros(node_count, dtype=np.int32)
    for node in nodes:
        if not 0 <= node < node_count:
            raise IndexError("edge_index names a node that x lacks.")
        counts[node] += 1
    return counts


@cache
def _kernel(width: int, *, backwards: bool) -> Callable[..., None]:
    """Compiled for one width, so that its inner loop is unrolled. On one thread, so that the sums repeat."""

    @numba.njit(cache=True, fastmath=VECTORISE)
    def pass_along_edges(
        inputs: np.ndarray, outputs: np.ndarray, edge_index: np.ndarray, shares: np.ndarray, rows: np.ndarray
    ) -> None:
        for edge in range(edge_index.shape[1]):
            sender, receiver = edge_index[0, edge], edge_index[1, edge]
            read, written = (rows[receiver], sender) if backwards else (sender, rows[receiver])
            if not 0 <= read < len(inputs):
                raise IndexError("edge_index names a node that x lacks.")
            share = shares[receiver]
            for i in range(width):
                outputs[written, i] += share * inputs[read, i]

    return pass_along_edges
