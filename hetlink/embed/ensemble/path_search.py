"""Which kinds of path really join a pair."""

from collections.abc import Mapping, Sequence

import numba
import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.path_kinds import Step
from hetlink.schema import EdgeType, PathKind

SHOWN = 3


def strongest_paths(
    pairs: np.ndarray, kinds: Sequence[PathKind], strengths: np.ndarray, edges: Mapping[EdgeType, sparse.csr_array]
) -> np.ndarray:
    """For each pair, the kinds with the highest positive `strengths` [n, kinds] that have a simple path."""
    found = np.full((pairs.shape[1], SHOWN), -1)
    counts = np.zeros(pairs.shape[1], dtype=np.int64)
    strengths = strengths.copy()
    waiting = np.flatnonzero((strengths > 0).any(1))
    while len(waiting):
        best = strengths[waiting].argmax(1)
        strengths[waiting, best] = 0
        for kind in np.unique(best):
            asked = waiting[best == kind]
            joined = asked[has_simple_path(pairs[:, asked], kinds[kind], edges)]
            found[joined, counts[joined]] = kind
            counts[joined] += 1
        waiting = waiting[(counts[waiting] < SHOWN) & (strengths[waiting] > 0).any(1)]
    return found


def has_simple_path(pairs: np.ndarray, path: PathKind, edges: Mapping[EdgeType, sparse.csr_array]) -> np.ndarray:
    """Whether a path of this kind leads from each source to its target without meeting a node twice.

    `edges` has each relation's adjacency matrix, without loops, and with both directions of a symmetric edge.
    """
    steps = [edges[relation] if forward else edges[relation].T for relation, forward in path]
    kinds = [Step(*path[0]).start, *(Step(*step).end for step in path)]
    # Places on the path where a node must differ from the one at another place.
    clash = np.array([[a == b and i != j for j, b in enumerate(kinds)] for i, a in enumerate(kinds)])
    while len(steps) < 3:  # a shorter path waits on its source first
        steps.insert(0, sparse.eye_array(steps[0].shape[0]))
        clash = np.pad(clash, (1, 0))
    first, second, last = _rows(steps[0]), _rows(steps[1]), _rows(steps[2].T)
    return _search(np.ascontiguousarray(pairs), first, second, last, steps[1].shape[1], clash)


Rows = tuple[np.ndarray, np.ndarray]  # where each row starts, and the columns


def _rows(matrix: sparse.sparray) -> Rows:
    rows = matrix.tocsr()
    return rows.indptr.astype(np.int32, copy=False), rows.indices.astype(np.int32, copy=False)


@numba.njit(cache=True, nogil=True)
def _search(pairs: np.ndarray, first: Rows, second: Rows, last: Rows, width: int, clash: np.ndarray) -> np.ndarray:
    found = np.zeros(pairs.shape[1], dtype=np.bool_)
    leads_to = np.full(width, -1)  # a target that each node before the last step is known to reach
    marked = -1
    for pair in np.argsort(pairs[1]):
        source, target = pairs[0, pair], pairs[1, pair]
        if clash[0, 3] and source == target:
            continue
        if marked != target:
            marked = target
            for far in last[1][last[0][target] : last[0][target + 1]]:
                leads_to[far] = target
        for near in first[1][first[0][source] : first[0][source + 1]]:
            if clash[1, 3] and near == target:
                continue
            for far in second[1][second[0][near] : second[0][near + 1]]:
                if leads_to[far] == target and not (clash[0, 2] and far == source):
                    found[pair] = True
                    break
            if found[pair]:
                break
    return found
