"""Finds the kinds of path that tell a relation's edges from other pairs, by sampling.

The cost follows the paths that exist. It does not follow the kinds that the schema allows, which for a hundred
relations without kinds of node are eight million.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse

from hetlink.embed.ensemble.edge_matrices import adjacency
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.graph.edges import grouped
from hetlink.graph.steps import Path, Step

SAMPLED_EDGES = 2000
SAMPLED_PATHS = 1 << 21  # fewer edges are sampled if they have more paths than this
MOST_PATHS = 4 * SAMPLED_PATHS  # with those of the last edge, whose ends may be hubs
BRANCHES = 12  # a path of three steps follows this many of a node's edges in each relation
DECOY_DRAWS = 8  # tries to find a pair that is no edge
SHORTLIST = 4000  # kinds that the greedy choice looks at
# In standard errors: the least evidence for a kind, and how far below the best of chance it may be.
LEAST_EVIDENCE, LENIENCE = 1.0, 1.0
EXPLAINED = 0.9  # what is left of an edge's weight each time that a chosen kind tells it from its decoy


@dataclass(frozen=True)
class PathEvidence:
    """Each sampled edge has a decoy: the same pair, with one end replaced by that of another edge."""

    kinds: list[Path]  # the shortlist
    wins: sparse.csr_array  # [kinds, edges]: 1 where the edge has more such paths than its decoy, and -1 for fewer
    handicaps: np.ndarray  # the evidence that the best kind of the same length would have by chance
    found: int  # kinds, on the shortlist or not

    def strengths(self) -> dict[Path, float]:
        return dict(zip(self.kinds, _sign_test(self.wins, np.ones(self.wins.shape[1])), strict=True))

    def best(self, count: int) -> list[Path]:
        """Chosen one by one. Edges that are explained count less, so a second rule beats a copy of the first."""
        weights = np.ones(self.wins.shape[1])
        is_open = _sign_test(self.wins, weights) >= np.maximum(self.handicaps - LENIENCE, LEAST_EVIDENCE)
        chosen: list[Path] = []
        while is_open.any() and len(chosen) < count:
            kind = np.where(is_open, _sign_test(self.wins, weights) - self.handicaps, -np.inf).argmax()
            is_open[kind] = False
            chosen.append(self.kinds[kind])
            row = slice(*self.wins.indptr[kind : kind + 2])
            edges, wins = self.wins.indices[row], self.wins.data[row]
            weights[edges] *= EXPLAINED ** (wins * np.sign(wins.sum()))
        return chosen


def _sign_test(wins: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """How many standard errors each kind's wins are from its losses."""
    return np.abs(wins @ weights) / np.sqrt(abs(wins) @ weights**2 + weights.mean() ** 2)


