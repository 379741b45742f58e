"""The features of a pair, derived from the schema alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
import torch
from torch import Tensor

from hetlink.embed.ensemble import factors
from hetlink.embed.ensemble.graph import Graph, PathKind, Recipe, Step, end_of
from hetlink.embed.ensemble.products import Products

MOST_PATHS = 160
PATH_VALUES = 1 << 22  # fewer where a source would have more path counts than this
MOST_VIEWS = 16
# The relation's own share of the kernel, and the strength of the penalty.
RIDGES = ((1.0, 1.5), (1.0, 8.0), (0.5, 3.0), (0.3, 1.0), (0.0, 0.7))
RANKS = (32, 192)

Factor = tuple[Recipe, bool]  # a matrix, and whether it is transposed


@dataclass(frozen=True)
class Feature:
    factors: tuple[Factor, ...]
    paths: tuple[PathKind, ...] = ()  # the kinds of path of at most three steps that it weighs

    def reversed(self, graph: Graph) -> "Feature":
        chain = tuple((recipe, not flip) for recipe, flip in self.factors[::-1])
        return Feature(chain, tuple(tuple(map(graph.back, path[::-1])) for path in self.paths))


def catalogue(graph: Graph) -> list[Feature]:
    """Every feature on offer for the graph's relation."""
    source, _, target = graph.relation
    forward = (graph.relation, True)
    most_paths = min(MOST_PATHS, max(PATH_VALUES // graph.task.graph[target].num_nodes, 16))
    paths = (path for length in (1, 2, 3) for path in _paths(graph, source, target, length))
    features = [_count(path) for path in islice(paths, most_paths) if path != (forward,)]
    if forward in graph.steps_from(source):  # the free setting hides it
        features += _from_similar(graph, forward)
        features += [feature.reversed(graph) for feature in _from_similar(graph, graph.back(forward))]
        features += _from_both_ends(graph, forward)
        features += _low_rank(graph, forward)
    return features


def products(graph: Graph, features: Sequence[Feature]) -> Products:
    recipes = list(dict.fromkeys(recipe for feature in features for recipe, _ in feature.factors))
    chains = tuple(tuple((recipes.index(recipe), flip) for recipe, flip in f.factors) for f in features)
    sources, targets = map(int, graph.adjacency((graph.relation, True)).shape)
    return Products(tuple(map(graph.made, recipes)), chains, (sources, targets))


def degrees(graph: Graph) -> list[Tensor]:
    """For sources, then targets: 1 if the node is cold, its log degree in the relation, and in other steps."""
    ends = []
    for own in (graph.relation, True), graph.back((graph.relation, True)):
        steps = dict.fromkeys([own, *graph.steps_from(end_of(graph.back(own)))])
        counts = np.stack([graph.adjacency(step).sum(1) * graph.edge_weight(step) for step in steps])
        ends.append(torch.from_numpy(np.concatenate([counts[:1] == 0, np.log1p(counts)])).float())
    return ends


def _paths(graph: Graph, start: str, end: str, length: int) -> Iterator[PathKind]:
    for step in graph.steps_from(start):
        if length > 1:
            yield from ((step, *rest) for rest in _paths(graph, end_of(step), end, length - 1))
        elif end_of(step) == end:
            yield (step,)


def _count(path: PathKind) -> Feature:
    return Feature(tuple((Recipe(factors.damped, (((r, True),),)), not forward) for r, forward in path), (path,))


def _other_views(graph: Graph, own: Step) -> tuple[PathKind, ...]:
    """The ways, apart from `own`, in which two nodes that it starts from can be alike."""
    steps = [step for step in graph.steps_from(end_of(graph.back(own))) if step != own]
    return tuple(_with_ancestors(graph, step) for step in steps[:MOST_VIEWS])


def _with_ancestors(graph: Graph, step: Step) -> PathKind:
    if graph.climbs(graph.back(step)):
        return (step,)
    return step, *islice(filter(graph.climbs, graph.steps_from(end_of(step))), 1)


def _from_similar(graph: Graph, own: Step) -> list[Feature]:
    """The votes of nodes that are like the one that `own` starts from."""
    itself, others = ((own,),), _other_views(graph, own)
    groups = dict.fromkeys([itself, (_with_ancestors(graph, own),), *((view,) for view in others), others])

    def paths(views: tuple[PathKind, ...]) -> tuple[PathKind, ...]:
        return tuple((step, graph.back(step), own) for step, *_ in views)

    votes, anchor_votes = ((Recipe(make, itself), False) for make in (factors.votes, factors.anchor_votes))
    features = [
        Feature(((Recipe(weigh, views), False), votes), paths(views))
        for views in filter(None, groups)
        for weigh in (factors.alike, factors.closest)
    ]
    for share, strength in RIDGES:
        if others or share == 1:
            weights = (Recipe(factors.ridge, itself + others, (share, strength)), False)
            features.append(Feature((weights, anchor_votes), paths(itself * (share > 0) + others * (share < 1))))
    return features


def _from_both_ends(graph: Graph, forward: Step) -> list[Feature]:
    """Edges between nodes like the source and nodes like the target."""
    ends = (filter(None, [((own,),), _other_views(graph, own)]) for own in (forward, graph.back(forward)))
    edges = (Recipe(factors.votes, ((forward,),)), False)
    return [
        Feature(((Recipe(factors.alike, left), False), edges, (Recipe(factors.alike, right), True)))
        for left, right in product(*ends)
    ]


def _low_rank(graph: Graph, forward: Step) -> list[Feature]:
    """The relation projected on its leading singular vectors, where both ends are too many for a ridge."""
    if min(graph.adjacency(forward).shape) <= factors.ANCHORS:
        return []
    bases = (Recipe(factors.basis, ((forward,),), (rank,)) for rank in RANKS)
    path = (forward, graph.back(forward), forward)
    return [Feature(((basis, False), (basis, True), *_count((forward,)).factors), (path,)) for basis in bases]
