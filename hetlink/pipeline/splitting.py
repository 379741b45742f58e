"""Draws a split in Neo4j and exports its training graph."""

import copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch_geometric.data import HeteroData

from hetlink.cypher import sampling
from hetlink.cypher.database import Database
from hetlink.cypher.export import export_graph
from hetlink.cypher.stored import StoredGraph
from hetlink.errors import InputError
from hetlink.graph.folds import Folds, Origin, Split, restatements
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.options import SETTINGS, TEST_SHARE, VALIDATION_SHARE, check_choice, check_seed, listed
from hetlink.progress import notice
from hetlink.schema import EdgeType, Relation, find_relations


def export(db: Database, graph: str, *, only: str | Sequence[str] = ()) -> HeteroData:
    """A graph's known edges, or those of the relations `only`, as PyG data."""
    return Splitter(db, graph, only=only).data


def split(
    db: Database,
    graph: str,
    relations: str | Sequence[str],
    *,
    seed: int = 0,
    setting: str = "partial",
    only: str | Sequence[str] = (),
    validation: float = VALIDATION_SHARE,
    test: float = TEST_SHARE,
) -> Split:
    """Hold out shares of each relation's edges, with as many negatives. Writes nothing to a loaded graph."""
    check_split_options(seed, setting, validation, test)
    splitter = Splitter(db, graph, relations, only=only)
    return splitter.split(relations, seed=seed, setting=setting, validation=validation, test=test)


def check_split_options(seed: int, setting: str, validation: float, test: float) -> None:
    check_seed(seed)
    check_choice("setting", setting, SETTINGS)
    if not (validation > 0 and test > 0 and validation + test < 1):
        raise InputError("The validation and test shares must each be above 0, and together below 1.")


class Splitter:
    """Exports a graph once, for any number of splits of `relations`."""

    def __init__(
        self, db: Database, graph: str, relations: str | Sequence[str] = (), *, only: str | Sequence[str] = ()
    ) -> None:
        names = [*listed(relations), *listed(only)]
        self.stored = StoredGraph(db, whole_graph(db, graph, names))
        named = find_relations(self.stored.record.relations, names)
        exported = named if only else self.stored.record.relations
        self.data = export_graph(self.stored, exported)
        self.origin = Origin(self.stored.record.name, exported, self.data.fingerprint)

    def split(
        self,
        relations: str | Sequence[str],
        *,
        seed: int = 0,
        setting: str = "partial",
        validation: float = VALIDATION_SHARE,
        test: float = TEST_SHARE,
        as_classes: bool = False,
    ) -> Split:
        """With `as_classes`, a negative is an edge of none of the relations, and none is drawn twice."""
        check_split_options(seed, setting, validation, test)
        graph, edges = copy.copy(self.data), dict[EdgeType, Folds]()
        named = find_relations(self.origin.relations, listed(relations))
        for relation in named:
            if relation.edge_type not in graph.edge_types:
                continue
            folds = sampling.draw_folds(self.stored, relation, seed, validation, test)
            # One small pair of kinds must not stop the rest of its type from being predicted.
            if not all(fold.size for fold in folds) and sum(r.type == relation.type for r in named) > 1:
                notice(f"{relation.full_name} has too few edges to split, so it is not predicted.")
                continue
            _check_filled(relation, folds)
            edges[relation.edge_type] = Folds(*map(torch.from_numpy, folds))
            for twin in restatements(graph, relation.edge_type):
                if twin in edges:
                    raise InputError(f"{twin[1]} and {relation.type} say the same. Hold out one of them.")
                notice(f"{':'.join(twin)} restates {relation.full_name}, so it is left out of training.")
                del graph[twin]
        if named and not edges:
            raise InputError(f"{named[0].type} has too few edges between any one pair of kinds to split.")
        for edge_type, held in edges.items():
            graph[edge_type].edge_index = held.train if setting == "partial" else held.train[:, :0]

        groups = [list(edges)] if as_classes else [[edge_type] for edge_type in edges]
        with ThreadPoolExecutor(2) as pool:
            drawn = pool.map(lambda group: self._negatives({r: edges[r] for r in group}, seed), groups)
            negatives = {edge_type: folds for group in drawn for edge_type, folds in group.items()}
        return Split(self.origin, graph, edges, negatives, seed, setting, validation, test)

    def _negatives(self, edges: dict[EdgeType, Folds], seed: int) -> dict[EdgeType, Folds]:
        """One draw, dealt out to each fold of each relation in proportion to its edges."""
        relations = [self.origin.relation(edge_type) for edge_type in edges]
        sizes = np.array([fold.shape[1] for folds in edges.values() for fold in vars(folds).values()])
        pairs = sampling.draw_negatives(self.stored, relations, int(sizes.sum()), seed)
        count = pairs.shape[1]
        parts = np.split(pairs, sizes.cumsum()[:-1] * count // sizes.sum(), axis=1)
        if count < sizes.sum():
            shortage = f"{relations[0].type} is nearly complete: only {count:,} negatives exist"
            if not all(part.size for part in parts):
                raise InputError(f"{shortage}, too few to give each fold one.")
            notice(f"{shortage}, for {sizes.sum():,} edges.")
        tensors = [torch.from_numpy(np.ascontiguousarray(part)) for part in parts]
        return {edge_type: Folds(*tensors[3 * i : 3 * i + 3]) for i, edge_type in enumerate(edges)}


def _check_filled(relation: Relation, folds: list[np.ndarray]) -> None:
    for name, fold in zip(sampling.FOLDS, folds, strict=True):
        if not fold.size:
            count = sum(fold.shape[1] for fold in folds)
            raise InputError(f"The {name} fold would be empty: {relation.type} has only {count} edges to split.")
