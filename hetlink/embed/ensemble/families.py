"""The families of features. A feature of all pairs is a product of matrices with the shape [sources, targets]."""

from dataclasses import dataclass
from typing import Literal

from hetlink.embed.ensemble import closed_forms, factors, rules
from hetlink.embed.ensemble.likeness import AttributeView, EdgeView, View
from hetlink.embed.ensemble.matrices import Chain, Factor, transposed
from hetlink.embed.ensemble.visible import VisibleGraph
from hetlink.graph.steps import Path, describe_path


@dataclass(frozen=True)
class PathCount:
    """The paths of one kind that join the pair."""

    steps: Path
    family: Literal["path"] = "path"

    def chain(self, graph: VisibleGraph) -> Chain:
        return tuple(Factor(factors.damped(graph, step.relation), transposed=not step.forward) for step in self.steps)

    def paths(self, graph: VisibleGraph) -> list[Path]:
        """The kinds of path, of at most three steps, that the feature weighs."""
        return [self.steps]

    def __str__(self) -> str:
        return f"paths {describe_path(self.steps)}"


@dataclass(frozen=True)
class Votes:
    """Whether the nodes most like one end of the pair have an edge to the other end."""

    from_target: bool  # the end whose like are asked
    views: tuple[View, ...]
    closest_only: bool
    against: bool = False  # their known negatives vote, in place of their edges
    family: Literal["votes"] = "votes"

    def chain(self, graph: VisibleGraph) -> Chain:
        voters = (factors.closest if self.closest_only else factors.alike)(graph, self.views)
        votes = (factors.denied_votes if self.against else factors.votes)(graph, graph.own_step(self.from_target))
        chain = Factor(voters), Factor(votes)
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return [] if self.against else _paths_through_similar(graph, self.views, self.from_target)

    def __str__(self) -> str:
        voters = "closest" if self.closest_only else "similar"
        votes = "known negatives" if self.against else "votes"
        return f"{votes} of the {voters} {_nodes(self.from_target)} by {_views(self.views)}"


@dataclass(frozen=True)
class Rules:
    """How surely one end's other edges imply the pair, or how many of the edges that the pair would imply it has."""

    from_target: bool  # the end whose other edges are read
    implied: bool  # the first of those two
    power: float
    family: Literal["rules"] = "rules"

    def chain(self, graph: VisibleGraph) -> Chain:
        own = graph.own_step(self.from_target)
        weights = (rules.confidences if self.implied else rules.consequences)(graph, own, self.power)
        chain = Factor(factors.votes(graph, own)), Factor(weights, transposed=not self.implied)
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return [graph.through_similar(graph.own_step(), from_target=False)]

    def __str__(self) -> str:
        ends = f"other edges of {_nodes(self.from_target)}"
        return f"rules {'from' if self.implied else 'to'} the {ends}, power {self.power:g}"


@dataclass(frozen=True)
class Ridge:
    """A regression of one end's edges on those of the other nodes of its kind."""

    from_target: bool
    views: tuple[View, ...]  # beside the relation itself
    own_share: float  # the relation's share of the kernel
    penalty: float
    family: Literal["ridge"] = "ridge"

    def chain(self, graph: VisibleGraph) -> Chain:
        own = graph.own_step(self.from_target)
        weights = closed_forms.ridge(graph, own, self.views, self.own_share, self.penalty)
        chain = Factor(weights), Factor(closed_forms.anchor_votes(graph, own))
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        own = [EdgeView(graph.own_step(self.from_target))] if self.own_share else []
        return _paths_through_similar(graph, (*own, *self.views), self.from_target)

    def __str__(self) -> str:
        kernel = ["the relation"] * (self.own_share > 0) + [_views(self.views)] * bool(self.views)
        return f"ridge on {_nodes(self.from_target)} by {' and '.join(kernel)}, penalty {self.penalty:g}"