def sample_paths(graph: VisibleGraph, direct: bool, rng: np.random.Generator) -> PathEvidence:
    """Paths of up to three steps that meet no node twice. `direct` allows those of one step."""
    kinds = dict.fromkeys(kind for relation in graph.data.edge_types for kind in relation[::2])
    sizes = np.array([0, *(graph.data[kind].num_nodes for kind in kinds)]).cumsum()
    first_node = dict(zip(kinds, sizes, strict=False))
    steps = [step for kind in kinds for step in graph.steps_from(kind)]
    pairs = _edges_and_decoys(graph, rng) + [[first_node[graph.relation[0]]], [first_node[graph.relation[2]]]]
    codes, path_pairs = _list_paths(_edge_lists(graph, steps, first_node, sizes[-1]), pairs, len(steps) + 1)
    codes, rows = np.unique(codes, return_inverse=True)
    edge_or_decoy = 1 - 2 * (path_pairs % 2).astype(np.float32)
    wins = sparse.csr_array((edge_or_decoy, (rows, path_pairs // 2)), shape=(len(codes), pairs.shape[1] // 2)).sign()

    digits = np.stack(np.unravel_index(codes, (len(steps) + 1,) * 3), axis=1)
    lengths = np.count_nonzero(digits, axis=1)
    handicaps = np.sqrt(2 * np.log(np.bincount(lengths)[lengths]))
    order = np.argsort(handicaps - _sign_test(wins, np.ones(wins.shape[1])), kind="stable")[:SHORTLIST]
    paths = {row: _decoded(graph, steps, digits[row]) for row in order.tolist()}
    shortlist = [row for row, path in paths.items() if len(path) > 1 or (direct and path != (graph.own_step(),))]
    found = len(codes) - len(paths) + len(shortlist)
    return PathEvidence([paths[row] for row in shortlist], wins[shortlist], handicaps[shortlist], found)


def _decoded(graph: VisibleGraph, steps: list[Step], digits: np.ndarray) -> Path:
    """A digit is a step's place from 1, or 0 for no step. The last step was taken from the target."""
    *outward, last = (steps[digit - 1] for digit in digits.tolist() if digit)
    return *outward, graph.back(last)


def _edges_and_decoys(graph: VisibleGraph, rng: np.random.Generator) -> np.ndarray:
    """[2, n], with each edge followed by its decoy. Both are as popular, so a path earns nothing by degree."""
    known = adjacency(graph, graph.own_step())
    all_edges = np.stack(known.nonzero()).astype(np.int64)
    edges = all_edges[:, rng.permutation(all_edges.shape[1])[:SAMPLED_EDGES]]
    decoys = edges.copy()
    for draw in range(DECOY_DRAWS):
        is_loop = (decoys[0] == decoys[1]) & (graph.relation[0] == graph.relation[2])
        waiting = np.flatnonzero((known[decoys[0], decoys[1]] > 0) | is_loop)
        ends = rng.integers(2, size=len(waiting))
        popular = all_edges[ends, rng.integers(all_edges.shape[1], size=len(waiting))]
        decoys[:, waiting] = edges[:, waiting]
        # In a complete block of edges, only nodes from outside it make a decoy.
        decoys[ends, waiting] = popular if draw < DECOY_DRAWS // 2 else rng.integers(np.array(graph.shape)[ends])
    return np.stack([edges, decoys], axis=2).reshape(2, -1)


class EdgeLists(NamedTuple):
    """The edges that leave each node of any kind, in the order of their steps."""

    starts: np.ndarray
    neighbours: np.ndarray
    steps: np.ndarray  # counted from 1
    run_lengths: np.ndarray  # how many edges the same node has by the same step


def _edge_lists(graph: VisibleGraph, steps: list[Step], first_node: dict[str, int], node_count: int) -> EdgeLists:
    parts = [np.empty((4, 0), dtype=np.int32)]
    for number, step in enumerate(steps, start=1):
        starts, ends = graph.pairs(step)
        columns = starts + first_node[step.start], ends + first_node[step.end], np.full(len(starts), number)
        parts.append(np.stack([*columns, np.bincount(starts)[starts]], dtype=np.int32))
    nodes, neighbours, numbers, degrees = np.concatenate(parts, axis=1)
    order, starts = grouped(nodes, node_count)
    return EdgeLists(starts, neighbours[order], numbers[order], degrees[order])


def _list_paths(lists: EdgeLists, pairs: np.ndarray, base: int) -> np.ndarray:
    """[2, paths]: each path's kind, as its steps' numbers written in `base`, and the pair that it joins."""
    found = np.empty((2, MOST_PATHS), dtype=np.int64)
    first_edge, next_edge = np.full(len(lists.starts), -1), np.empty(len(lists.steps), dtype=np.int32)
    branches = np.empty((2, np.diff(lists.starts).max()), dtype=np.int64)
    return found[:, : _fill_paths(lists, pairs, base, first_edge, next_edge, branches, found)]


@numba.njit(cache=True, nogil=True)
def _fill_paths(
    lists: EdgeLists,
    pairs: np.ndarray,
    base: int,
    first_edge: np.ndarray,
    next_edge: np.ndarray,
    branches: np.ndarray,
    found: np.ndarray,
) -> int:
    """`first_edge` and `next_edge` are a linked list of the target's edges to each node."""
    starts, neighbours, steps, _ = lists

    def close(node: int, prefix: int, pair: int, count: int) -> int:
        edge = first_edge[node]
        while edge >= 0 and count < MOST_PATHS:
            found[0, count], found[1, count] = prefix * base + steps[edge], pair
            edge, count = next_edge[edge], count + 1
        return count

    count = 0
    for pair in range(pairs.shape[1]):
        if pair % 2 == 0 and count > SAMPLED_PATHS:
            break
        source, target = pairs[0, pair], pairs[1, pair]
        for edge in range(starts[target], starts[target + 1]):
            next_edge[edge], first_edge[neighbours[edge]] = first_edge[neighbours[edge]], edge
        count = close(source, 0, pair, count)
        first_edge[source] = -1
        for edge in range(starts[source], starts[source + 1]):
            count = close(neighbours[edge], steps[edge], pair, count)
        for first in range(_some_edges(lists, source, pair // 2, branches[0])):
            edge = branches[0, first]
            if neighbours[edge] != target:
                for second in range(_some_edges(lists, np.int64(neighbours[edge]), pair // 2, branches[1])):
                    onward = branches[1, second]
                    count = close(neighbours[onward], steps[edge] * base + steps[onward], pair, count)
        for edge in range(starts[target], starts[target + 1]):
            first_edge[neighbours[edge]] = -1
    return count


@numba.njit(cache=True, nogil=True)
def _some_edges(lists: EdgeLists, node: np.int64, shift: int, edges: np.ndarray) -> int:
    """Lists up to BRANCHES of a node's edges for each step, evenly spaced, so that a rare relation is not swamped."""
    start, count = lists.starts[node], 0
    while start < lists.starts[node + 1]:
        size = lists.run_lengths[start]
        stride = (size + BRANCHES - 1) // BRANCHES
        for edge in range(start + shift % stride, start + size, stride):
            edges[count] = edge
            count += 1
        start += size
    return count
