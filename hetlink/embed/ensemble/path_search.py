"""Which kinds of path really join a pair."""

from collections.abc import Mapping, Sequence

import numba
import numpy as np
from scipy import sparse

from hetlink.graph.sparse_rows import Rows
from hetlink.graph.steps import Step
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
    first, second, last = (Rows.of(matrix.tocsr()) for matrix in (steps[0], steps[1], steps[2].T))
    order, found = np.argsort(pairs[1]), np.zeros(pairs.shape[1], dtype=bool)
    _search(np.ascontiguousarray(pairs), order, first, second, last, clash, np.full(steps[1].shape[1], -1), found)
    return found


@numba.njit(cache=True, nogil=True)
def _search(
    pairs: np.ndarray,
    order: np.ndarray,
    first: Rows,
    second: Rows,
    last: Rows,
    clash: np.ndarray,
    leads_to: np.ndarray,
    found: np.ndarray,
) -> None:
    """`order` groups the pairs by target. `leads_to` has a target that each node before the last step reaches."""
    marked = -1
    for pair in order:
        source, target = pairs[0, pair], pairs[1, pair]
        if clash[0, 3] and source == target:
            continue
        if marked != target:
            marked = target
            for entry in range(last.starts[target], last.starts[target + 1]):
                leads_to[last.columns[entry]] = target
        for entry in range(first.starts[source], first.starts[source + 1]):
            near = first.columns[entry]
            if clash[1, 3] and near == target:
                continue
            for onward in range(second.starts[near], second.starts[near + 1]):
                far = second.columns[onward]
                if leads_to[far] == target and not (clash[0, 2] and far == source):
                    found[pair] = True
                    break
            if found[pair]:
                break
