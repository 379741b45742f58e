"""The split that holds out the edges from a date on."""

from datetime import date
from typing import Any

import numpy as np

from hetlink.errors import InputError
from hetlink.graph.dates import Period, period_of
from hetlink.graph.folds import Seen
from hetlink.pipeline.split_kinds.common import FoldPositions, SplitKind
from hetlink.progress import notice
from hetlink.schema import Relation

UNDATED = 0  # before every day
NEVER = date.max.toordinal() + 1
# The latest training edges validate, in whole dates, if they come to between these multiples of the share asked for.
FEWEST_LATEST, MOST_LATEST = 0.1, 2


class TimeSplit(SplitKind):
    """Every relation is cut at the date. An edge counts as known only once all that its date may mean has passed."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._test_from, self._validation_from = self.options.first_days()
        self._first, self._last = {}, {}  # the period of each edge's date
        for relation in self.relations:
            first, last = self._read_periods(relation)
            self._first[relation.edge_type], self._last[relation.edge_type] = first, last
            self.visibility.hide(relation.edge_type, last >= (self._validation_from or NEVER), Seen.VALIDATION)
            self.visibility.hide(relation.edge_type, last >= self._test_from, Seen.ALL)
        self._report()

    def draw(self, relation: Relation) -> FoldPositions:
        first, last = self._first[relation.edge_type], self._last[relation.edge_type]
        edges = self.shuffled(relation)
        edges = edges[np.argsort(-last[edges], kind="stable")]
        test, unclear = edges[first[edges] >= self._test_from], edges[self._straddles(relation)[edges]]
        earlier = edges[last[edges] < self._test_from]
        if self._validation_from:
            count = int((last[earlier] >= self._validation_from).sum())
        else:
            count = self._latest_count(last[earlier])
        return FoldPositions(np.concatenate([earlier[count:], unclear]), earlier[:count], test)

    def hide(self, relation: Relation, folds: FoldPositions) -> None:
        """An edge beside a held-out one is fair evidence only if it is known to be earlier."""
        last = self._last[relation.edge_type]
        for edges, until in folds.held_out():
            start = last[edges].min()
            suspect = {r: (days == UNDATED) | (days >= start) for r, days in self._last.items()}
            self.visibility.hide_parallel(relation.edge_type, edges, until, suspect)
        trained_until = last[folds.train][last[folds.train] < self._test_from].max(initial=UNDATED)
        if not self._validation_from and UNDATED < trained_until < last[folds.validation].min():
            for other, days in self._last.items():  # as for the test, nothing is as late as what validates
                if other not in self.predicted:
                    self.visibility.hide(other, days >= last[folds.validation].min(), Seen.VALIDATION)

    def why_empty(self, relation: Relation) -> str:
        first = self._first[relation.edge_type]
        if not (dated := first[first != UNDATED]).size:
            return f"no {relation.type} edge has the property {self.options.edge_property!r}"
        span = " to ".join(date.fromordinal(day).isoformat() for day in (dated.min(), dated.max()))
        return f"the {len(dated):,} dated {relation.type} edges run from {span}"

    def _latest_count(self, days: np.ndarray) -> int:
        """How many of the training edges, whose days descend, validate."""
        count = self.validation_count(len(days))
        if not count:
            return 0
        after_oldest = int((days > days[-1]).sum())
        if FEWEST_LATEST * count <= after_oldest < count:
            return after_oldest
        whole_dates = int((days >= days[count - 1]).sum())
        return whole_dates if whole_dates <= min(MOST_LATEST * count, after_oldest) else count

    def _straddles(self, relation: Relation) -> np.ndarray:
        return (self._first[relation.edge_type] < self._test_from) & (self._last[relation.edge_type] >= self._test_from)

    def _read_periods(self, relation: Relation) -> np.ndarray:
        """[2, edges]. Of parallel edges, the earliest that has a date counts."""
        grouped = self.stored.value_groups(relation, self.options.edge_property)
        periods = np.array([self._period_of(relation, value) for value in grouped.values], dtype=int).reshape(-1, 2)
        days = np.full((self.stored.edges(relation).shape[1], 2), NEVER)
        np.minimum.at(days, grouped.edges, periods[grouped.groups])
        return np.where(days == NEVER, UNDATED, days).T

    def _period_of(self, relation: Relation, value: Any) -> Period:
        if value is None or not str(value).strip():
            return Period(NEVER, NEVER)
        if period := period_of(value):
            return period
        raise InputError(
            f"A {relation.type} edge has {value!r} as its {self.options.edge_property!r}. "
            "A date is a year, ISO text such as 2021-03-04, or a Neo4j date."
        )

    def _report(self) -> None:
        name, start = self.options.edge_property, self.options.test_from
        undated = {r[1]: count for r, last in self._last.items() if (count := int((last == UNDATED).sum()))}
        if undated:
            self.counts["undated"] = sum(int((last == UNDATED).sum()) for last in self._last.values())
            notice(
                f"{self.counts['undated']:,} edges ({', '.join(undated)}) have no {name!r}. They count as known from "
                "the start, unless they join a held-out pair."
            )
        if unclear := sum(int(self._straddles(relation).sum()) for relation in self.relations):
            self.counts["unclear_date"] = unclear
            notice(f"{unclear:,} edges' {name!r} may be before or after {start}. They are neither learned nor tested.")
