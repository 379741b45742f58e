"""Samples of nodes in which those that matter more are likelier, and count for less."""

import numpy as np


def draw_weights(sizes: np.ndarray, count: int) -> np.ndarray:
    """How many nodes each of `count` drawn ones stands for, and 0 for the others. One of size 0 is never drawn.

    A node's chance follows its size, up to 1. The draw is systematic in the order of size, and always the same.
    """
    if np.count_nonzero(sizes) <= count:
        return (sizes > 0).astype(float)
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(sizes)), -sizes))
    descending = sizes[order].astype(float)
    # The scale at which the chances add up to `count`, if so many of the largest nodes are certain.
    scales = (count - np.arange(count)) / descending[::-1].cumsum()[::-1][:count]
    chances = np.minimum(descending * scales[np.argmax(scales * descending[:count] <= 1)], 1)
    is_drawn = (np.diff(np.floor(chances.cumsum() + random.random()), prepend=0) > 0) | (chances == 1)
    weights = np.zeros(len(sizes))
    weights[order[is_drawn]] = 1 / chances[is_drawn]
    return weights
