"""Finds integers, and pairs of them, in arrays."""

import numpy as np

ID_SPAN = 1 << 31  # a pair is packed as source * ID_SPAN + target, here and in Cypher
ABSENT = -1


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
    order = np.argsort(among, kind="stable")
    found = order.take(np.searchsorted(among[order], values), mode="clip")
    return np.where(among[found] == values, found, ABSENT)
