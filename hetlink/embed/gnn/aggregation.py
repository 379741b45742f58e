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
    """Whether `add_mean_of_messages` takes these. A GPU, another precision or a sparse matrix is left to PyG."""
    is_edge_list = type(edge_index) is Tensor and edge_index.layout == torch.strided
    return (
        is_edge_list and x.is_cpu and x.dtype == torch.float32 and x.dim() == 2 and not torch.is_autocast_enabled("cpu")
    )


def add_mean_of_messages(out: Tensor, message: Callable[[Tensor], Tensor], x: Tensor, edge_index: Tensor) -> None:
    """Add to each receiver's row of `out` the mean of `message(x[sender])` over its edges.

    `message` must be affine in each row. The mean of the messages is then the message of the mean, so it is
    computed for the senders or for the receivers with an edge, whichever are fewer.
    """
    degrees = torch.zeros(len(out), dtype=torch.int32)
    _count(*arrays(edge_index[1], degrees))
    shares = 1 / degrees.clamp(min=1)
    linked = degrees.nonzero().flatten()
    if len(x) <= len(linked):
        _AddMeans.apply(out, message(x), edge_index, shares, torch.arange(len(out)))
    else:
        rows = (degrees > 0).cumsum(0) - 1  # of each linked receiver, among those alone
        means = _AddMeans.apply(x.new_zeros(len(linked), x.shape[1]), x, edge_index, shares, rows)
        out.index_add_(0, linked, message(means))


class _AddMeans(torch.autograd.Function):
    """Adds `shares[receiver] * x[sender]` to `out[rows[receiver]]`. The gradient flows back along the same edges."""

    @staticmethod
    def forward(ctx: Any, out: Tensor, x: Tensor, edge_index: Tensor, shares: Tensor, rows: Tensor) -> Tensor:
        if not out.is_contiguous() or out.shape[1] != x.shape[1]:
            raise ValueError("The messages must be as wide as the contiguous tensor that they are added to.")
        ctx.edges, ctx.input_shape = arrays(edge_index, shares, rows), x.shape
        ctx.mark_dirty(out)
        _kernel(x.shape[1], backwards=False)(*arrays(x, out), *ctx.edges)
        return out

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        input_slopes = slopes.new_zeros(ctx.input_shape)
        _kernel(slopes.shape[1], backwards=True)(*arrays(slopes, input_slopes), *ctx.edges)
        return slopes, input_slopes, None, None, None


@numba.njit(cache=True)
def _count(nodes: np.ndarray, counts: np.ndarray) -> None:
    for node in nodes:
        if not 0 <= node < len(counts):
            raise IndexError("edge_index names a node that x lacks.")
        counts[node] += 1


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
