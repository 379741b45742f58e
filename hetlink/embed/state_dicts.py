"""Between nested dicts, which are easy to build, and the flat dict of tensors that a `Method` is saved as."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hetlink.embed import flat_arrays

StateDict = dict[str, Tensor]


def flatten(tree: Mapping[Any, Any]) -> StateDict:
    """A tensor for each leaf, as `flat_arrays.flatten` names it."""
    leaves = flat_arrays.flatten(tree, array_types=(Tensor, np.ndarray))
    return {name: torch.as_tensor(leaf) for name, leaf in leaves.items()}


def unflatten(state: Mapping[str, Tensor]) -> dict[Any, Any]:
    return flat_arrays.unflatten(state)
