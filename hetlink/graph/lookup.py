"""Finds integers, and pairs of them, in arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

ID_SPAN = 1 << 31  # a pair is packed as source * ID_SPAN + target, here and in Cypher
ABSENT = -1
DENSE_SPAN = 4  # a table with a place for every integer is used if it is at most so many times as long as the input


def pack(pairs: np.ndarray, symmetric: bool = False) -> np.ndarray:
    """One integer for each of [2, n] pairs. With `symmetric`, both orders of a pair give the same."""
    sources, targets = (pairs.min(axis=0), pairs.max(axis=0)) if symmetric else pairs
    return sources * ID_SPAN + targets


def unpack(packed: np.ndarray | list[int]) -> np.ndarray:
    return np.stack(np.divmod(np.asarray(packed, dtype=np.int64), ID_SPAN))


def locate(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each value first stands in `among`, or ABSENT."""
    if not len(among):
        return np.full(len(values), ABSENT)
    if among.min() >= 0 and (span := int(among.max()) + 1) <= DENSE_SPAN * (len(values) + len(among)):
        table = np.full(span + 1, ABSENT)
        table[among[::-1]] = np.arange(len(among))[::-1]
        return table[values.clip(-1, span)]
    order, asked = np.argsort(among, kind="stable"), np.argsort(values)
    found = np.empty(len(values), dtype=np.int64)
    found[asked] = order.take(np.searchsorted(among[order], values[asked]), mode="clip")  # in order, for the cache
    return np.where(among[found] == values, found, ABSENT)


def is_among(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return locate(values, np.sort(among)) != ABSENT


def values_at(values: Sequence[Any], positions: np.ndarray) -> np.ndarray:
    """Of a list of any values, as an array of objects."""
    return np.fromiter(values, dtype=object, count=len(values))[positions]
