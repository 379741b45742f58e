"""Random walks over all relations of a graph, along edges in either direction."""

from dataclasses import dataclass

import numba
import numpy as np
from torch_geometric.data import HeteroData

from hetlink.embed.task import Edges


@dataclass(frozen=True)
class Walker:
    """Tokens number the nodes, kind after kind, and then each relation and its inverse."""

    offsets: np.ndarray  # where each node's edges start
    neighbours: np.ndarray  # ascending within a node
    labels: np.ndarray | None  # the token of each edge; None walks without labels
    token_count: int
    p: float
    q: float

    @classmethod
    def over(cls, graph: HeteroData, edges: Edges, *, labelled: bool, p: float = 1, q: float = 1) -> "Walker":
        first, node_count = graph.node_offsets, graph.num_nodes
        steps = [np.empty((3, 0), dtype=np.int32)]  # rows of start, end and label; each edge gives one either way
        for number, (relation, (sources, targets)) in enumerate(edges.items()):
            ends = sources.numpy() + first[relation[0]], targets.numpy() + first[relation[2]]
            label = np.full(len(sources), node_count + 2 * number)
            inverse = label if graph[relation].symmetric else label + 1
            steps += [np.array([*ends, label], np.int32), np.array([*ends[::-1], inverse], np.int32)]
        starts, neighbours, labels = np.concatenate(steps, axis=1)
        order = np.argsort(starts.astype(np.int64) * node_count + neighbours, kind="stable")
        offsets = np.searchsorted(starts[order], np.arange(node_count + 1))
        token_count = node_count + 2 * len(edges) * labelled
        return cls(offsets, neighbours[order], labels[order] if labelled else None, token_count, p, q)

    def starts(self) -> np.ndarray:
        """The nodes that have an edge."""
        return np.flatnonzero(np.diff(self.offsets))

    def walk(self, starts: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
        """The tokens of `length` steps from each start: node, node, … or node, label, node, …"""
        taken = _walk(self.offsets, self.neighbours, starts, length, 1 / self.p, 1 / self.q, rng)
        tokens = self.neighbours[taken]
        if self.labels is not None:
            tokens = np.stack([self.labels[taken], tokens], axis=2).reshape(len(starts), 2 * length)
        return np.concatenate([starts[:, None], tokens], axis=1, dtype=np.int32)


@numba.njit(cache=True)
def _walk(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    starts: np.ndarray,
    length: int,
    back: float,
    away: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The edges that each walk takes.

    A step weighs `back` if it returns, 1 if it stays next to the previous node, and `away` otherwise.
    It is drawn by rejection, which needs no table for each pair of edges. All walks advance together,
    so that their reads of memory overlap.
    """
    taken = np.empty((length, len(starts)), dtype=np.int64)
    previous, current = starts.copy(), starts.copy()
    heaviest = max(back, away, 1.0)
    for step in range(length):
        for walk in range(len(starts)):
            before, here = previous[walk], current[walk]
            degree = offsets[here + 1] - offsets[here]
            while True:
                edge = offsets[here] + int(rng.random() * degree)
                if step == 0 or back == away == 1:
                    break
                node, near = neighbours[edge], neighbours[offsets[before] : offsets[before + 1]]
                is_near = near[min(np.searchsorted(near, node), len(near) - 1)] == node
                if rng.random() * heaviest < (back if node == before else 1.0 if is_near else away):
                    break
            taken[step, walk], previous[walk], current[walk] = edge, here, neighbours[edge]
    return taken.T
