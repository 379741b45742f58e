"""What gives a relation's test edges away, and which of them are novel: neither given away nor obvious."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hetlink.evaluate.candidates import Candidates
from hetlink.graph.edges import adjacency_matrix
from hetlink.graph.give_aways import SAMPLED_SOURCES, joined_pairs, telling_paths
from hetlink.graph.held_out import HeldOut
from hetlink.graph.mentions import Mentions
from hetlink.graph.near_copies import NONE, NearCopies
from hetlink.graph.steps import Step, Steps
from hetlink.schema import EdgeType, PathKind


@dataclass(frozen=True)
class Finding:
    """One way to reach test edges without predicting them."""

    type: str  # restatement, path, near-copy or text
    path: str
    reached: np.ndarray  # whether it reaches each test edge
    precision: float  # the share of test edges among the candidates that it reaches
    hidden: bool = False  # the split took it out of the graph, so it does not raise the metrics


@dataclass(frozen=True)
class Audit:
    relation: EdgeType
    findings: list[Finding]
    is_novel: np.ndarray  # for each test edge

    def rows(self) -> list[dict[str, Any]]:
        """The findings as they stand in `--json`, those that reach most edges first."""
        return [
            {
                "relation": ":".join(self.relation),
                "type": finding.type,
                "path": finding.path,
                "share": float(finding.reached.mean()),
                "precision": finding.precision,
                "edges": int(finding.reached.sum()),
                "hidden": finding.hidden,
            }
            for finding in sorted(self.findings, key=lambda finding: -finding.reached.sum())
        ]


class Auditor:
    """Audits test edges against the graph that a model saw.

    Args:
        seen: That graph.
        describe: Puts a kind of path into words.
        whole: The graph before the split hid anything, to report the restatements that it hid.
    """

    def __init__(self, seen: Steps, describe: Callable[[PathKind], str], whole: Steps | None = None) -> None:
        self._seen, self._describe, self._whole = seen, describe, whole
        self._copies = NearCopies(seen)

    def audit(self, relation: EdgeType, candidates: Candidates, test: np.ndarray) -> Audit:
        held_out = HeldOut(candidates, test)
        ends = [(Step(relation, True), held_out), (Step(relation, False), held_out.reversed())]
        findings = [*self._restatements(relation, held_out), *self._paths(relation, held_out)]
        is_obvious = np.zeros(test.shape[1], dtype=bool)
        for (step, from_end), lookalikes in zip(ends, self._copies.lookalikes(relation, test), strict=True):
            findings += self._texts(step, from_end)
            findings += self._near_copies(step, from_end, lookalikes.partner)
            is_obvious |= lookalikes.partner != NONE
        is_given_away = np.any([finding.reached for finding in findings if not finding.hidden], axis=0)
        return Audit(relation, _without_repeats(findings), ~(is_obvious | is_given_away))

    def _restatements(self, relation: EdgeType, held_out: HeldOut) -> Iterator[Finding]:
        """Other relations, and this one's reverse, that join the very pairs."""
        whole = self._whole or self._seen
        for step in whole.between(relation[0], relation[2]):
            pairs = whole.edges(step)
            if step == (relation, True) or not (precision := held_out.precision(pairs, held_out.sources)):
                continue
            still_seen = held_out.among(self._seen.edges(step))
            for reached, hidden in ((still_seen, False), (held_out.among(pairs) & ~still_seen, True)):
                if reached.any():
                    yield Finding("restatement", self._describe((step,)), reached, precision, hidden)

    def _paths(self, relation: EdgeType, held_out: HeldOut) -> Iterator[Finding]:
        for path in telling_paths(self._seen, relation, held_out):
            pairs = joined_pairs(self._seen, path, held_out.sources)
            if precision := held_out.precision(pairs, held_out.sources):
                yield Finding("path", self._describe(path), held_out.among(pairs), precision)

    def _texts(self, step: Step, held_out: HeldOut) -> Iterator[Finding]:
        """Attributes of one end in which the other end's name stands."""
        attributes = self._seen.graph[step.start].get("attributes")
        if not attributes:
            return
        mentions = Mentions(self._seen.graph[step.end].name)
        for name, values in attributes.items():
            pairs = mentions.pairs(values, held_out.sources)
            if precision := held_out.precision(pairs, held_out.sources):
                yield Finding("text", f"{step.start}.{name} names the {step.end}", held_out.among(pairs), precision)

    def _near_copies(self, step: Step, held_out: HeldOut, partners: np.ndarray) -> Iterator[Finding]:
        """The near-copies of one end, if their known edges do predict the test edges."""
        reached = partners != NONE
        if not reached.any():
            return
        sampled, count = held_out.sources[:SAMPLED_SOURCES], self._seen.sizes[step.start]
        copies, _ = self._copies.of(step.start, sampled)
        rows, places = np.nonzero(copies != NONE)
        to_copies = adjacency_matrix(np.stack([sampled[rows], copies[rows, places]]), (count, count))
        if precision := held_out.precision(np.stack((to_copies @ self._seen.matrix(step)).nonzero()), sampled):
            nodes, partners = held_out.edges[0, reached][:SAMPLED_SOURCES], partners[reached][:SAMPLED_SOURCES]
            shared = self._copies.most_shared(step.start, nodes, partners)
            yield Finding("near-copy", self._describe((shared, shared.backward(), step)), reached, precision)


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """A symmetric relation meets the same thing from both of its ends: each is listed once, with all it reaches."""
    merged: dict[tuple[str, str, bool], Finding] = {}
    for finding in findings:
        first = merged.setdefault((finding.type, finding.path, finding.hidden), finding)
        first.reached[finding.reached] = True
    return list(merged.values())
