"""Finds the kinds of path, of two or three steps, that give a relation's test edges away.

A path does so in two ways. Most of the candidates that it joins may be test edges, as when the relation was derived
from two others. Or it may run through records, such as trials, that each stand for a pair or a few: then it is the
pair written down again, however many other records there are. A path that merely raises the odds is evidence.
"""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from hetlink.graph.held_out import HeldOut
from hetlink.graph.steps import Path, Step, Steps
from hetlink.schema import EdgeType

Hops = list[tuple[Step, ...]]  # for each step of a path, the steps that it may be

DECISIVE_PRECISION = 0.5
PAIRS_PER_RECORD = 5  # at most, on average: a trial may have two drugs and two conditions
# Paths are sought from a sample of sources, which shrinks until the walks from them are this few.
SAMPLED_SOURCES, MOST_WALKS = 500, 400_000
HUB_DEGREE = 1000  # a node that leads on to so many others singles out no pair


def telling_paths(steps: Steps, relation: EdgeType, held_out: HeldOut) -> list[Path]:
    """The paths that give test edges away, less those that only repeat what a more common one gives."""
    source, _, target = relation
    found: list[Path] = []
    for hops in _searches(steps, source, target):
        if all(hops):
            found += _search(steps, hops, held_out)
    return list(dict.fromkeys(found))


def joined_pairs(steps: Steps, path: Path, sources: np.ndarray) -> np.ndarray:
    """The [2, n] pairs that a path joins, from these sources."""
    reached = steps.matrix(path[0])[sources]
    for step in path[1:]:
        matrix = steps.matrix(step)
        reached.data &= np.diff(matrix.indptr)[reached.indices] <= HUB_DEGREE
        reached.eliminate_zeros()
        reached = reached @ matrix
    rows, targets = reached.nonzero()
    return np.stack([sources[rows], targets])


def _searches(steps: Steps, source: str, target: str) -> Iterator[Hops]:
    """Every path of two steps. Those through records are sought apart, so that broad paths do not crowd them out."""

    def into_records(end: str) -> tuple[Step, ...]:
        return tuple(s for s in steps.between(source, end) if steps.fan_out(s.backward()) <= PAIRS_PER_RECORD)

    def from_records(start: str, end: str) -> tuple[Step, ...]:
        return tuple(s for s in steps.between(start, end) if steps.fan_out(s) <= PAIRS_PER_RECORD)

    for middle in steps.sizes:
        yield [steps.between(source, middle), steps.between(middle, target)]
        yield [into_records(middle), from_records(middle, target)]
    for first, second in product(filter(into_records, steps.sizes), steps.sizes):
        if last := from_records(second, target):
            yield [into_records(first), from_records(first, second), last]


def _pairs_per_record(steps: Steps, path: Path) -> float:
    return steps.fan_out(path[0].backward()) * prod(steps.fan_out(step) for step in path[1:])


def _search(steps: Steps, hops: Hops, held_out: HeldOut) -> list[Path]:
    """All of these paths are followed at once, since a graph of many relations has thousands."""
    sources, codes, pairs = _walk(steps, hops, held_out.sources[:SAMPLED_SOURCES])
    is_candidate = held_out.candidates.holds(pairs)
    kinds, distinct_codes = pd.factorize(codes[is_candidate])
    pairs = pairs[:, is_candidate]
    is_hit = held_out.holds(pairs)
    hits, suggested = np.bincount(kinds[is_hit], minlength=len(distinct_codes)), np.bincount(kinds)
    choices = np.transpose(np.unravel_index(distinct_codes, [len(hop) for hop in hops]))
    paths = {}
    for kind in np.flatnonzero(held_out.beyond_chance(hits, suggested, sources)):
        path = tuple(hop[choice] for hop, choice in zip(hops, choices[kind], strict=True))
        if hits[kind] >= DECISIVE_PRECISION * suggested[kind] or _pairs_per_record(steps, path) <= PAIRS_PER_RECORD:
            paths[kind] = path
    is_given = is_hit & np.isin(kinds, list(paths))
    given = pd.DataFrame({"source": pairs[0, is_given], "target": pairs[1, is_given], "kind": kinds[is_given]})
    commonest_first = given.assign(hits=hits[given["kind"]]).sort_values(["hits", "kind"], ascending=False)
    return [paths[kind] for kind in commonest_first.drop_duplicates(["source", "target"])["kind"].unique()]


def _walk(steps: Steps, hops: Hops, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first few sources, and for each distinct walk from them a number for its path, and its two ends."""
    starts, codes, nodes, code_count = np.arange(len(sources)), np.zeros_like(sources), sources, 1
    for index, hop in enumerate(hops):
        matrix, width = steps.matrix(*hop), steps.sizes[hop[0].end]
        degrees = np.diff(matrix.indptr)[nodes]
        if index:
            degrees[degrees > HUB_DEGREE] = 0
        affordable = np.searchsorted(np.bincount(starts, degrees, len(sources)).cumsum(), MOST_WALKS)
        sources = sources[: affordable + 1]
        going_on = np.flatnonzero((starts < len(sources)) & (degrees > 0))
        choices, ends = np.divmod(matrix[nodes[going_on]].indices, width)
        earlier = np.repeat(going_on, degrees[going_on])
        code_count *= len(hop)
        shape = len(sources), code_count, width
        walks = np.ravel_multi_index((starts[earlier], codes[earlier] * len(hop) + choices, ends), shape)
        starts, codes, nodes = np.unravel_index(pd.unique(walks), shape)
    return sources, codes, np.stack([sources[starts], nodes])
