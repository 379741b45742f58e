"""The features on offer for a relation."""

from collections.abc import Iterator
from itertools import islice, product

from hetlink.embed.ensemble import factors
from hetlink.embed.ensemble.families import Feature, LowRank, PairVotes, Path, PathCount, Ridge, Votes
from hetlink.embed.ensemble.likeness import View
from hetlink.embed.ensemble.visible import Step, VisibleGraph

MOST_PATHS = 160
PATH_VALUES = 1 << 22  # fewer where a source would have more path counts than this
MOST_VIEWS = 16
# The relation's own share of the kernel, and the strength of the penalty.
RIDGES = ((1.0, 1.5), (1.0, 8.0), (0.5, 3.0), (0.3, 1.0), (0.0, 0.7))
RANKS = (32, 192)


def catalogue(graph: VisibleGraph) -> list[Feature]:
    source, _, target = graph.relation
    most_paths = min(MOST_PATHS, max(PATH_VALUES // graph.shape[1], 16))
    paths = (path for length in (1, 2, 3) for path in _paths(graph, source, target, length))
    features: list[Feature] = [PathCount(path) for path in islice(paths, most_paths) if path != (graph.own_step(),)]
    if not graph.free:
        features += [*_from_similar(graph, from_target=False), *_from_similar(graph, from_target=True)]
        steps = graph.own_step(), graph.own_step(from_target=True)
        ends = (filter(None, [(View(own),), _other_views(graph, own)]) for own in steps)
        features += [PairVotes(*views) for views in product(*ends)]
        if min(graph.shape) > factors.ANCHORS:
            features += map(LowRank, RANKS)
    return features


def degree_steps(graph: VisibleGraph, from_target: bool) -> tuple[Step, ...]:
    own = graph.own_step(from_target)
    return tuple(dict.fromkeys([own, *graph.steps_from(own.start)]))


def _paths(graph: VisibleGraph, start: str, end: str, length: int) -> Iterator[Path]:
    for step in graph.steps_from(start):
        if length > 1:
            yield from ((step, *rest) for rest in _paths(graph, step.end, end, length - 1))
        elif step.end == end:
            yield (step,)


def _other_views(graph: VisibleGraph, own: Step) -> tuple[View, ...]:
    """The ways, apart from `own`, in which two nodes that it starts from can be alike."""
    steps = [step for step in graph.steps_from(own.start) if step != own]
    return tuple(_with_ancestors(graph, step) for step in steps[:MOST_VIEWS])


def _with_ancestors(graph: VisibleGraph, step: Step) -> View:
    if graph.climbs(graph.back(step)):
        return View(step)
    return View(step, hierarchy=next(filter(graph.climbs, graph.steps_from(step.end)), None))


def _from_similar(graph: VisibleGraph, from_target: bool) -> list[Feature]:
    own = graph.own_step(from_target)
    others = _other_views(graph, own)
    groups = dict.fromkeys([(View(own),), (_with_ancestors(graph, own),), *((view,) for view in others), others])
    features: list[Feature] = [
        Votes(from_target, views, closest_only) for views in filter(None, groups) for closest_only in (False, True)
    ]
    for own_share, penalty in RIDGES:
        if others or own_share == 1:
            features.append(Ridge(from_target, others if own_share < 1 else (), own_share, penalty))
    return features
