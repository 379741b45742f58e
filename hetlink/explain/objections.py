"""The known edges that speak against a pair. What counts is read from the graph, never from a relation's name."""

import re
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.wording import noun, statement
from hetlink.graph.steps import Step
from hetlink.schema import EdgeType


class Objections:
    """For pairs of one relation. `denials` are the relations that list its known negatives."""

    def __init__(self, adjacency: Adjacency, link: Step, denials: Collection[EdgeType]) -> None:
        self._adjacency = adjacency
        parallel = [step for step in adjacency.steps.between(link.start, link.end) if step.relation != link.relation]
        self._denials = [step for step in parallel if step.relation in denials]
        others = (step for step in parallel if step.relation not in denials and step.relation not in adjacency.denials)
        self._rivals = [step for step in others if _seldom_coincide(adjacency, link, step)]
        self._names = cache(lambda kind: _Names(adjacency.graph[kind].name))

    def against(self, source: int, target: int) -> list[str]:
        """A sentence for each edge: of the pair itself, to a namesake of either end, and of a near-copy."""
        adjacency, found = self._adjacency, []
        for edge in adjacency.edges_between(source, target):
            if edge.step in self._denials:
                found.append(f"known negative: {statement(adjacency, edge)}")
            elif edge.step in self._rivals:
                found.append(f"{statement(adjacency, edge)} instead")
        for node, other_end in ((source, target), (target, source)):
            for namesake in self._namesakes(other_end, adjacency.kind(node)):
                edges = [e for e in adjacency.edges_between(node, namesake) if e.step.relation not in adjacency.denials]
                found += [f"{statement(adjacency, edge)} ({noun(adjacency.kind(namesake))})" for edge in edges]
        for step in self._denials:
            denied = adjacency.neighbours(target, adjacency.backward(step))
            for copy in np.intersect1d(adjacency.copies_of(source), denied):
                found.append(f"known negative of a near-copy: {statement(adjacency, Edge(int(copy), step, target))}")
        return found

    def denied(self, node: int, as_source: bool) -> np.ndarray:
        """The other ends of the node's known negatives."""
        steps = self._denials if as_source else map(self._adjacency.backward, self._denials)
        return self._adjacency.neighbours(node, *steps)

    def _namesakes(self, node: int, linked_kind: str) -> list[int]:
        """Nodes of a third kind that are called the same, as a side effect may be a disease."""
        adjacency, kind = self._adjacency, self._adjacency.kind(node)
        kinds = dict.fromkeys(step.end for step in adjacency.steps.between(linked_kind))
        spellings = _spellings(adjacency, kind, adjacency.position(node))
        others = (other for other in kinds if other not in (kind, linked_kind))
        found = (
            (other, position) for other in others for words in spellings for position in self._names(other).of(words)
        )
        return sorted({adjacency.node(*namesake) for namesake in found})


class _Names:
    """One kind's names as one text, which is searched sooner than each name is cut into words."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [name.casefold() for name in names]
        self._text, self._ends = " ".join(self._names), np.cumsum(np.fromiter(map(len, self._names), int) + 1)
        self.of = cache(self._find)

    def _find(self, words: frozenset[str]) -> list[int]:
        """The positions of the names that are made of these words."""
        places = [match.start() for match in re.finditer(re.escape(max(words, key=len)), self._text)]
        holders = ((p, self._names[p]) for p in np.searchsorted(self._ends, places, side="right").tolist())
        return [p for p, name in holders if all(word in name for word in words) and _words(name) == words]


def _spellings(adjacency: Adjacency, kind: str, position: int) -> set[frozenset[str]]:
    """Its name and synonyms. A number or a single letter names nothing: two kinds may well both count from 1."""
    nodes = adjacency.graph[kind]
    texts = [nodes.name[position], *(nodes.synonyms[position] if "synonyms" in nodes else [])]
    return {_words(text) for text in texts if re.search(r"[^\W\d_]{2}", text)}


def _words(name: str) -> frozenset[str]:
    """`Arthritis, Rheumatoid` is `rheumatoid arthritis`, and `Crohn's disease` is `Crohn disease`."""
    return frozenset(re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", name.casefold())))


def _seldom_coincide(adjacency: Adjacency, link: Step, other: Step) -> bool:
    """Whether two relations join the same pair less than half as often as their degrees would by chance."""
    ours, theirs = adjacency.steps.matrix(link), adjacency.steps.matrix(other)
    starts, ends = adjacency.steps.edges(other)
    chances = ours.sum(axis=1)[starts] * ours.sum(axis=0)[ends] / max(ours.nnz, 1)
    return ours.multiply(theirs).nnz < chances.clip(max=1).sum() / 2
