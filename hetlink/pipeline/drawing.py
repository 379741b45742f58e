"""Draws a split in Neo4j and exports its training graph."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from hetlink.cypher import sampling
from hetlink.cypher.bulk import in_parallel
from hetlink.cypher.catalog import GraphRecord
from hetlink.cypher.database import Database
from hetlink.cypher.export import export_graph
from hetlink.cypher.stored import StoredGraph
from hetlink.errors import InputError
from hetlink.graph.assembly import assemble_split
from hetlink.graph.folds import Folds, Origin, Split
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.options import Names, SplitOptions, feature_types, listed
from hetlink.pipeline.split_kinds.by_date import TimeSplit
from hetlink.pipeline.split_kinds.by_node import ColdSplit, NewNodeSplit
from hetlink.pipeline.split_kinds.common import FoldPositions, RandomSplit, SplitKind
from hetlink.pipeline.split_kinds.given import GivenSplit
from hetlink.progress import notice, working
from hetlink.schema import ALL, EdgeType, Relation, find_relations

KINDS: dict[str, type[SplitKind]] = {
    "random": RandomSplit,
    "given": GivenSplit,
    "time": TimeSplit,
    "cold-source": ColdSplit,
    "cold-target": ColdSplit,
    "new-source": NewNodeSplit,
    "new-target": NewNodeSplit,
}


class Splitter:
    """Exports a graph once, for any number of splits of `relations`. `graph` is a name, or from `whole_graph`."""

    def __init__(
        self,
        db: Database,
        graph: str | GraphRecord,
        relations: Names = (),
        held_out: SplitOptions | None = None,
        *,
        only: Names = (),
        features: Names = (),
        weight: str | None = None,
        negatives: Names = (),
    ) -> None:
        names = [*listed(relations), *listed(only), *listed(negatives)]
        self.options, self.features, self.weight = held_out or SplitOptions(), feature_types(features), weight
        self.stored = StoredGraph(db, whole_graph(db, graph, names) if isinstance(graph, str) else graph)
        every = self.stored.record.relations
        named, self.denials = find_relations(every, names), find_relations(every, listed(negatives))
        exported = [r for r in every if not only or r in named or any(_denies(r, other) for other in named)]
        edge_attributes = list(dict.fromkeys(filter(None, [self.options.edge_property, weight])))
        self.data = export_graph(self.stored, exported, list(self.features), edge_attributes)
        self.origin = Origin(
            self.stored.record.name,
            exported,
            self.data.values.fingerprint,
            is_whole=not only,
            node_attributes=list(self.features),
            edge_attributes=edge_attributes,
        )

    @working("Splitting")
    def split(
        self,
        relations: Names,
        *,
        seed: int = 0,
        setting: str = "partial",
        as_classes: bool = False,
        training_negatives: bool = True,
    ) -> Split:
        """With `as_classes`, a negative is an edge of none of the relations, and none is drawn twice."""
        named = find_relations(self.origin.relations, listed(relations))
        is_all = ALL in [name.strip().casefold() for name in listed(relations)]
        if is_all:
            named = sorted(set(named) - set(self.denials), key=lambda r: self.data.edge_types.index(r.edge_type))
        drawing = KINDS[self.options.kind](self.stored, self.data, [r.edge_type for r in named], self.options, seed)
        with ThreadPoolExecutor(1) as pool:  # the server runs a statement on one core
            is_foreseen = self.options.kind == "random" and len(named) == 1 and not training_negatives
            pending = pool.submit(self._held_out_negatives, named[0], seed) if is_foreseen else None
            positions = _draw_folds(drawing, named, is_all)
        early = pending.result() if pending else None
        drawn = assemble_split(
            self.origin,
            self.data,
            {relation.edge_type: folds for relation, folds in positions.items()},
            drawing.visibility.stages,
            denials=self._denials_of(list(positions)),
            seed=seed,
            setting=setting,
            kind=self.options.kind,
            details=self._details() | drawing.counts,
            features=self.features,
            weight=self.weight,
        )
        if self.options.kind == "random":
            drawn = replace(drawn, validation_share=self.options.validation, test_share=self.options.test)
        groups = [drawn.edges] if as_classes else [{r: folds} for r, folds in drawn.edges.items()]
        sizes = [sum(self.data[relation].num_edges for relation in group) for group in groups]
        draw = partial(self._negatives, seed=seed, for_training=training_negatives, early=early)
        parts = in_parallel(draw, groups, "Drawing negatives", sizes)
        return replace(drawn, negatives={r: folds for part in parts for r, folds in part.items()})

    def _details(self) -> dict[str, str | int]:
        given = {name: getattr(self.options, name) for name in ("test_from", "validation_from")}
        return {name: str(value) for name, value in (given | {"by": self.options.edge_property}).items() if value}

    def _denials_of(self, predicted: list[Relation]) -> dict[EdgeType, list[EdgeType]]:
        """For each relation to predict, those that list its known negatives."""
        for denial in self.denials:
            if denial in predicted or not any(_kinds(denial) == _kinds(relation) for relation in predicted):
                raise InputError(
                    f"{denial.full_name} cannot hold the known negatives. "
                    "They must be another relation between the same two kinds as one that is predicted."
                )
        return {
            relation.edge_type: [
                other.edge_type
                for other in self.origin.relations
                if _denies(other, relation) or (other in self.denials and _kinds(other) == _kinds(relation))
            ]
            for relation in predicted
        }

    def _held_out_negatives(self, relation: Relation, seed: int) -> np.ndarray | None:
        """The start of the draw of `_negatives`: enough for a random split's test and validation folds."""
        edges = self.stored.edges(relation)
        loops = np.count_nonzero(edges[0] == edges[1]) * (relation.source == relation.target)
        count = min(edges.shape[1] - loops, sampling.negative_count(self.stored, [relation]))
        first = math.ceil((self.options.test + self.options.validation) * count) + 1  # each fold is rounded
        return sampling.draw_negatives(self.stored, [relation], count, seed, first=first) if first < count else None

    def _negatives(
        self, edges: dict[EdgeType, Folds], seed: int, for_training: bool, early: np.ndarray | None
    ) -> dict[EdgeType, Folds]:
        """One draw, dealt out to each fold of each relation in proportion to its edges.

        Test and validation negatives come first, so they are the same whether or not training needs any.
        """
        relations = [self.origin.relation(edge_type) for edge_type in edges]
        sizes = np.array([getattr(folds, fold).shape[1] for fold in sampling.FOLDS[::-1] for folds in edges.values()])
        count = min(int(sizes.sum()), sampling.negative_count(self.stored, relations))
        ends = sizes.cumsum() * count // sizes.sum()
        if count < sizes.sum():
            shortage = f"{relations[0].type} is nearly complete: only {count:,} negatives exist"
            if not np.diff(ends, prepend=0).all():
                raise InputError(f"{shortage}, too few to give each fold one.")
            notice(f"{shortage}, for {sizes.sum():,} edges.")
        needed = count if for_training else int(ends[2 * len(edges) - 1])
        pairs = sampling.draw_negatives(self.stored, relations, count, seed, first=needed) if early is None else early
        parts = [np.ascontiguousarray(part) for part in np.split(pairs[:, :needed], ends[:-1], axis=1)]
        return {edge_type: Folds(*parts[i :: len(edges)][::-1]) for i, edge_type in enumerate(edges)}


def _draw_folds(drawing: SplitKind, named: list[Relation], is_all: bool) -> dict[Relation, FoldPositions]:
    """A relation that is too small stops the split, unless it came with others under one name."""
    drawn, skipped = {}, []
    sizes = [drawing.stored.edges(relation).shape[1] for relation in named]
    for relation, folds in zip(named, in_parallel(drawing.draw, named, "Drawing folds", sizes), strict=True):
        if empty := [name for name, fold in reversed(folds._asdict().items()) if not fold.size]:
            fault = f"The {empty[0]} fold would be empty: {drawing.why_empty(relation)}."
            if not is_all and sum(other.type == relation.type for other in named) == 1:
                raise InputError(fault)
            skipped.append((relation, fault))
        else:
            drawing.hide(relation, folds)
            drawn[relation] = folds
    if skipped and not drawn:
        raise InputError(skipped[0][1])
    for relation, fault in skipped:
        notice(f"{relation.full_name} is not predicted. {fault}")
    return drawn


def _denies(denial: Relation, relation: Relation) -> bool:
    return (denial.source, denial.denies, denial.target) == relation.edge_type


def _kinds(relation: Relation) -> set[str]:
    return {relation.source, relation.target}
