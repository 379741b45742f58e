"""The split that an edge property names."""

from typing import Any

import numpy as np

from hetlink.errors import InputError
from hetlink.graph.folds import Seen
from hetlink.pipeline.split_kinds.common import FoldPositions, SplitKind
from hetlink.progress import notice
from hetlink.schema import Relation

NO_FOLD = 0
FOLD_NAMES = (
    dict.fromkeys(("train", "training"), Seen.TRAINING)
    | dict.fromkeys(("validation", "valid", "val", "dev"), Seen.VALIDATION)
    | dict.fromkeys(("test", "testing"), Seen.ALL)
)


class GivenSplit(SplitKind):
    """As in the literature: no relation's validation or test edges are learned from, and nothing else is hidden."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._folds = {relation: self._read_folds(relation) for relation in self.relations}
        for relation, (_, latest) in self._folds.items():
            self.visibility.hide(relation.edge_type, latest > Seen.TRAINING, Seen.ALL)
        if count := sum(int((latest == NO_FOLD).sum()) for _, latest in self._folds.values()):
            self.counts["without_fold"] = count
            notice(f"{count:,} edges have no {self.options.edge_property!r}. They are training edges.")

    def draw(self, relation: Relation) -> FoldPositions:
        earliest, latest = self._folds[relation]
        self._check_disjoint(relation, np.flatnonzero(np.maximum(earliest, Seen.TRAINING) < latest))
        edges = np.flatnonzero(~self.is_loop(relation))
        if Seen.VALIDATION not in latest[edges]:
            edges = self.shuffled(relation)
        train, validation, test = (edges[np.maximum(latest[edges], Seen.TRAINING) == stage] for stage in Seen)
        if not len(validation):
            validation, train = np.split(train, [self.validation_count(len(train))])
        return FoldPositions(train, validation, test)

    def hide(self, relation: Relation, folds: FoldPositions) -> None:
        """The named folds are hidden already."""

    def why_empty(self, relation: Relation) -> str:
        sizes = np.bincount(self._folds[relation][1], minlength=len(Seen) + 1)
        counts = f"{sizes[NO_FOLD] + sizes[Seen.TRAINING]:,} training, {sizes[Seen.VALIDATION]:,} validation"
        return f"by {self.options.edge_property!r}, {relation.type} has {counts} and {sizes[Seen.ALL]:,} test edges"

    def _read_folds(self, relation: Relation) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's earliest fold and its latest. They differ where parallel edges disagree."""
        grouped = self.stored.value_groups(relation, self.options.edge_property)
        folds = np.array([self._fold_of(relation, value) for value in grouped.values], dtype=int)[grouped.groups]
        earliest, latest = (np.full(self.stored.edges(relation).shape[1], start) for start in (Seen.ALL, NO_FOLD))
        np.minimum.at(earliest, grouped.edges, folds)
        np.maximum.at(latest, grouped.edges, folds)
        return earliest, latest

    def _fold_of(self, relation: Relation, value: Any) -> int:
        name = "" if value is None else str(value).strip().casefold()
        if name and name not in FOLD_NAMES:
            raise InputError(
                f"A {relation.type} edge has {value!r} as its {self.options.edge_property!r}. "
                "A fold is train, validation or test."
            )
        return FOLD_NAMES.get(name, NO_FOLD)

    def _check_disjoint(self, relation: Relation, in_two_folds: np.ndarray) -> None:
        if len(in_two_folds):
            source, target = self.stored.edges(relation)[:, in_two_folds[0]]
            names = self.stored.nodes(relation.source).names[source], self.stored.nodes(relation.target).names[target]
            raise InputError(
                f"{len(in_two_folds):,} {relation.type} pairs are in two folds at once, such as {' and '.join(names)}. "
                "A test or validation edge must not be a training edge too: keep one relationship for each pair."
            )
