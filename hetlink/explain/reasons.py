"""Why a model ranks a pair: groups of known edges that may carry its score, each summed up in a sentence.

The groups are proposed from the graph, for any method. Only removing a group's edges shows whether it matters.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.wording import counted, listed, noun, statement
from hetlink.graph.steps import Step

NEAREST_PARTNERS = 2  # of each end, beside its near-copies. Each group costs the model a pass over the graph
KINDS_OF_BRIDGE = 2
TRAITS_NAMED, NODES_NAMED = 3, 3


@dataclass(frozen=True)
class Reason:
    summary: str
    example: tuple[Edge, ...]  # one of its paths, from the source to the target
    edges: tuple[Edge, ...]  # those to remove, so that none of its paths is left
    score_without: float | None = None
    effect: float | None = None  # how far the log-odds fall without the edges


def partner_reasons(adjacency: Adjacency, pair: Edge, at_target: bool) -> list[Reason]:
    """Nodes like one end that are known to be linked to the other: its near-copies together, and the next singly."""
    seen = adjacency.turned(pair) if at_target else pair
    partners = other_partners(adjacency, seen)
    kind, first = adjacency.kind(seen.start), adjacency.first[seen.step.start]
    similarities = adjacency.near_copies.similarities(kind, seen.start - first, partners - first)
    nearest = partners[np.argsort(-similarities, kind="stable")[: np.count_nonzero(similarities)]].tolist()
    copies = [partner for partner in adjacency.copies_of(seen.start).tolist() if partner in nearest]
    singles = [partner for partner in nearest if partner not in copies][:NEAREST_PARTNERS]
    groups = [copies] * bool(copies) + [[partner] for partner in singles]
    return [partner_reason(adjacency, pair, at_target, group) for group in groups]


def other_partners(adjacency: Adjacency, pair: Edge) -> np.ndarray:
    """The nodes that are known to be linked to the pair's end, as its start might be."""
    partners = adjacency.neighbours(pair.end, adjacency.backward(pair.step))
    return partners[(partners != pair.start) & (partners != pair.end)]


def partner_reason(adjacency: Adjacency, pair: Edge, at_target: bool, partners: Sequence[int]) -> Reason:
    """The first partner is described, and the others are named."""
    node, step, other_end = adjacency.turned(pair) if at_target else pair
    links = tuple(Edge(partner, step, other_end) for partner in partners)
    likeness, path = _likeness(adjacency, node, partners[0])
    if step.forward:
        summary = f"{likeness}, which {adjacency.verb(step.relation)} {adjacency.name(other_end)}."
    else:
        summary = f"{likeness}, and {statement(adjacency, links[0])}."
    if others := [adjacency.name(partner) for partner in partners[1:]]:
        summary += f" The same link is known for the {noun('near-copy', len(others))} {listed(others, NODES_NAMED)}."
    example = (*path, links[0])
    return Reason(summary, tuple(map(adjacency.turned, example[::-1])) if at_target else example, links)


def joint_reason(adjacency: Adjacency, pair: Edge, at_target: bool, partners: Sequence[int]) -> Reason:
    """For partners that need not be alike."""
    reason = partner_reason(adjacency, pair, at_target, partners)
    if len(partners) == 1:
        return reason
    names, other_end = listed(list(map(adjacency.name, partners)), NODES_NAMED), adjacency.name(reason.edges[0].end)
    return replace(
        reason, summary=f"The score rests on {len(partners):,} known partners of {other_end} together: {names}."
    )


def bridge_reasons(adjacency: Adjacency, pair: Edge) -> list[Reason]:
    """The neighbours that the two ends share, by the kind of path. Paths by the relation itself are partners'."""
    near, far = adjacency.entries(pair.start), adjacency.entries(pair.end)
    onward = defaultdict(list)
    for entry in far[np.isin(adjacency.ends[far], adjacency.ends[near])]:
        onward[int(adjacency.ends[entry])].append(entry)
    by_steps = defaultdict(list)
    for entry in near[np.isin(adjacency.ends[near], list(onward))]:
        first = adjacency.edge(pair.start, entry)
        for last_entry in onward[first.end]:
            last = adjacency.turned(adjacency.edge(pair.end, last_entry))
            if pair.step not in (first.step, last.step):
                strength = float(adjacency.specificity[entry] * adjacency.specificity[last_entry])
                by_steps[first.step, last.step].append((strength, first, last))
    groups = sorted(by_steps.values(), key=lambda paths: -sum(strength for strength, *_ in paths))
    return [_bridge_reason(adjacency, paths) for paths in groups[:KINDS_OF_BRIDGE]]


def _bridge_reason(adjacency: Adjacency, paths: list[tuple[float, Edge, Edge]]) -> Reason:
    paths = sorted(paths, key=lambda path: -path[0])
    _, first, last = paths[0]
    names = listed([adjacency.name(edge.end) for _, edge, _ in paths], NODES_NAMED)
    source, target = (
        f"{adjacency.name(node)} ({adjacency.verb(edge.step.relation)})"
        for node, edge in ((first.start, first), (last.end, last))
    )
    summary = f"{source} and {target} share {counted(len(paths), first.step.end)}: {names}."
    return Reason(summary, (first, last), tuple(edge for _, edge, _ in paths))


def _likeness(adjacency: Adjacency, node: int, partner: int) -> tuple[str, tuple[Edge, ...]]:
    """What two nodes have in common, and the edge between them or else a path by the most telling of it."""
    shared: dict[Step, np.ndarray] = {}
    overlaps: dict[Step, float] = {}
    for step in adjacency.steps.between(adjacency.kind(node)):
        ours, theirs = adjacency.neighbours(node, step), adjacency.neighbours(partner, step)
        if len(common := np.setdiff1d(np.intersect1d(ours, theirs), [node, partner])):
            shared[step], overlaps[step] = common, len(common) / len(np.union1d(ours, theirs)) * np.log1p(len(common))
    steps = sorted(shared, key=lambda step: -overlaps[step])[:TRAITS_NAMED]
    traits = [f"{counted(len(shared[step]), step.end)} ({_by(adjacency, step)})" for step in steps]
    name, partner_name = adjacency.name(node), adjacency.name(partner)
    direct = [edge for edge in adjacency.edges_between(node, partner) if edge.step.relation not in adjacency.denials]
    if steps:
        holders = adjacency.steps.matrix(adjacency.backward(steps[0])).indptr
        common = shared[steps[0]]
        rarest = int(common[np.diff(holders)[common - adjacency.first[steps[0].end]].argmin()])
        path = Edge(node, steps[0], rarest), Edge(rarest, adjacency.backward(steps[0]), partner)
        return f"{name} shares {listed(traits)} with {partner_name}", tuple(direct[:1]) or path
    if direct:
        return f"{name} is linked ({adjacency.verb(direct[0].step.relation)}) to {partner_name}", (direct[0],)
    return f"Though they share no neighbour, the model links {name} with {partner_name}", ()


def _by(adjacency: Adjacency, step: Step) -> str:
    """Within one kind, the two directions of a relation need telling apart."""
    is_incoming = step.start == step.end and not step.forward
    return adjacency.verb(step.relation) + (", incoming" if is_incoming else "")
