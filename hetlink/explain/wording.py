"""Paths and counts in words, from the graph's own names for its kinds and relations."""

import re
from collections.abc import Sequence

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.graph.steps import Step


def arrow(adjacency: Adjacency, step: Step) -> str:
    form = "-{}-" if adjacency.graph[step.relation].symmetric else "-{}->" if step.forward else "<-{}-"
    return form.format(adjacency.verb(step.relation))


def path_text(adjacency: Adjacency, edges: Sequence[Edge]) -> str:
    """Such as `Ramipril -binds-> ACE <-associates- hypertension`."""
    rest = (f"{arrow(adjacency, edge.step)} {adjacency.name(edge.end)}" for edge in edges)
    return " ".join([adjacency.name(edges[0].start), *rest])


def kind_of_path(adjacency: Adjacency, edges: Sequence[Edge]) -> str:
    """Such as `Compound -binds-> Gene <-associates- Disease`."""
    return " ".join([edges[0].step.start, *(f"{arrow(adjacency, edge.step)} {edge.step.end}" for edge in edges)])


def statement(adjacency: Adjacency, edge: Edge) -> str:
    """An edge as a sentence, in its own direction: `Ramipril binds ACE`."""
    subject, object_ = (edge.start, edge.end) if edge.step.forward else (edge.end, edge.start)
    return f"{adjacency.name(subject)} {adjacency.verb(edge.step.relation)} {adjacency.name(object_)}"


def noun(kind: str, count: int = 1) -> str:
    """`SideEffect` as `side effect` or `side effects`. Capitals that start no word stay."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", kind).split()
    singular = " ".join(word.lower() if word[1:].islower() else word for word in words)
    if count == 1:
        return singular
    if re.search(r"[^aeiou]y$", singular):
        return singular[:-1] + "ies"
    return singular + ("es" if singular.endswith(("s", "x", "ch", "sh")) else "s")


def counted(count: int, kind: str) -> str:
    return f"{count:,} {noun(kind, count)}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """Such as `a, b and c`, or `a, b and 5 more`."""
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def question(adjacency: Adjacency, node: int, link: Step) -> str:
    """What a shortlist answers: `Which compound treats asthma?` or `Aspirin treats which disease?`."""
    name, verb, kind = adjacency.name(node), adjacency.verb(link.relation), noun(link.end)
    return f"{name} {verb} which {kind}?" if link.forward else f"Which {kind} {verb} {name}?"
