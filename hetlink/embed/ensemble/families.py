"""The families of features. A feature of all pairs is a product of matrices with the shape [sources, targets]."""

from dataclasses import dataclass
from typing import Literal

from hetlink.embed.ensemble import factors
from hetlink.embed.ensemble.likeness import View
from hetlink.embed.ensemble.products import Chain, Factor, transposed
from hetlink.embed.ensemble.visible import Step, VisibleGraph

Path = tuple[Step, ...]  # a kind of path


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


@dataclass(frozen=True)
class Votes:
    """Whether the nodes most like one end of the pair have an edge to the other end."""

    from_target: bool  # the end whose like are asked
    views: tuple[View, ...]
    closest_only: bool
    family: Literal["votes"] = "votes"

    def chain(self, graph: VisibleGraph) -> Chain:
        voters = (factors.closest if self.closest_only else factors.alike)(graph, self.views)
        chain = Factor(voters), Factor(factors.votes(graph, graph.own_step(self.from_target)))
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return _paths_through_similar(graph, self.views, self.from_target)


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
        weights = factors.ridge(graph, own, self.views, self.own_share, self.penalty)
        chain = Factor(weights), Factor(factors.anchor_votes(graph, own))
        return transposed(chain) if self.from_target else chain

    def paths(self, graph: VisibleGraph) -> list[Path]:
        own = [View(graph.own_step(self.from_target))] if self.own_share else []
        return _paths_through_similar(graph, (*own, *self.views), self.from_target)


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


@dataclass(frozen=True)
class LowRank:
    """The relation projected on its leading singular vectors."""

    rank: int
    family: Literal["low rank"] = "low rank"

    def chain(self, graph: VisibleGraph) -> Chain:
        basis = factors.basis(graph, graph.relation, self.rank)
        return Factor(basis), Factor(basis, transposed=True), Factor(factors.damped(graph, graph.relation))

    def paths(self, graph: VisibleGraph) -> list[Path]:
        return _paths_through_similar(graph, (View(graph.own_step()),), from_target=False)


Feature = PathCount | Votes | Ridge | PairVotes | LowRank


def _paths_through_similar(graph: VisibleGraph, views: tuple[View, ...], from_target: bool) -> list[Path]:
    """From one end to a node that shares a neighbour with it, and on by the relation."""
    paths = [(view.step, graph.back(view.step), graph.own_step(from_target)) for view in views]
    return [tuple(map(graph.back, reversed(path))) if from_target else path for path in paths]
