"""A task as the peers want it: triples in one id space, of only the nodes that have a training edge."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from benchmarks.peers.race import Scorers
from hetlink.embed.task import Task
from hetlink.schema import EdgeType

Score = Callable[[Tensor, int, Tensor], Tensor]  # (heads, relation, tails) -> [heads, tails]


class Flat:
    def __init__(self, task: Task) -> None:
        self.task, self.relations, self.size = task, list(task.train), 0
        self.ids: dict[str, Tensor] = {}  # -1 for a node with no training edge
        for kind in task.graph.node_types:
            ends = [edges[end] for r, edges in task.train.items() for end in (0, 1) if r[2 * end] == kind]
            linked = torch.cat(ends).unique()
            self.ids[kind] = torch.full((task.graph[kind].num_nodes,), -1)
            self.ids[kind][linked] = self.size + torch.arange(len(linked))
            self.size += len(linked)
        self.training = torch.cat([self.triples(relation, edges) for relation, edges in task.train.items()])

    def triples(self, relation: EdgeType, edges: Tensor) -> Tensor:
        sources, targets = self.ids[relation[0]][edges[0]], self.ids[relation[2]][edges[1]]
        return torch.stack([sources, torch.full_like(sources, self.relations.index(relation)), targets], dim=1)

    def scorers(self, score: Score) -> Scorers:
        return {relation: _FlatScorer(self, relation, score) for relation in self.relations}


@dataclass(frozen=True)
class _FlatScorer:
    """A target that the peer lacks comes last, and a source that it lacks gets the targets in order of degree."""

    flat: Flat
    relation: EdgeType
    score: Score

    def block(self, sources: Tensor, targets: Tensor) -> Tensor:
        heads, tails = self.flat.ids[self.relation[0]][sources], self.flat.ids[self.relation[2]][targets]
        index, linked = self.flat.relations.index(self.relation), tails >= 0
        scores = torch.full((len(heads), len(tails)), -1e30)
        scores[:, linked] = self.score(heads.clamp(min=0), index, tails[linked])
        degrees = self.flat.task.train[self.relation][1].bincount(minlength=len(self.flat.ids[self.relation[2]]))
        scores[heads < 0] = degrees[targets].float()
        return scores