@dataclass(frozen=True)
class Ease:
    """A regression of one end's edges on those of all other nodes of its kind, by the relation alone."""

    from_target: bool
    penalty: float
    family: Literal["ease"] = "ease"

    def chain(self, graph: VisibleGraph) -> Chain:
        own = graph.own_step(self.from_target)
        matrices = (
            closed_forms.linked(graph, own),
            closed_forms.ease(graph, own, self.penalty),
            closed_forms.linked_votes(graph, own),
        )
        chain = tuple(map(Factor, matrices))
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return [graph.through_similar(graph.own_step(), from_target=False)]

    def __str__(self) -> str:
        return f"EASE on {_nodes(self.from_target)}, penalty {self.penalty:g}"


@dataclass(frozen=True)
class PairVotes:
    """The edges between nodes like the source and nodes like the target."""

    source_views: tuple[View, ...]
    target_views: tuple[View, ...]
    family: Literal["pair votes"] = "pair votes"

    def chain(self, graph: VisibleGraph) -> Chain:
        return (
            Factor(factors.alike(graph, self.source_views)),
            Factor(factors.votes(graph, graph.own_step())),
            Factor(factors.alike(graph, self.target_views), transposed=True),
        )

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return []

    def __str__(self) -> str:
        return f"votes of similar pairs, by {_views(self.source_views)} and by {_views(self.target_views)}"


@dataclass(frozen=True)
class LowRank:
    """The relation projected on its leading singular vectors."""

    rank: int
    smooth: bool  # the weaker vectors count much less
    family: Literal["low rank"] = "low rank"

    def chain(self, graph: VisibleGraph) -> Chain:
        return tuple(map(Factor, closed_forms.low_rank(graph, graph.own_step(), self.rank, self.smooth)))

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return [graph.through_similar(graph.own_step(), from_target=False)]

    def __str__(self) -> str:
        return f"the relation at rank {self.rank}{', smoothed' * self.smooth}"


@dataclass(frozen=True)
class Resemblance:
    """How alike the two ends themselves are, in an attribute that both have."""

    source: AttributeView
    target: AttributeView
    family: Literal["resemblance"] = "resemblance"

    def chain(self, graph: VisibleGraph) -> Chain:
        sources, targets = factors.common_traits(graph, self.source, self.target)
        return Factor(sources), Factor(targets, transposed=True)

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return []

    def __str__(self) -> str:
        return f"resemblance of {self.source} and {self.target}"


Feature = Resemblance | PathCount | Votes | Rules | Ridge | Ease | PairVotes | LowRank


def _paths_through_similar(graph: VisibleGraph, views: tuple[View, ...], from_target: bool) -> list[Path]:
    return [graph.through_similar(view.step, from_target) for view in views if isinstance(view, EdgeView)]


def _nodes(from_target: bool) -> str:
    return "targets" if from_target else "sources"


def _views(views: tuple[View, ...]) -> str:
    return str(views[0]) if len(views) == 1 else f"{len(views)} views together"


def building_flops(feature: Feature, graph: VisibleGraph) -> float:
    """What its matrices cost to make, roughly, where that is much."""
    match feature:
        case Ridge(from_target):
            return closed_forms.ridge_flops(graph, graph.own_step(from_target))
        case Ease(from_target):
            return closed_forms.ease_flops(graph, graph.own_step(from_target))
        case Rules(from_target):  # its four forms share one count
            return rules.counting_flops(graph, graph.own_step(from_target)) / 2
        case LowRank():  # its four forms share one decomposition
            return closed_forms.low_rank_flops(graph, graph.own_step()) / 2
    return 0


def needs_other_edges(feature: Feature, at_target: bool) -> bool:
    """Whether it is zero for a node at this end that has no edge at all, though it may not be for a cold one."""
    match feature:
        case Votes(from_target, views) | Ridge(from_target, views):
            return from_target == at_target and any(isinstance(view, EdgeView) for view in views)
        case PairVotes(source_views, target_views):
            return isinstance((target_views if at_target else source_views)[0], EdgeView)
    return isinstance(feature, PathCount)
