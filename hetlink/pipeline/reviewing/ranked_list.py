"""Ranks one node's candidates, and gathers what speaks for and against each."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hetlink.errors import InputError
from hetlink.explain.adjacency import Edge
from hetlink.explain.findings import Candidate, Estimate, Findings
from hetlink.explain.list_habits import best_candidates
from hetlink.explain.reasons import partner_reason
from hetlink.explain.wording import counted, listed
from hetlink.graph.near_copies import NONE
from hetlink.pipeline.reviewing.answerers import Answerer
from hetlink.pipeline.reviewing.live_model import LiveModel
from hetlink.pipeline.reviewing.snapshot import Snapshot

MECHANISMS_ON_PAGE = 3
COMPARED_AT_ONCE = 128  # candidates, with their near-copies
NEGATIVES_NAMED = 5


class Like(NamedTuple):
    """The known partner that makes a pair obvious."""

    partner: int
    at_target: bool  # it is a near-copy of the pair's target, not of its source


class RankedList:
    """All of one node's candidates in order. Each is described only once it is asked for."""

    def __init__(self, snapshot: Snapshot, answerer: Answerer, model: LiveModel, node: int, as_source: bool) -> None:
        self._adjacency, self._answerer, self._as_source = snapshot.adjacency, answerer, as_source
        self.model, self.node, self.link = model, node, model.link(as_source)
        if not model.knows(node):
            raise InputError(f"{self._adjacency.name(node)} is newer than this {answerer.method} model. Run it again.")
        source_kind, _, target_kind = relation = model.relation
        self._mechanisms = snapshot.mechanisms(source_kind, target_kind, relation, answerer.negatives)
        self._objections = snapshot.objections(relation, answerer.negatives)
        self._first = self._adjacency.first[self.link.end]
        self.is_candidate = model.is_candidate(node, as_source)
        self._log_odds, self._priors = model.log_odds([node], as_source)[0], model.priors(node, as_source)
        self._order = best_candidates(np.where(self.is_candidate, self._log_odds, -np.inf), len(self._log_odds))

    def candidates(self, is_wanted: np.ndarray, *, novel: bool, in_detail: bool) -> Iterator[Candidate]:
        """Best first. `in_detail` adds what only a page shows."""
        habits, descending = self.model.habits(self._as_source), self._log_odds[self._order]
        wanted = np.flatnonzero(is_wanted[self._order])
        for start in range(0, len(wanted), COMPARED_AT_ONCE):
            places = wanted[start : start + COMPARED_AT_ONCE]
            positions, (best, worst) = self._order[places], habits.rank_ranges(descending, places)
            for row, (position, like) in enumerate(zip(positions.tolist(), self._likes(positions), strict=True)):
                if not (novel and like):
                    yield Candidate(
                        node=self._first + position,
                        rank=int(places[row]) + 1,
                        rank_low=int(best[row]),
                        rank_high=int(worst[row]),
                        like=like.partner if like else None,
                        tops_all=habits.tops_all(position),
                        top_share=float(habits.top_shares[position]),
                        findings=self._findings(position, like, in_detail),
                    )

    def notes(self, candidates: list[Candidate], limit: int) -> list[str]:
        """What the list leaves out, and what it rests on."""
        adjacency, notes = self._adjacency, [self._answerer.staleness(self.model.reads_graph)] * self.model.is_stale
        notes += self.model.caveats(self.node)
        if unknown := self.model.unknown_count(self.link.end):
            notes.append(f"The model lacks {counted(unknown, self.link.end)} that came after it.")
        least = self._log_odds[candidates[-1].node - self._first] if len(candidates) == limit else -np.inf
        denied = self._objections.denied(self.node, self._as_source) - self._first
        denied = denied[~self.is_candidate[denied] & (self._log_odds[denied] > least)]
        if names := [adjacency.name(self._first + position) for position in denied]:
            notes.append(
                f"Known negatives are no candidates, though they score as well: {listed(names, NEGATIVES_NAMED)}."
            )
        if not candidates:
            notes.append(f"No candidate is left for {adjacency.name(self.node)}.")
        return notes

    def _pair(self, position: int) -> Edge:
        ends = self.node, self._first + int(position)
        source, target = ends if self._as_source else ends[::-1]
        return Edge(source, self.model.link(), target)

    def _likes(self, positions: np.ndarray) -> list[Like | None]:
        """A near-copy of the candidate comes before one of the node."""
        adjacency, relation = self._adjacency, self.model.relation
        pairs = np.stack([np.full(len(positions), adjacency.position(self.node)), positions])
        found = adjacency.near_copies.lookalikes(relation, pairs if self._as_source else pairs[::-1])
        likes: list[Like | None] = [None] * len(positions)
        for at_target in (not self._as_source, self._as_source):
            partners = found[at_target].partner
            for row in np.flatnonzero(partners != NONE):
                likes[row] = Like(adjacency.node(relation[2 if at_target else 0], partners[row]), at_target)
        return likes

    def _findings(self, position: int, like: Like | None, in_detail: bool) -> Findings:
        pair, count = self._pair(position), MECHANISMS_ON_PAGE if in_detail else 1
        return Findings(
            pair.start,
            pair.end,
            mechanisms=list(islice(self._mechanisms.between(pair.start, pair.end), count)),
            estimate=Estimate(float(expit(self._log_odds[position])), float(self._priors[position])),
            reasons=[partner_reason(self._adjacency, pair, like.at_target, [like.partner])]
            if like and in_detail
            else [],
            known=self._adjacency.edges_between(pair.start, pair.end),
            against=self._objections.against(pair.start, pair.end),
        )
