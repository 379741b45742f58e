"""How alike two vectors are: their dot product, or minus their L1, L2 or Poincaré distance."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
from torch import Tensor

from hetlink.embed.kernels import l1_distances, pair_sums

Similarity = Literal["dot", "l1", "l2", "poincare"]

TINY = 1e-6  # keeps the slope of a root finite at zero


def mixed_precision(device: torch.device) -> torch.autocast:
    """Matrix products in bfloat16, where the hardware has it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def all_pairs(similarity: Similarity, left: Tensor, right: Tensor, *, rough: bool = False) -> Tensor:
    """[len(left), len(right)]. `rough` allows mixed precision where no large terms cancel."""
    if similarity == "l1":
        return -l1_distances(left, right)
    if similarity == "dot" and rough:
        with mixed_precision(left.device):
            return (left @ right.T).float()
    return _from_products(similarity, left, right, lambda a, b: a @ b.T)


def listed_pairs(
    similarity: Similarity, left: Tensor, right: Tensor, rows: Tensor, columns: Tensor
) -> Tensor:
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
    left_square, right_square = left.square().sum(1, keepdim=True), right.square().sum(1, keepdim=True)
    left = torch.cat([left, left_square, torch.ones_like(left_square)], dim=1)
    right = torch.cat([-2 * right, torch.ones_like(right_square), right_square], dim=1)
    if similarity == "l2":
        return -products(left, right).clamp(min=TINY).sqrt()
    return -torch.acosh(
        1 + products(2 * left / (1 - left_square), right / (1 - right_square)).clamp(min=TINY)
    )
