"""How alike two vectors are: their dot product, or minus their L1, L2 or Poincaré distance."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor

from hetlink.embed.kernels import l1_distances, pair_sums

Similarity = Literal["dot", "l1", "l2", "poincare"]

# A distance's slope is infinite at 0, so it is taken no nearer than this: rounding would blow it up.
NEAREST = 0.1


def mixed_precision(device: torch.device) -> torch.autocast:
    """Matrix products in bfloat16, where the hardware has it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def all_pairs(similarity: Similarity, left: Tensor, right: Tensor, *, low_precision: bool = False) -> Tensor:
    """[len(left), len(right)]. `low_precision` allows bfloat16, but not in the ball, where large terms cancel."""
    if similarity == "l1":
        return -l1_distances(left, right)

    def products(left: Tensor, right: Tensor) -> Tensor:
        with mixed_precision(left.device) if low_precision and similarity != "poincare" else nullcontext():
            return left @ right.T

    return _from_products(similarity, left, right, products)


def listed_pairs(similarity: Similarity, left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The similarity of each left[row] to right[column]."""
    if similarity == "l1":
        return -pair_sums(left, right, rows, columns, l1=True)
    return _from_products(similarity, left, right, partial(pair_sums, rows=rows, columns=columns))


def _from_products(
    similarity: Similarity, left: Tensor, right: Tensor, products: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """|a - b|² is the dot product of (a, |a|², 1) and (-2b, 1, |b|²), so a distance is one product too."""
    if similarity == "dot":
        return products(left, right)
    left_square, right_square = squares(left)[:, None], squares(right)[:, None]
    left = torch.cat([left, left_square, torch.ones_like(left_square)], dim=1)
    right = torch.cat([-2 * right, torch.ones_like(right_square), right_square], dim=1)
    if similarity == "l2":
        return _MinusRoot.apply(products(left, right))
    # In the ball, the distance is arcosh(1 + 2 |a - b|² / ((1 - |a|²)(1 - |b|²))).
    return _MinusArcosh.apply(products(left * (2 / (1 - left_square)), right * (1 / (1 - right_square))))


def squares(vectors: Tensor) -> Tensor:
    """The squared length of each."""
    return torch.linalg.vecdot(vectors, vectors)


class _MinusRoot(torch.autograd.Function):
    """-√x."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(result := x.relu().float().sqrt_().neg_())
        return result

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> Tensor:
        return (gradients / ctx.saved_tensors[0].clamp(max=-NEAREST)).mul_(0.5)


class _MinusArcosh(torch.autograd.Function):
    """-arcosh(1 + x), which is -log(1 + x + sinh) with sinh = √(x (x + 2)). Its slope is -1 / sinh."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        x = x.relu()
        ctx.save_for_backward(sinh := (x + 2).mul_(x).sqrt_())
        return x.add_(sinh).add_(1).log_().neg_()

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> Tensor:
        return (gradients / ctx.saved_tensors[0].clamp(min=NEAREST)).neg_()
