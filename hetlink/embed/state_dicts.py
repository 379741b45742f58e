"""Between nested dicts, which are easy to build, and the flat dict of tensors that a method is saved as."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

StateDict = dict[str, Tensor]

PLAIN_SUFFIX = ".json"  # ends the name of a tensor that holds the UTF-8 bytes of a JSON value


def flatten(tree: Mapping[Any, Any], path: tuple[Any, ...] = ()) -> StateDict:
    """A tensor for each leaf, named by its path in JSON, so that a kind or relation may have any name.

    A key is text, a number or a tuple of them, such as a relation. A leaf is a tensor, or a value that JSON holds.

    >>> list(flatten({"nodes": {"Gene": torch.zeros(3, 2)}, "norm": 2}))
    ['["nodes", "Gene"]', '["norm"].json']
    """
    state = {}
    for key, value in tree.items():
        name = json.dumps([*path, key])
        if isinstance(value, Tensor):
            state[name] = value
        elif isinstance(value, Mapping) and value:
            state |= flatten(value, (*path, key))
        else:
            state[name + PLAIN_SUFFIX] = bytes_tensor(json.dumps(value).encode())
    return state


def unflatten(state: Mapping[str, Tensor]) -> dict[Any, Any]:
    """The inverse of `flatten`, in the same order. Lists come back as tuples."""
    tree: dict[Any, Any] = {}
    for name, tensor in state.items():
        *parents, key = _tuples(json.loads(name.removesuffix(PLAIN_SUFFIX)))
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[key] = _tuples(json.loads(tensor.numpy().tobytes())) if name.endswith(PLAIN_SUFFIX) else tensor
    return tree


def bytes_tensor(data: bytes) -> Tensor:
    return torch.from_numpy(np.frombuffer(data, dtype=np.uint8).copy())


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
