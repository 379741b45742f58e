"""Between nested dicts, which are easy to build, and the flat dict of arrays that a method is saved as."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]

PLAIN_SUFFIX = ".json"  # ends the name of an array that holds the UTF-8 bytes of a JSON value


def flatten(
    tree: Mapping[Any, Any], path: tuple[Any, ...] = (), array_types: tuple[type, ...] = (np.ndarray,)
) -> Arrays:
    """An array for each leaf, named by its path in JSON, so that a kind or relation may have any name.

    A key is text, a number or a tuple of them, such as a relation. A leaf is an array, or a value that JSON holds.

    >>> list(flatten({"nodes": {"Gene": np.zeros((3, 2))}, "norm": 2}))
    ['["nodes", "Gene"]', '["norm"].json']
    """
    state: dict[str, Any] = {}
    for key, value in tree.items():
        name = json.dumps([*path, key])
        if isinstance(value, array_types):
            state[name] = value
        elif isinstance(value, Mapping) and value:
            state |= flatten(value, (*path, key), array_types)
        else:
            state[name + PLAIN_SUFFIX] = bytes_array(json.dumps(value).encode())
    return state


def unflatten(state: Mapping[str, Any]) -> dict[Any, Any]:
    """The inverse of `flatten`, in the same order. Lists come back as tuples."""
    tree: dict[Any, Any] = {}
    for name, array in state.items():
        *parents, key = _tuples(json.loads(name.removesuffix(PLAIN_SUFFIX)))
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[key] = _tuples(json.loads(np.asarray(array).tobytes())) if name.endswith(PLAIN_SUFFIX) else array
    return tree


def bytes_array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, dtype=np.uint8).copy()


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
