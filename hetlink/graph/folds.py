"""A split: a training graph, and the edges and negatives held out from it. It needs no database."""

import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hetlink.embed.task import Task
from hetlink.errors import HetlinkError
from hetlink.evaluate.candidates import Candidates
from hetlink.graph.naming import named_pairs
from hetlink.schema import RESTATED_SHARE, EdgeType, PathKind, Relation

NESTED_SHARE = 0.95  # a relation that lies this far within another gives its edges away


class Seen(IntEnum):
    """Which folds a model learns from. Each stage includes those before it."""

    TRAINING = 1
    VALIDATION = 2
    ALL = 3


@dataclass(frozen=True)
class Origin:
    """The data that a split or a model was made from."""

    graph: str
    relations: list[Relation]  # those exported
    fingerprint: str

    def relation(self, edge_type: EdgeType) -> Relation:
        return next(r for r in self.relations if r.edge_type == edge_type)

    def describe(self, path: PathKind) -> str:
        """Such as `Compound -binds-> Gene <-associates- Disease`."""
        first, forward = path[0]
        words = [first[0] if forward else first[2]]
        for edge_type, forward in path:
            relation = self.relation(edge_type)
            arrow = "-{}-" if relation.symmetric else "-{}->" if forward else "<-{}-"
            words += [arrow.format(relation.verb or relation.type), relation.target if forward else relation.source]
        return " ".join(words)


@dataclass(frozen=True)
class Folds:
    """Pairs as [2, n] positions within their two kinds."""

    train: Tensor
    validation: Tensor
    test: Tensor

    def up_to(self, seen: Seen) -> Tensor:
        return torch.cat([self.train, self.validation, self.test][:seen], dim=1)


@dataclass(frozen=True)
class Split:
    origin: Origin
    graph: HeteroData  # holds no validation or test edge
    edges: dict[EdgeType, Folds]
    negatives: dict[EdgeType, Folds]
    seed: int
    setting: str
    validation_share: float
    test_share: float
    kind: str = "random"

    def task(self, seen: Seen = Seen.TRAINING) -> Task:
        """What a method may see when it learns from these folds. Only at `TRAINING` is any left to validate."""
        train = {r: edges.up_to(seen) for r, edges in self.edges.items()}
        graph = copy.copy(self.graph)
        if self.setting == "partial":
            for relation, edges in train.items():
                graph[relation].edge_index = edges
        return Task(
            graph=graph,
            train=train,
            validation={r: edges.validation for r, edges in self.edges.items() if seen == Seen.TRAINING},
            free=self.setting == "free",
            train_negatives={r: pairs.up_to(seen) for r, pairs in self.negatives.items()},
            validation_negatives={r: pairs.validation for r, pairs in self.negatives.items() if seen == Seen.TRAINING},
        )

    def to_frame(self) -> pd.DataFrame:
        """Every edge and negative of every fold, with identifiers and names."""
        parts = [
            self.frame(relation, fold, negatives=negatives).assign(fold=fold, negative=negatives)
            for negatives in (False, True)
            for relation in (self.negatives if negatives else self.edges)
            for fold in Folds.__dataclass_fields__
        ]
        return pd.concat(parts, ignore_index=True)

    def frame(self, relation: EdgeType, fold: str, *, negatives: bool = False) -> pd.DataFrame:
        pairs = getattr((self.negatives if negatives else self.edges)[relation], fold)
        return named_pairs(self.graph, relation, pd.DataFrame(pairs.numpy().T, columns=["source", "target"]))

    def shape(self, relation: EdgeType) -> tuple[int, int]:
        return self.graph[relation[0]].num_nodes, self.graph[relation[2]].num_nodes

    def candidates(self, relation: EdgeType, seen: Seen, choice: str = "all") -> Candidates:
        """The pairs outside the folds seen. `linked` keeps only targets with an edge in some fold."""
        candidates = self.task(seen).candidates(relation)
        if choice == "linked":
            linked = np.zeros(candidates.shape[1], dtype=bool)
            linked[candidates.directed(self.edges[relation].up_to(Seen.ALL).numpy())[1]] = True
            return replace(candidates, allowed_targets=linked, allowed_sources=linked if candidates.symmetric else None)
        return candidates

    def check_hidden(self) -> None:
        """Fail if a held-out edge can be read from the training data, in either direction."""
        for relation, folds in self.edges.items():
            held_out = torch.cat([folds.validation, folds.test], dim=1)
            seen = torch.cat([self.graph[relation].edge_index, folds.train], dim=1)
            if self.graph[relation].symmetric:
                seen = torch.cat([seen, seen.flip(0)], dim=1)
            if among(held_out, seen).any() or among(folds.test, folds.validation).any():
                raise HetlinkError(f"Held-out {relation[1]} edges are in the training data. Draw the split again.")

    def without_other_edges(self) -> "Split":
        """The nodes and the folds alone, which is all that a saved model needs."""
        graph = copy.copy(self.graph)
        for store in graph.edge_stores:
            store.edge_index = store.edge_index[:, :0]
        return replace(self, graph=graph, negatives={})

    def save(self, path: str | Path) -> Path:
        from hetlink.formats.split_file import save_export  # which imports this module

        return save_export(self, path)


def among(pairs: Tensor, others: Tensor) -> Tensor:
    """Which of the pairs are also in `others`."""
    return torch.isin(pairs[0] << 31 | pairs[1], others[0] << 31 | others[1])


def restatements(graph: HeteroData, relation: EdgeType) -> list[EdgeType]:
    """The relations that repeat this one or nest with it, in either direction, as `treated_by` repeats `treats`."""
    source, _, target = relation
    edges, found = graph[relation].edge_index, []
    for other in graph.edge_types:
        theirs = graph[other].edge_index
        aligned = [theirs] if other[::2] == (source, target) else []
        aligned += [theirs.flip(0)] if other[::2] == (target, source) else []
        if other != relation and aligned:
            shared = int(among(edges, torch.cat(aligned, dim=1)).sum())
            smaller, larger = sorted((edges.shape[1], theirs.shape[1]))
            if shared and (shared >= RESTATED_SHARE * larger or shared >= NESTED_SHARE * smaller):
                found.append(other)
    return found
