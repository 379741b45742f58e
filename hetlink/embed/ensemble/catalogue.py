"""The features on offer for a relation. Evidence from its training edges decides which, and no name does."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from hetlink.embed.ensemble import closed_forms
from hetlink.embed.ensemble.edge_matrices import adjacency, degrees, denied
from hetlink.embed.ensemble.families import (
    Ease,
    Feature,
    LowRank,
    PairVotes,
    PathCount,
    Resemblance,
    Ridge,
    Rules,
    Votes,
)
from hetlink.embed.ensemble.inputs import Inputs
from hetlink.embed.ensemble.likeness import AttributeView, EdgeView, View, profiles
from hetlink.embed.ensemble.path_sampling import sample_paths
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.graph.steps import Path, Step

MOST_PATHS, FEWEST_PATHS = 96, 16
PATH_VALUES = 1 << 22  # there are fewer kinds where a source would have more path counts than this
VOTING_VIEWS = 8  # at each end, views that get votes of their own
JOINT_VIEWS = 128  # and views that are joined into one
MOST_DEGREES = 24  # steps at each end
OVERLAP = 0.05  # a relation that joins this share of the training pairs runs parallel to them
RIDGES = ((1.0, 1.5), (1.0, 8.0), (0.5, 3.0), (0.3, 1.0), (0.0, 0.7))  # the relation's own share, and the penalty
ATTRIBUTE_RIDGES = ((0.0, 0.3), (0.0, 2.0), (0.5, 2.0))
RULE_POWERS = (3.0, 8.0)
EASE_PENALTIES = (0.7, 6.0)
RANKS = (32, 192)

LeftOut = dict[str, int | list[str]]  # by reason: what was left out, or how many


@dataclass(frozen=True)
class End:
    """What is known about the nodes at one end of the relation."""

    from_target: bool
    own: Step
    views: tuple[EdgeView, ...]  # beside `own`, the most telling first
    attributes: list[tuple[AttributeView]]
    degree_steps: tuple[Step, ...]

    def main_views(self) -> list[tuple[View, ...]]:
        """The relation itself, the other relations together, and each attribute."""
        groups: list[tuple[View, ...]] = [(EdgeView(self.own),), self.views, *self.attributes]
        return [views for views in groups if views]


def catalogue(graph: VisibleGraph, parallel_edges_hidden: bool, rng: np.random.Generator) -> tuple[Inputs, LeftOut]:
    """Where a split hides the edges that run beside a held-out edge, no feature may tell whether a pair has one."""
    evidence = sample_paths(graph, direct=not parallel_edges_hidden, rng=rng)
    paths = evidence.best(min(MOST_PATHS, max(PATH_VALUES // graph.shape[1], FEWEST_PATHS)))
    parallel = _parallel_steps(graph) if parallel_edges_hidden else []
    strengths = evidence.strengths()
    source, target = ends = [_end(graph, from_target, strengths, parallel) for from_target in (False, True)]
    features: list[Feature] = [PathCount(path) for path in paths]
    features += _resemblances(graph, source, target)
    if not graph.free:
        features += [feature for end in ends for feature in _from_similar_nodes(graph, end)]
        features += [Rules(*form) for form in product((False, True), (False, True), RULE_POWERS)]
        both_ends = product(source.main_views(), target.main_views())
        features += [PairVotes(source_views, target_views) for source_views, target_views in both_ends]
        features += _from_the_relation_alone(graph)
    others = [(end, step) for end in ends for step in graph.steps_from(end.own.start) if step != end.own]
    left_out: LeftOut = {
        "kinds of path with weaker evidence": evidence.found - len(paths),
        "views with weaker evidence": sum(step not in {view.step for view in end.views} for end, step in others),
        "degrees with weaker evidence": sum(step not in end.degree_steps for end, step in others),
        "views and degrees that would reveal a parallel edge": list(map(str, parallel)),
        "attributes of a kind at neither end": [
            f"{kind}.{name}"
            for kind in graph.attributes.types
            for name in graph.attributes.names(kind)
            if kind not in graph.relation[::2]
        ],
    }
    return Inputs(tuple(features), source.degree_steps, target.degree_steps), left_out


def _parallel_steps(graph: VisibleGraph) -> list[Step]:
    """From the source. To be alike by one of these is partly to have that edge to the target."""
    own = graph.own_step()
    edges = adjacency(graph, own)
    beside = [step for step in graph.steps_from(own.start) if step.end == own.end and step != own]
    return [step for step in beside if edges[tuple(graph.pairs(step))].sum() >= OVERLAP * edges.nnz]


def _end(graph: VisibleGraph, from_target: bool, strengths: Mapping[Path, float], parallel: list[Step]) -> End:
    own = graph.own_step(from_target)
    barred = {own, *(map(graph.back, parallel) if from_target else parallel)}
    steps = [step for step in graph.steps_from(own.start) if step not in barred]

    def view_strength(step: Step) -> float:
        return strengths.get(graph.through_similar(step, from_target), 0)

    def degree_strength(step: Step) -> float:
        ours, theirs = (counts - counts.mean() for counts in np.log1p([degrees(graph, own), degrees(graph, step)]))
        return abs(ours @ theirs) / (np.linalg.norm(theirs) or 1)

    views = [_with_ancestors(graph, step) for step in sorted(steps, key=view_strength, reverse=True)[:JOINT_VIEWS]]
    degree_steps = sorted(steps, key=degree_strength, reverse=True)[:MOST_DEGREES]
    attributes = [(AttributeView(own.start, name),) for name in graph.attributes.names(own.start)]
    return End(from_target, own, tuple(views), attributes, (own, *degree_steps))


def _with_ancestors(graph: VisibleGraph, step: Step) -> EdgeView:
    """The view of a step, up the largest hierarchy of the kind that it reaches."""
    hierarchies = [] if graph.climbs(graph.back(step)) else filter(graph.climbs, graph.steps_from(step.end))
    return EdgeView(step, max(hierarchies, key=lambda climb: adjacency(graph, climb).nnz, default=None))


def _from_similar_nodes(graph: VisibleGraph, end: End) -> list[Feature]:
    single = [EdgeView(end.own), _with_ancestors(graph, end.own), *end.views[:VOTING_VIEWS]]
    groups: list[tuple[View, ...]] = [*((view,) for view in dict.fromkeys(single)), *end.attributes]
    groups += [end.views] * (len(end.views) > 1)
    votes = [Votes(end.from_target, views, closest_only) for views in groups for closest_only in (False, True)]
    if denied(graph, end.own).nnz:
        votes += [Votes(end.from_target, views, closest_only=False, against=True) for views in groups]
    ridges = [
        Ridge(end.from_target, end.views if own_share < 1 else (), own_share, penalty)
        for own_share, penalty in RIDGES
        if end.views or own_share == 1
    ]
    ridges += [Ridge(end.from_target, views, *ridge) for views in end.attributes for ridge in ATTRIBUTE_RIDGES]
    return [*votes, *ridges]


def _resemblances(graph: VisibleGraph, source: End, target: End) -> list[Feature]:
    def form(views: tuple[AttributeView]) -> tuple[str, str, int]:
        (view,) = views
        return view.name, graph.attributes.types[view.kind][view.name], profiles(graph, views).shape[1]

    pairs = product(source.attributes, target.attributes)
    return [Resemblance(*ours, *theirs) for ours, theirs in pairs if form(ours) == form(theirs)]


def _from_the_relation_alone(graph: VisibleGraph) -> list[Feature]:
    """Closed forms for a relation that is too large at both ends for the ridges to read all of it."""
    linked = [np.count_nonzero(degrees(graph, graph.own_step(from_target))) for from_target in (False, True)]
    if min(linked) <= closed_forms.ANCHORS:
        return []
    features: list[Feature] = [LowRank(rank, smooth) for rank in RANKS for smooth in (False, True)]
    if min(linked) <= closed_forms.EASE_NODES:
        smaller_ends = [False, True] if graph.symmetric else [bool(linked[1] < linked[0])]
        features += [Ease(from_target, penalty) for from_target in smaller_ends for penalty in EASE_PENALTIES]
    return features
