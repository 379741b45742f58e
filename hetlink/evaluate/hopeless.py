"""Which of a large run's top pairs are worth storing."""

import numpy as np
import pandas as pd

LARGE_RUN = 50_000  # predictions. So few cost too little to leave any out
FIRST_FEW = 5  # of each node are stored, however low they score
LEAST_SCORE = 0.001


def worth_storing(pairs: pd.DataFrame, top_k: int, symmetric: bool) -> np.ndarray:
    """A mask of the pairs that are not hopeless, and of those that it takes to leave no gap in a node's `top_k`."""
    nodes = pairs[["source", "target"]].to_numpy(dtype=np.int64).T
    nodes = nodes if symmetric else nodes * 2 + [[0], [1]]  # a node's list as a source is not its list as a target
    ranks = pairs[["rank", "reverse_rank"]].to_numpy(dtype=float, na_value=np.inf).T
    is_listed = ranks <= top_k
    depths = np.full(nodes.max(initial=0) + 1, float(FIRST_FEW))
    is_kept = is_new = pairs["score"].to_numpy() >= LEAST_SCORE
    while True:  # a pair that is kept for one end may stand further down the other end's list
        np.maximum.at(depths, nodes[is_listed & is_new], ranks[is_listed & is_new])
        is_new = (ranks <= depths[nodes]).any(axis=0) & ~is_kept
        if not is_new.any():
            return is_kept
        is_kept = is_kept | is_new
